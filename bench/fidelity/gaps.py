#!/usr/bin/env python3
"""Measure how far a packer's plans are above their lower bounds, on the fixed Karpenter cases."""

import argparse
import fnmatch
import json
import math
import statistics
import sys
from pathlib import Path

from cases import load
from compare_karpenter import output_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim")
    parser.add_argument("--catalogs", type=Path, required=True, help="a folder with a catalog for each region")
    parser.add_argument("--work", type=Path, required=True, help="where the cases are written")
    parser.add_argument("--cases", default="mix-*", help="a glob over their names")
    parser.add_argument("--packer", default="best")
    parser.add_argument("--time-limit", default="0.5")
    args = parser.parse_args()

    gaps = []
    pending = 0
    for case in load("karpenter"):
        if not fnmatch.fnmatch(case.name, args.cases):
            continue
        flags = ["--catalog", args.catalogs / case.region, "--preference-policy", "Ignore", "-o", "json"]
        packing = ["--packer", args.packer, "--time-limit", args.time_limit]
        summary = json.loads(output_of(args.provsim, "predict", *flags, *packing, *case.write(args.work)))["summary"]
        cost, bound = summary["addedHourlyCost"], summary["lowerBound"]
        gaps.append(cost / bound - 1 if bound > 0 else math.inf if cost > 0 else 0.0)
        pending += summary["pendingPods"]
        print(f"{case.name}: ${cost:.4f}/h, {gaps[-1]:.1%} above the bound", flush=True)
    if not gaps:
        parser.error(f"no case is named {args.cases}")
    gaps.sort()
    print(
        f"{len(gaps)} cases, {gaps.count(0)} proven cheapest. Gap: median {statistics.median(gaps):.1%}, "
        f"90th percentile {gaps[math.ceil(0.9 * len(gaps)) - 1]:.1%}, worst {gaps[-1]:.1%}. Pending pods: {pending}"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
