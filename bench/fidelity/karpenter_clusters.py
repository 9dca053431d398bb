"""Random clusters with pending pods, for comparison with Karpenter."""

import random

from objects import ARCH, AWS, CAPACITY, EBS_ZONE, POOL, ZONE, ZONE_IDS, Object, Snapshot, bind, term
from random_rules import TAINTS, Rules, Vocabulary
from rare_twists import TWISTS

ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"]
FAMILIES = ["c5", "c6g", "m5", "m6i", "m7g", "r5", "t3", "m5d", "g5"]
LABELS = {
    ZONE: ZONES,
    EBS_ZONE: ZONES,
    "topology.k8s.aws/zone-id": [ZONE_IDS[zone] for zone in ZONES],
    CAPACITY: ["spot", "on-demand"],
    ARCH: ["amd64", "arm64"],
    POOL: ["pool-0", "pool-1"],
    AWS + "category": ["c", "m", "r"],
    AWS + "cpu": ["4", "8", "16"],
    AWS + "local-nvme": ["75", "150"],
    "team": ["red", "blue"],
    "rack": ["1", "2", "3"],
}


def add_class(s: Snapshot, rules: Rules, name: str) -> None:
    r = rules.r
    kubelets = [
        {"maxPods": r.choice([8, 20, 110])},
        {"podsPerCore": 3, "systemReserved": {"cpu": "200m", "memory": "300Mi"}},
        {"kubeReserved": {"memory": "1Gi"}, "evictionHard": {"memory.available": "5%", "nodefs.available": "3Gi"}},
    ]
    disks: list[Object] = [
        {"instanceStorePolicy": "RAID0"},
        {"blockDeviceMappings": [{"deviceName": r.choice(["/dev/xvda", "/dev/xvdb"]), "ebs": {"volumeSize": "80Gi"}}]},
    ]
    spec: Object = {"kubelet": r.choice(kubelets)} if rules.chance(0.3) else {}
    spec |= r.choice(disks) if rules.chance(0.3) else {}
    zones = rules.some(ZONES) if rules.chance(0.2) else ZONES
    s.node_class(name, r.choice(["al2023", "al2023", "al2", "bottlerocket"]), zones, **spec)


def add_pool(s: Snapshot, rules: Rules, name: str) -> Object:
    r = rules.r
    add_class(s, rules, name)
    flexible = {"minValues": r.randint(2, 4)} if rules.chance(0.15) else {}
    requirements = [term(AWS + "family", "In", *r.sample(FAMILIES, r.randint(4, 7)), **flexible)]
    optional = [
        term(CAPACITY, "In", *rules.some(LABELS[CAPACITY])),
        term(ZONE, r.choice(["In", "NotIn"]), *rules.some(ZONES)),
        term(AWS + "cpu", "Lt", r.choice([5, 9, 17, 33])),
        r.choice([term("rack", "In", "1", "2"), term("rack", "Exists"), term("rack", "NotIn", "3")]),
    ]
    requirements += [each for each in optional if r.random() < 0.4]
    template = {"taints": [r.choice(TAINTS)]} if rules.chance(0.3) else {}
    spec: Object = {"weight": r.choice([10, 50])} if r.random() < 0.5 else {}
    if rules.chance(0.25):
        spec["limits"] = r.choice([{"cpu": str(r.choice([8, 32, 100]))}, {"memory": "96Gi"}, {"nodes": "2"}])
    labels = {"team": r.choice(LABELS["team"])} if r.random() < 0.5 else {}
    return s.pool(name, *requirements, node_class=name, labels=labels, template=template, **spec)


