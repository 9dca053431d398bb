"""Results as frames. Their columns are the fields of the JSON result, and are there even if it has no rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from provsim import _plots as plots
from provsim._driver import Call
from provsim._options import File, Json

if TYPE_CHECKING:  # each takes longer to import than most runs take
    from matplotlib.figure import Figure
    from pandas import DataFrame

NODE = "name pool instanceType zone capacityType hourlyPrice"
PENDING = "pod workload reason message schedulerMessage"
CAUSE = "reason evidence message workloads pods"


def _frame(rows: Iterable[Mapping[str, Any]], columns: str) -> DataFrame:
    """The named columns come first, and then any others that the rows have."""
    from pandas import DataFrame

    frame = DataFrame(list(rows))
    return frame.reindex(columns=list(dict.fromkeys([*columns.split(), *frame.columns])))


def _pods_of(causes: Iterable[Json], **more: str) -> list[Json]:
    keys = ("reason", "evidence", "message")
    return [{**more, "pod": pod, **{key: cause[key] for key in keys}} for cause in causes for pod in cause["pods"]]


class Result:
    """What every result has. In a notebook it shows its summary and its main frames."""

    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self, data: Json, ok: bool, call: Call, forms: Mapping[str, str] | None = None) -> None:
        self.data = data
        """The JSON result."""
        self.ok = ok
        """False if a check, a test, a packer's run or `fail_on` failed."""
        self._call = call
        self._forms = dict(forms or {})

    def _as(self, form: str) -> str:
        return self._forms.get(form) or self._call.run(form).text

    @property
    def summary(self) -> Json:
        return dict(self.data.get("summary", {}))

    @property
    def warnings(self) -> list[str]:
        return list(self.data["warnings"])

    @property
    def not_checked(self) -> list[Json]:
        """What may make pods and was left out, each with its `object` and `reason`."""
        return list(self.data["notChecked"])

    def plot(self) -> Figure:
        """Draw it with matplotlib."""
        return plots.draw(self)

    def to_text(self) -> str:
        """What the command prints. Any but `tune` runs again for this, and for the next."""
        return self._as("text")

    def to_html(self, file: File | None = None) -> str:
        """Its page, which is also written to the file if one is named."""
        page = self._as("html")
        if file is not None:
            Path(file).write_text(page, encoding="utf-8")
        return page

    def _figures(self) -> Json:
        return {name: value for name, value in self.summary.items() if isinstance(value, int | float)}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value:g}' for name, value in self._figures().items())})"

    def _repr_html_(self) -> str:
        frames = {"summary": _frame([self._figures()], "")} | {name: getattr(self, name) for name in self._shown}
        return "".join(
            f"<p><b>{name}</b></p>{_without_lists(frame).to_html(max_rows=12, index=False, escape=True)}"
            for name, frame in frames.items()
            if not frame.empty
        )


def _without_lists(frame: DataFrame) -> DataFrame:
    return frame[[name for name in frame.columns if not any(isinstance(each, list | dict) for each in frame[name])]]


class Prediction(Result):
    _shown = ("new_nodes", "pending")

    @property
    def new_nodes(self) -> DataFrame:
        return _frame(self.data["newNodes"], NODE + " pods")

    @property
    def placements(self) -> DataFrame:
        """On nodes that existed."""
        return _frame(self.data["placements"], "pod workload node")

    @property
    def pending(self) -> DataFrame:
        return _frame(self.data["pending"], PENDING)

    @property
    def evictions(self) -> DataFrame:
        return _frame(self.data["evictions"], "pod workload node preemptedBy")


class Consolidation(Result):
    _shown = ("actions", "kept", "pending")

    def _of_actions(self, key: str) -> list[Json]:
        return [{"action": i, **each} for i, action in enumerate(self.data["actions"]) for each in action[key]]

    @property
    def actions(self) -> DataFrame:
        return _frame(self.data["actions"], "kind remove hourlySaving evictions")

    @property
    def moves(self) -> DataFrame:
        return _frame(self._of_actions("moves"), "action pod workload from node")

    @property
    def new_nodes(self) -> DataFrame:
        return _frame(self._of_actions("newNodes"), "action " + NODE)

    @property
    def kept(self) -> DataFrame:
        return _frame(self.data["kept"], "node instanceType hourlyPrice reason message")

    @property
    def blockers(self) -> DataFrame:
        return _frame(self.data["blockers"], "object reason nodes hourlySaving")

    @property
    def pending(self) -> DataFrame:
        return _frame(self.data["pending"], PENDING)


class Cost(Result):
    _shown = ("parts", "rows", "unused")

    def _of_summary(self, key: str) -> DataFrame:
        return _frame(
            ({"name": name, "hourlyCost": cost} for name, cost in self.summary[key].items()), "name hourlyCost"
        )

    @property
    def rows(self) -> DataFrame:
        return _frame(self.data["rows"], "name pods hourlyCost monthlyCost volumes")

    @property
    def parts(self) -> DataFrame:
        return self._of_summary("parts")

    @property
    def unused(self) -> DataFrame:
        return self._of_summary("unused")


class Explanation(Result):
    _shown = ("fixes", "pending", "risks")

    @property
    def causes(self) -> DataFrame:
        return _frame(self.data["causes"], CAUSE)

    @property
    def pending(self) -> DataFrame:
        return _frame(_pods_of(self.data["causes"]), "pod reason evidence message")

    @property
    def fixes(self) -> DataFrame:
        """A row's `patches` may be given to any function, as `patch={"patches": ...}`."""
        rows = ({"cause": i, **fix} for i, cause in enumerate(self.data["causes"]) for fix in cause["fixes"])
        return _frame(rows, "cause description podsPlaced pendingPodsAfter addedHourlyCost patches")

    @property
    def risks(self) -> DataFrame:
        return _frame(self.data["risks"], "kind message objects")


