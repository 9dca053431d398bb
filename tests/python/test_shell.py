"""The program among signals, pipes and disks."""

import json
import os
import pty
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import SCENARIOS, deployment

from provsim._driver import driver_path

INFLATE = SCENARIOS / "inflate/cluster.yaml"


def catches_interrupts(pid):
    caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(caught, 16) >> (signal.SIGINT - 1) & 1


def long_search(command):
    sizes = random.Random(1).sample(range(300, 9000), 300)
    Path("apps.json").write_text(json.dumps([deployment(f"a{size}", 3, f"{size}m") for size in sizes]))
    return [driver_path(), command, INFLATE, "apps.json", "-o", "json", "--packer", "best", "--time-limit", "3000"]


@pytest.mark.parametrize("command", ["predict", "consolidate"])
def test_a_terminal_shows_what_a_long_command_is_doing(command):
    screen, terminal = pty.openpty()
    with subprocess.Popen(long_search(command), stdout=subprocess.DEVNULL, stderr=terminal) as search:
        os.close(terminal)
        try:
            shown = b""
            while b"simulating" not in shown or not shown.endswith(b" s"):
                shown += os.read(screen, 1000)
        finally:
            search.kill()
            os.close(screen)
    assert re.search(rb"\r\x1b\[Ksimulating: \d+ rounds?.*, \d+ s$", shown)


def interrupted(words):
    """The exit status and the result of a search that gets Ctrl-C as soon as it is ready for it."""
    with subprocess.Popen(words, stdout=subprocess.PIPE) as search:
        try:
            while search.poll() is None and not catches_interrupts(search.pid):
                time.sleep(0.01)
            search.send_signal(signal.SIGINT)
            result = json.loads(search.communicate(timeout=120)[0])
        finally:
            search.kill()
    return search.returncode, result


@pytest.mark.parametrize("command", ["predict", "compare", "consolidate"])
def test_ctrl_c_during_a_search_prints_the_best_plan_so_far(command):
    status, result = interrupted(long_search(command))
    assert status == 0
    assert "interrupted" in result["warnings"][-1]
    assert all(each["pendingPods"] == 0 for each in result.get("results") or [result["summary"]])


def test_a_full_disk_or_a_closed_pipe_is_a_failure():
    reader, writer = os.pipe()
    os.close(reader)
    for output in (os.open("/dev/full", os.O_WRONLY), writer):
        assert subprocess.run([driver_path(), "predict", INFLATE], stdout=output).returncode != 0
        os.close(output)


def test_a_file_behind_a_link_is_replaced_whole_or_not_at_all():
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    target, link = Path("target.json"), Path("link.json")
    target.write_text("earlier")
    target.chmod(0o600)
    link.symlink_to(target)
    words = [driver_path(), "record", INFLATE, "--out", link]
    assert subprocess.run(words, preexec_fn=little_room, capture_output=True).returncode == 2
    assert target.read_text() == "earlier"
    assert sorted(os.listdir()) == ["link.json", "target.json"]
    subprocess.run(words, check=True)
    assert link.is_symlink()
    assert json.loads(target.read_text())["items"]
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_linked_folder_is_read():
    os.makedirs("all")
    os.makedirs("apps")
    Path("apps/a.json").write_text(json.dumps(deployment("a", 2)))
    Path("all/apps").symlink_to("../apps")
    done = subprocess.run([driver_path(), "predict", "-o", "json", "all"], capture_output=True, check=True)
    assert json.loads(done.stdout)["summary"]["pendingPods"] == 2


def test_bash_completes_commands_flags_and_values():
    def offers(*words):
        script = f"""source <("$0" completion bash); COMP_WORDS=(provsim "$@"); COMP_CWORD={len(words)}
                     _provsim; echo "${{COMPREPLY[@]}}" """
        return subprocess.run(
            ["bash", "-c", script, driver_path(), *words], capture_output=True, text=True
        ).stdout.split()

    assert offers("pre") == ["predict"]
    assert offers("predict", "--reb") == ["--rebuild"]
    assert offers("predict", "-o", "h") == ["html"]
