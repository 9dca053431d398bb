"""These tests open the pages of build/provsim in Chromium and in Firefox: `make test-pages`."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
DRIVER = os.environ.get("PROVSIM", ROOT / "build/provsim")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LOOP = "tests/recorded/closed-loop"

PAGES = {
    "Prediction": "predict scenarios/web-scale-out/cluster.yaml --scale shop/web=40",
    "Consolidation": "consolidate scenarios/disruption-budget",
    "Cost": "cost scenarios/half-empty-nodes --by workload",
    "Explanation": "explain scenarios/stranded-volumes",
    "Rehearsal": "rehearse scenarios/rehearse-zones",
    "Replay": "replay scenarios/spot-drought",
    "SeededReplays": "replay scenarios/node-expiry --seeds 3",
    "Review": "review --base examples/review/base --head examples/review/head examples/review/cluster.json",
    "Tuning": f"tune {LOOP}/held-out/staircase/scenario.yaml --catalog {LOOP}/catalog --effort 32",
    "Headroom": "headroom scenarios/web-scale-out/cluster.yaml --workload shop/web --up-to 200",
    "Backtest": f"backtest {LOOP}/watched/drift.json --catalog {LOOP}/catalog",
    "Comparison": "compare scenarios/inflate/cluster.yaml --scale */inflate=50",
    "ReplayComparison": "compare scenarios/keda-day scenarios/keda-day-groups",
    "Packing": "pack examples/problem.json --packer all --effort 10",
}


@cache
def output_of(command, form):
    done = subprocess.run([DRIVER, *command.split(), "-o", form], capture_output=True, text=True, cwd=ROOT, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def result_of(command):
    return json.loads(output_of(command, "json"))


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, playwright):
    if request.param == "firefox":
        return playwright.firefox.launch(channel="moz-firefox", executable_path=shutil.which("firefox-esr"))
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's page, which must draw without an error and ask for nothing but itself."""
    faults = []
    context = browser.new_context(has_touch=browser.browser_type.name == "chromium")

    def open_page(command, width=1200, view=""):
        (tmp_path / "page.html").write_text(output_of(command, "html"))
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request",
            lambda request: request.url.startswith((tmp_path.as_uri(), "data:")) or faults.append(request.url),
        )
        page.goto((tmp_path / "page.html").as_uri() + view)
        assert faults == []
        assert page.locator("#page").get_attribute("data-drawn")
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def chromium_only(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright can do this only in Chromium")
