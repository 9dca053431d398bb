"""A function for each command. `provsim COMMAND --help` lists the options that it takes."""

import json
import os
import warnings
from collections.abc import Mapping
from typing import Any, TypeVar, Unpack

from provsim import _results as results
from provsim._driver import Answer, Call, InputWarning
from provsim._options import File, Input, Json, Options, Paths
from provsim._tune import dask_runner

R = TypeVar("R", bound=results.Result)


def _warn(answer: Answer, depth: int = 3) -> Answer:
    for warning in answer.warnings:
        warnings.warn(warning, InputWarning, stacklevel=depth)
    return answer


def _run(kind: type[R], command: str, inputs: tuple[Input, ...], options: Mapping[str, Any]) -> R:
    call = Call(command, inputs, options, os.getcwd())
    answer = _warn(call.run(), depth=4)
    return kind(json.loads(answer.text), answer.ok, call)


def predict(*inputs: Input, **options: Unpack[Options]) -> results.Prediction:
    """Which nodes will be launched, where pods will go, and which stay Pending."""
    return _run(results.Prediction, "predict", inputs, options)


def explain(*inputs: Input, **options: Unpack[Options]) -> results.Explanation:
    """Why pods are Pending, and which changes would place them."""
    return _run(results.Explanation, "explain", inputs, options)


def rehearse(*inputs: Input, **options: Unpack[Options]) -> results.Rehearsal:
    """What cannot come back if a zone, spot or an instance family is lost."""
    return _run(results.Rehearsal, "rehearse", inputs, options)


def consolidate(*inputs: Input, **options: Unpack[Options]) -> results.Consolidation:
    """Which nodes the autoscaler will remove or replace, and why it keeps the rest."""
    return _run(results.Consolidation, "consolidate", inputs, options)


def cost(*inputs: Input, **options: Unpack[Options]) -> results.Cost:
    """The whole bill in parts, who causes it, and what is paid for and unused."""
    return _run(results.Cost, "cost", inputs, options)


def replay(*inputs: Input, **options: Unpack[Options]) -> results.Replay:
    """What a Scenario costs over time, how long pods wait, and what kept them waiting."""
    return _run(results.Replay, "replay", inputs, options)


def tune(*inputs: Input, client: Any = None, progress: bool = True, **options: Unpack[Options]) -> results.Tuning:
    """Which settings give a Scenario the lowest cost, the fewest evictions and the least waiting.

    Args:
        client: A `dask.distributed.Client` that makes the replays. Its workers need provsim, but none of the files.
        progress: Whether to show on standard error how far the search has come.
    """
    from tqdm import tqdm

    on_dask: dict[str, Any] = {}
    if client is not None:
        on_dask = {"threads": max(sum(client.nthreads().values()), 1), "runner": dask_runner(client, inputs, options)}
    call = Call("tune", inputs, {**on_dask, **options, "progress": True}, os.getcwd())
    with tqdm(bar_format="{desc}", disable=not progress) as line:
        answer = _warn(call.run(also=("text", "html"), show=line.set_description_str))
    return results.Tuning(json.loads(answer.text), answer.ok, call, answer.forms)


def headroom(*inputs: Input, **options: Unpack[Options]) -> results.Headroom:
    """How many times today's replicas would run, and which ceilings stop more."""
    return _run(results.Headroom, "headroom", inputs, options)


def review(*inputs: Input, base: Paths, head: Paths, **options: Unpack[Options]) -> results.Review:
    """What a change to manifests would do to a cluster, and whether it is safe to merge."""
    return _run(results.Review, "review", inputs, {"base": base, "head": head, **options})


def backtest(*inputs: Input, **options: Unpack[Options]) -> results.Backtest:
    """What a cluster did while it was recorded, beside what a replay says it would do."""
    return _run(results.Backtest, "backtest", inputs, options)


def compare(*inputs: Input, **options: Unpack[Options]) -> results.Comparison:
    """A workload or a Scenario under several autoscalers, packers or changes."""
    return _run(results.Comparison, "compare", inputs, options)


def pack(*inputs: Input, **options: Unpack[Options]) -> results.Packing:
    """How well packers do on bin packing instances. Each run is timed, unless `timing` is false."""
    return _run(results.Packing, "pack", inputs, {"timing": True, **options})


def catalog(*inputs: Input, **options: Unpack[Options]) -> results.Catalog:
    """Instance types with their allocatable, labels and prices."""
    return _run(results.Catalog, "catalog", inputs, options)


def check(*inputs: Input, plan: Input, **options: Unpack[Options]) -> results.Check:
    """Whether a plan keeps every hard rule, given the inputs and options that it was made with."""
    return _run(results.Check, "check", inputs, {"plan": plan, **options})


def test(*paths: File, **options: Unpack[Options]) -> results.Suite:
    """Whether scenarios keep to their bounds and their saved results."""
    return _run(results.Suite, "test", paths, options)


test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it wherever it is imported


def diff(before: Input, after: Input, **options: Unpack[Options]) -> results.Difference:
    """What differs between two results, by meaning and not by name."""
    return _run(results.Difference, "diff", (before, after), options)


def record(*inputs: Input, **options: Unpack[Options]) -> Json:
    """A slim snapshot of the inputs, or else of the live cluster, which every function takes as an input."""
    return dict(json.loads(_warn(Call("record", inputs, options).run()).text))


def catalog_fetch(region: str, out: File, profile: str | None = None) -> None:
    """Write a folder for the option `catalog`, through the AWS CLI."""
    _warn(Call("catalog fetch", (), {"region": region, "out": out, "profile": profile}).run("text"))
