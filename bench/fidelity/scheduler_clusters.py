"""Random clusters with unbound pods and no autoscaler, for comparison with kube-scheduler."""

import random

from objects import EBS_ZONE, HOST, ZONE, Object, Snapshot, bind, term
from random_rules import TAINTS, Rules, Vocabulary

ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"]
LABELS = {ZONE: ZONES, "team": ["red", "blue"], "rack": ["1", "2", "3"]}
IMAGES = [
    {"names": ["example/big:latest"], "sizeBytes": 900_000_000},
    {"names": ["example/db:2"], "sizeBytes": 300_000_000},
]


def add_node(s: Snapshot, rules: Rules, name: str) -> Object:
    r = rules.r
    labels = {key: r.choice(values) for key, values in LABELS.items() if r.random() < 0.9} | {HOST: name}
    if ZONE in labels:
        labels[EBS_ZONE] = labels[ZONE]
    # Uneven sizes keep ties rare, since the real scheduler settles them by chance.
    sizes = {"cpu": f"{r.randint(2000, 16000)}m", "memory": f"{r.randint(4000, 40000)}Mi", "ephemeral-storage": "20Gi"}
    sizes["pods"] = str(r.choice([4, 30, 30]))
    spec = {
        "taints": r.sample(TAINTS, r.randint(1, 2)) if rules.chance(0.2) else [],
        "unschedulable": rules.chance(0.05),
    }
    images = [image for image in IMAGES if r.random() < 0.3]
    driver = {"name": "ebs.csi.aws.com", "nodeID": name, "allocatable": {"count": r.choice([1, 2, 25])}}
    s.add("storage.k8s.io/v1", "CSINode", name, spec={"drivers": [driver]})
    return s.add(
        "v1",
        "Node",
        name,
        {"labels": labels},
        spec=spec,
        status={"capacity": sizes, "allocatable": sizes, "images": images},
    )


def add_local_volume(s: Snapshot, r: random.Random, name: str, node: Object) -> None:
    on_node = {"nodeSelectorTerms": [{"matchExpressions": [term(HOST, "In", node["metadata"]["name"])]}]}
    spec = {
        "capacity": {"storage": f"{r.randint(10, 500)}Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "local",
        "local": {"path": "/disk"},
        "nodeAffinity": {"required": on_node},
    }
    s.add("v1", "PersistentVolume", name, spec=spec, status={"phase": "Available"})


def add_application(s: Snapshot, rules: Rules, app: str, nodes: list[Object]) -> None:
    r = rules.r
    spec = rules.pod_spec(app)
    if "overhead" in spec:
        spec["runtimeClassName"] = "sandbox"
    if rules.chance(0.05):
        named = [
            {
                "matchFields": [
                    term("metadata.name", r.choice(["In", "In", "NotIn"]), r.choice(nodes)["metadata"]["name"])
                ]
            }
        ]
        spec["affinity"]["nodeAffinity"] = {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": named}
        }
    storage_class = r.choice(["gp3", "zoned", "local"]) if rules.chance(0.25) else None
    namespace = "other" if not storage_class and rules.chance(0.2) else "default"
    replicas = r.randint(1, 7)
    if r.random() < 0.5:
        template = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "main", "image": "a"}]}}
        selector = {"matchLabels": {"app": app}}
        s.add(
            "apps/v1",
            "ReplicaSet",
            app,
            {"namespace": namespace},
            spec={"replicas": 0, "selector": selector, "template": template},
        )
    for i in range(replicas):
        running = r.random() < 0.3
        zone = r.choice(ZONES) if running or (storage_class != "local" and r.random() < 0.5) else None
        volumes = [s.volume(f"{app}-{i}", zone, storage_class)] if storage_class else []
        labels = {"app": app, "revision": r.choice(["a", "a", "b"])}
        pod = s.pod(f"{app}-{i}", app, "", "", meta={"labels": labels, "namespace": namespace})
        pod["spec"], pod["status"] = spec | {"volumes": volumes}, {"phase": "Pending"}
        if running:
            bind(pod, r.choice(nodes))
            pod["status"]["startTime"] = pod["metadata"]["creationTimestamp"]
            if rules.chance(0.1):
                pod["metadata"]["deletionTimestamp"] = "2026-05-31T00:00:00Z"


def generate(seed: int) -> Snapshot:
    r = random.Random(seed)
    apps = [f"app{i}" for i in range(r.randint(3, 8))]
    rules = Rules(r, Vocabulary(LABELS, [ZONE, "rack"], apps, r.choice([0.6, 1, 1.5])))
    s = Snapshot(ZONES)
    for namespace in ("default", "other"):
        s.add("v1", "Namespace", namespace)
    s.storage_class("zoned", ZONES[:2])
    s.storage_class("local")["provisioner"] = "kubernetes.io/no-provisioner"
    s.add("v1", "Service", "new", {"namespace": "default"}, spec={"selector": {"revision": "b"}})
    nodes = [add_node(s, rules, f"node-{i}") for i in range(r.randint(3, 9))]
    for i in range(r.randint(0, 4)):
        add_local_volume(s, r, f"disk-{i}", r.choice(nodes))
    for app in apps:
        add_application(s, rules, app, nodes)
    return s
