#!/usr/bin/env python3
"""Compare provsim's first decision with the real Karpenter's on random clusters.

REFERENCE runs Karpenter's own code on a snapshot, as docs/fidelity.md describes. Karpenter settles some ties by chance,
so both programs run several times. Every plan of a full prediction also goes through `provsim check`.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from karpenter_clusters import ZONES, generate
from objects import Object, Snapshot

STABLE_UP_TO = 12  # beyond this many new nodes, the order of Karpenter's unstable sort decides ties


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def outcome(result: Object) -> Any:
    keys = ("pool", "instanceType", "zone", "capacityType")
    return (
        sorted((*(node[key] for key in keys), *sorted(node["pods"])) for node in result["newNodes"]),
        sorted((each["pod"], each["node"]) for each in result["placements"]),
        sorted(each["pod"] for each in result["pending"]),
    )


def cost(result: Object) -> float:
    return float(sum(node["hourlyPrice"] for node in result["newNodes"]))


class Comparison:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.verdicts: Counter[str] = Counter()
        self.cost_errors: list[float] = []

    def reference(self, command: str, *words: object) -> list[Object]:
        return list(json.loads(output_of(self.args.reference, command, "--catalog", self.args.catalog, *words))["runs"])

    def provsim(self, *words: object) -> str:
        return output_of(self.args.provsim, *words, "--catalog", self.args.catalog, "-o", "json")

    def instance_types(self) -> Object:
        snapshot, path = Snapshot(ZONES), self.args.work / "types.json"
        snapshot.pool("default")
        snapshot.write(path)
        return self.reference("types", path)[0]

    def judge(self, path: Path, flags: list[str]) -> str:
        def ours(*more: object) -> Object:
            return dict(json.loads(self.provsim("predict", "--rounds", 1, *flags, *more, path)))

        try:
            runs = self.reference("predict", "--runs", self.args.runs, *flags, path)
        except subprocess.CalledProcessError:
            return "the reference crashed"
        plain = ours()
        real = [outcome(run) for run in runs]
        if len(runs[0]["newNodes"]) > STABLE_UP_TO:
            self.cost_errors.append(cost(plain) / statistics.mean(map(cost, runs)) - 1)
            return "large"
        if outcome(plain) in real:
            return "exact"
        if any(outcome(ours("--seed", seed)) in real for seed in range(self.args.seeds)):
            return "exact with a seed"
        return "different" if all(each == real[0] for each in real) else "unmatched among Karpenter's random results"

    def passes_check(self, path: Path, flags: list[str]) -> bool:
        plan = self.args.work / "plan.json"
        plan.write_text(self.provsim("predict", *flags, path))
        try:
            self.provsim("check", "--plan", plan, *flags, path)
        except subprocess.CalledProcessError:
            return False
        return True

    def run(self) -> None:
        types = self.instance_types()
        for seed in range(self.args.first, self.args.first + self.args.count):
            snapshot, flags = generate(seed, types, self.args.large)
            path = self.args.work / f"karpenter-{seed}.json"
            snapshot.write(path)
            verdict = self.judge(path, flags) if self.passes_check(path, flags) else "fails check"
            self.verdicts[verdict] += 1
            if not verdict.startswith(("exact", "large")):
                print(verdict, *flags, path, flush=True)


def common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("provsim")
    parser.add_argument("reference")
    parser.add_argument("--catalog", type=Path, required=True, help="a catalog folder of us-east-1")
    parser.add_argument("--work", type=Path, required=True, help="where the clusters are written")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first cluster")
    parser.add_argument("--count", type=int, default=100)
    return parser


def main() -> int:
    parser = common_parser(__doc__)
    parser.add_argument("--runs", type=int, default=6, help="of the reference, for each cluster")
    parser.add_argument("--seeds", type=int, default=30, help="to try if the plain result is none of those")
    parser.add_argument("--large", action="store_true", help="hundreds of pods, in place of a dozen")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    comparison = Comparison(args)
    comparison.run()
    print(dict(comparison.verdicts))
    if errors := comparison.cost_errors:
        sizes = sorted(map(abs, errors))
        print(f"cost error of large fleets: mean {statistics.mean(errors):+.1%}")
        print(f"its size: median {statistics.median(sizes):.1%}, largest {sizes[-1]:.1%}")
        print(f"{sum(size <= 0.03 for size in sizes)} of {len(sizes)} within 3%")
    return 1 if comparison.verdicts["different"] or comparison.verdicts["fails check"] else 0


if __name__ == "__main__":
    sys.exit(main())
