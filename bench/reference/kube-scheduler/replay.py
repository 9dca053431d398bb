"""Load a snapshot into a control plane and ask kube-scheduler about each unbound pod."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from control_plane import ApiError, ControlPlane, Json

# Objects in a snapshot have been through admission once already.
DISABLED_ADMISSION = (
    "DefaultStorageClass",
    "DefaultTolerationSeconds",
    "LimitRanger",
    "NamespaceLifecycle",
    "PodSecurity",
    "Priority",
    "ResourceQuota",
    "RuntimeClass",
    "ServiceAccount",
    "StorageObjectInUseProtection",
    "TaintNodesByCondition",
)
CONFIGURATION = "KubeSchedulerConfiguration"
DEFAULT_SCHEDULER = "default-scheduler"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
BIND_COMPLETED = "pv.kubernetes.io/bind-completed"
ZONE = "topology.kubernetes.io/zone"
SCORE_LINE = re.compile(r'"Plugin scored node for pod".* pod="(.+?)" plugin="(.+?)" node="(.+?)" score=(\d+)')


class Kind(NamedTuple):
    collection: str
    etcd_folder: str
    needs_status: bool = False


CORE, APPS, STORAGE = "/api/v1", "/apis/apps/v1", "/apis/storage.k8s.io/v1"
KINDS = {
    "Namespace": Kind(CORE + "/namespaces", "namespaces"),
    "Node": Kind(CORE + "/nodes", "minions"),
    "CSINode": Kind(STORAGE + "/csinodes", "csinodes"),
    "CSIDriver": Kind(STORAGE + "/csidrivers", "csidrivers"),
    "StorageClass": Kind(STORAGE + "/storageclasses", "storageclasses"),
    "VolumeAttachment": Kind(STORAGE + "/volumeattachments", "volumeattachments", True),
    "PersistentVolume": Kind(CORE + "/persistentvolumes", "persistentvolumes", True),
    "PersistentVolumeClaim": Kind(CORE + "/namespaces/{}/persistentvolumeclaims", "persistentvolumeclaims", True),
    "Service": Kind(CORE + "/namespaces/{}/services", "services/specs"),
    "ReplicaSet": Kind(APPS + "/namespaces/{}/replicasets", "replicasets"),
    "StatefulSet": Kind(APPS + "/namespaces/{}/statefulsets", "statefulsets"),
    "Pod": Kind(CORE + "/namespaces/{}/pods", "pods", True),
}


def namespace_of(item: Json) -> str:
    return str(item["metadata"].get("namespace", "default"))


def full_name(pod: Json) -> str:
    return f"{namespace_of(pod)}/{pod['metadata']['name']}"


def path_of(kind: str, name: str, namespace: str = "") -> str:
    return f"{KINDS[kind].collection.format(namespace)}/{name}"


def is_unbound(item: Json) -> bool:
    return item["kind"] == "Pod" and not item["spec"].get("nodeName")


def configuration(items: list[Json]) -> Json:
    """The last KubeSchedulerConfiguration among the items, or else the default one, with PostFilter switched off."""
    default = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": CONFIGURATION}
    config: Json = copy.deepcopy(next((item for item in reversed(items) if item["kind"] == CONFIGURATION), default))
    config["profiles"] = config.get("profiles") or [{}]
    for profile in config["profiles"]:
        # Nothing is evicted, and messages end before their preemption and DRA suffix.
        profile.setdefault("plugins", {})["postFilter"] = {"disabled": [{"name": "*"}]}
    return config


def queue(items: list[Json]) -> list[Json]:
    """The pods that some profile would consider, in the order they are offered to the scheduler."""
    names = {profile.get("schedulerName", DEFAULT_SCHEDULER) for profile in configuration(items)["profiles"]}
    waiting = [
        pod
        for pod in filter(is_unbound, items)
        if pod["spec"].get("schedulerName", DEFAULT_SCHEDULER) in names
        and pod.get("status", {}).get("phase") not in ("Succeeded", "Failed")
        and "deletionTimestamp" not in pod["metadata"]
    ]
    return sorted(
        waiting,
        key=lambda pod: (
            -pod["spec"].get("priority", 0),
            pod["metadata"].get("creationTimestamp") or "",
            full_name(pod),
        ),
    )


def _unmerge_label_keys(value: object) -> None:
    """The API server folds matchLabelKeys into labelSelector and refuses to do so twice."""
    if isinstance(value, dict):
        keys = value.get("matchLabelKeys", []) + value.get("mismatchLabelKeys", [])
        selector = value.get("labelSelector") or {}
        if keys and "matchExpressions" in selector:
            selector["matchExpressions"] = [each for each in selector["matchExpressions"] if each["key"] not in keys]
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            _unmerge_label_keys(child)


def _creatable(item: Json) -> Json:
    """A copy without the fields that tie the object to the cluster it came from."""
    fresh = copy.deepcopy(item)
    for field in ("uid", "resourceVersion", "managedFields", "finalizers", "deletionTimestamp"):
        fresh["metadata"].pop(field, None)
    if item["kind"] == "Pod":
        fresh["spec"].pop("ephemeralContainers", None)
        _unmerge_label_keys(fresh["spec"])
    elif item["kind"] == "PersistentVolume":
        fresh["spec"].get("claimRef", {}).pop("uid", None)
    elif item["kind"] == "Service":
        fresh["spec"] = {"clusterIP": "None", "selector": item["spec"].get("selector")}
    return fresh


class Replay:
    """Made by `replay()`."""

    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane

    def create(self, item: Json) -> None:
        kind, name, namespace = item["kind"], item["metadata"]["name"], namespace_of(item)
        path = path_of(kind, name, namespace)
        try:
            self._plane.call("POST", KINDS[kind].collection.format(namespace), _creatable(item))
        except ApiError as error:
            if error.status != 409 or kind not in ("Namespace", "Service"):  # the server makes a few of these itself
                raise
            self._plane.call("PATCH", path, {"metadata": {"labels": item["metadata"].get("labels", {})}})
        if KINDS[kind].needs_status and item.get("status") and not is_unbound(item):
            status = {field: value for field, value in item["status"].items() if field != "qosClass"}
            self._plane.call("PATCH", path + "/status", {"status": status})
        if "deletionTimestamp" in item["metadata"]:
            self._plane.call("PATCH", path, {"metadata": {"finalizers": ["example.com/terminating"]}})
            self._plane.call("DELETE", path)

    def load(self, items: list[Json]) -> None:
        """Replace the contents of the cluster with everything but the unbound pods."""
        self._plane.erase([kind.etcd_folder for kind in KINDS.values()] + ["events"])
        known = [item for item in items if item["kind"] in KINDS]
        declared = {item["metadata"]["name"] for item in known if item["kind"] == "Namespace"}
        for name in sorted({namespace_of(item) for item in known} - declared):
            self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        for item in known:
            if not is_unbound(item):
                self.create(item)

    def offer(self, pod: Json) -> Json:
        """Create a pod and return its first verdict. A refused pod is removed, so it is never retried."""
        self.create(pod)
        verdict = self._plane.wait_for(f"a verdict on {full_name(pod)}", lambda: self._verdict(pod))
        if "node" not in verdict:
            self.remove(pod)
        return verdict

    def remove(self, pod: Json) -> None:
        self._plane.call("DELETE", path_of("Pod", pod["metadata"]["name"], namespace_of(pod)) + "?gracePeriodSeconds=0")

    def scores(self, pod: Json) -> dict[str, dict[str, int]]:
        """Weighted score by node and plugin. Empty when fewer than two nodes passed the filters."""
        table: dict[str, dict[str, int]] = {}
        for name, plugin, node, score in sorted(SCORE_LINE.findall(self._plane.log_of("kube-scheduler").read_text())):
            if name == full_name(pod):
                table.setdefault(node, {})[plugin] = int(score)
        return table

    def _verdict(self, pod: Json) -> Json | None:
        live = self._plane.call("GET", path_of("Pod", pod["metadata"]["name"], namespace_of(pod)))
        if node := live["spec"].get("nodeName"):
            return {"pod": full_name(pod), "node": node}
        for condition in live["status"].get("conditions", []):
            if condition["type"] == "PodScheduled" and condition["status"] == "False":
                return {"pod": full_name(pod), "schedulerMessage": condition["message"]}
        names = {volume.get("persistentVolumeClaim", {}).get("claimName") for volume in live["spec"].get("volumes", [])}
        if names - {None}:
            for claim in self._plane.call("GET", KINDS["PersistentVolumeClaim"].collection.format(namespace_of(pod)))[
                "items"
            ]:
                if claim["metadata"]["name"] in names and not claim["spec"].get("volumeName"):
                    self._finish_binding(claim)
        return None

    def _finish_binding(self, claim: Json) -> None:
        """Play volume controller for a claim that the scheduler has made its choice for."""
        name, namespace = claim["metadata"]["name"], namespace_of(claim)
        if node := claim["metadata"].get("annotations", {}).get(SELECTED_NODE):
            self._provision(claim, node)
        for volume in self._plane.call("GET", KINDS["PersistentVolume"].collection)["items"]:
            if volume["spec"].get("claimRef", {}).get("uid") == claim["metadata"]["uid"]:
                self._plane.call(
                    "PATCH",
                    path_of("PersistentVolumeClaim", name, namespace),
                    {
                        "metadata": {"annotations": {BIND_COMPLETED: "yes"}},
                        "spec": {"volumeName": volume["metadata"]["name"]},
                    },
                )

    def _provision(self, claim: Json, node: str) -> None:
        """Play CSI provisioner: make a volume that is tied to the zone of the selected node."""
        storage_class = self._plane.call("GET", path_of("StorageClass", claim["spec"]["storageClassName"]))
        name = f"pvc-{claim['metadata']['uid']}"
        spec: Json = {
            "accessModes": claim["spec"]["accessModes"],
            "capacity": claim["spec"]["resources"]["requests"],
            "claimRef": {field: claim["metadata"][field] for field in ("namespace", "name", "uid")},
            "csi": {"driver": storage_class["provisioner"], "volumeHandle": name},
            "storageClassName": claim["spec"]["storageClassName"],
        }
        if zone := self._plane.call("GET", path_of("Node", node))["metadata"].get("labels", {}).get(ZONE):
            term = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}
            spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
        self._plane.call("POST", KINDS["PersistentVolume"].collection, {"metadata": {"name": name}, "spec": spec})


@contextmanager
def replay(plane: ControlPlane, items: list[Json]) -> Iterator[Replay]:
    """Load a snapshot, then start a new scheduler, whose caches are therefore complete from its first pod."""
    cluster = Replay(plane)
    cluster.load(items)
    config = plane.folder / "scheduler.json"
    local = {
        "clientConnection": {"kubeconfig": str(plane.kubeconfig), "qps": 1000, "burst": 1000},
        "leaderElection": {"leaderElect": False},
    }
    config.write_text(json.dumps(configuration(items) | local))
    with plane.process("kube-scheduler", f"--config={config}", "--secure-port=0", "--vmodule=schedule_one=10"):
        yield cluster


def run(plane: ControlPlane, items: list[Json], with_scores: bool = False) -> Json:
    result: Json = {"placements": [], "pending": []}
    with replay(plane, items) as cluster:
        for pod in queue(items):
            verdict = cluster.offer(pod)
            if with_scores and "node" in verdict:
                verdict["scores"] = cluster.scores(pod)
            result["placements" if "node" in verdict else "pending"].append(verdict)
    return result