def add_node(s: Snapshot, rules: Rules, types: Object, pools: list[Object]) -> Object:
    r = rules.r
    pool = r.choice([*pools, None])
    instance_type = types[r.choice(["m5.large", "m5.xlarge", "c6g.2xlarge", "r5.xlarge"])]
    node = s.node(instance_type, r.choice(ZONES), pool, r.choice(LABELS[CAPACITY]))
    claim = s.items[-2]
    if pool and rules.chance(0.1):
        s.items.remove(node)  # launched, but not registered
    elif pool and rules.chance(0.1):
        del node["metadata"]["labels"]["karpenter.sh/initialized"]
        node["spec"]["taints"] = [
            *node["spec"]["taints"],
            {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"},
        ]
    elif pool and rules.chance(0.1):
        claim["metadata"]["deletionTimestamp"] = "2026-05-31T00:00:00Z"
    elif rules.chance(0.2):
        driver = {"name": "ebs.csi.aws.com", "nodeID": "i", "allocatable": {"count": r.randint(1, 2)}}
        s.add("storage.k8s.io/v1", "CSINode", node["metadata"]["name"], spec={"drivers": [driver]})
    return node


def add_daemon_set(s: Snapshot, rules: Rules, name: str) -> None:
    spec = rules.pod_spec(name)
    kept: Object = {key: spec[key] for key in ("nodeSelector", "tolerations") if key in spec}
    if required := spec["affinity"].get("nodeAffinity"):
        kept["affinity"] = {"nodeAffinity": required}
    s.daemon_set(name, rules.r.choice(["50m", "200m", "600m"]), rules.r.choice(["", "300Mi"]), **kept)


def add_application(s: Snapshot, rules: Rules, app: str, nodes: list[Object], most_replicas: int) -> None:
    r = rules.r
    spec = rules.pod_spec(app)
    if rules.chance(0.04):
        resources = spec["containers"][0]["resources"]
        resources["requests"]["nvidia.com/gpu"] = "1"
        resources["limits"] = {"nvidia.com/gpu": "1"}
    stateful = rules.chance(0.2)
    for i in range(r.randint(1, most_replicas)):
        name = f"{app}-{i}"
        claims = [f"{name}-{n}" for n in range(r.choice([1, 1, 1, 2]) if stateful else 0)]
        volumes = [s.volume(claim, r.choice([*ZONES, None]), r.choice(["gp3", "zoned"])) for claim in claims]
        labels = {"app": app, "revision": r.choice(["a", "a", "b"])}
        pod = s.pod(name, app, "", "", meta={"labels": labels})
        pod["spec"] = spec | {"volumes": volumes}
        if nodes and r.random() < 0.2:
            bind(pod, r.choice(nodes))


def generate(seed: int, types: Object, large: bool) -> tuple[Snapshot, list[str]]:
    """A snapshot and the flags to run it with. `types` is what the reference's `types` command prints."""
    r = random.Random(seed)
    apps = [f"app{i}" for i in range(r.randint(15, 40) if large else r.randint(1, 6))]
    keys = [ZONE, ZONE, ZONE, CAPACITY, "rack", ARCH]
    density = r.choice([0.2, 0.5] if large else [0.5, 1, 1.5])
    rules = Rules(r, Vocabulary(dict(r.sample(list(LABELS.items()), 4)), sorted(set(r.sample(keys, 2))), apps, density))
    s = Snapshot(ZONES)
    for namespace in ("default", "other", "kube-system"):
        s.add("v1", "Namespace", namespace, {"labels": {"kubernetes.io/metadata.name": namespace}})
    s.storage_class("zoned", *r.choice([[ZONES[:2]], [ZONES[2:], ZONES[:1]]]))
    pools = [add_pool(s, rules, f"pool-{i}") for i in range(r.randint(1, 3))]
    for i in range(r.randint(0, 3)):
        add_daemon_set(s, rules, f"daemon-{i}")
    made = [add_node(s, rules, types, pools) for _ in range(r.choice([0, 0, 1, 3, 5]))]
    nodes = [node for node in made if node in s.items]
    for app in apps:
        add_application(s, rules, app, nodes, 25 if large else 6)
    for twist in r.sample(TWISTS, 0 if large else r.choice([0, 1, 2])):
        twist(s, r)
    flags = [
        ["--unavailable", "spot/us-east-1a", "--unavailable", "*/*/m5.*"],
        ["--preference-policy", "Ignore"],
        ["--min-values-policy", "BestEffort"],
    ]
    return s, flags[seed % 8] if seed % 8 < len(flags) else []
