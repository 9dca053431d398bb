"""Whether a result of provsim agrees with repeated runs of a real controller.

It is exact if it matches one of them. Where Karpenter breaks ties at random, or opens more than 12 nodes (its unstable
sort then decides), it also agrees if its totals lie within 3% of their range.
"""

from collections.abc import Callable
from typing import Any

from compare_karpenter import STABLE_UP_TO
from objects import Object

OFFERING = ("pool", "instanceType", "zone", "capacityType")
TOLERANCE = 0.03


def nodes_like(real: list[Object], nodes: list[Object]) -> list[tuple[Any, ...]]:
    """Describe nodes by the fields that the real ones have."""
    keys = [key for key in (*OFFERING, "pods") if not real or key in real[0]]
    return sorted(tuple(sorted(node[key]) if key == "pods" else node[key] for key in keys) for node in nodes)


def bought(result: Object) -> list[Object]:
    return [node for step in result.get("actions", [result]) for node in step.get("newNodes", [])]


def removed(result: Object) -> list[str]:
    return sorted(name for action in result.get("actions", []) for name in action["remove"])


def decision_differences(real: Object, ours: Object) -> list[str]:
    # Cluster Autoscaler lists only the pods that it cannot help, and no placements.
    hopeless = {entry["pod"] for entry in real.get("pending", [])}
    lists_all = "placements" in real
    views: dict[str, Callable[[Object], object]] = {
        "actions": removed,
        "placements": lambda r: sorted((entry["pod"], entry["node"]) for entry in r["placements"]),
        "pending": lambda r: sorted(entry["pod"] for entry in r["pending"] if lists_all or entry["pod"] in hopeless),
    }
    views = {key: view for key, view in views.items() if key in real}
    views["newNodes"] = lambda r: nodes_like(bought(real), bought(r))
    return [f"{key}: real {view(real)}, ours {view(ours)}" for key, view in views.items() if view(real) != view(ours)]


def reason_differences(real: Object, ours: Object) -> list[str]:
    found = []
    for section, subject, key in (("pending", "pod", "schedulerMessage"), ("kept", "node", "reason")):
        said = {entry[subject]: entry[key] for entry in ours.get(section, [])}
        for entry in real.get(section, []):
            want, got = entry.get(key), said.get(entry[subject])
            if want not in (None, "NotUnneededOtherReason", got):
                found.append(f"{entry[subject]}: real {want!r}, ours {got!r}")
    return found


def differences(real: Object, ours: Object) -> list[str]:
    return decision_differences(real, ours) + reason_differences(real, ours)


def totals(result: Object) -> list[float]:
    nodes = bought(result)
    pending = [] if "actions" in result else result["pending"]
    return [len(nodes), sum(node["hourlyPrice"] for node in nodes), len(pending), len(removed(result))]


def fleet(result: Object) -> list[tuple[str, ...]]:
    return sorted(tuple(node[key] for key in OFFERING) for node in result.get("newNodes", []))


def within_range(runs: list[Object], ours: Object) -> bool:
    first = fleet(runs[0])
    if len(first) <= STABLE_UP_TO:
        if not any(decision_differences(runs[0], run) for run in runs):
            return False  # nothing was left to chance
        if first and all(fleet(run) == first for run in runs) and fleet(ours) != first:
            return False  # ties only moved pods between nodes, so the nodes themselves must match
    ranges = zip(*map(totals, runs), strict=True)
    return all(
        (1 - TOLERANCE) * min(seen) <= value <= (1 + TOLERANCE) * max(seen)
        for seen, value in zip(ranges, totals(ours), strict=True)
    )


def judge(runs: list[Object], ours: Object, by_karpenter: bool) -> tuple[str, str]:
    """The verdict, and the first difference from the closest run."""
    closest = min((differences(run, ours) for run in runs), key=len)
    if not closest:
        return "exact", ""
    return "in range" if by_karpenter and within_range(runs, ours) else "different", closest[0]
