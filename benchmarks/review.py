"""From key press to the next step drawn, and substructure search, with PMechDB and ten times as many steps."""

import statistics
import sys
import time
from tempfile import TemporaryDirectory

from common import chromium, measure, served, varied_steps

from curlyarrow.apps.api import Workbench
from curlyarrow.db.search import Query, search

PATTERNS = ("C(=O)Cl", "c1ccccc1", "[CX4][OH2+]", "C1CC2CCC1C2", "C=O")
# Resolves on the frame after the pictures have been replaced.
WATCH = """() => { window.elapsed = new Promise(done => {
    const picture = () => [...document.querySelectorAll(".picture")].map(p => p.innerHTML).join(), before = picture();
    let pressed;
    setTimeout(() => done(null), 10000);
    window.addEventListener("keydown", () => pressed = performance.now(), {once: true, capture: true});
    const watcher = new MutationObserver(() => {
        if (picture() && picture() !== before) {
            watcher.disconnect();
            requestAnimationFrame(() => done(performance.now() - pressed));
        }
    });
    watcher.observe(document.body, {subtree: true, childList: true, attributes: true});
}); }"""


def key_presses(page, address, path, key):
    page.goto(f"{address}/{path}")
    page.wait_for_selector(".picture")
    for _ in range(25):
        page.wait_for_selector("[data-test-script-state=notRunning]")
        time.sleep(0.3)
        page.evaluate(WATCH)
        page.keyboard.press(key)
        elapsed = page.evaluate("window.elapsed")
        assert elapsed, "the picture did not change"
        yield elapsed


def timed_search(project, pattern, scope):
    started = time.perf_counter()
    search(project, Query(substructure=pattern, scope=scope))
    return time.perf_counter() - started


for size in map(int, sys.argv[1:] or (11_767, 117_670)):
    with TemporaryDirectory() as folder:
        bench = Workbench.create(folder, "setup")
        bench.add(varied_steps(size))
        print(f"{size:,} steps")
        with served("review", "--project", folder) as address, chromium() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 800})
            for name, path, key in (("accept", "?severity=warning", "a"), ("merge", "duplicates?kind=resonance", "m")):
                times = list(key_presses(page, address, path, key))
                print(f"  {name}: p50 {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
        for scope in ("reactants", "products", "centre"):
            seconds = [timed_search(bench.project, pattern, scope) for pattern in PATTERNS]
            print(f"  substructure in {scope}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
        print(
            "  the same as a command:",
            measure("search", "--substructure", PATTERNS[0], "--project", folder),
            flush=True,
        )