class Rehearsal(Result):
    _shown = ("faults", "risks")

    @property
    def faults(self) -> DataFrame:
        return _frame(self.data["faults"], "fault pendingPods lostNodes displacedPods newNodes extraHourlyCost")

    @property
    def causes(self) -> DataFrame:
        rows = ({"fault": each["fault"], **cause} for each in self.data["faults"] for cause in each["causes"])
        return _frame(rows, "fault " + CAUSE)

    @property
    def pending(self) -> DataFrame:
        rows = (row for each in self.data["faults"] for row in _pods_of(each["causes"], fault=each["fault"]))
        return _frame(rows, "fault pod reason evidence message")

    @property
    def risks(self) -> DataFrame:
        return _frame(self.data["risks"], "kind message objects")


class Replay(Result):
    _shown = ("findings", "waits", "pending", "expectations")

    @property
    def findings(self) -> DataFrame:
        return _frame(self.data.get("findings", []), "kind object message")

    @property
    def series(self) -> DataFrame:
        from pandas import DataFrame

        return DataFrame(self.data["series"])

    @property
    def timeline(self) -> DataFrame:
        return _frame(self.data["timeline"], "at event node pod workload detail")

    @property
    def nodes(self) -> DataFrame:
        return _frame(self.data["nodes"], NODE + " launchedAt readyAt removedAt removedFor cost")

    @property
    def waits(self) -> DataFrame:
        return _frame(self.data["waits"], "pod workload since seconds ran reason fault message")

    @property
    def pending(self) -> DataFrame:
        return _frame(self.data["pending"], PENDING)

    @property
    def expectations(self) -> DataFrame:
        return _frame(self.data["expectations"], "figure key min max value met")

    @property
    def runs(self) -> DataFrame:
        """The summary of each of `seeds`."""
        return _frame(
            ({"seed": each["seed"], **each["summary"]} for each in self.data.get("runs", [self.data])), "seed"
        )


def _settings_frame(settings: Iterable[Json]) -> DataFrame:
    columns = "description cost billedCost evictions pendingPodSeconds p95WaitSeconds better worse"
    return _frame((each | each["summary"] for each in settings), columns)[columns.split()]


class Tuning(Result):
    _shown = ("baseline", "options")

    @property
    def options(self) -> DataFrame:
        """The cheapest first, with the figures of each one's replay."""
        return _settings_frame(self.data["options"])

    @property
    def baseline(self) -> DataFrame:
        """One row, like those of `options`."""
        return _settings_frame([self.data["baseline"] | {"description": "today's settings", "better": [], "worse": []}])

    def patches(self, row: int) -> Json:
        """Those of a row of `options`, as the keyword `patch` takes them."""
        return {"patches": self.data["options"][row]["patches"]}


class Headroom(Result):
    _shown = ("ceilings", "zones")

    @property
    def ceilings(self) -> DataFrame:
        return _frame(self.data["ceilings"], "multiple reason object message workloads")

    @property
    def zones(self) -> DataFrame:
        return _frame(self.data["zones"], "lostZone multiple ceilings")


class Review(Result):
    _shown = ("findings", "changes", "rolls")

    @property
    def findings(self) -> DataFrame:
        return _frame(self.data["findings"], "severity rule file line message")

    @property
    def changes(self) -> DataFrame:
        return _frame(self.data["changes"], "change kind name fields applied")

    @property
    def rolls(self) -> DataFrame:
        return _frame(self.data["rolls"], "pool cause nodes nodesLeft seconds surge evictions")


class Backtest(Result):
    _shown = ("figures",)

    @property
    def figures(self) -> DataFrame:
        return _frame(self.data["figures"], "figure observed simulated min max")


class Comparison(Result):
    _shown = ("results",)

    @property
    def results(self) -> DataFrame:
        """For Scenarios, each figure of the summary is a column."""
        return _frame((each | each.get("summary", {}) for each in self.data["results"]), "name").drop(
            columns="summary", errors="ignore"
        )


class Packing(Result):
    _shown = ("results",)

    @property
    def results(self) -> DataFrame:
        return _frame(self.data["results"], "instance packer cost lowerBound bestKnown seconds error")

    @property
    def bins(self) -> DataFrame:
        rows = (
            {"instance": run["instance"], "packer": run["packer"], **each}
            for run in self.data["results"]
            for each in run["bins"]
        )
        return _frame(rows, "instance packer type items")


class Catalog(Result):
    _shown = ("instance_types",)

    @property
    def instance_types(self) -> DataFrame:
        return _frame(self.data["instanceTypes"], "name onDemandHourlyPrice spotHourlyPrice allocatable labels zones")


class Check(Result):
    _shown = ("violations",)

    def _figures(self) -> Json:
        return {"violations": len(self.data["violations"])}

    @property
    def violations(self) -> DataFrame:
        return _frame(self.data["violations"], "rule pod node message")


class Suite(Result):
    _shown = ("results",)

    @property
    def results(self) -> DataFrame:
        return _frame(self.data["results"], "name status message description file")


class Difference(Result):
    _shown = ("figures", "shifts")

    def _figures(self) -> Json:
        return {"same": self.data["same"], "fails": self.data["fails"]}

    @property
    def figures(self) -> DataFrame:
        return _frame(self.data["figures"], "figure before after")

    @property
    def shifts(self) -> DataFrame:
        return _frame(self.data["shifts"], "tally subject before after pods")

    def to_markdown(self) -> str:
        return self._as("markdown")
