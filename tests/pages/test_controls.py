"""Charts, the filter, tables, and what a page must not claim."""

import json
import re
from itertools import pairwise

import pytest
from conftest import PAGES, output_of, result_of

INFLATE = "scenarios/inflate/cluster.yaml"


def deployment(name, replicas, cpu="1", **pod):
    container = {"name": "main", "resources": {"requests": {"cpu": cpu}}}
    spec = {"replicas": replicas, "template": {"spec": {"containers": [container], **pod}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


@pytest.fixture
def file_of(tmp_path):
    def write(*objects):
        (tmp_path / "objects.json").write_text(json.dumps({"kind": "List", "items": objects}))
        return tmp_path / "objects.json"

    return write


@pytest.fixture
def large(file_of):
    """500 nodes that hold one pod each. Two of those are of old-2."""

    def node(number):
        labels = {"topology.kubernetes.io/zone": "us-east-1" + "abc"[number % 3]}
        status = {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "58"}}
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": f"n{number}", "labels": labels},
            "status": status,
        }

    workloads = [deployment("old-2", 2, "3"), deployment("old-20", 498, "3"), deployment("giant", 1, "50")]
    return f"predict {file_of(*map(node, range(500)), *workloads)}"


def test_the_keyboard_reads_a_value_with_its_cause_and_zooms(show):
    page = show(PAGES["Replay"], view="#zoom=1200-2400")
    chart = page.locator("[data-level=pendingPods]")
    assert page.locator(".controls [role=status]").inner_text() == "20m to 40m"
    chart.locator(".graph").focus()
    for _ in range(18):
        page.keyboard.press("Shift+ArrowRight")
    assert re.match(r"At 30m: 1 .*VolumeZoneHasNoCapacity.*unavailable spot", chart.locator(".reading").inner_text())
    page.keyboard.press("+")
    assert page.evaluate("location.hash") == "#zoom=1500-2100"
    for name in ("Later", "Zoom out", "Zoom out", "Zoom out"):
        page.get_by_role("button", name=name).press("Enter")
    assert page.locator(".controls [role=status]").inner_text() == "0s to 1h"


def test_a_pointer_and_a_finger_read_a_value(show, chromium_only):
    page = show(PAGES["Replay"])
    page.locator("[data-level=nodes] .graph").hover()
    page.locator("[data-level=hourlyCost] .graph").tap()
    assert re.match(r"At \d+m.*: \d", page.locator("[data-level=nodes] .reading").inner_text())
    assert "$" in page.locator("[data-level=hourlyCost] .reading").inner_text()


def test_marks_do_not_collide(show):
    page = show("replay tests/recorded/closed-loop/held-out/staircase/scenario.yaml --duration 1h", width=390)
    boxes = [each.bounding_box() for each in page.locator(".marks b").all()]
    assert page.locator("ol li").count() == 5
    assert all(a["x"] + a["width"] <= b["x"] for a, b in pairwise(boxes))
    assert 0 < len(boxes) < 5


def test_a_short_job_shows_in_a_long_replay(show):
    command = "replay scenarios/hourly-job --duration 30d --timeline none"
    series = result_of(command)["series"]
    assert max(series["nodes"]) == result_of(command)["summary"]["peakNodes"]
    assert sum(series["hourlyCost"][1:]) == pytest.approx(series["cost"][-1], rel=0.02)
    assert float(show(command).locator("[data-level=hourlyCost]").get_attribute("data-peak")) > 0


def test_a_large_cluster_opens_on_its_totals_and_the_filter_prefers_a_whole_name(show, large):
    page = show(large)
    assert page.locator(".node").count() < 10
    page.get_by_role("button", name="166 nodes").press("Enter")
    assert page.locator(".matches").inner_text() == "166 of 500 nodes match."
    for query, count in [
        ("default/old-2", 2),
        ("OLD-2", 2),
        ("old-", 500),
        ("us-east-1a", 167),
        ("n49", 1),
        ("NoCapacity", 0),
    ]:
        page.fill("#filter", query)
        assert page.locator(".matches").inner_text() == f"{count} of 500 nodes match."
    page.fill("#filter", "TooLarge")
    assert "default/giant" in page.locator(".stop").inner_text()


