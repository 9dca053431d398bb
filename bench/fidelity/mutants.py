"""Manifests with one field spoilt, and whether `provsim review` says that an API server would reject them."""

from __future__ import annotations

import copy
import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

Json = dict[str, Any]
Steps = tuple[str | int, ...]
VALID = Path(__file__).parents[2] / "tests/changes/valid.yaml"
TEXTS = ["", "other", "Not valid!", "7", "150%", "1d", 7]
NUMBERS = [-1, 0, 1000, 1.5, "7"]
REJECTIONS = {"Rejected", "UnknownField", "Unreadable"}


@dataclass(frozen=True)
class Mutant:
    name: str
    original: Json
    manifest: Json
    is_update: bool


def fields_of(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        yield (*steps, key), member
        yield from fields_of(member, (*steps, key))


def spoilt(original: Json, steps: Steps, how: str, value: Any) -> Json:
    manifest = copy.deepcopy(original)
    parent: Any = manifest
    for step in steps[:-1]:
        parent = parent[step]
    if how == "set":
        parent[steps[-1]] = value
    elif how == "misspell":
        parent[f"{steps[-1]}x"] = parent.pop(steps[-1])
    else:
        del parent[steps[-1]]
    return manifest


def mutants() -> Iterator[Mutant]:
    """Each comes as a new object, and as an update of the valid one."""
    for original in yaml.safe_load_all(VALID.read_text()):
        for steps, value in fields_of(original):
            if steps[0] in ("apiVersion", "kind", "metadata") and "labels" not in steps:
                continue
            others = TEXTS if isinstance(value, str) else NUMBERS if isinstance(value, int) else [type(value)(), "text"]
            edits = [("drop", None), *[("misspell", None)] * isinstance(steps[-1], str)]
            for how, other in edits + [("set", each) for each in others if each != value]:
                name = f"{original['kind']} {how} {'.'.join(map(str, steps))}" + f" {json.dumps(other)}" * (
                    how == "set"
                )
                manifest = spoilt(original, steps, how, other)
                yield Mutant(f"create {name}", original, manifest, False)
                yield Mutant(f"update {name}", original, manifest, True)


def rejections_by(provsim: Path, batch: Sequence[Mutant]) -> list[str | None]:
    """Why each is rejected, if it is. They are reviewed as one change, each with a name and a file of its own."""
    with tempfile.TemporaryDirectory() as folder:
        for side in ("base", "head"):
            Path(folder, side).mkdir()
        for number, mutant in enumerate(batch):
            for side, manifest in [("head", mutant.manifest), *[("base", mutant.original)] * mutant.is_update]:
                renamed = spoilt(manifest, ("metadata", "name"), "set", f"mutant-{number}")
                Path(folder, side, f"{number}.json").write_text(json.dumps(renamed))
        command = [str(provsim), "review", "--base", "base", "--head", "head", "-o", "json"]
        run = subprocess.run(command, capture_output=True, text=True, check=False, cwd=folder)
    if run.returncode not in (0, 1):
        raise RuntimeError(f"from {batch[0].name} on: {run.stderr}")
    findings = [each for each in json.loads(run.stdout)["findings"] if each["rule"] in REJECTIONS]
    messages = {each["file"]: each["message"] for each in findings}
    return [messages.get(f"head/{number}.json") for number in range(len(batch))]


def rejections(provsim: Path, cases: Sequence[Mutant]) -> list[str | None]:
    size = 100
    return [
        each for start in range(0, len(cases), size) for each in rejections_by(provsim, cases[start : start + size])
    ]
