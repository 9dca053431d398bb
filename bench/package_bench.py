"""What Python adds to a call, and how long a large page takes to draw. Usage: package_bench.py LARGE_CLUSTER"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import sync_playwright

import provsim
from provsim._driver import driver_path

DEMO = Path(__file__).parents[1] / "scenarios/web-scale-out/cluster.yaml"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
QUERIES = ["default/old-2", "us-east-1a m6i"]
TYPING = """(query) => [...query].map((_, place) => {
  const [input, start] = [document.getElementById("filter"), performance.now()];
  input.value = query.slice(0, place + 1);
  input.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  return performance.now() - start;
})"""
"""The milliseconds of each key, with the layout that follows it."""


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def small_call() -> None:
    words = [str(driver_path()), "predict", "-o", "json", "--scale", "shop/web=40", str(DEMO)]
    pairs = [
        (
            seconds_of(lambda: provsim.predict(DEMO, scale="shop/web=40").pending),
            seconds_of(lambda: subprocess.run(words, stdout=subprocess.DEVNULL, check=True)),
        )
        for _ in range(50)
    ]
    ours, bare = (1000 * statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"a call with its frame: {ours:.1f} ms, {ours - bare:.1f} ms more than the program, {ours / bare:.2f} times")


def large_page(cluster: str) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        path = Path(folder, "page.html")

        page = browser.new_page()

        def draw() -> None:
            page.goto("about:blank")
            page.goto(path.as_uri())
            page.evaluate("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")

        times = []
        for result in (provsim.predict(DEMO), provsim.predict(cluster)):
            result.to_html(path)
            times.append(statistics.median(seconds_of(draw) for _ in range(3)))
        small, large = times
        size = path.stat().st_size / 1e6
        print(f"the page: {size:.1f} MB, drawn in {large:.2f} s, {large / small:.1f} times the demo's")
        keys = [each for query in QUERIES for each in page.evaluate(TYPING, query)]
        print(f"a key: {statistics.median(keys):.0f} ms at the median, and {max(keys):.0f} ms at most")


if __name__ == "__main__":
    small_call()
    large_page(sys.argv[1])
