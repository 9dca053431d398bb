#!/usr/bin/env python3
"""Compare provsim's first consolidation with the real Karpenter's on random running clusters.

Each cluster is also run to its end, by Karpenter and by the packer, and both results go through `provsim check`.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from compare_karpenter import Comparison, common_parser
from karpenter_clusters import LABELS, ZONES, add_pool
from objects import CAPACITY, ZONE, Object, Snapshot, bind
from random_rules import Rules, Vocabulary

NOW = ["--now", "2026-06-01T12:00:00Z"]
TYPES = ["m5.large", "m5.xlarge", "m5.2xlarge", "c6g.2xlarge", "r5.xlarge", "c5.4xlarge"]
FAILURES = ("different", "fails check", "the packer costs more")


def add_running_app(s: Snapshot, rules: Rules, app: str, nodes: list[Object]) -> None:
    r = rules.r
    spec = rules.pod_spec(app)
    spec["containers"][0]["resources"]["requests"] = {"cpu": r.choice(["100m", "250m", "500m"]), "memory": "256Mi"}
    notes = {"karpenter.sh/do-not-disrupt": "true"} if r.random() < 0.05 else {}
    if r.random() < 0.1:
        notes["controller.kubernetes.io/pod-deletion-cost"] = r.choice(["-200000000", "500000000"])
    for i in range(r.randint(1, 4)):
        pod = s.pod(f"{app}-{i}", app, "", "", meta={"labels": {"app": app}, "annotations": notes})
        pod["spec"] = dict(spec)
        if r.random() < 0.95:
            bind(pod, r.choice(nodes))
    if r.random() < 0.15:
        budget = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}}
        status = {"disruptionsAllowed": r.randint(0, 1)}
        s.add("policy/v1", "PodDisruptionBudget", app, {"namespace": "default"}, spec=budget, status=status)


def generate(seed: int, types: Object) -> tuple[Snapshot, list[str]]:
    r = random.Random(seed)
    apps = [f"app{i}" for i in range(r.randint(3, 9))]
    rules = Rules(r, Vocabulary(dict(r.sample(list(LABELS.items()), 2)), [ZONE], apps, r.choice([0.1, 0.3, 0.6])))
    s = Snapshot(ZONES)
    for namespace in ("default", "other", "kube-system"):
        s.add("v1", "Namespace", namespace, {"labels": {"kubernetes.io/metadata.name": namespace}})
    pools = [add_pool(s, rules, f"pool-{i}") for i in range(r.randint(1, 2))]
    for pool in pools:
        pool["spec"]["disruption"] = {
            "consolidationPolicy": r.choice(["WhenEmptyOrUnderutilized"] * 4 + ["Balanced", "WhenEmpty"]),
            "consolidateAfter": "0s",
            "budgets": [{"nodes": r.choice(["10%", "50%", "100%", "2"])}],
        }
    nodes = [
        s.node(types[r.choice(TYPES)], r.choice(ZONES), r.choice([*pools * 4, None]), r.choice(LABELS[CAPACITY]))
        for _ in range(r.randint(2, 6))
    ]
    for app in apps:
        add_running_app(s, rules, app, nodes)
    return s, [*NOW, *r.choice([[], ["--feature-gates", "SpotToSpotConsolidation=true"]])]


def outcome(result: Object) -> Any:
    keys = ("pool", "instanceType", "zone", "capacityType")
    actions = result["actions"]
    bought = [tuple(node[key] for key in keys) for action in actions for node in action["newNodes"]]
    return sorted(name for action in actions for name in action["remove"]), bought


def judge(comparison: Comparison, path: Path, flags: list[str]) -> str:
    def ours(*more: object) -> Object:
        return dict(json.loads(comparison.provsim("consolidate", "--advice", "never", *flags, *more, path)))

    ends = [ours(), ours("--packer", "best", "--effort", 5)]
    for end in ends:
        plan = path.with_name("plan.json")
        plan.write_text(json.dumps(end))
        try:
            comparison.provsim("check", "--plan", plan, *flags, path)
        except subprocess.CalledProcessError:
            return "fails check"
    plain, packed = (end["summary"] for end in ends)
    if packed["pendingPods"] == plain["pendingPods"] and packed["hourlyCostAfter"] > plain["hourlyCostAfter"]:
        return "the packer costs more"
    try:
        real = [outcome(run) for run in comparison.reference("consolidate", "--runs", 3, *flags, path)]
    except subprocess.CalledProcessError:
        return "the reference crashed"
    if outcome(ours("--rounds", 1)) in real:
        return "exact" if real[0][0] else "exact, with no action"
    seeded = any(outcome(ours("--rounds", 1, "--seed", seed)) in real for seed in range(12))
    return "exact with a seed" if seeded else "different"


def main() -> int:
    parser = common_parser(__doc__)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    comparison = Comparison(args)
    types = comparison.instance_types()
    verdicts: Counter[str] = Counter()
    for seed in range(args.first, args.first + args.count):
        snapshot, flags = generate(seed, types)
        path = args.work / f"consolidation-{seed}.json"
        snapshot.write(path)
        verdict = judge(comparison, path, flags)
        verdicts[verdict] += 1
        if verdict in FAILURES:
            print(verdict, *flags, path, flush=True)
    print(dict(verdicts))
    return 1 if any(verdicts[each] for each in FAILURES) else 0


if __name__ == "__main__":
    sys.exit(main())
