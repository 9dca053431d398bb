"""`tune` as a user runs it."""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, SCENARIOS, WATCHED
from distributed import Client, LocalCluster
from test_shell import catches_interrupts, interrupted

import provsim
from provsim._driver import driver_path

pytestmark = pytest.mark.filterwarnings("ignore::provsim.InputWarning")
LOOP = ROOT / "tests/recorded/closed-loop"
CATALOG = {"catalog": LOOP / "catalog"}
WAVE = LOOP / "hpa/hpa-wave/scenario.yaml"
FIGURES = ("cost", "evictions", "pendingPodSeconds")


def pool_of(option):
    return json.dumps([each["mergePatch"] for each in option["patches"] if each["kind"] == "NodePool"])


@pytest.mark.parametrize(
    ("scenario", "allow"),
    [
        (WAVE, []),
        (WAVE, ["spot", "architecture", "workloads"]),
        (WATCHED, []),
        (LOOP / "karpenter/weighted-pools/scenario.yaml", []),
        (LOOP / "held-out/groups-of-two-shapes/scenario.yaml", []),
    ],
    ids=["an HPA", "all allowed", "a recording", "two pools", "groups"],
)
def test_every_option_replays_to_its_figures_and_none_beats_another(scenario, allow):
    result = provsim.tune(scenario, effort=48, allow=allow, **CATALOG)
    options = [each["summary"] for each in result.data["options"]]
    assert options
    assert result.data["baseline"]["summary"] == provsim.replay(scenario, **CATALOG).summary
    for row, summary in enumerate(options):
        assert provsim.replay(scenario, patch=result.patches(row), **CATALOG).summary == summary
        assert summary["pendingPods"] <= result.data["baseline"]["summary"]["pendingPods"]
        others = [result.data["baseline"]["summary"], *options[:row], *options[row + 1 :]]
        assert not any(all(other[name] <= summary[name] for name in FIGURES) for other in others)
    assert result.options.cost.is_monotonic_increasing


def test_spot_architectures_and_workloads_are_searched_only_with_leave():
    risky = {"capacityType", "architecture", "utilizationTarget"}
    rules = [("kubernetes.io/arch", "amd64"), ("karpenter.sh/capacity-type", "on-demand")]
    node = {"requirements": [{"key": key, "operator": "In", "values": [value]} for key, value in rules]}
    narrow = {"patch": {"kind": "NodePool", "name": "default", "mergePatch": {"spec": {"template": {"spec": node}}}}}
    careful = provsim.tune(WAVE, effort=32, **narrow)
    assert not risky & set(careful.data["searched"])
    for option in careful.data["options"]:
        assert option["summary"]["spotNodes"] == 0
        assert "arm64" not in pool_of(option)
    bold = provsim.tune(WAVE, effort=48, allow=["spot", "architecture", "workloads"], **narrow)
    assert risky <= set(bold.data["searched"])
    assert bold.options.cost[0] < 0.8 * careful.options.cost[0]
    assert any("spot" in note for note in bold.data["options"][0]["notes"])


def test_an_option_passes_rehearse_as_well_as_today():
    def worst(**patch):
        provsim.replay(WAVE, final_snapshot="end.json", **patch, **CATALOG)
        return provsim.rehearse("end.json", **CATALOG).faults.pendingPods.max()

    result = provsim.tune(WAVE, effort=48, **CATALOG)
    assert all(worst(patch=result.patches(row)) <= worst() for row in result.options.index)


def test_a_candidate_that_strands_a_pod_is_unsafe():
    settings = [
        "categories",
        "smallest",
        "generation",
        "consolidateAfter",
        "consolidationPolicy",
        "budget",
        "spareRoom",
    ]
    pod = {"containers": [{"name": "main", "resources": {"requests": {"cpu": "12"}}}]}
    job = {"schedule": "0 0 1 6 *", "jobTemplate": {"spec": {"template": {"spec": pod}}}}
    yearly = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "yearly"}, "spec": job}
    result = provsim.tune(SCENARIOS / "keda-day", yearly, duration="6h", keep=settings)
    assert result.data["searched"] == ["largest"]
    assert result.summary["unsafe"] == 2


