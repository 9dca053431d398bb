"""Runs the driver."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provsim._packers import PackerBridge

SWITCHES = {"live", "timing", "rebuild", "count_nodes", "anonymize", "update"}
"""These take no value. Any other flag that is given a bool gets `true` or `false`."""

INPUT_FLAGS = {"patch", "with_", "plan"}


class Error(Exception):
    """The driver gave no result."""


class InputError(Error, ValueError):
    """The inputs or options cannot be used. The message names the place and the remedy."""


class PackerError(Error):
    """A packer gave no answer, or one that breaks a rule."""


class InternalError(Error):
    """A bug in provsim."""


class InputWarning(UserWarning):
    """Something in the inputs is assumed, or is not modelled."""


def driver_path() -> Path:
    """The bundled one, unless the variable PROVSIM_DRIVER names another, such as one with plugins."""
    return Path(os.environ.get("PROVSIM_DRIVER") or Path(__file__).parent / "bin" / "provsim").absolute()


def each_of(value: Any) -> Iterator[Any]:
    """The items of a list, however deep, or else the value itself."""
    if isinstance(value, list | tuple | set | range):
        for item in value:
            yield from each_of(item)
    elif value is not None:
        yield value


@dataclass(frozen=True)
class Answer:
    text: str
    ok: bool
    warnings: list[str]


@dataclass(frozen=True)
class Call:
    """A command with all that it is given, so that it can be run again for another output."""

    command: str
    inputs: tuple[Any, ...]
    options: Mapping[str, Any]
    folder: str | None = None

    def run(self, output: str = "json") -> Answer:
        with ExitStack() as stack:
            line = _CommandLine(stack)
            words = [*self.command.split(), f"--output={output}"]
            for name, value in self.options.items():
                words += line.flag(name, value)
            words += ["--", *map(line.file, each_of(self.inputs))]
            try:
                done = self._finish([str(driver_path()), *words], line)
            except OSError as error:
                raise Error(f"the driver cannot be started: {error}") from error
            line.bridge.raise_failure()
        text, errors = line.with_names(done.stdout), line.with_names(done.stderr)
        if done.returncode != 0 and not (text and done.returncode in (1, 2)):
            message = (
                errors.strip().rpartition("\n")[2].removeprefix("provsim: ")
                or f"the driver ended with status {done.returncode}"
            )
            raise {1: PackerError, 2: InputError}.get(done.returncode, InternalError)(message)
        warnings = [each.removeprefix("warning: ") for each in errors.splitlines() if each.startswith("warning: ")]
        return Answer(text, done.returncode == 0, warnings)

    def _finish(self, words: list[str], line: "_CommandLine") -> subprocess.CompletedProcess[bytes]:
        """The first Ctrl-C ends a search for settings with the best so far, and any other command at once."""
        searches = self.command == "tune"
        pipe = subprocess.PIPE
        environment = line.bridge.environment()
        with subprocess.Popen(
            words, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self.folder, env=environment, start_new_session=searches
        ) as driver:
            try:
                output = driver.communicate(line.stdin or b"")
            except KeyboardInterrupt:
                if not searches:
                    raise
                driver.send_signal(signal.SIGINT)
                output = driver.communicate()
            finally:
                driver.kill()
        return subprocess.CompletedProcess(words, driver.returncode, *output)


class _CommandLine:
    """Turns values into words. The files and the server that those refer to last as long as the stack."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.bridge = PackerBridge(stack)
        self.stdin: bytes | None = None
        self._folder = ""

    def file(self, value: Any) -> str:
        if isinstance(value, str | os.PathLike):
            return "./-" if os.fspath(value) == "-" else str(os.fspath(value))
        data = value if isinstance(value, Mapping) else getattr(value, "data", None)
        if not isinstance(data, Mapping):
            raise TypeError(f"an input is a path, a dict or a list of those, and not a {type(value).__name__}")
        text = json.dumps(dict(data), default=_plain).encode()
        # On standard input, a Scenario's paths start at the working directory.
        if self.stdin is None and data.get("kind") == "Scenario":
            self.stdin = text
            return "-"
        self._folder = self._folder or self._stack.enter_context(tempfile.TemporaryDirectory(prefix="provsim-"))
        path = Path(self._folder, f"dict-{len(os.listdir(self._folder)) + 1}")
        path.write_bytes(text)
        return str(path)

    def with_names(self, output: bytes) -> str:
        """Without the parts of names that differ from call to call."""
        text = self.bridge.with_names(output.decode(errors="replace"))
        return text.replace(self._folder + os.sep, "") if self._folder else text

    def flag(self, name: str, value: Any) -> list[str]:
        flag = "--" + name.rstrip("_").replace("_", "-")
        if name in SWITCHES:
            return [flag] if value else []
        if isinstance(value, Mapping) and name not in INPUT_FLAGS:
            value = [f"{key}={each}" for key, each in value.items()]
        return [
            f"{flag}={self.file(each) if name in INPUT_FLAGS else self._word(name, each)}" for each in each_of(value)
        ]

    def _word(self, name: str, value: Any) -> str:
        if callable(value):
            return self.bridge.offer(value, "summaries" if name == "runner" else "bins")
        return str(value).lower() if isinstance(value, bool) else str(value)


def _plain(value: Any) -> Any:
    """For what JSON has no form of: NumPy's values, times from a YAML parser, and paths."""
    for method in ("tolist", "isoformat", "__fspath__"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
