"""Runs the driver."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provsim._packers import PackerBridge

SWITCHES = {"live", "timing", "rebuild", "count_nodes", "anonymize", "update", "progress"}
"""These take no value. Any other flag that is given a bool gets `true` or `false`."""

INPUT_FLAGS = {"patch", "with_", "plan"}

PROGRESS = b"tuning: "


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
    forms: dict[str, str]
    """The same result in other formats."""


@dataclass(frozen=True)
class Call:
    """A command with all that it is given, so that it can be run again for another output."""

    command: str
    inputs: tuple[Any, ...]
    options: Mapping[str, Any]
    folder: str | None = None

    def run(self, output: str = "json", also: Iterable[str] = (), show: Callable[[str], None] = print) -> Answer:
        """`tune` can write the formats in `also` too, and gives `show` each line of its progress."""
        with ExitStack() as stack:
            line = _CommandLine(stack)
            words = [*self.command.split(), f"--output={output}"]
            for name, value in self.options.items():
                words += line.flag(name, value)
            files = {form: line.scratch(form) for form in also}
            words += [f"--{form}={file}" for form, file in files.items()]
            words += ["--", *map(line.file, each_of(self.inputs))]
            try:
                done = self._finish([str(driver_path()), *words], line, show)
            except OSError as error:
                raise Error(f"the driver cannot be started: {error}") from error
            line.bridge.raise_failure()
            forms = {form: line.with_names(file.read_bytes()) for form, file in files.items() if file.exists()}
        text, errors = line.with_names(done.stdout), line.with_names(done.stderr)
        if done.returncode != 0 and not (text and done.returncode in (1, 2)):
            message = (
                errors.strip().rpartition("\n")[2].removeprefix("provsim: ")
                or f"the driver ended with status {done.returncode}"
            )
            raise {1: PackerError, 2: InputError}.get(done.returncode, InternalError)(message)
        warnings = [each.removeprefix("warning: ") for each in errors.splitlines() if each.startswith("warning: ")]
        return Answer(text, done.returncode == 0, warnings, forms)

    def _finish(
        self, words: list[str], line: "_CommandLine", show: Callable[[str], None]
    ) -> subprocess.CompletedProcess[bytes]:
        place: dict[str, Any] = {"cwd": self.folder, "env": line.bridge.environment()}
        if self.command == "tune":
            return _search(words, line.stdin or b"", show, place)
        return subprocess.run(words, input=line.stdin or b"", capture_output=True, check=False, **place)


def _search(
    words: list[str], given: bytes, show: Callable[[str], None], place: dict[str, Any]
) -> subprocess.CompletedProcess[bytes]:
    """Shows the progress of `tune`. The first Ctrl-C ends the search with the best so far."""
    errors: list[bytes] = []

    def follow(driver: subprocess.Popen[bytes]) -> None:
        for each in driver.stderr or ():
            if each.startswith(PROGRESS):
                show(each.removeprefix(PROGRESS).decode().rstrip())
            else:
                errors.append(each)
        driver.wait()

    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        stdin.write(given)
        stdin.seek(0)
        with subprocess.Popen(
            words, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, start_new_session=True, **place
        ) as driver:
            try:
                follow(driver)
            except KeyboardInterrupt:
                driver.send_signal(signal.SIGINT)
                follow(driver)
            finally:
                driver.kill()
        stdout.seek(0)
        return subprocess.CompletedProcess(words, driver.returncode, stdout.read(), b"".join(errors))


class _CommandLine:
    """Turns values into words. The files and the server that those refer to last as long as the stack."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.bridge = PackerBridge(stack)
        self.stdin: bytes | None = None
        self._folder = ""
        self._dicts = 0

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
        self._dicts += 1
        path = self.scratch(f"dict-{self._dicts}")
        path.write_bytes(text)
        return str(path)

    def scratch(self, name: str) -> Path:
        self._folder = self._folder or self._stack.enter_context(tempfile.TemporaryDirectory(prefix="provsim-"))
        return Path(self._folder, name)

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
