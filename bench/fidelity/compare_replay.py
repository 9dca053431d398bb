#!/usr/bin/env python3
"""See whether a replay with no events ends where `consolidate` ends, on each fixed case.

They agree if they leave nodes of the same types and cost, and as many pods Pending.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from cases import AUTOSCALERS, Case, load
from compare_karpenter import output_of


def judge(args: argparse.Namespace, case: Case) -> str:
    inputs = case.write(args.work)
    flags = [*case.flags, "--autoscaler", case.autoscaler, "--catalog", args.catalogs / case.region, "-o", "json"]
    settled = json.loads(output_of(args.provsim, "consolidate", "--advice", "never", *flags, *inputs))
    replayed = json.loads(output_of(args.provsim, "replay", "--timeline", "none", *flags, *inputs))
    want = Counter(node["instanceType"] for node in settled["kept"]), settled["summary"]["pendingPods"]
    left = Counter(node["instanceType"] for node in replayed["nodes"] if node["removedAt"] is None)
    same_cost = abs(settled["summary"]["hourlyCostAfter"] - replayed["summary"]["hourlyCost"]) < 1e-9
    if same_cost and want == (left, replayed["summary"]["pendingPods"]):
        return "the same"
    verdict = "never at rest" if settled["loop"] or replayed["summary"]["loops"] else "different"
    print(verdict, *case.flags, inputs[0].parent, flush=True)
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("provsim")
    parser.add_argument("--catalogs", type=Path, required=True, help="a folder with a catalog for each region")
    parser.add_argument("--work", type=Path, required=True, help="where the cases are written")
    args = parser.parse_args()
    print(dict(Counter(judge(args, case) for suite in AUTOSCALERS for case in load(suite))))


if __name__ == "__main__":
    main()
