"""Keeps the finished runs of a sweep, each under a digest of all that decides its result."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from provsim._driver import InputError
from provsim._options import File, Json

HEADING = json.dumps({"apiVersion": "provsim/v1", "kind": "SweepJournal", "formatVersion": 1})


def digest(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()


def identity(value: Any) -> str:
    """For what JSON has no form of. A function is the same as long as its own code and constants are."""
    if not hasattr(value, "__code__"):
        return str(value)
    constants = [each for each in value.__code__.co_consts if isinstance(each, int | float | str)]
    return repr((value.__qualname__, value.__code__.co_code, value.__code__.co_names, constants))


class Journal:
    """A heading, and then a line of JSON for each run. A line that was cut short is passed over."""

    def __init__(self, file: File | None) -> None:
        self._path = None if file is None else Path(file)
        self.rows: dict[str, Json] = {}
        if self._path is None:
            return
        if not self._path.exists() or self._path.stat().st_size == 0:
            self._path.write_text(HEADING)
        heading, *lines = self._path.read_bytes().splitlines()
        if heading != HEADING.encode():
            raise InputError(f"{file}: it is not the journal of a sweep; name a new file")
        for line in lines:
            with suppress(ValueError):
                self.rows |= json.loads(line)

    def add(self, key: str, row: Json) -> None:
        if self._path is not None:
            with self._path.open("a") as file:
                file.write("\n" + json.dumps({key: row}))
