#!/usr/bin/env python3
"""Set `provsim tune` beside a plain grid of 36 settings for a Scenario's one NodePool, and replay each option."""

from __future__ import annotations

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
AWS = "karpenter.k8s.aws/instance-"


def ask(provsim: Path, *words: str | Path) -> Json:
    return dict(json.loads(subprocess.check_output([provsim, *words], stderr=subprocess.DEVNULL)))


def replay(provsim: Path, scenario: Path, patches: list[Json]) -> Json:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({"patches": patches}, file)
        file.flush()
        return dict(ask(provsim, "replay", scenario, "--patch", file.name, "--timeline=none", "-ojson")["summary"])


def grid(pool: Json) -> Iterator[list[Json]]:
    others = [
        each
        for each in pool["spec"]["template"]["spec"]["requirements"]
        if each["key"] not in (AWS + "category", AWS + "cpu")
    ]
    for categories, cores, wait in itertools.product(["c", "m", "cmr"], [5, 9, 17, 33], ["0s", "5m", "30m"]):
        requirements = [
            *others,
            {"key": AWS + "category", "operator": "In", "values": list(categories)},
            {"key": AWS + "cpu", "operator": "Lt", "values": [str(cores)]},
        ]
        spec = {"template": {"spec": {"requirements": requirements}}, "disruption": {"consolidateAfter": wait}}
        yield [{"kind": "NodePool", "name": pool["metadata"]["name"], "mergePatch": {"spec": spec}}]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim", type=Path)
    parser.add_argument("scenario", type=Path, help="a JSON list of objects, with the Scenario among them")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for tune, such as --time-limit 20")
    args = parser.parse_args()
    tuning = ask(args.provsim, "tune", args.scenario, "-ojson", *args.flags)
    print(tuning["summary"])
    options = [(each["summary"]["cost"], each["summary"]["evictions"]) for each in tuning["options"]]
    (pool,) = [each for each in json.loads(args.scenario.read_text())["items"] if each["kind"] == "NodePool"]
    points = {
        (each["cost"], each["evictions"])
        for each in (replay(args.provsim, args.scenario, patches) for patches in grid(pool))
    }
    front = sorted(a for a in points if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in points))
    missed = 0
    for cost, evictions in front:
        best = min((each for each in options if each[1] <= 1.1 * evictions), default=(float("inf"), 0))
        missed += best[0] > 1.02 * cost
        print(f"The grid: {cost:.2f} with {evictions} evictions. tune: {best[0] / cost - 1:+.1%} with {best[1]}.")
    wrong = sum(replay(args.provsim, args.scenario, each["patches"]) != each["summary"] for each in tuning["options"])
    print(f"{missed} of {len(front)} points are missed, and {wrong} of {len(options)} options replay to other figures.")
    return int(missed + wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
