"""`review` as a user runs it: on dumps, recordings and git revisions, with its policy and its reports."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

import provsim
from provsim._driver import driver_path

sys.path.insert(0, str(ROOT / "bench/fidelity"))
from changes import FOLDER, edit, write_sides
from mutants import mutants, rejections

pytestmark = pytest.mark.filterwarnings("ignore::provsim.InputWarning")
NEW_AMI = ["class.yaml", "v20260601", "v20260801"]
STRICTER = {
    "NodePool set spec.limits.cpu -1",
    "EC2NodeClass drop spec",
    'EC2NodeClass set spec.kubelet.evictionHard.memory.available ""',
}
"""The API server takes these, though they mean nothing that provsim could simulate."""
TIGHT_BUDGET = ["db.yaml", "minAvailable: 2", "minAvailable: 3"]


def review(*edits, before=(), inputs=(), **options):
    for side in ("base", "head"):
        shutil.rmtree(side, ignore_errors=True)
    write_sides({"before": before, "edits": edits}, Path())
    return provsim.review(*inputs, base="base", head="head", **options)


def rules(result, severity="error"):
    return {each["rule"] for each in result.data["findings"] if each["severity"] == severity}


def line_of(file, text):
    return next(number for number, line in enumerate(Path(file).read_text().splitlines(), 1) if text in line)


@pytest.fixture
def dump():
    """A running cluster whose NodePool and class are whole, as kubectl prints them."""
    provsim.replay(FOLDER / "base", duration="1h", final_snapshot="settled.json")
    items = json.loads(Path("settled.json").read_text())["items"]
    kept = [each for each in items if each["kind"] not in ("NodePool", "EC2NodeClass", "Recording")]
    Path("dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": kept}))
    return ["dump.json", FOLDER / "base/pool.yaml", FOLDER / "base/class.yaml"]


def test_no_change_passes_and_says_nothing():
    result = review()
    assert result.ok
    assert result.data["findings"] == result.data["changes"] == []
    assert result.summary["hourlyCostBefore"] == result.summary["hourlyCostAfter"] > 0


def test_a_roll_has_its_nodes_its_time_and_its_evictions():
    figures = review(NEW_AMI).summary
    assert figures["driftedNodes"] == figures["nodesBefore"] > 1
    assert figures["evictions"] >= 15
    assert figures["blockedNodes"] == figures["pendingPods"] == 0
    all_at_once = ["pool.yaml", "  limits:", "    budgets: [{nodes: 100%}]\n  limits:"]
    assert 0 < review(NEW_AMI, before=[all_at_once]).summary["rollSeconds"] < figures["rollSeconds"]


@pytest.mark.parametrize(
    ("edits", "file", "text"),
    [
        ([["pool.yaml", "instance-category", "instance-catagory"]], "head/pool.yaml", "instance-catagory"),
        ([["web.yaml", "cpu: 800m", "cpu: 8"]], "head/web.yaml", "cpu: 8"),
        ([["pool.yaml"]], "base/pool.yaml", "apiVersion"),
        ([TIGHT_BUDGET], "head/db.yaml", "minAvailable"),
    ],
)
def test_a_finding_has_the_line_that_causes_it(edits, file, text):
    finding = review(*edits).data["findings"][0]
    assert (finding["file"], finding["line"]) == (file, line_of(file, text))


@pytest.mark.parametrize(
    "change",
    [
        NEW_AMI,
        ["class.yaml", "al2023@v20260601", "windows2022@latest"],
        ["class.yaml", "role: node", "role: other"],
        ["class.yaml", "  role: node\n", "  role: node\n  userData: echo ready\n"],
        ["class.yaml", "  role: node\n", "  role: node\n  tags: {team: shop}\n"],
        ["pool.yaml", "  template:\n", "  template:\n    metadata: {annotations: {team: shop}}\n"],
    ],
)
def test_a_recording_gives_the_review_of_its_dump(dump, change):
    Path("recording.json").write_text(json.dumps(provsim.record(*dump)))
    of_dump, of_recording = (review(change, inputs=each) for each in (dump, ["recording.json"]))
    assert of_dump.summary["driftedNodes"] > 0
    assert of_dump.summary == of_recording.summary
    assert of_dump.data["findings"] == of_recording.data["findings"]


def test_a_recording_of_the_first_release_says_that_drift_was_not_checked():
    old = ROOT / "tests/recorded/formats/recording-1-running.json"
    assert "DriftNotChecked" in rules(review(NEW_AMI, inputs=[old]), "warning")


def test_what_was_wrong_before_fails_no_other_change():
    assert review(["web.yaml", "example/web:1", "example/web:2"], before=[TIGHT_BUDGET]).ok


def test_a_file_that_cannot_be_read_is_an_error_and_no_deletion():
    result = review(["pool.yaml", "  limits:", "\tlimits:"])
    assert rules(result) == {"Unreadable"}
    assert result.summary["pendingPods"] == 0


def test_a_change_that_could_not_be_tried_is_no_plain_pass():
    too_large = ["web.yaml", "cpu: 800m", "cpu: 32"]
    assert rules(review(too_large, before=[["pool.yaml", "cpu: 100", "cpu: lots"]])) == {"NotChecked"}
    assert "NotChecked" in rules(review(too_large, before=[["pool.yaml"]]), "warning")


def test_a_new_workload_of_an_unknown_kind_is_no_plain_pass():
    pods = {"replicas": 3, "template": {"spec": {"containers": [{"name": "main", "image": "app"}]}}}
    unknown = {"apiVersion": "example.com/v1", "kind": "Herd", "metadata": {"name": "herd"}, "spec": {"herd": pods}}
    change = ["web.yaml", None, "---\n" + json.dumps(unknown)]
    assert rules(review(change)) == {"NotChecked"}
    assert review(change, skip=["Herd*"]).ok


def test_a_pruned_workload_frees_its_nodes():
    figures = review(["web.yaml"]).summary
    assert figures["nodesAfter"] < figures["nodesBefore"]


def test_a_review_without_a_cluster_gives_each_warning_once():
    warnings = review(before=[["class.yaml"]]).data["warnings"]
    assert len(warnings) == len(set(warnings)) > 1


def test_manifests_without_a_status_are_not_failed_for_a_zone_that_few_clusters_use():
    status = "status:" + (FOLDER / "base/class.yaml").read_text().partition("status:")[2]
    result = review(["db.yaml", "replicas: 3", "replicas: 12"], before=[["class.yaml", status, ""]])
    assert result.ok, result.data["findings"]
    assert any(each.startswith("us-east-1e offers few") for each in result.data["warnings"])


def test_a_karpenter_whose_nodes_the_repository_lacks_is_taken_to_run():
    container = {"name": "controller", "image": "public.ecr.aws/karpenter/controller:1.14.1"}
    labels = {"app": "karpenter"}
    template = {"metadata": {"labels": labels}, "spec": {"nodeSelector": {"group": "own"}, "containers": [container]}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    controller = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "karpenter"}, "spec": spec}
    with_it = [["karpenter.yaml", None, json.dumps(controller)]]
    assert (
        review(["web.yaml", "replicas: 12", "replicas: 30"], before=with_it).data["faults"]
        == (review(["web.yaml", "replicas: 12", "replicas: 30"]).data["faults"])
    )


def test_a_pruned_add_on_is_no_plain_pass():
    assert rules(review(["agents.yaml"]), "warning") == {"AddOnRemoved"}


def test_a_class_that_the_inputs_lack_is_a_warning_once_it_is_named():
    sandboxed = ["web.yaml", "      containers:", "      runtimeClassName: gvisor\n      containers:"]
    assert rules(review(sandboxed), "warning") == {"ClassMissing"}
    assert review(NEW_AMI, before=[sandboxed]).data["findings"] == []


def test_fewer_zones_make_the_loss_of_one_worse():
    one_zone = "      requirements:\n        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a]}\n"
    result = review(["pool.yaml", "      requirements:\n", one_zone], before=[["db.yaml"]])
    assert "ZoneLossWorse" in rules(result, "warning")
    assert "SpotLossWorse" in rules(review(["pool.yaml", "[on-demand]", "[spot]"]), "warning")


def policy(**spec):
    Path(".provsim.yaml").write_text(json.dumps({"apiVersion": "provsim/v1", "kind": "ReviewPolicy", "spec": spec}))


@pytest.mark.parametrize(
    ("change", "limit", "low", "high"),
    [
        (["web.yaml", "replicas: 12", "replicas: 36"], "maxCostIncrease", "10%", "500%"),
        (["web.yaml", "replicas: 12", "replicas: 36"], "maxMonthlyCostIncrease", 100, 5000),
        (NEW_AMI, "maxDriftedNodes", 1, 50),
        (NEW_AMI, "maxEvictions", 3, 500),
        (NEW_AMI, "maxRollTime", "1m", "1d"),
    ],
)
def test_a_limit_of_the_policy_fails_only_what_exceeds_it(change, limit, low, high):
    policy(**{limit: high})
    assert review(change).ok
    policy(**{limit: low})
    assert rules(review(change)) == {"LimitExceeded"}


def test_the_policy_sets_severities_and_refuses_what_it_does_not_know():
    policy(rules={"EvictionsForbidden": "warning"})
    assert rules(review(TIGHT_BUDGET), "warning") >= {"EvictionsForbidden"}
    for spec, message in [
        ({"rules": {"RolBlocked": "off"}}, "RollBlocked"),
        ({"maxCostIncrease": 10}, "10%"),
        ({"maxEviction": 1}, "maxEvictions"),
    ]:
        policy(**spec)
        with pytest.raises(provsim.InputError, match=message):
            review()


def test_names_stay_text_in_the_comment_and_in_sarif():
    name = "@all [x](y) <b>|`{0}"
    review()
    Path("head/a b#.yaml").write_text(Path("base/pool.yaml").read_text().replace("general", "b") + f"  '{name}': 1\n")
    assert not provsim.review(base="base", head="head", markdown="comment.md", sarif="found.sarif").ok
    outside_code = re.sub(r"(`+).*?\1", "", Path("comment.md").read_text().replace("\\`", ""))
    assert not re.search(r"(?<!\\)<b>|(?<!\\)\[x\]|@all", outside_code)
    (result,) = json.loads(Path("found.sarif").read_text())["runs"][0]["results"]
    assert r"\[x\](y) <b>|`{{0}}" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "head/a%20b%23.yaml"


def test_a_report_overwrites_no_manifest():
    with pytest.raises(provsim.InputError, match="overwrite"):
        review(markdown="head/pool.yaml")


@pytest.mark.parametrize(
    "sides", [("HEAD~1:prod", "HEAD:prod"), ("HEAD~1", "prod"), ("HEAD~1:./prod", "prod/"), ("HEAD~1", "HEAD")]
)
def test_either_side_may_be_a_git_revision(sides):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout

    git("init")
    shutil.copytree(FOLDER / "base", "prod")
    git("add", ".")
    git("commit", "-m", "Add the shop")
    edit(Path("prod"), "pool.yaml")
    git("commit", "-am", "Prune the pool")
    result = provsim.review(base=sides[0], head=sides[1])
    assert "PodsPending" in rules(result)
    assert set(result.findings.file) == {"prod/pool.yaml"}
    assert git("status", "--porcelain") == ""
    with pytest.raises(provsim.InputError, match="no such file, folder or git revision"):
        provsim.review(base="origin/main", head="prod")


def test_groups_give_way_to_auto_mode():
    pool = (FOLDER / "base/pool.yaml").read_text().replace("karpenter.k8s.aws", "eks.amazonaws.com")
    write_sides({"folder": "groups", "edits": [["cluster.yaml"]]}, Path())
    Path("head/pool.yaml").write_text(pool.replace("EC2NodeClass", "NodeClass"))
    result = provsim.review(base="base", head="head")
    assert result.ok, result.findings.message.tolist()
    assert result.summary["driftedNodes"] == result.summary["nodesBefore"]
    assert result.summary["evictions"] >= 12
    assert result.summary["nodesAfter"] > 0


def test_verdicts_are_those_of_a_real_api_server():
    """As bench/fidelity/compare_validation.py has recorded them."""
    accepted = gzip.decompress((ROOT / "tests/recorded/validation/accepted.txt.gz").read_bytes()).decode().splitlines()
    cases = list(mutants())
    verdicts = zip(cases, rejections(driver_path(), cases), strict=True)
    differing = {each.name for each, rejection in verdicts if rejection is None} ^ set(accepted)
    assert {name.split(" ", 1)[1] for name in differing} == STRICTER
