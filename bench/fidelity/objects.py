"""Builders for the Kubernetes and Karpenter objects of generated snapshots."""

import gzip
import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Object = dict[str, Any]

ZONE = "topology.kubernetes.io/zone"
EBS_ZONE = "topology.ebs.csi.aws.com/zone"
HOST = "kubernetes.io/hostname"
TYPE = "node.kubernetes.io/instance-type"
ARCH = "kubernetes.io/arch"
CAPACITY = "karpenter.sh/capacity-type"
POOL = "karpenter.sh/nodepool"
AWS = "karpenter.k8s.aws/instance-"
ZONE_IDS = {
    "us-east-1a": "use1-az6",
    "us-east-1b": "use1-az1",
    "us-east-1c": "use1-az2",
    "us-east-1d": "use1-az4",
    "us-east-1e": "use1-az3",
    "us-east-1f": "use1-az5",
    "ap-northeast-2a": "apne2-az1",
    "ap-northeast-2b": "apne2-az2",
    "ap-northeast-2c": "apne2-az3",
    "ap-northeast-2d": "apne2-az4",
}
START = datetime(2026, 5, 30, tzinfo=UTC)


def term(key: str, operator: str, *values: object, **extra: object) -> Object:
    listed = {"values": [str(value) for value in values]} if values else {}
    return {"key": key, "operator": operator, **listed, **extra}


def node_affinity(*alternatives: list[Object]) -> Object:
    terms = [{"matchExpressions": expressions} for expressions in alternatives]
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}


