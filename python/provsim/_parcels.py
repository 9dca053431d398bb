"""Carries a call to a machine that has none of its files."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from provsim._driver import INPUT_FLAGS, Call, each_of

FILE_FLAGS = INPUT_FLAGS | {"catalog", "best_known"}


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def files_of(inputs: Any) -> tuple[str | None, list[str]]:
    """The command of the Scenario among the inputs, if there is one, and every file that they lead to."""
    listing = json.loads(Call("files", (inputs,), {}).run().text)
    files = [each for each in listing["files"] if os.path.exists(each)]  # a dict's file lasts only as long as the call
    return (listing["scenarios"][0]["command"] if listing["scenarios"] else None), files


def paths_in(inputs: Any, options: Mapping[str, Any]) -> list[str]:
    given = [inputs, *(value for name, value in options.items() if name in FILE_FLAGS)]
    return [os.fspath(each) for each in each_of(given) if _is_path(each)]


@dataclass(frozen=True)
class Parcel:
    """The bytes of some files, by their absolute paths."""

    files: dict[str, bytes]

    @classmethod
    def of(cls, paths: list[str]) -> "Parcel":
        files = {}
        for path in map(Path, paths):
            below = [each for each in sorted(path.rglob("*")) if each.is_file()] if path.is_dir() else [path]
            for each in below:
                if not any(part.startswith(".") for part in each.relative_to(path).parts):
                    files[os.path.abspath(each)] = each.read_bytes()
        return cls(files)

    @contextmanager
    def unpacked(self, call: Call) -> Iterator[Call]:
        """The call, on a copy of the files below a root of its own."""
        with tempfile.TemporaryDirectory(prefix="provsim-") as root:
            for name, content in self.files.items():
                Path(root + name).parent.mkdir(parents=True, exist_ok=True)
                Path(root + name).write_bytes(content)
            folder = root + (call.folder or "")
            os.makedirs(folder, exist_ok=True)

            def moved(values: Any) -> list[Any]:
                return [
                    root + os.path.normpath(each) if _is_path(each) and os.path.isabs(each) else each
                    for each in each_of(values)
                ]

            options = {name: moved(value) if name in FILE_FLAGS else value for name, value in call.options.items()}
            yield replace(call, inputs=tuple(moved(call.inputs)), options=options, folder=folder)