def test_a_node_shows_its_pods(show, large):
    node = show(large, view="#filter=default%2Fold-2").locator(".node").first
    assert "1 of default/old-2" in node.inner_text()
    node.locator("summary").press("Enter")
    assert node.locator("details small").inner_text().startswith("default/old-2-")


def test_a_table_sorts_by_amounts_and_the_address_keeps_the_view(show):
    page = show(PAGES["Tuning"])
    page.get_by_role("button", name="Time pending").press("Enter")
    page.keyboard.press("Enter")
    order = page.locator("tbody td:first-child").all_inner_texts()
    options = result_of(PAGES["Tuning"])["options"]
    assert order[0] == str(min(range(len(options)), key=lambda i: options[i]["summary"]["pendingPodSeconds"]) + 1)
    again = show(PAGES["Tuning"], view=page.evaluate("location.hash"))
    assert again.locator("tbody td:first-child").all_inner_texts() == order


def test_a_patch_is_copied_whole(show, chromium_only):
    page = show(PAGES["Explanation"])
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    code = page.locator("details[open] .code").first
    code.get_by_role("button").press("Enter")
    patches = result_of(PAGES["Explanation"])["causes"][0]["fixes"][0]["patches"]
    assert page.evaluate("navigator.clipboard.readText()") == "\n".join(each["command"] for each in patches)


def test_blockers_are_drawn_with_their_prices(show):
    text = show(PAGES["Consolidation"]).locator("section", has_text="Blockers, by what they cost").inner_text()
    (blocker,) = result_of(PAGES["Consolidation"])["blockers"]
    assert blocker["object"] in text
    assert f"${730 * blocker['hourlySaving']:,.0f} a month" in text


def test_an_inferred_cause_is_called_likely(show):
    page = show(PAGES["Explanation"])
    assert "likely cause" in page.locator("h1").inner_text()
    assert page.locator(".stop h3").first.inner_text().startswith("Likely ")


def test_a_comparison_shows_the_faults_of_its_replays(show):
    assert (
        "unavailable spot"
        in show("compare scenarios/spot-drought --autoscaler karpenter,none").locator("ol").inner_text()
    )


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("pack examples/problem.json --packer best,exact", r'"best" and "exact" tie at [\d.]+\.\n'),
        (
            f"compare {INFLATE} --scale */inflate=50",
            r'"packer best" costs least: .* an hour, \d+% less than "karpenter"',
        ),
        (
            "pack examples/problem.json --packer exec:false --packer first-fit",
            r'"first-fit" costs [\d.]+\.\n"exec:false" fails',
        ),
        (
            f"compare {INFLATE} --scale */inflate=5 --autoscaler karpenter,none",
            r'"none" leaves 5 pods Pending, so it is not ranked',
        ),
        ("compare scenarios/keda-day scenarios/spot-drought", "of unequal length, so their totals cannot be compared"),
    ],
)
def test_a_winner_has_its_margin_and_nothing_else_wins(command, pattern):
    assert re.search(pattern, output_of(command, "text"))


@pytest.mark.parametrize(
    "command",
    ["predict", "explain", "rehearse", "headroom --up-to 2", "replay --duration 5m", "cost --predicted --by workload"],
)
def test_names_stay_text(show, file_of, command):
    name = "</script><!--<img src=x onerror=alert(1)>\"'&amp;\u2028"
    page = show(f"{command} {INFLATE} {file_of(deployment(name + 'a', 1), deployment(name + 'b', 1, '5000'))}")
    assert page.locator("img").count() == 0
    assert "</script><!--<img" in page.locator("#page").inner_text()
