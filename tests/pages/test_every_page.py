"""What holds for each kind of page."""

import re
import subprocess

import pytest
from conftest import PAGES, ROOT, output_of, result_of

pytestmark = pytest.mark.parametrize("kind", PAGES)

OVERFLOWING = """[...document.querySelectorAll("#page *, h1")].filter((each) => {
  const box = each.getBoundingClientRect();
  return box.width > 0 && !each.closest(".graph > *") && (box.right > innerWidth + 0.5 || box.left < 0);
}).map((each) => each.outerHTML.slice(0, 80))"""
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("#page *")]
  .filter((each) => each.textContent).map((each) => parseFloat(getComputedStyle(each).fontSize)))"""


def ink_of(pdf):
    """How many pixels are as blue as the first bar or line."""
    pixels = subprocess.check_output(["pdftoppm", "-r", "60", pdf])
    pages = re.split(rb"P6\n\d+ \d+\n255\n", pixels)
    return sum(blue - red > 60 for page in pages for red, blue in zip(page[::3], page[2::3], strict=True))


def headlines_of(command):
    text = output_of(command, "text")
    paragraph = text.split("\n\n")[text.startswith("Simulated: ")]
    return [line for line in paragraph.splitlines() if not line.startswith(" ")]


def test_it_opens_with_every_line_of_the_texts_headline(show, kind):
    page = show(PAGES[kind])
    assert page.locator("h1, #headlines p").all_inner_texts() == headlines_of(PAGES[kind])
    assert page.locator("#page section").count() > 0
    assert not re.search(r"undefined|NaN|null\b|\[object|Infinity", page.locator("#page").inner_text())


def test_it_can_be_read_on_a_phone(show, kind):
    page = show(PAGES[kind], width=390)
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate(SMALLEST_TEXT) >= 10


def test_axe_finds_no_serious_fault_in_light_or_dark(show, kind, chromium_only):
    page = show(PAGES[kind])
    page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text())
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        violations = page.evaluate(
            "axe.run({resultTypes: ['violations'], preload: false}).then((found) => found.violations)"
        )
        assert [
            (each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in ("serious", "critical")
        ] == []
    assert len(backgrounds) == 2


def test_the_tab_key_reaches_every_control(show, kind):
    page = show(PAGES[kind])
    count = page.evaluate("""() => {
      const controls = document.querySelectorAll("button, input, summary, .graph");
      window.unreached = new Set([...controls].filter((each) => each.checkVisibility()));
      addEventListener("focusin", (event) => unreached.delete(event.target));
      return unreached.size;
    }""")
    for _ in range(count):
        page.keyboard.press("Tab")
    assert page.evaluate("[...unreached].map((each) => each.outerHTML)") == []


def test_paper_has_the_bars_and_whole_patches(show, kind, chromium_only, tmp_path):
    page = show(PAGES[kind])
    page.pdf(path=tmp_path / "page.pdf")
    text = "".join(subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], text=True).split())
    for code in page.locator(".code pre").all_text_contents():
        assert "".join(code.split()) in text
    assert ink_of(tmp_path / "page.pdf") > 20
    if charts := page.locator(".graph").count():
        page.add_style_tag(content="canvas { visibility: hidden; }")
        page.pdf(path=tmp_path / "bare.pdf")
        assert ink_of(tmp_path / "page.pdf") > ink_of(tmp_path / "bare.pdf") + 10 * charts


def test_each_chart_reaches_the_peak_of_the_summary(show, kind):
    result = result_of(PAGES[kind])
    summaries = [each["summary"] for each in result.get("results", [result]) if "peakNodes" in each.get("summary", {})]
    if kind == "Backtest":
        (figure,) = [each for each in result["figures"] if each["figure"] == "peakNodes"]
        summaries = [{"peakNodes": figure["observed"]}, {"peakNodes": figure["simulated"]}]
    if kind == "Review":
        summaries = [{"peakNodes": result["summary"]["nodesBefore"] + result["rolls"][0]["surge"]}]
    page = show(PAGES[kind])
    assert (page.locator("[data-level]").count() > 0) == bool(summaries)
    for level, name in (("nodes", "peakNodes"), ("pendingPods", "peakPendingPods")):
        if peaks := [each[name] for each in summaries if name in each]:
            assert page.locator(f"[data-level={level}] .peak").inner_text().strip("▼ ") == str(max(peaks))
