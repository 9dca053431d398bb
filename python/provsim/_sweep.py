"""Runs a grid of scenarios, settings and seeds."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from provsim._driver import Call, Error, InputError, driver_path, each_of
from provsim._journal import Journal, digest, identity
from provsim._options import File, Input, Json
from provsim._parcels import Parcel, files_of, paths_in

if TYPE_CHECKING:
    from pandas import DataFrame

COMMANDS = ("replay", "predict", "consolidate", "explain", "rehearse")


@dataclass
class Run:
    labels: Json
    call: Call
    parcel: Parcel = field(default_factory=lambda: Parcel({}))
    key: str = ""
    row: Json | None = None


def sweep(
    scenarios: Input | Mapping[str, Input],
    settings: Mapping[str, Sequence[Any]] | None = None,
    seeds: Iterable[int] | None = None,
    *,
    command: str | None = None,
    client: Any = None,
    resume: File | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> DataFrame:
    """Run every scenario with every combination of the settings and every seed, and return a row for each run.

    Args:
        scenarios: A list with the inputs of each, or a dict of those by name.
        settings: For each option, the values to try. `None` among them leaves it out.
        command: By default each Scenario's own, and `predict` for inputs without one.
        client: A `dask.distributed.Client`. Its workers need provsim, but none of the files.
        resume: A file that keeps each finished run, so that the next sweep repeats only those that are new or failed.
        jobs: How many local cores to use, if there is no client. By default all.

    A row has the run's scenario, settings and seed, the figures of its summary, its `warnings`, and its `error`.
    """
    from pandas import DataFrame
    from tqdm import tqdm

    if command is not None and command not in COMMANDS:
        raise InputError(f"a sweep runs one of {', '.join(COMMANDS)}, and not {command}")
    runs = _plan(_by_name(scenarios), settings or {}, [None] if seeds is None else list(seeds), command)
    journal = Journal(resume)
    for run in runs:
        run.row = run.row or journal.rows.get(run.key)
    due = [run for run in runs if run.row is None]

    finished = _on_cores(due, jobs) if client is None else on_dask(due, client)
    with (
        closing(finished),
        tqdm(total=len(runs), initial=len(runs) - len(due), unit="run", disable=not progress) as bar,
    ):
        for run, result in finished:
            try:
                run.row = _row_of(result())
            except Exception as error:  # a packer's own, or a worker's death, must not lose the other runs either
                run.row = {"error": f"{type(error).__name__}: {error}"}
            else:
                journal.add(run.key, run.row)
            bar.update()

    frame = DataFrame([run.labels | (run.row or {}) for run in runs])
    last = ["warnings", "error"]
    return frame.reindex(columns=[*(name for name in frame.columns if name not in last), *last])


def _by_name(scenarios: Any) -> dict[str, Any]:
    if isinstance(scenarios, Mapping) and "kind" not in scenarios:
        return dict(scenarios)
    named: dict[str, Any] = {}
    for inputs in scenarios if isinstance(scenarios, list | tuple) else [scenarios]:
        name = str(_label(inputs))
        named[f"{name} ({len(named) + 1})" if name in named else name] = inputs
    return named


def _label(value: Any) -> Any:
    """What stands for a value in the frame."""
    if isinstance(value, Mapping):
        return value.get("metadata", {}).get("name") or json.dumps(dict(value), default=str)
    if isinstance(value, list | tuple):
        return ", ".join(str(_label(each)) for each in value)
    return os.fspath(value) if isinstance(value, os.PathLike) else getattr(value, "__name__", value)


def _plan(
    scenarios: Json, settings: Mapping[str, Sequence[Any]], seeds: Sequence[int | None], command: str | None
) -> list[Run]:
    for name, values in settings.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"settings[{name!r}] should be a list of the values to try")
    build = digest(driver_path().read_bytes())
    runs = []
    for name, inputs in scenarios.items():
        shelf = _Shelf(inputs)
        for values, seed in itertools.product(itertools.product(*settings.values()), seeds):
            options = dict(zip(settings, values, strict=True)) | ({} if seed is None else {"seed": seed})
            labels = {"scenario": name} | {key: _label(value) for key, value in options.items()}
            try:
                own_command, parcel, contents = shelf.for_options(options)
            except (Error, OSError) as error:
                runs.append(Run(labels, Call("", (), {}), row={"error": f"{type(error).__name__}: {error}"}))
                continue
            chosen = command or own_command or "predict"
            lean = {"threads": 1} | ({"timeline": "none"} if chosen == "replay" else {})
            call = Call(chosen, tuple(each_of(inputs)), lean | options, os.getcwd())
            key = digest(json.dumps([build, contents, chosen, call.inputs, options], default=identity).encode())
            runs.append(Run(labels, call, parcel, key))
    return runs


class _Shelf:
    """Reads a scenario's files once for each set of them that the settings lead to."""

    def __init__(self, inputs: Any) -> None:
        self._inputs = inputs
        self._listing: tuple[str | None, list[str]] | None = None
        self._parcels: dict[tuple[str, ...], tuple[Parcel, str]] = {}

    def for_options(self, options: Json) -> tuple[str | None, Parcel, str]:
        self._listing = self._listing or files_of(self._inputs)
        paths = (*self._listing[1], *paths_in((), options))
        if paths not in self._parcels:
            parcel = Parcel.of(list(paths))
            self._parcels[paths] = parcel, digest(repr([digest(each) for each in parcel.files.values()]).encode())
        return self._listing[0], *self._parcels[paths]


def _summarise(call: Call, parcel: Parcel | None = None) -> Json:
    if parcel is not None:
        with parcel.unpacked(call) as moved:
            return _summarise(moved)
    data = json.loads(call.run().text)
    return {name: data[name] for name in ("summary", "timing", "warnings") if name in data}


def _row_of(result: Json) -> Json:
    figures = {name: value for name, value in result["summary"].items() if isinstance(value, int | float)}
    return figures | dict(result.get("timing", {})) | {"warnings": result["warnings"]}


def _on_cores(runs: list[Run], jobs: int | None) -> Generator[tuple[Run, Callable[[], Json]], None, None]:
    from concurrent.futures import ThreadPoolExecutor, as_completed

    pool = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        futures = {pool.submit(_summarise, run.call): run for run in runs}
        yield from ((futures[future], future.result) for future in as_completed(futures))
    finally:
        pool.shutdown(cancel_futures=True)


def on_dask(runs: list[Run], client: Any) -> Generator[tuple[Run, Callable[[], Json]], None, None]:
    from functools import partial

    from distributed import as_completed

    # A parcel goes as a task and not as scattered data, which would be lost with its worker.
    parcels = {id(run.parcel): run.parcel for run in runs}
    sent = {
        number: client.submit(partial(Parcel, parcel.files), key=f"parcel-{os.urandom(8).hex()}")
        for number, parcel in parcels.items()
    }
    futures = {
        client.submit(partial(_summarise, run.call), sent[id(run.parcel)], key=f"provsim-{os.urandom(8).hex()}"): run
        for run in runs
    }
    try:
        yield from ((futures[future], future.result) for future in as_completed(futures, loop=client.loop))  # type: ignore[no-untyped-call]
    finally:
        client.cancel(list(futures))
