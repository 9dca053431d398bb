import json
import subprocess
import sys

import pandas
import pytest
from conftest import ROOT, SCENARIOS, WATCHED, deployment
from matplotlib import pyplot

import provsim
from provsim._driver import driver_path

pytestmark = pytest.mark.filterwarnings("ignore::provsim.InputWarning")

INFLATE = SCENARIOS / "inflate/cluster.yaml"
PROBLEM = ROOT / "examples/problem.json"
FIVE = {"*/inflate": 5}

CALLS = {
    "predict": lambda: provsim.predict(INFLATE, scale=FIVE),
    "explain": lambda: provsim.explain(SCENARIOS / "stranded-volumes"),
    "rehearse": lambda: provsim.rehearse(SCENARIOS / "rehearse-zones"),
    "consolidate": lambda: provsim.consolidate(SCENARIOS / "half-empty-nodes"),
    "replay": lambda: provsim.replay(SCENARIOS / "spot-drought"),
    "seeds": lambda: provsim.replay(SCENARIOS / "inflate", seeds=2),
    "review": lambda: provsim.review(base=ROOT / "examples/review/base", head=ROOT / "examples/review/base"),
    "tune": lambda: provsim.tune(SCENARIOS / "keda-day", duration="6h", effort=16),
    "headroom": lambda: provsim.headroom(SCENARIOS / "pool-limit", up_to=3),
    "backtest": lambda: provsim.backtest(WATCHED),
    "compare": lambda: provsim.compare(INFLATE, scale=FIVE, packer=["best-fit", "best"]),
    "compare replays": lambda: provsim.compare(SCENARIOS / "inflate", SCENARIOS / "nginx"),
    "pack": lambda: provsim.pack(PROBLEM, packer=["best-fit", "best"]),
    "catalog": lambda: provsim.catalog(type="m5.*"),
    "check": lambda: provsim.check(INFLATE, scale=FIVE, plan=provsim.predict(INFLATE, scale=FIVE)),
    "test": lambda: provsim.test(SCENARIOS / "inflate"),
    "diff": lambda: provsim.diff(provsim.predict(INFLATE), provsim.predict(INFLATE, scale=FIVE)),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_result_has_frames_a_figure_and_a_view_for_notebooks(name):
    result = CALLS[name]()
    assert result.ok
    frames = [getattr(result, key) for key, each in vars(type(result)).items() if isinstance(each, property)]
    assert frames
    for frame in frames:
        assert isinstance(frame, pandas.DataFrame)
    figure = result.plot()
    figure.canvas.draw()
    assert figure.axes
    pyplot.close(figure)
    assert "<table" in result._repr_html_()
    assert result.to_text()


def test_pending_has_a_row_for_each_pod_and_its_columns_even_without_one():
    dry = provsim.predict(INFLATE, scale=FIVE, unavailable=["spot/*"]).pending
    assert len(dry) == dry.pod.nunique() == 5
    none = provsim.predict(INFLATE, scale=FIVE).pending
    assert none.empty
    assert list(none.columns) == list(dry.columns)


def test_dicts_and_paths_mix_and_a_recording_is_an_input():
    mixed = provsim.predict(INFLATE, [deployment("a", 2), deployment("b", 1)])
    assert sorted(pod[:9] for pod in mixed.new_nodes.pods.sum()) == ["default/a", "default/a", "default/b"]
    recorded = provsim.predict(provsim.record(INFLATE), deployment("a", 2), deployment("b", 1))
    assert recorded.data["newNodes"] == mixed.data["newNodes"]


def test_a_path_that_looks_like_a_flag_is_a_path(tmp_path):
    for name in ("--help", "-", "--expander"):
        (tmp_path / name).write_text(json.dumps(deployment("a", 3)))
        assert len(provsim.predict(name).pending) == 3


def test_a_fix_can_be_tried():
    fix = provsim.explain(SCENARIOS / "stranded-volumes").fixes.iloc[0]
    fixed = provsim.predict(
        SCENARIOS / "stranded-volumes", unavailable=["spot/ap-northeast-2a"], patch={"patches": fix.patches}
    )
    assert len(fixed.pending) == fix.pendingPodsAfter


def test_errors_are_exceptions_and_warnings_are_warnings():
    with pytest.raises(provsim.InputError, match=r"absent\.yaml"):
        provsim.predict("absent.yaml")
    with pytest.raises(provsim.InputError, match="unavailible"):
        provsim.predict(INFLATE, unavailible="spot/*")
    with pytest.warns(provsim.InputWarning, match="replicaz"):
        provsim.predict(INFLATE, deployment("a", 1) | {"spec": deployment("a", 1)["spec"] | {"replicaz": 2}})
    assert not provsim.predict(deployment("a", 1), fail_on="pending").ok


def test_names_stay_text_in_a_notebook():
    result = provsim.predict(deployment("<img src=x>$^$", 1))
    assert "<img" not in result._repr_html_()
    assert "&lt;img" in result._repr_html_()


def bin_for_each(problem):
    return [{"type": 0, "items": [i]} for i, item in enumerate(problem["items"]) for _ in range(item["count"])]


@pytest.fixture
def halves(tmp_path):
    (tmp_path / "halves.vbp").write_text("1\n10\n1\n5 4\n")
    return "halves.vbp"


def test_a_function_is_benchmarked_beside_the_built_in_packers(halves):
    results = provsim.pack(halves, packer=[bin_for_each, "best"]).results.set_index("packer")
    assert results.cost.to_dict() == {"bin_for_each": 4, "best": 2}
    assert (results.seconds > 0).all()


def test_a_dict_has_the_same_name_in_every_call():
    assert list(provsim.pack(json.loads(PROBLEM.read_text())).results.instance) == ["dict-1"]


def test_a_function_that_cheats_or_raises_is_caught(halves):
    cheat = provsim.pack(halves, packer=lambda problem: [{"type": 0, "items": [0, 0, 0, 0]}])
    assert not cheat.ok
    assert cheat.results.error.notna().all()
    with pytest.raises(ZeroDivisionError):
        provsim.pack(halves, packer=lambda problem: 1 / 0)


def test_every_flag_is_a_typed_option():
    script = subprocess.run([driver_path(), "completion", "fish"], capture_output=True, text=True, check=True).stdout
    flags = {line.split(" -l ")[1].split()[0] for line in script.splitlines() if " -l " in line}
    options = {name.rstrip("_").replace("_", "-") for name in provsim.Options.__annotations__}
    of_tune = {"progress", "text", "json", "html"}
    assert flags - options == {"base", "head", "help", "output", "list", "out", "plan", "profile"} | of_tune
    assert options <= flags


def test_a_call_imports_no_heavy_package():
    code = f"import sys, provsim; provsim.predict({str(INFLATE)!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "provsim" in modules
    assert not {"pandas", "matplotlib", "tqdm", "distributed"} & set(modules)