def test_spare_room_shortens_waits_and_its_own_pods_do_not_count():
    keep = ["categories", "largest", "smallest", "generation", "consolidateAfter", "consolidationPolicy", "budget"]
    result = provsim.tune(WAVE, keep=keep, **CATALOG)
    option = result.data["options"][-1]
    assert [each["kind"] for each in option["patches"]] == ["PriorityClass", "Deployment"]
    assert "pendingPodSeconds" in option["better"]


def test_bounds_hold_in_every_run_of_an_option():
    stairs = LOOP / "held-out/staircase/scenario.yaml"
    assert provsim.tune(stairs, effort=48, **CATALOG).options.evictions.max() > 2
    bounded = provsim.tune(stairs, effort=48, max={"evictions": 2}, **CATALOG).data["options"]
    assert bounded
    assert all(each["ranges"]["evictions"]["max"] <= 2 for each in bounded)
    assert "Nothing is within them" in provsim.tune(WAVE, effort=8, max={"cost": 0}, **CATALOG).to_text()


def test_it_says_when_nothing_beats_today():
    result = provsim.tune(SCENARIOS / "keda-day-groups", duration="1h", effort=8, keep="spareRoom")
    assert result.options.empty
    assert "Nothing beats today's settings" in result.to_text()
    assert "before it had tried any" in provsim.tune(WAVE, effort=0).to_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max": {"eviction": 1}}, "evictions"),
        ({"max": "cost"}, "evictions=100"),
        ({"max": "cost=nan"}, "evictions=100"),
        ({"max": "cost=1", "min": "cost=5"}, "nothing can meet both"),
        ({"allow": "arm"}, "architecture"),
        ({"keep": "budgets"}, "budget"),
        ({"runner": "exec:echo {}"}, "summaries"),
    ],
)
def test_bad_flags_name_the_remedy(options, message):
    with pytest.raises(provsim.InputError, match=message):
        provsim.tune(WAVE, **options)


def test_the_result_depends_neither_on_threads_nor_on_dask():
    local = provsim.tune(WAVE, effort=16, threads=1, **CATALOG)
    assert provsim.tune(WAVE, effort=16, threads=3, **CATALOG).data == local.data
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **quiet) as cluster, Client(cluster) as client:
        remote = provsim.tune(WAVE, effort=16, client=client, progress=False, **CATALOG)
    assert remote.data["options"] == local.data["options"]


def shop_with(*events, limits=None):
    """One small workload, for which the cheapest nodes are small too."""
    base = ROOT / "tests/changes/base"
    pool = yaml.safe_load((base / "pool.yaml").read_text())
    pool["spec"]["template"]["spec"]["requirements"].pop()
    pool["spec"]["limits"] = limits or {}
    Path("pool.json").write_text(json.dumps(pool))
    Path("job.json").write_text(json.dumps(big_job()))
    inputs = ["pool.json", str(base / "class.yaml"), str(base / "web.yaml")]
    spec = {"inputs": inputs, "duration": "2h", "events": list(events)}
    return {"apiVersion": "provsim/v1", "kind": "Scenario", "metadata": {"name": "shop"}, "spec": spec}


def big_job():
    container = {"name": "main", "image": "app", "resources": {"requests": {"cpu": "14"}}}
    spec = {"activeDeadlineSeconds": 1800, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "big", "namespace": "shop"}, "spec": spec}


PEAK = [
    {"at": at, "scale": {"workload": "shop/web", "replicas": count}}
    for at, count in [("10m", 30), ("20m", 60), ("1h", 4)]
]


@pytest.mark.parametrize(
    ("events", "limits"),
    [([{"at": "10m", "apply": "job.json"}], {}), (PEAK, {"nodes": 9})],
    ids=["too large", "a limit"],
)
def test_work_that_is_not_done_is_no_saving(events, limits):
    result = provsim.tune(shop_with(*events, limits=limits), effort=32)
    assert result.data["baseline"]["summary"]["waitsByReason"] == {}
    assert result.summary["unsafe"] > 0
    assert not any(each["summary"]["waitsByReason"] for each in result.data["options"])


