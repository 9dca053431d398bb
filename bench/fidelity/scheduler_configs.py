"""Random KubeSchedulerConfigurations, for the clusters of scheduler_clusters.py."""

import random

import scheduler_clusters
from objects import HOST, ZONE, Object, Snapshot
from random_rules import Rules, Vocabulary

FIT = "NodeResourcesFit"
OTHER_SCORES = [
    "NodeResourcesBalancedAllocation",
    "ImageLocality",
    "InterPodAffinity",
    "NodeAffinity",
    "PodTopologySpread",
    "TaintToleration",
]
DEVICE = "example.com/device"
RESOURCES = ["cpu", "memory", "ephemeral-storage", DEVICE]


def weighted(r: random.Random, names: list[str]) -> list[Object]:
    return [{"name": name} | ({"weight": r.randint(1, 10)} if r.random() < 0.85 else {}) for name in names]


def plugins(r: random.Random) -> Object:
    """Some plugin always scores every node, or a tie could not be told from a difference."""
    every = [FIT, *OTHER_SCORES]
    chosen: Object = {}
    if r.random() < 0.4:
        chosen["multiPoint"] = {"enabled": weighted(r, r.sample(every, r.randint(1, 3)))}
    if r.random() < 0.15:
        kept = [FIT, *r.sample(OTHER_SCORES, r.randint(0, 3))]
        chosen["score"] = {"disabled": [{"name": "*"}], "enabled": weighted(r, kept)}
    elif r.random() < 0.6:
        disabled = [{"name": name} for name in r.sample(every, r.randint(0, 2))]
        chosen["score"] = {"disabled": disabled, "enabled": weighted(r, r.sample(every, r.randint(0, 3)))}
    return chosen


def fit(r: random.Random) -> Object:
    strategy: Object = {"type": r.choice(["LeastAllocated", *["MostAllocated", "RequestedToCapacityRatio"] * 2])}
    if r.random() < 0.7:
        strategy["resources"] = weighted(r, r.sample(RESOURCES, r.randint(1, 4)))
    if strategy["type"] == "RequestedToCapacityRatio":
        points = sorted(r.sample(range(0, 101, 5), r.randint(2, 4)))
        shape = [{"utilization": point, "score": r.randint(0, 10)} for point in points]
        strategy["requestedToCapacityRatio"] = {"shape": shape}
    return {"scoringStrategy": strategy}


def default_spread(rules: Rules) -> Object:
    keys = rules.r.sample([HOST, *rules.words.topology_keys], rules.r.randint(0, 2))
    drawn = (rules.spread("", key) for key in keys)
    constraints = [{key: value for key, value in each.items() if "label" not in key.lower()} for each in drawn]
    return {"defaultingType": "List", "defaultConstraints": constraints}


def added_affinity(rules: Rules) -> Object:
    wishes = [
        {"weight": rules.r.randint(1, 100), "preference": rules.node_term()} for _ in range(rules.r.randint(0, 2))
    ]
    affinity: Object = {"preferredDuringSchedulingIgnoredDuringExecution": wishes}
    if rules.r.random() < 0.6:
        terms = [rules.node_term() for _ in range(rules.r.randint(1, 3))]
        affinity["requiredDuringSchedulingIgnoredDuringExecution"] = {"nodeSelectorTerms": terms}
    return {"addedAffinity": affinity}


def profile(rules: Rules, name: str) -> Object:
    r = rules.r
    balanced = {"resources": [{"name": each, "weight": 1} for each in r.sample(RESOURCES, r.randint(2, 4))]}
    pod_affinity = {
        "hardPodAffinityWeight": r.choice([0, 1, 30, 100]),
        "ignorePreferredTermsOfExistingPods": r.random() < 0.5,
    }
    drawn = [
        (0.8, FIT, fit(r)),
        (0.4, "NodeResourcesBalancedAllocation", balanced),
        (0.5, "PodTopologySpread", default_spread(rules)),
        (0.4, "InterPodAffinity", pod_affinity),
        (0.3, "NodeAffinity", added_affinity(rules)),
    ]
    settings = [{"name": plugin, "args": args} for share, plugin, args in drawn if r.random() < share]
    return {"schedulerName": name, "plugins": plugins(r), "pluginConfig": settings}


def add_devices(s: Snapshot, r: random.Random, apps: list[str]) -> None:
    for node in s.of("Node"):
        if r.random() < 0.7:
            devices = {DEVICE: str(r.randint(2, 16))}
            node["status"] |= {side: node["status"][side] | devices for side in ("capacity", "allocatable")}
    wanted = {app: {DEVICE: str(r.randint(1, 3))} for app in apps if r.random() < 0.3}
    for pod in s.of("Pod"):
        if request := wanted.get(pod["metadata"]["labels"]["app"]):
            resources = pod["spec"]["containers"][0]["resources"]
            resources |= {"requests": resources["requests"] | request, "limits": request}


def generate(seed: int) -> Snapshot:
    s = scheduler_clusters.generate(seed)
    r = random.Random(f"configuration {seed}")
    apps = sorted({pod["metadata"]["labels"]["app"] for pod in s.of("Pod")})
    rules = Rules(r, Vocabulary(scheduler_clusters.LABELS, [ZONE, "rack"], apps, 1))
    add_devices(s, r, apps)
    names = ["default-scheduler", "second", "third"][: r.choice([1, 1, 2, 3])]
    schedulers = {app: r.choice(names) for app in apps}
    for pod in s.of("Pod"):
        pod["spec"]["schedulerName"] = schedulers[pod["metadata"]["labels"]["app"]]
    kind = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    s.items.append({**kind, "profiles": [profile(rules, name) for name in names]})
    return s
