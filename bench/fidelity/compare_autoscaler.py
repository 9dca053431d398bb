#!/usr/bin/env python3
"""Compare provsim's first scale-up and scale-down with the real Cluster Autoscaler's on random clusters.

REFERENCE runs one loop of Cluster Autoscaler's own code, as docs/fidelity.md describes. It takes pods and nodes in the
order of hash tables, so it runs many times. Every full run of provsim also goes through `provsim check`.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from compare_karpenter import Comparison, common_parser
from objects import ARCH, HOST, TYPE, ZONE, Object, Snapshot, bind
from random_rules import TAINTS, Rules, Vocabulary

ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"]
TIERS = ["web", "batch"]
# vCPUs and GiB
TYPES = {"m5.large": (2, 8), "m5.xlarge": (4, 16), "c5.2xlarge": (8, 16), "r5.xlarge": (4, 32), "m6g.2xlarge": (8, 32)}
EXPANDERS = ["least-waste", "most-pods,least-waste", "least-nodes,least-waste", "priority,least-waste"]
NOTE = "cluster-autoscaler.kubernetes.io/"
FAILURES = ("different", "fails check")


def add_node(s: Snapshot, group: Object, kind: str, labels: Object, taints: list[Object]) -> Object:
    cpus, gibibytes = TYPES[kind]
    sizes = {"cpu": str(cpus), "memory": f"{gibibytes * 980}Mi", "pods": "58", "ephemeral-storage": "20Gi"}
    usable = sizes | {"cpu": f"{cpus * 1000 - 80}m", "memory": f"{gibibytes * 900}Mi"}
    labels = labels | {TYPE: kind, ARCH: "arm64" if "6g" in kind else "amd64", "kubernetes.io/os": "linux"}
    node = s.node({"capacity": sizes, "allocatable": usable, "labels": labels}, group["AvailabilityZones"][0])
    for key in ("eks.amazonaws.com/nodegroup", "topology.k8s.aws/zone-id"):
        del node["metadata"]["labels"][key]
    node["spec"]["taints"] = taints
    node["status"]["conditions"][0]["lastTransitionTime"] = node["metadata"]["creationTimestamp"]
    _, zone, instance = node["spec"]["providerID"].rsplit("/", 2)
    group["Instances"].append({"InstanceId": instance, "AvailabilityZone": zone, "LifecycleState": "InService"})
    group["DesiredCapacity"] += 1
    for daemon in s.of("DaemonSet"):
        s.run_daemon(daemon, node)
    return node


def add_groups(s: Snapshot, r: random.Random, sizes: list[int]) -> None:
    s.daemon_set("aws-node", "50m")
    s.daemon_set("logs", "100m", "200Mi")
    for i in range(r.randint(1, 3)):
        kind, labels = r.choice(list(TYPES)), {"tier": r.choice(TIERS)}
        taints = TAINTS[:1] if r.random() < 0.2 else []
        tags = {"label/tier": labels["tier"]} if r.random() < 0.85 else {}
        tags |= {"taint/dedicated": "batch:NoSchedule"} if taints else {}
        for zone in r.sample(ZONES, r.choice([1, 1, 2, 3])):
            size = r.choice(sizes)
            most, least = size + r.choice([0, 2, 5, 30]), r.choice([0, 0, min(size, 1)])
            group = s.group(f"group{i}-{zone}", kind, zone, most, tags, least)
            for _ in range(size):
                add_node(s, group, kind, labels, taints)


def add_app(s: Snapshot, rules: Rules, app: str, count: int) -> list[Object]:
    spec, labels = rules.pod_spec(app), {"app": app}
    spec.pop("resources", None)  # the reference is older than requests for a whole pod
    template = {"metadata": {"labels": labels}, "spec": spec}
    wanted = {"replicas": count, "selector": {"matchLabels": labels}, "template": template}
    s.add("apps/v1", "ReplicaSet", app, {"namespace": "default"}, spec=wanted)
    pods = s.pods(app, count, "", "")
    for pod in pods:
        pod["spec"] = dict(spec)
    return pods


def add_running_app(s: Snapshot, rules: Rules, app: str) -> None:
    r = rules.r
    notes = {NOTE + "safe-to-evict": r.choice(["true", "false"])} if r.random() < 0.2 else {}
    volumes = [{"name": "scratch", "emptyDir": r.choice([{}, {"medium": "Memory"}])}] if r.random() < 0.2 else []
    requests = {"cpu": r.choice(["100m", "300m", "700m"]), "memory": r.choice(["256Mi", "1Gi"])}
    for pod in add_app(s, rules, app, r.randint(1, 3)):
        pod["metadata"]["annotations"] = notes
        pod["spec"]["volumes"] = volumes
        pod["spec"]["containers"][0]["resources"]["requests"] = requests
        bind(pod, r.choice(s.of("Node")))
    if r.random() < 0.2:
        budget = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}}
        status = {"disruptionsAllowed": r.randint(0, 1)}
        s.add("policy/v1", "PodDisruptionBudget", app, {"namespace": "default"}, spec=budget, status=status)


def generate(seed: int) -> tuple[Snapshot, list[str]]:
    """Every third cluster is for `consolidate`."""
    r = random.Random(seed)
    apps = [f"app{i}" for i in range(r.randint(1, 4))]
    words = {"tier": TIERS, ZONE: ZONES, ARCH: ["amd64", "arm64"]}
    rules = Rules(r, Vocabulary(words, [ZONE], apps, r.choice([0.1, 0.4, 0.8])))
    s = Snapshot(ZONES)
    for namespace in ("default", "other", "kube-system"):
        s.add("v1", "Namespace", namespace, {"labels": {"kubernetes.io/metadata.name": namespace}})
    if seed % 3 == 2:
        add_groups(s, r, [1, 1, 2])
        for app in apps:
            add_running_app(s, rules, app)
        return s, ["consolidate", "--scale-down-utilization-threshold", r.choice(["0.33", "0.51", "0.77"])]
    add_groups(s, r, [0, 0, 1, 2])
    for node in s.of("Node"):
        usable = int(node["status"]["allocatable"]["cpu"][:-1]) - 150
        bind(s.pod(f"load-{node['metadata']['labels'][HOST]}", "load", f"{usable - r.choice([0, 600])}m", "1Gi"), node)
    for app in apps:
        add_app(s, rules, app, r.choice([1, 3, 8, 25]))
    priorities = {"priorities": f"10: [group{r.randrange(3)}]\n20: ['.*-{r.choice(ZONES)}']"}
    s.add("v1", "ConfigMap", "cluster-autoscaler-priority-expander", {"namespace": "kube-system"}, data=priorities)
    return s, ["predict", "--expander", r.choice(EXPANDERS), *r.choice([[], ["--balance-similar-node-groups"]])]


def outcome(result: Object) -> Any:
    if "actions" in result:
        kept = sorted((each["node"], each["reason"]) for each in result["kept"])
        return sorted(name for action in result["actions"] for name in action["remove"]), kept
    return sorted(node["pool"] for node in result["newNodes"])


def judge(comparison: Comparison, path: Path, words: list[str]) -> str:
    command, *flags = words
    inputs = [*flags, "--now", "2026-06-01T12:00:00Z", path, path.with_name("groups.json")]

    def ours(*more: object) -> str:
        return comparison.provsim(command, "--advice", "never", *more, *inputs)

    plan = path.with_name("plan.json")
    plan.write_text(ours())
    try:
        comparison.provsim("check", "--plan", plan, *inputs)
    except subprocess.CalledProcessError:
        return "fails check"
    real = [outcome(run) for run in comparison.reference(command, "--runs", comparison.args.runs, *flags, path)]
    if outcome(json.loads(ours("--rounds", 1))) in real:
        return "exact"
    if any(outcome(json.loads(ours("--rounds", 1, "--seed", seed))) in real for seed in range(12)):
        return "exact with a seed"
    return "different"


def main() -> int:
    parser = common_parser(__doc__)
    parser.add_argument("--runs", type=int, default=60, help="of the reference, for each cluster")
    args = parser.parse_args()
    comparison = Comparison(args)
    verdicts: Counter[tuple[str, str]] = Counter()
    for seed in range(args.first, args.first + args.count):
        snapshot, words = generate(seed)
        path = args.work / f"autoscaler-{seed}" / "cluster.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        snapshot.write(path)
        verdict = judge(comparison, path, words)
        verdicts[words[0], verdict] += 1
        if verdict != "exact":
            print(verdict, *words, path, flush=True)
    print(dict(verdicts))
    return 1 if any(verdict in FAILURES for _, verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
