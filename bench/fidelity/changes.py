"""The table of changes in tests/changes, each written out as a base and a head."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

FOLDER = Path(__file__).parents[2] / "tests/changes"
Change = dict[str, Any]


def read_changes() -> list[Change]:
    return list(yaml.safe_load((FOLDER / "changes.yaml").read_text()))


def edit(folder: Path, name: str, old: str | None = None, new: str | None = None) -> None:
    file = folder / name
    if new is None:
        file.unlink()
    elif old is None:
        with file.open("a") as text:
            text.write(new)
    elif file.read_text().count(old) == 1:
        file.write_text(file.read_text().replace(old, new))
    else:
        raise ValueError(f"{name} does not have {old!r} exactly once")


def write_sides(change: Change, work: Path) -> tuple[Path, Path]:
    base, head = work / "base", work / "head"
    shutil.copytree(FOLDER / change.get("folder", "base"), base)
    for each in change.get("before", []):
        edit(base, *each)
    shutil.copytree(base, head)
    for each in change["edits"]:
        edit(head, *each)
    return base, head
