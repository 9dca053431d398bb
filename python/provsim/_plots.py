"""A figure for each kind of result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from provsim._options import HasData, Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, ORANGE = "#0072b2", "#e69f00"  # told apart without colour vision too


def _figure(rows: int = 1, columns: int = 1, height: float = 3.2) -> tuple[Figure, list[Axes]]:
    from matplotlib import pyplot

    figure, grid = pyplot.subplots(
        rows, columns, figsize=(9, height), sharex=rows > 1, squeeze=False, layout="constrained"
    )
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, list(grid.flat)


def _bars(axes: Axes, title: str, values: Mapping[str, float], bounds: Mapping[str, float] | None = None) -> None:
    """What lies above a bound is hatched."""
    names = list(values)[:25]
    places = range(len(names))
    whole = axes.barh(
        places, [values[name] for name in names], color=ORANGE if bounds else BLUE, hatch="//" if bounds else None
    )
    axes.bar_label(whole, fmt="%.4g", padding=3)
    if bounds:
        axes.barh(places, [min(bounds[name], values[name]) for name in names], color=BLUE)
    axes.set_yticks(places, names, parse_math=False)  # a `$` in a name is no formula
    axes.set_title(title + (", hatched above the bound" if bounds else ""), loc="left", fontsize="medium")
    axes.margins(x=0.15)
    axes.invert_yaxis()
    if not names:
        axes.set_axis_off()
        axes.text(0, 0.5, "none", transform=axes.transAxes)


def _panels(*panels: tuple[Any, ...]) -> Figure:
    figure, grid = _figure(columns=len(panels), height=1.4 + 0.3 * min(max(len(panel[1]) for panel in panels), 25))
    for axes, panel in zip(grid, panels, strict=True):
        _bars(axes, *panel)
    return figure


def _hourly(data: Json) -> str:
    return f"{data['currency']}/h"


def _tally(rows: list[Json], *keys: str) -> dict[str, int]:
    return dict(Counter(" ".join(row[key] for key in keys) for row in rows).most_common())


def _prediction(data: Json) -> Figure:
    summary = data["summary"]
    pods = {"placed": len(data["placements"]) + sum(len(node["pods"]) for node in data["newNodes"])}
    return _panels(
        ("New nodes", _tally(data["newNodes"], "instanceType", "zone")),
        ("Pods", pods | _tally(data["pending"], "reason")),
        (_hourly(data), {"added": summary["addedHourlyCost"]}, {"added": summary["lowerBound"]}),
    )


def _consolidation(data: Json) -> Figure:
    summary = data["summary"]
    costs = {"before": summary["hourlyCostBefore"], "after": summary["hourlyCostAfter"]}
    return _panels(
        (_hourly(data), costs, dict.fromkeys(costs, summary["lowerBound"])),
        ("Nodes kept", _tally(data["kept"], "reason")),
    )


def _cost(data: Json) -> Figure:
    parts = {name: cost for name, cost in data["summary"]["parts"].items() if cost}
    rows = {row["name"]: row["hourlyCost"] for row in data["rows"]}
    return _panels((_hourly(data), parts), (f"By {data['by']}", rows))


def _explanation(data: Json) -> Figure:
    causes = data["causes"]
    funnel = causes[0]["funnel"] if causes else []
    return _panels(
        ("Pending pods", {f"{i + 1}. {cause['reason']}": len(cause["pods"]) for i, cause in enumerate(causes)}),
        (
            "Left by each rule of the first",
            {f"{i + 1}. {step['rule']:.45}": step["left"] for i, step in enumerate(funnel)},
        ),
    )


def _by(rows: list[Json], name: str, key: str) -> dict[str, float]:
    return {row[name]: row.get("summary", row)[key] for row in rows}


def _rehearsal(data: Json) -> Figure:
    return _panels(
        ("Pending pods", _by(data["faults"], "fault", "pendingPods")),
        (f"Extra {_hourly(data)}", _by(data["faults"], "fault", "extraHourlyCost")),
    )


def _replay(data: Json) -> Figure:
    figure, grid = _figure(rows=3, height=5)
    unit, seconds = ("hours", 3600) if data["durationSeconds"] > 3 * 3600 else ("minutes", 60)
    times = [at / seconds for at in data["series"]["at"]]
    faults = [each for each in data["timeline"] if each["event"] in ("FaultBegan", "FaultEnded")]
    for axes, (column, title) in zip(
        grid, {"hourlyCost": _hourly(data), "nodes": "nodes", "pendingPods": "waiting pods"}.items(), strict=True
    ):
        least, most = data["series"][column + "Min"], data["series"].get(column + "Max", data["series"][column])
        axes.fill_between(times, least, most, step="pre", color=BLUE, alpha=0.3, linewidth=0)
        axes.step(times, data["series"].get(column + "Mean", data["series"][column]), where="pre", color=BLUE)
        axes.set(ylabel=title, ylim=0)
        for i, fault in enumerate(faults):
            ends = (
                each["at"] for each in faults[i:] if (each["event"], each["detail"]) == ("FaultEnded", fault["detail"])
            )
            end = fault["at"] if fault["detail"].startswith("interrupt") else next(ends, data["durationSeconds"])
            axes.axvspan(fault["at"] / seconds, end / seconds, color="grey", alpha=0.25)
    grid[-1].set_xlabel(unit + (", with faults shaded" if faults else ""))
    return figure


def _backtest(data: Json) -> Figure:
    titles = {
        "cost": f"Cost, {data['currency']}",
        "nodesLaunched": "Nodes launched",
        "pendingPodSeconds": "Pod-seconds Pending",
    }
    sides = {
        each["figure"]: {side: each[side] for side in ("observed", "simulated") if each[side] is not None}
        for each in data["figures"]
    }
    return _panels(*((title, sides[name]) for name, title in titles.items()))


def _comparison(data: Json) -> Figure:
    rows = data["results"]
    return _panels(
        (_hourly(data), _by(rows, "name", "addedHourlyCost"), _by(rows, "name", "lowerBound")),
        ("Pending pods", _by(rows, "name", "pendingPods")),
    )


def _replay_comparison(data: Json) -> Figure:
    titles = {
        "cost": f"Cost, {data['currency']}",
        "p95WaitSeconds": "95th percentile wait, s",
        "evictions": "Evictions",
    }
    return _panels(*((title, _by(data["results"], "name", key)) for key, title in titles.items()))


def _packing(data: Json) -> Figure:
    totals: dict[str, dict[str, float]] = {"cost": {}, "lowerBound": {}, "seconds": {}}
    for run in data["results"]:
        for key, by_packer in totals.items():
            by_packer[run["packer"]] = by_packer.get(run["packer"], 0) + (run.get(key) or 0)
    return _panels(("Cost", totals["cost"], totals["lowerBound"]), ("Seconds", totals["seconds"]))


def _catalog(data: Json) -> Figure:
    figure, (axes,) = _figure()
    priced = [each for each in data["instanceTypes"] if each["onDemandHourlyPrice"]]
    cores = [int(each["labels"]["karpenter.k8s.aws/instance-cpu"]) for each in priced]
    axes.scatter(cores, [each["onDemandHourlyPrice"] for each in priced], s=12, color=BLUE, alpha=0.5)
    axes.set(xscale="log", yscale="log", xlabel="vCPUs", ylabel=f"{_hourly(data)} on demand")
    return figure


def _tuning(data: Json) -> Figure:
    figure, grid = _figure(columns=2, height=3.8)
    today = data["baseline"]["summary"]
    for axes, name, title in zip(
        grid, ("evictions", "pendingPodSeconds"), ("Evictions", "Seconds Pending, all pods"), strict=True
    ):
        for row, option in enumerate(data["options"]):
            point = option["summary"][name], option["summary"]["cost"]
            if ranges := option["ranges"]:
                axes.plot([ranges[name]["min"], ranges[name]["max"]], [point[1]] * 2, color=BLUE, alpha=0.4)
                axes.plot([point[0]] * 2, [ranges["cost"]["min"], ranges["cost"]["max"]], color=BLUE, alpha=0.4)
            axes.plot(*point, "o", color=BLUE)
            axes.annotate(str(row), point, xytext=(4, 4), textcoords="offset points")
        axes.plot(today[name], today["cost"], "s", color=ORANGE)
        axes.annotate("today", (today[name], today["cost"]), xytext=(4, 4), textcoords="offset points")
        axes.set(xlabel=title, ylabel=f"Cost, {data['currency']}")
    figure.suptitle("Each option by its row, with its range over the seeds", x=0.01, ha="left", fontsize="medium")
    return figure


def _headroom(data: Json) -> Figure:
    return _panels(
        ("Times today's replicas, at each ceiling", _by(data["ceilings"], "object", "multiple")),
        ("That run whole without a zone", _by(data["zones"], "lostZone", "multiple")),
    )


def _review(data: Json) -> Figure:
    bills = {side.lower(): data["summary"][f"monthlyBill{side}"] for side in ("Before", "After")}
    return _panels((f"{data['currency']} a month", bills), ("Findings", _tally(data["findings"], "severity", "rule")))


_DRAWERS: dict[str, Callable[[Json], Figure]] = {
    "Prediction": _prediction,
    "Consolidation": _consolidation,
    "Cost": _cost,
    "Explanation": _explanation,
    "Rehearsal": _rehearsal,
    "Replay": _replay,
    "Backtest": _backtest,
    "Review": _review,
    "Tuning": _tuning,
    "Headroom": _headroom,
    "Comparison": _comparison,
    "ReplayComparison": _replay_comparison,
    "Packing": _packing,
    "Catalog": _catalog,
    "Check": lambda data: _panels(("Violations", _tally(data["violations"], "rule"))),
    "Suite": lambda data: _panels(("Scenarios", data["summary"])),
    "Difference": lambda data: _panels(
        ("Change", {each["figure"]: each["after"] - each["before"] for each in data["figures"]})
    ),
}


def draw(result: HasData) -> Figure:
    return _DRAWERS[result.data["kind"]](result.data)
