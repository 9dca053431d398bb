import os
import shutil
import signal
import subprocess
import sys
import time

import pandas
import pytest
from conftest import SCENARIOS, deployment
from distributed import Client, LocalCluster

import provsim
from provsim._driver import driver_path

INFLATE = SCENARIOS / "inflate/cluster.yaml"
SIZES = {"scale": [f"*/inflate={count}" for count in range(1, 13)]}


def sweep(*arguments, **options):
    return provsim.sweep(*arguments, progress=False, **options)


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Lists the runs, which a wrapper of the driver logs. Those after the fourth wait while a file `hold` exists."""
    log, wrapper = tmp_path / "log", tmp_path / "driver"
    log.touch()
    wrapper.write_text(f"""#!/bin/sh
if [ "$1" != files ]; then
  echo "$PPID" >> "{log}"
  while [ -e "{tmp_path}/hold" ] && [ "$(wc -l < "{log}")" -gt 4 ]; do sleep 0.02; done
fi
exec "{driver_path()}" "$@"
""")
    wrapper.chmod(0o755)
    monkeypatch.setenv("PROVSIM_DRIVER", str(wrapper))
    return lambda: log.read_text().split()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_grid_gives_a_row_for_each_run(capsys):
    frame = provsim.sweep({"a": SCENARIOS / "inflate", "b": SCENARIOS / "nginx"}, {"discount": [None, "*=50%"]}, [1, 2])
    assert "8/8" in capsys.readouterr().err
    assert frame.error.isna().all()
    assert list(frame.scenario) == ["a"] * 4 + ["b"] * 4
    assert frame.cost[1] == provsim.replay(SCENARIOS / "inflate", seed=2).summary["cost"]
    assert frame.cost[3] == pytest.approx(frame.cost[1] / 2, rel=0.01)


def test_a_failed_run_loses_no_other():
    frame = sweep([[INFLATE, deployment("a", 1)], "absent.yaml"], {"scale": ["default/a=3", "default/b=3"]})
    assert frame.newNodes[0] == 1
    assert list(frame.error.notna()) == [False, True, True, True]
    assert "absent.yaml" in frame.error[2]


def test_a_killed_sweep_resumes_and_a_changed_input_runs_again(calls, tmp_path):
    shutil.copy(INFLATE, "cluster.yaml")
    (tmp_path / "hold").touch()
    code = f"import provsim; provsim.sweep('cluster.yaml', {SIZES}, resume='runs.jsonl', jobs=1, progress=False)"
    with subprocess.Popen([sys.executable, "-c", code], start_new_session=True) as first:
        wait_until(lambda: len(calls()) == 5 and (tmp_path / "runs.jsonl").read_text().count("\n") == 4)
        os.killpg(first.pid, signal.SIGKILL)
    (tmp_path / "hold").unlink()
    with open("runs.jsonl", "a") as journal:
        journal.write('\n{"cut sh')
    resumed = sweep("cluster.yaml", SIZES, resume="runs.jsonl")
    assert len(calls()) == 5 + 8
    pandas.testing.assert_frame_equal(resumed, sweep("cluster.yaml", SIZES))

    before = len(calls())
    with open("cluster.yaml", "a") as cluster:
        cluster.write("# changed\n")
    sweep("cluster.yaml", SIZES, resume="runs.jsonl")
    assert len(calls()) == before + 12


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(provsim.InputError, match="not the journal"):
        sweep(INFLATE, resume="notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_dask_workers_need_no_files_and_one_may_be_killed(calls, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    shutil.copytree(SCENARIOS / "keda-day", "day")
    grid = ("day/scenario.yaml", {"duration": ["1h", "2h", "3h"]}, range(4))
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    local = sweep(*grid)
    (tmp_path / "log").write_text("")
    (tmp_path / "hold").touch()
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor() as pool,
    ):
        workers = set(client.run(os.getpid).values())
        running = pool.submit(sweep, *grid, client=client)
        try:
            wait_until(lambda: len(calls()) > 4 or running.done())
            shutil.rmtree("day")
            victim = int(calls()[-1])
            assert victim in workers
            os.kill(victim, signal.SIGKILL)
        finally:
            (tmp_path / "hold").unlink()
        remote = running.result()
    assert len(calls()) > 12
    assert remote.error.isna().all()
    pandas.testing.assert_frame_equal(remote, local)
