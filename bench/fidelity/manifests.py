"""Turn the short manifests of a scenario into the objects that a real cluster would hold, for the references."""

import copy
import uuid
from datetime import timedelta
from pathlib import Path

import yaml  # type: ignore[import-untyped, unused-ignore]
from objects import POOL, START, ZONE_IDS, Object

LONG_AGO = f"{START:%Y-%m-%dT%H:%M:%SZ}"
UNSCHEDULABLE = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}


def uid(kind: str, name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{kind}/{name}"))


def holding(*kinds: str) -> list[Object]:
    common = {"status": "True", "message": "", "lastTransitionTime": LONG_AGO}
    return [{"type": kind, "reason": kind, **common} for kind in kinds]


def read(paths: list[Path]) -> tuple[list[Object], list[Object]]:
    """The objects and the Auto Scaling groups. A later object replaces its namesake, but only adds to a Node's spec."""
    objects: dict[tuple[str, str, str], Object] = {}
    groups: list[Object] = []
    for document in (each for path in paths for each in yaml.safe_load_all(path.read_text())):
        if "AutoScalingGroups" in document:
            groups += document["AutoScalingGroups"]
            continue
        meta = document.get("metadata", {})
        key = document["kind"], meta.get("namespace", ""), meta.get("name", "")
        if document["kind"] == "Node" and key in objects:
            objects[key]["spec"] |= document["spec"]
        else:
            objects[key] = document
    return list(objects.values()), groups


def replicas_of(deployment: Object) -> list[Object]:
    """Its ReplicaSet and its pods, which are named as provsim names them."""
    meta, template = deployment["metadata"], deployment["spec"]["template"]
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": meta["name"], "controller": True}
    made = [{**deployment, "kind": "ReplicaSet", "metadata": dict(meta)}]
    for i in range(deployment["spec"]["replicas"]):
        own = {"name": f"{meta['name']}-new-{i + 1}", "namespace": meta["namespace"], "ownerReferences": [owner]}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": template["metadata"] | own, "spec": template["spec"]}
        made.append(copy.deepcopy(pod) | {"status": {"phase": "Pending", "conditions": [UNSCHEDULABLE]}})
    return made


def claim_of(node: Object, pools: dict[str, Object]) -> Object:
    """One that has served its consolidateAfter, as provsim assumes where there is none."""
    name, labels = node["metadata"]["name"], node["metadata"]["labels"]
    conditions = holding("Launched", "Registered", "Initialized", "Ready", "Consolidatable")
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodeClaim",
        "metadata": {"name": name, "labels": labels},
        "spec": pools[labels[POOL]]["spec"]["template"]["spec"],
        "status": node["status"]
        | {"providerID": node["spec"]["providerID"], "nodeName": name, "conditions": conditions},
    }


def fill_in(item: Object, age: int) -> None:
    """Add what the API server and the controllers would."""
    kind, meta = item["kind"], item["metadata"]
    meta["uid"] = uid(kind, meta["name"])
    meta["creationTimestamp"] = f"{START + timedelta(seconds=age):%Y-%m-%dT%H:%M:%SZ}"
    for owner in meta.get("ownerReferences", []):
        owner["uid"] = uid(owner["kind"], owner["name"])
    if kind == "Node":
        item["status"]["conditions"] = holding("Ready")
    elif kind == "Pod":
        item["status"].setdefault("conditions", holding("PodScheduled", "Ready"))
    elif kind == "EC2NodeClass":
        for subnet in item["status"]["subnets"]:
            subnet["zoneID"] = ZONE_IDS[subnet["zone"]]
    elif kind == "NodePool":
        defaults = {
            "consolidationPolicy": "WhenEmptyOrUnderutilized",
            "consolidateAfter": "0s",
            "budgets": [{"nodes": "10%"}],
        }
        item["spec"]["disruption"] = defaults | item["spec"].get("disruption", {})


def as_applied(objects: list[Object]) -> list[Object]:
    pools = {item["metadata"]["name"]: item for item in objects if item["kind"] == "NodePool"}
    items = []
    for item in objects:
        items.append(item)
        if item["kind"] == "Deployment":
            items += replicas_of(item)
        elif item["kind"] == "Node" and POOL in item["metadata"]["labels"]:
            items.append(claim_of(item, pools))
    for age, item in enumerate(items):
        if "metadata" in item:
            fill_in(item, age)
    return items
