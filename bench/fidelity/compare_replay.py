#!/usr/bin/env python3
"""See whether a replay with no events ends where `consolidate` ends, on each recorded case.

They agree if they leave nodes of the same types and cost, and as many pods Pending.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

from objects import Object


def ask(words: list[str]) -> Object:
    answer: Object = json.loads(subprocess.run([*words, "-o", "json"], capture_output=True, check=True).stdout)
    return answer


def judge(provsim: str, catalogs: Path, case: Path) -> str:
    expected = json.loads((case / "expected.json").read_text())
    flags = [str(path) for path in sorted(case.iterdir()) if path.name.startswith(("cluster.", "groups."))]
    words = iter(expected["command"][1:])
    for word in words:
        if word == "--rounds":
            next(words)
        else:
            flags.append(word)
    if "region" in expected:
        flags += ["--catalog", str(catalogs / expected["region"])]
    settled = ask([provsim, "consolidate", "--advice", "never", *flags])
    replayed = ask([provsim, "replay", "--timeline", "none", *flags])
    want = Counter(node["instanceType"] for node in settled["kept"]), settled["summary"]["pendingPods"]
    left = Counter(node["instanceType"] for node in replayed["nodes"] if node["removedAt"] is None)
    same_cost = abs(settled["summary"]["hourlyCostAfter"] - replayed["summary"]["hourlyCost"]) < 1e-9
    if same_cost and want == (left, replayed["summary"]["pendingPods"]):
        return "the same"
    verdict = "never at rest" if settled["loop"] or replayed["summary"]["loops"] else "different"
    print(f"{case.parent.name}/{case.name}: {verdict}")
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("provsim")
    parser.add_argument("catalogs", type=Path, help="a folder with a catalog for each region")
    parser.add_argument("cases", type=Path)
    args = parser.parse_args()
    cases = sorted(path.parent for path in args.cases.rglob("expected.json"))
    print(dict(Counter(judge(args.provsim, args.catalogs, case) for case in cases)))


if __name__ == "__main__":
    main()