def pod_affinity(kind: str, app: str, key: str, soft: bool = False) -> Object:
    rule = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}
    if soft:
        return {kind: {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": rule}]}}
    return {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [rule]}}


def spread(app: str, key: str, skew: int = 1, soft: bool = False, **extra: object) -> Object:
    when = "ScheduleAnyway" if soft else "DoNotSchedule"
    return {
        "maxSkew": skew,
        "topologyKey": key,
        "whenUnsatisfiable": when,
        "labelSelector": {"matchLabels": {"app": app}},
        **extra,
    }


def container(cpu: str, memory: str, extra: Object | None = None, name: str = "main", **fields: object) -> Object:
    requests = {"cpu": cpu, "memory": memory, **(extra or {})}
    resources = {"requests": {key: value for key, value in requests.items() if value}}
    if extra:
        resources["limits"] = dict(extra)
    return {"name": name, "image": "example/app:1", "resources": resources, **fields}


class Snapshot:
    """A growing `kubectl get -o json` list. Each object is one second younger than the last."""

    def __init__(self, zones: list[str]) -> None:
        self.zones = zones
        self.region = zones[0][:-1]
        self.items: list[Object] = []
        self.names: set[tuple[str, str]] = set()
        self.made = 0
        self.groups: list[Object] = []

    def add(self, api: str, kind: str, name: str, meta: Object | None = None, **body: object) -> Object:
        self.made += 1
        metadata = {
            "name": name,
            "uid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{kind}/{name}")),
            "creationTimestamp": f"{START + timedelta(seconds=self.made):%Y-%m-%dT%H:%M:%SZ}",
            **(meta or {}),
        }
        item = {"apiVersion": api, "kind": kind, "metadata": metadata, **body}
        self.items.append(item)
        self.names.add((kind, name))
        return item

    def of(self, kind: str) -> list[Object]:
        return [item for item in self.items if item["kind"] == kind]

    def node_class(
        self, name: str = "default", ami: str = "al2023", zones: list[str] | None = None, **spec: object
    ) -> Object:
        discover = [{"tags": {"karpenter.sh/discovery": "demo"}}]
        subnets = [
            {"id": f"subnet-{ZONE_IDS[zone]}", "zone": zone, "zoneID": ZONE_IDS[zone]} for zone in zones or self.zones
        ]
        return self.add(
            "karpenter.k8s.aws/v1",
            "EC2NodeClass",
            name,
            status={"subnets": subnets},
            spec={
                "role": "node",
                "amiSelectorTerms": [{"alias": f"{ami}@latest"}],
                "subnetSelectorTerms": discover,
                "securityGroupSelectorTerms": discover,
                **spec,
            },
        )

    def pool(
        self,
        name: str,
        *requirements: Object,
        node_class: str = "default",
        labels: Object | None = None,
        template: Object | None = None,
        disruption: Object | None = None,
        **spec: object,
    ) -> Object:
        if ("EC2NodeClass", node_class) not in self.names:
            self.node_class(node_class)
        reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": node_class}
        policy = {
            "consolidationPolicy": "WhenEmptyOrUnderutilized",
            "consolidateAfter": "0s",
            "budgets": [{"nodes": "10%"}],
        }
        return self.add(
            "karpenter.sh/v1",
            "NodePool",
            name,
            spec={
                "template": {
                    "metadata": {"labels": labels or {}},
                    "spec": {
                        "nodeClassRef": reference,
                        "requirements": list(requirements),
                        "expireAfter": "720h",
                        **(template or {}),
                    },
                },
                "disruption": policy | (disruption or {}),
                **spec,
            },
        )

    def daemon_set(self, name: str, cpu: str, memory: str = "", **spec: object) -> Object:
        pod = {"containers": [container(cpu, memory)], "tolerations": [{"operator": "Exists"}], **spec}
        return self.add(
            "apps/v1",
            "DaemonSet",
            name,
            {"namespace": "kube-system"},
            spec={
                "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
            },
        )

    def pod(
        self,
        name: str,
        app: str,
        cpu: str,
        memory: str,
        extra: Object | None = None,
        meta: Object | None = None,
        **spec: object,
    ) -> Object:
        owner = {
            "apiVersion": "apps/v1",
            "kind": "ReplicaSet",
            "name": app,
            "controller": True,
            "uid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"ReplicaSet/{app}")),
        }
        refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        return self.add(
            "v1",
            "Pod",
            name,
            {"namespace": "default", "labels": {"app": app}, "ownerReferences": [owner], **(meta or {})},
            spec={"containers": [container(cpu, memory, extra)], **spec},
            status={"phase": "Pending", "conditions": [refused]},
        )

    def pods(
        self, app: str, count: int, cpu: str, memory: str, extra: Object | None = None, first: int = 0, **spec: Any
    ) -> list[Object]:
        return [self.pod(f"{app}-{i}", app, cpu, memory, extra, **spec) for i in range(first, first + count)]

    def storage_class(
        self, name: str, *zone_terms: list[str], key: str = EBS_ZONE, mode: str = "WaitForFirstConsumer"
    ) -> Object:
        allowed: Object = {
            "allowedTopologies": [{"matchLabelExpressions": [{"key": key, "values": zones}]} for zones in zone_terms]
        }
        return self.add(
            "storage.k8s.io/v1",
            "StorageClass",
            name,
            provisioner="ebs.csi.aws.com",
            volumeBindingMode=mode,
            **(allowed if zone_terms else {}),
        )

    def volume(self, name: str, zone: str | None, storage_class: str = "gp3", key: str = EBS_ZONE) -> Object:
        """Add a claim, bound to a volume in `zone` unless that is None, and return the pod's volume entry."""
        if ("StorageClass", storage_class) not in self.names:
            self.storage_class(storage_class)
        common = {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class}
        claim = self.add(
            "v1",
            "PersistentVolumeClaim",
            name,
            {"namespace": "default"},
            status={"phase": "Pending"},
            spec={**common, "resources": {"requests": {"storage": "20Gi"}}},
        )
        if zone:
            claim["spec"]["volumeName"], claim["status"]["phase"] = f"pv-{name}", "Bound"
            claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
            self.add(
                "v1",
                "PersistentVolume",
                f"pv-{name}",
                status={"phase": "Bound"},
                spec={
                    **common,
                    "capacity": {"storage": "20Gi"},
                    "claimRef": {"namespace": "default", "name": name},
                    "csi": {"driver": "ebs.csi.aws.com", "volumeHandle": f"vol-{self.made:017x}"},
                    "nodeAffinity": {
                        "required": {"nodeSelectorTerms": [{"matchExpressions": [term(key, "In", zone)]}]}
                    },
                },
            )
        return {"name": name, "persistentVolumeClaim": {"claimName": name}}

    def node(
        self, instance_type: Object, zone: str, pool: Object | None = None, capacity_type: str = "on-demand"
    ) -> Object:
        """Add a Ready node, with its NodeClaim if it has a pool. `instance_type` has its labels and sizes."""
        name = f"ip-10-{self.made >> 16 & 255}-{self.made >> 8 & 255}-{self.made & 255}.ec2.internal"
        provider_id = f"aws:///{zone}/i-{self.made:017x}"
        labels = {
            key: value for key, value in instance_type["labels"].items() if value and (pool or "karpenter" not in key)
        }
        labels |= {
            ZONE: zone,
            EBS_ZONE: zone,
            "topology.k8s.aws/zone-id": ZONE_IDS[zone],
            "topology.kubernetes.io/region": self.region,
        }
        sizes = {
            side: {key: value for key, value in instance_type[side].items() if value != "0"}
            for side in ("capacity", "allocatable")
        }
        taints = []
        if pool:
            template = pool["spec"]["template"]
            taints = template["spec"].get("taints", [])
            labels |= {
                POOL: pool["metadata"]["name"],
                CAPACITY: capacity_type,
                **template["metadata"]["labels"],
                "karpenter.k8s.aws/ec2nodeclass": template["spec"]["nodeClassRef"]["name"],
            }
            conditions = [
                {
                    "type": kind,
                    "status": "True",
                    "reason": kind,
                    "message": "",
                    "lastTransitionTime": f"{START:%Y-%m-%dT%H:%M:%SZ}",
                }
                for kind in ("Launched", "Registered", "Initialized", "Ready", "Consolidatable")
            ]
            self.add(
                "karpenter.sh/v1",
                "NodeClaim",
                f"{labels[POOL]}-{self.made}",
                {"labels": dict(labels)},
                spec=template["spec"],
                status={"providerID": provider_id, "nodeName": name, "conditions": conditions, **sizes},
            )
            labels |= {"karpenter.sh/registered": "true", "karpenter.sh/initialized": "true"}
        else:
            labels["eks.amazonaws.com/nodegroup"] = "system"
        return self.add(
            "v1",
            "Node",
            name,
            {"labels": labels | {HOST: name}},
            spec={"providerID": provider_id, "taints": taints},
            status={"conditions": [{"type": "Ready", "status": "True"}], **sizes},
        )

    def group(self, name: str, instance_type: str, zone: str, most: int, template: Object, least: int = 0) -> Object:
        """Add an Auto Scaling group with no instances. `template` has its node-template tags, without their prefix."""
        tags = {"enabled": "true"} | {f"node-template/{key}": value for key, value in template.items()}
        self.groups.append(
            {
                "AutoScalingGroupName": name,
                "MixedInstancesPolicy": {"LaunchTemplate": {"Overrides": [{"InstanceType": instance_type}]}},
                "MinSize": least,
                "MaxSize": most,
                "DesiredCapacity": 0,
                "AvailabilityZones": [zone],
                "Instances": [],
                "Tags": [{"Key": f"k8s.io/cluster-autoscaler/{key}", "Value": value} for key, value in tags.items()],
            }
        )
        return self.groups[-1]

    def run_daemon(self, daemon_set: Object, node: Object) -> None:
        meta = daemon_set["metadata"]
        owner = {
            "apiVersion": "apps/v1",
            "kind": "DaemonSet",
            "name": meta["name"],
            "uid": meta["uid"],
            "controller": True,
        }
        bind(
            self.add(
                "v1",
                "Pod",
                f"{meta['name']}-{self.made}",
                spec=dict(daemon_set["spec"]["template"]["spec"]),
                meta={"namespace": "kube-system", "labels": {"app": meta["name"]}, "ownerReferences": [owner]},
            ),
            node,
        )

    def write(self, path: Path) -> None:
        lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in self.items)
        text = f'{{"apiVersion":"v1","kind":"List","items":[\n{lines}\n]}}\n'.encode()
        path.write_bytes(gzip.compress(text, mtime=0) if path.suffix == ".gz" else text)
        if self.groups:
            path.with_name("groups.json").write_text(json.dumps({"AutoScalingGroups": self.groups}))


def bind(pod: Object, node: Object) -> None:
    pod["spec"]["nodeName"] = node["metadata"]["name"]
    pod["status"] = {
        "phase": "Running",
        "conditions": [{"type": kind, "status": "True"} for kind in ("PodScheduled", "Ready")],
    }
