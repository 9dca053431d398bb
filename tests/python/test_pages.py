import json
import shutil

import pytest
from conftest import ROOT, SCENARIOS, WATCHED, deployment
from playwright.sync_api import expect, sync_playwright

import provsim

pytestmark = pytest.mark.filterwarnings("ignore::provsim.InputWarning")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
INFLATE = SCENARIOS / "inflate/cluster.yaml"

PAGES = {
    "Prediction": (lambda: provsim.predict(INFLATE, scale="*/inflate=5"), "The cluster afterwards"),
    "Consolidation": (lambda: provsim.consolidate(SCENARIOS / "half-empty-nodes"), "Before"),
    "Cost": (lambda: provsim.cost(SCENARIOS / "half-empty-nodes", by="workload"), "By workload"),
    "Explanation": (lambda: provsim.explain(SCENARIOS / "stranded-volumes"), "Causes"),
    "Rehearsal": (lambda: provsim.rehearse(SCENARIOS / "rehearse-zones"), "Pods that cannot come back"),
    "Replay": (lambda: provsim.replay(SCENARIOS / "spot-drought"), "Over time"),
    "Review": (
        lambda: provsim.review(base=ROOT / "examples/review/base", head=ROOT / "examples/review/head"),
        "Findings",
    ),
    "Tuning": (lambda: provsim.tune(SCENARIOS / "keda-day", duration="6h", effort=16), "Settings"),
    "Headroom": (lambda: provsim.headroom(SCENARIOS / "pool-limit", up_to=3), "Ceilings"),
    "Backtest": (lambda: provsim.backtest(WATCHED), "Delays, as learnt"),
    "Comparison": (lambda: provsim.compare(INFLATE, scale="*/inflate=50", packer="best"), "Side by side"),
    "ReplayComparison": (lambda: provsim.compare(SCENARIOS / "inflate", SCENARIOS / "nginx"), "Over time"),
    "Packing": (lambda: provsim.pack(ROOT / "examples/problem.json", packer="all"), "Cost against the bound"),
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page, which must draw without an error and ask for nothing but itself."""
    faults = []
    with browser.new_context(offline=True) as context:

        def open_page(result, scheme="light", width=1200):
            result.to_html(tmp_path / "page.html")
            page = context.new_page()
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            page.on("pageerror", faults.append)
            page.on("dialog", faults.append)
            page.on("console", lambda message: faults.append(message.text))
            page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
            page.goto((tmp_path / "page.html").as_uri())
            assert faults == []
            expect(page.locator("#page")).to_have_attribute("data-drawn", result.data["kind"])
            return page

        yield open_page
    assert faults == []


@pytest.mark.parametrize("kind", PAGES)
def test_the_answer_comes_first_and_then_the_pictures(show, kind):
    run, picture = PAGES[kind]
    page = show(run(), width=420)
    assert page.locator("h1").inner_text().endswith(".")
    expect(page.get_by_role("heading", name=picture).first).to_be_visible()
    assert not {"undefined", "NaN", "null", "[object", "false"} & set(page.locator("body").inner_text().split())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_it_follows_the_readers_colour_scheme(show):
    result = provsim.predict(INFLATE)
    colours = "(({color, backgroundColor}) => [color, backgroundColor])(getComputedStyle(document.body))"
    light, dark = (show(result, scheme).evaluate(colours) for scheme in ("light", "dark"))
    assert len({*light, *dark}) == 4


def test_the_filter_keeps_what_matches(show):
    page = show(provsim.predict(INFLATE, deployment("giant", 1, "5000"), deployment("huge", 1, "6000")))
    expect(page.get_by_text("default/huge").first).to_be_visible()
    page.fill("#filter", "GIANT")
    expect(page.get_by_text("default/huge").locator("visible=true")).to_have_count(0)
    expect(page.get_by_text("default/giant").first).to_be_visible()


@pytest.mark.parametrize("command", [provsim.predict, provsim.explain, provsim.rehearse, provsim.replay])
def test_names_stay_text(show, command):
    name = "</script><!--<img src=x onerror=alert(1)>\"'&amp;\u2028"
    options = {"duration": "5m"} if command is provsim.replay else {}
    page = show(command(INFLATE, deployment(name + "a", 1), deployment(name + "b", 1, "5000"), **options))
    assert page.locator("img").count() == 0
    assert "</script><!--<img" in page.locator("body").inner_text()


def test_five_thousand_nodes_make_few_elements(show, tmp_path):
    def node(number):
        labels = {"topology.kubernetes.io/zone": "us-east-1" + "abc"[number % 3]}
        status = {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "58"}}
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": f"n{number}", "labels": labels},
            "status": status,
        }

    (tmp_path / "nodes.json").write_text(json.dumps({"kind": "List", "items": [node(each) for each in range(5000)]}))
    page = show(provsim.predict("nodes.json", deployment("web", 10000)))
    assert page.locator("*").count() < 20000
    page.fill("#filter", "n4999")
    expect(page.get_by_text("n4999").first).to_be_visible()
