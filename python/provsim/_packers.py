"""Lets the driver call a function of this process as an `exec:` packer or runner, so that nothing has to be pickled."""

import json
import os
import re
import shlex
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from provsim._options import Json

COMMAND = "exec:eval $PROVSIM_RELAY "

RELAY = """
import _socket, sys
link = _socket.socket(_socket.AF_UNIX)
link.connect(sys.argv[1])
link.sendall(sys.argv[2].encode() + b"\\n" + sys.stdin.buffer.read())
while answer := link.recv(1 << 16):
    sys.stdout.buffer.write(answer)
"""
"""What the driver starts. It imports as little as it can, since its start counts as the packer's time."""


class PackerBridge:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._functions: dict[str, tuple[Callable[[Json], Iterable[Any]], str]] = {}
        self._failure: Exception | None = None

    def offer(self, function: Callable[[Json], Iterable[Any]], field: str) -> str:
        """Return the value of a flag that calls it. The driver gets its answer under `field`."""
        name = re.sub(r"\W", "", getattr(function, "__name__", "packer"), flags=re.ASCII) or "packer"
        if name in self._functions:
            name += f"_{len(self._functions) + 1}"
        self._functions[name] = function, field
        return COMMAND + name

    def environment(self) -> dict[str, str] | None:
        """For the driver. The functions are served from now on."""
        if not self._functions:
            return None
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="provsim-")))
        (folder / "relay.py").write_text(RELAY)
        self._serve(str(folder / "socket"))
        return os.environ | {
            "PROVSIM_RELAY": shlex.join([sys.executable, "-IS", str(folder / "relay.py"), str(folder / "socket")])
        }

    def raise_failure(self) -> None:
        """Raise what a function raised, with its traceback."""
        if self._failure is not None:
            raise self._failure

    def with_names(self, text: str) -> str:
        return text.replace(COMMAND, "") if self._functions else text

    def _answer(self, name: str, request: bytes) -> bytes:
        try:
            function, field = self._functions[name]
            return json.dumps(
                {field: list(function(json.loads(request)))}, default=lambda number: number.tolist()
            ).encode()
        except Exception as error:
            self._failure = self._failure or error
            return b""

    def _serve(self, address: str) -> None:
        import socketserver

        answer = self._answer

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with suppress(OSError):  # the driver may have given up on it
                    self.wfile.write(answer(self.rfile.readline().decode().strip(), self.rfile.readline()))

        server = self._stack.enter_context(socketserver.ThreadingUnixStreamServer(address, Handler))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        self._stack.callback(server.shutdown)
