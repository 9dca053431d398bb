"""A throwaway etcd and kube-apiserver on 127.0.0.1, and a minimal client for them."""

from __future__ import annotations

import base64
import ctypes
import http.client
import json
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

HOST = "127.0.0.1"
TIMEOUT_SECONDS = 120
PR_SET_PDEATHSIG = 1


class Failure(Exception):
    """A problem to report to the user without a traceback."""


class ApiError(Failure):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def exit_on_signals() -> None:
    """Turn termination signals into SystemExit, so that clean-up code runs."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class ControlPlane:
    """Made by `control_plane()`."""

    def __init__(self, bin_dir: str | None, folder: Path) -> None:
        self.bin_dir = bin_dir
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self._etcd_port, self._peer_port, self._api_port = _free_ports(3)
        self._token = secrets.token_hex(16)
        self._certificate = folder / "apiserver.crt"
        self._connection: http.client.HTTPSConnection | None = None
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def log_of(self, program: str) -> Path:
        return self.folder / f"{Path(program).name}.log"

    @contextmanager
    def process(self, program: str, *flags: str) -> Iterator[None]:
        """Keep a program running for the length of a `with` block."""
        binary = shutil.which(program, path=self.bin_dir)
        if binary is None:
            raise Failure(f"{program} is not in {self.bin_dir or 'PATH'}; see --bin")
        with self.log_of(program).open("wb") as log:
            child = subprocess.Popen([binary, *flags], stdout=log, stderr=log, preexec_fn=_die_with_parent)
        try:
            self._running[program] = child
            yield
        finally:
            child.kill()
            child.wait()
            self._running.pop(program, None)

    def expect_all_running(self) -> None:
        for program, child in self._running.items():
            if child.poll() is not None:
                raise Failure(f"{program} exited:\n{self.log_of(program).read_text()[-2000:]}")

    def wait_for(self, what: str, probe: Callable[[], T | None]) -> T:
        """Poll until the probe returns something true; fail if a program exits first."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        pause = 0.005
        while not (result := probe()):
            self.expect_all_running()
            if time.monotonic() > deadline:
                raise Failure(f"timed out waiting for {what}")
            time.sleep(pause)
            pause = min(pause * 1.5, 0.1)
        return result

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        if self._connection is None:
            context = ssl.create_default_context(cafile=self._certificate)
            self._connection = http.client.HTTPSConnection(
                HOST, self._api_port, timeout=TIMEOUT_SECONDS, context=context
            )
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        self._connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
        response = self._connection.getresponse()
        text = response.read().decode()
        answer: Json = json.loads(text) if text.startswith("{") else {"message": text}
        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}: {answer.get('message')}")
        return answer

    def erase(self, etcd_folders: Iterable[str]) -> None:
        """Drop whole collections in etcd: quicker than the API, and no finalizer can object."""
        with closing(http.client.HTTPConnection(HOST, self._etcd_port, timeout=TIMEOUT_SECONDS)) as etcd:
            for name in etcd_folders:
                bounds = {"key": f"/registry/{name}/", "range_end": f"/registry/{name}0"}
                body = {field: base64.b64encode(key.encode()).decode() for field, key in bounds.items()}
                etcd.request("POST", "/v3/kv/deleterange", json.dumps(body).encode())
                response = etcd.getresponse()
                text = response.read().decode()
                if response.status != 200:
                    raise Failure(f"etcd refused to erase {name}: {text}")

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def _is_ready(self) -> bool:
        try:
            return bool(self.call("GET", "/readyz"))
        except (OSError, ApiError):
            self._disconnect()
            return False

    def _write_access_files(self, more_users: Mapping[str, str]) -> None:
        users = [f"{self._token},admin,admin,system:masters"]
        users += [f"{token},{name},{name}" for token, name in more_users.items()]
        (self.folder / "tokens.csv").write_text("\n".join(users) + "\n")
        cluster = {"server": f"https://{HOST}:{self._api_port}", "certificate-authority": str(self._certificate)}
        self.kubeconfig.write_text(
            json.dumps(
                {
                    "apiVersion": "v1",
                    "kind": "Config",
                    "current-context": "local",
                    "clusters": [{"name": "local", "cluster": cluster}],
                    "users": [{"name": "local", "user": {"token": self._token}}],
                    "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
                }
            )
        )

    def start(
        self, stack: ExitStack, disabled_admission: Iterable[str], authorization: str, more_users: Mapping[str, str]
    ) -> None:
        self._write_access_files(more_users)
        etcd_url, peer_url = (f"http://{HOST}:{port}" for port in (self._etcd_port, self._peer_port))
        stack.enter_context(
            self.process(
                "etcd",
                f"--data-dir={self.folder / 'etcd'}",
                "--unsafe-no-fsync",
                f"--listen-client-urls={etcd_url}",
                f"--advertise-client-urls={etcd_url}",
                f"--listen-peer-urls={peer_url}",
                f"--initial-advertise-peer-urls={peer_url}",
                f"--initial-cluster=default={peer_url}",
            )
        )
        # The server writes its self-signed key before it reads the service-account one, so one file serves both.
        key = self.folder / "apiserver.key"
        stack.enter_context(
            self.process(
                "kube-apiserver",
                f"--etcd-servers={etcd_url}",
                f"--cert-dir={self.folder}",
                f"--bind-address={HOST}",
                f"--advertise-address={HOST}",
                f"--secure-port={self._api_port}",
                f"--token-auth-file={self.folder / 'tokens.csv'}",
                f"--authorization-mode={authorization}",
                f"--service-account-key-file={key}",
                f"--service-account-signing-key-file={key}",
                f"--service-account-issuer=https://{HOST}",
                "--service-cluster-ip-range=172.20.0.0/16",
                "--endpoint-reconciler-type=none",
                "--allow-privileged",
                "--watch-cache=false",
                "--enable-priority-and-fairness=false",
                f"--disable-admission-plugins={','.join(disabled_admission)}",
            )
        )
        stack.callback(self._disconnect)
        self.wait_for("kube-apiserver", self._is_ready)


@contextmanager
def control_plane(
    bin_dir: str | None,
    disabled_admission: Iterable[str],
    *,
    authorization: str = "AlwaysAllow",
    more_users: Mapping[str, str] = MappingProxyType({}),
) -> Iterator[ControlPlane]:
    """Start a control plane; stop it and delete its files on the way out.

    `authorization` is the API server's mode. `more_users` maps tokens to the names of users, who are in no group.
    """
    with ExitStack() as stack:
        plane = ControlPlane(bin_dir, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="schedule-"))))
        plane.start(stack, disabled_admission, authorization, more_users)
        yield plane