def test_a_finalist_that_breaks_a_bound_with_fresh_seeds_makes_way():
    """The runner makes the cheapest settings wait too long, but only with a fresh seed."""
    today = provsim.replay(WAVE, **CATALOG).summary

    def runner(batch):
        def summary(run):
            is_lucky = "WhenEmpty" in json.dumps(run["patches"])
            wait = 999 if is_lucky and run["seed"] else 1
            return (
                today | {"cost": today["cost"] * (0.5 if is_lucky else 0.8), "maxWaitSeconds": wait}
                if run["patches"]
                else today
            )

        return [summary(run) for run in batch["runs"]]

    result = provsim.tune(WAVE, effort=48, runner=runner, max={"maxWaitSeconds": 900}, **CATALOG)
    assert list(result.options.cost) == [pytest.approx(0.8 * today["cost"])]
    assert result.summary["outOfBounds"] > 0


def test_the_duration_that_it_names_is_that_of_its_figures():
    scenario = shop_with({"at": "132m", "scale": {"workload": "shop/web", "replicas": 20}})
    del scenario["spec"]["duration"]
    result = provsim.tune(scenario, effort=1)
    duration = next(each for each in result.warnings if "--duration" in each).split()[-1]
    assert provsim.replay(scenario, duration=duration).summary == result.data["baseline"]["summary"]


def test_a_short_search_says_what_it_did_not_reach():
    result = provsim.tune(WAVE, effort=2, **CATALOG)
    assert len(result.data["searched"]) <= 2 < len(result.data["unfinished"])
    assert "before it had tried every value of" in result.to_text()


def test_python_shows_progress_unless_told_not_to(capsys):
    provsim.tune(WAVE, effort=16, **CATALOG)
    assert "16 candidates" in capsys.readouterr().err
    provsim.tune(WAVE, effort=16, progress=False, **CATALOG)
    assert capsys.readouterr().err == ""


def test_the_text_and_the_page_are_of_the_same_search(monkeypatch):
    tuning = provsim.tune(WAVE, effort=16, **CATALOG)
    monkeypatch.setenv("PROVSIM_DRIVER", "no-second-search")
    headline = next(line for line in tuning.to_text().splitlines() if line.startswith("The cheapest is option 1"))
    assert headline in tuning.to_html()


def test_one_search_writes_every_format(tmp_path):
    words = [driver_path(), "tune", WAVE, "--catalog", CATALOG["catalog"], "--effort", "4"]
    subprocess.run([*words, *(f"--{form}={tmp_path / form}" for form in ("text", "json", "html"))], check=True)
    for form in ("text", "json", "html"):
        assert (tmp_path / form).read_bytes() == subprocess.check_output([*words, "-o", form])


@pytest.mark.parametrize(("file", "message"), [(WAVE, "overwrite the input"), ("no/page.html", "does not exist")])
def test_a_bad_report_file_is_refused_before_the_search(file, message):
    done = subprocess.run([driver_path(), "tune", WAVE, "--html", file], capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert message in done.stderr


def test_ctrl_c_prints_the_best_so_far():
    words = [driver_path(), "tune", SCENARIOS / "keda-day", "--time-limit", "100", "-o", "json"]
    _, result = interrupted(words)
    assert "interrupted" in result["warnings"][-1]
    assert result["baseline"]["summary"]["cost"] > 0


def test_ctrl_c_in_python_returns_the_best_so_far():
    def interrupt():
        children = f"/proc/{os.getpid()}/task/{os.getpid()}/children"
        while not any(
            catches_interrupts(pid) and "tune" in Path(f"/proc/{pid}/cmdline").read_text()
            for pid in Path(children).read_text().split()
        ):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    assert "interrupted" in provsim.tune(SCENARIOS / "keda-day", time_limit=100).warnings[-1]
