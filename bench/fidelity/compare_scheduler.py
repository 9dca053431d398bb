#!/usr/bin/env python3
"""Compare provsim with the real kube-scheduler on random clusters, pod by pod.

REFERENCE is a command that offers a snapshot's pods to kube-scheduler and prints its verdicts with their scores, as
docs/fidelity.md describes. Where the two settle a tie differently, the rest of that cluster cannot be compared.
"""

import argparse
import json
import shlex
import sys
from collections import Counter
from pathlib import Path

import scheduler_clusters
import scheduler_configs
from compare_karpenter import output_of
from objects import Object


def verdicts(result: Object) -> dict[str, Object]:
    return {entry["pod"]: entry for entry in result["placements"] + result["pending"]}


def first_difference(
    queue: list[str], real: dict[str, Object], ours: dict[str, Object], tally: Counter[str]
) -> str | None:
    for pod in queue:
        want, got = real[pod], ours.get(pod, {})
        if all(want.get(key) == got.get(key) for key in ("node", "schedulerMessage")):
            tally["pods alike"] += 1
            continue
        totals = {node: sum(scores.values()) for node, scores in want.get("scores", {}).items()}
        if got.get("node") in totals and totals[got["node"]] == max(totals.values()):
            tally["clusters cut short by a tie"] += 1
            return None
        tally["pods different"] += 1
        return f"real {want}, ours {got}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provsim")
    parser.add_argument("reference", help="with its flags, as one word")
    parser.add_argument("--work", type=Path, required=True, help="where the clusters are written")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first cluster")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--profiles", action="store_true", help="give each cluster a random scheduler configuration")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    generate = scheduler_configs.generate if args.profiles else scheduler_clusters.generate
    snapshots = {
        args.work / f"scheduler-{seed}.json": generate(seed) for seed in range(args.first, args.first + args.count)
    }
    for path, snapshot in snapshots.items():
        snapshot.write(path)
    tally: Counter[str] = Counter()
    lines = output_of(*shlex.split(args.reference), "--scores", *snapshots).splitlines()
    for (path, snapshot), line in zip(snapshots.items(), lines, strict=True):
        real = verdicts(json.loads(line)["runs"][0])
        ours = verdicts(json.loads(output_of(args.provsim, "predict", "--autoscaler", "none", "-o", "json", path)))
        names = ("{namespace}/{name}".format(**pod["metadata"]) for pod in snapshot.of("Pod"))
        if difference := first_difference([name for name in names if name in real], real, ours, tally):
            print(path, difference)
    print(dict(tally))
    return 1 if tally["pods different"] else 0


if __name__ == "__main__":
    sys.exit(main())
