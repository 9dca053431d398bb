"""Edits that give a generated Karpenter cluster one of the rarer features."""

import copy
import random
from collections.abc import Callable

from objects import AWS, CAPACITY, HOST, POOL, TYPE, ZONE, Object, Snapshot, bind, node_affinity, term

Twist = Callable[[Snapshot, random.Random], None]


def waiting_spec(s: Snapshot, r: random.Random) -> Object:
    """The spec of a new pending pod, for a twist to edit."""
    spec: Object = s.pod(f"rare-{s.made}", "rare", r.choice(["100m", "1"]), "256Mi")["spec"]
    return spec


def other_families(s: Snapshot, r: random.Random) -> None:
    spec = r.choice(s.of("EC2NodeClass"))["spec"]
    spec |= r.choice([{"amiSelectorTerms": [{"alias": "windows2022@latest"}]}, {"amiFamily": "Custom"}])
    waiting_spec(s, r)["nodeSelector"] = {"kubernetes.io/os": r.choice(["linux", "windows"])}


def devices(s: Snapshot, r: random.Random) -> None:
    families = term(AWS + "family", "In", "inf1", "inf2", "g4ad", "g4dn", "c5n", "dl1", "m5")
    s.pool(f"devices-{s.made}", families, node_class="pool-0", limits=r.choice([{}, {"nvidia.com/gpu": "1"}]))
    names = ["aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "amd.com/gpu", "nvidia.com/gpu", "habana.ai/gaudi"]
    for name in r.sample([*names, "vpc.amazonaws.com/efa", "vpc.amazonaws.com/pod-eni", "hugepages-2Mi"], 3):
        waiting_spec(s, r)["containers"][0]["resources"]["requests"][name] = r.choice(["1", "2"])


def open_pool(s: Snapshot, r: random.Random) -> None:
    requirements = [
        term(AWS + "generation", r.choice(["Gte", "Lte"]), 6),
        term(TYPE, "Exists", minValues=r.choice([5, 50])),
        term(AWS + "size", "In", "metal", "48xlarge"),
        term(AWS + "gpu-count", r.choice(["Exists", "DoesNotExist"])),
    ]
    s.pool(f"open-{s.made}", *r.sample(requirements, r.randint(0, 2)), node_class="pool-0", weight=90)


def odd_selectors(s: Snapshot, r: random.Random) -> None:
    terms = [
        term(HOST, "In", "somewhere"),
        term(POOL, r.choice(["Exists", "DoesNotExist"])),
        term(CAPACITY, "In", "reserved"),
        term("beta.kubernetes.io/arch", "In", "arm64"),
        term("failure-domain.beta.kubernetes.io/zone", "In", s.zones[1]),
        term("karpenter.k8s.aws/ec2nodeclass", "In", "pool-0"),
        term("karpenter.sh/initialized", "Exists"),
        term(AWS + "tenancy", "In", "dedicated"),
        term(AWS + "network-bandwidth", "Gt", 9000),
        term(AWS + "gpu-name", "NotIn", "a10g"),
        term("topology.kubernetes.io/region", "In", r.choice([s.region, "eu-west-1"])),
    ]
    for each in r.sample(terms, 3):
        waiting_spec(s, r)["affinity"] = node_affinity([each])


def odd_volumes(s: Snapshot, r: random.Random) -> None:
    name = f"rare-{s.made}"
    waiting_spec(s, r)["volumes"] = [s.volume(name, s.zones[0])]
    volume = s.of("PersistentVolume")[-1]["spec"]
    terms = volume["nodeAffinity"]["required"]["nodeSelectorTerms"]
    if r.random() < 0.5:
        terms.insert(0, {"matchExpressions": [term(ZONE, "In", "us-east-1f", s.zones[2])]})
    else:
        del volume["csi"]
        volume[r.choice(["local", "hostPath"])] = {"path": "/disk"}
        terms[0]["matchExpressions"] = [term(HOST, "In", "gone")]
    s.storage_class(name, [s.zones[1]], key=ZONE)["provisioner"] = "kubernetes.io/aws-ebs"
    spec = waiting_spec(s, r)
    s.volume(f"{s.of('Pod')[-1]['metadata']['name']}-scratch", None, name)
    spec["volumes"] = [{"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": {"storageClassName": name}}}}]


def running_daemons(s: Snapshot, r: random.Random) -> None:
    daemon_set = s.daemon_set(f"rare-{s.made}", "100m", nodeSelector=r.choice([{}, {AWS + "category": "m"}]))
    port = [{"containerPort": 9100, "hostPort": 9100, "protocol": "TCP"}]
    daemon_set["spec"]["template"]["spec"]["containers"][0]["ports"] = port
    waiting_spec(s, r)["containers"][0]["ports"] = port
    for node in s.of("Node"):
        s.run_daemon(daemon_set, node)
        pod = s.items[-1]
        pod["spec"] = copy.deepcopy(pod["spec"])
        pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "400m"
        bind(pod, node)


def pool_out_of_service(s: Snapshot, r: random.Random) -> None:
    pool = r.choice(s.of("NodePool"))
    s.pool(f"spare-{s.made}", term(AWS + "family", "In", "m5"), node_class="pool-0")
    choice = r.randrange(3)
    if choice == 0:
        pool["metadata"]["deletionTimestamp"] = "2026-05-31T00:00:00Z"
    elif choice == 1:
        pool["spec"]["replicas"] = 0
    else:
        pool["status"] = {"conditions": [{"type": "Ready", "status": "False", "reason": "Broken", "message": ""}]}


TWISTS: list[Twist] = [
    other_families,
    devices,
    open_pool,
    odd_selectors,
    odd_volumes,
    running_daemons,
    pool_out_of_service,
]
