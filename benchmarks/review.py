"""From key press to the next step drawn, and substructure search, with PMechDB and ten times as many steps.

One or three reviewers work at once, each in a browser of their own, and press a key about once a second. The three work
in Review, since PMechDB has too few flagged steps for them.
"""

import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory
from threading import Barrier

import psutil
from common import chromium, measure, served, varied_steps

from curlyarrow.apps.api import Query, Workbench

REVIEWERS = ("ana", "ben", "cleo")
PRESSES = 25
PAUSE = (0.5, 1.5)  # seconds for which a reviewer looks at a step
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


def key_presses(address, path, key, all_ready, reviewer):
    """Milliseconds for each."""
    times, pauses = [], random.Random(reviewer)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.context.add_cookies([{"name": "curlyarrow_reviewer", "value": reviewer, "url": address}])
        page.goto(f"{address}/{path}")
        page.wait_for_selector(".picture", timeout=120_000)
        page.wait_for_load_state("networkidle")
        all_ready.wait(300)
        for _ in range(PRESSES):
            page.wait_for_selector("[data-test-script-state=notRunning]")
            time.sleep(pauses.uniform(*PAUSE))
            page.evaluate(WATCH)
            page.keyboard.press(key)
            times.append(page.evaluate("window.elapsed"))
            assert times[-1], "the picture did not change"
    return times


def server_seconds():
    (server,) = (child for child in psutil.Process().children() if "review" in child.cmdline())
    return sum(server.cpu_times()[:2])


def work(address, name, path, key, reviewers):
    before = []
    all_ready = Barrier(len(reviewers), lambda: before.append(server_seconds()))
    with ThreadPoolExecutor(len(reviewers)) as pool:
        times = [ms for own in pool.map(partial(key_presses, address, path, key, all_ready), reviewers) for ms in own]
    cpu = 1000 * (server_seconds() - before[0]) / len(times)
    print(
        f"  {name}, {len(reviewers)} at once: p50 {statistics.median(times):.0f} ms,",
        f"p90 {sorted(times)[len(times) * 9 // 10]:.0f} ms, slowest {max(times):.0f} ms; server CPU {cpu:.0f} ms",
        flush=True,
    )


def timed_search(bench, pattern, scope):
    started = time.perf_counter()
    bench.search(Query(substructure=pattern, scope=scope))
    return time.perf_counter() - started


for size in map(int, sys.argv[1:] or (11_767, 117_670)):
    with TemporaryDirectory() as folder:
        bench = Workbench.create(folder, "setup")
        bench.add(varied_steps(size))
        print(f"{size:,} steps")
        with served("review", "--project", folder) as address:
            work(address, "Flagged, accept", "?severity=warning", "a", REVIEWERS[:1])
            work(address, "Review, reject", "review", "x", REVIEWERS[:1])
            work(address, "Review, reject", "review", "x", REVIEWERS)
            work(address, "Duplicates, merge", "duplicates?kind=resonance", "m", REVIEWERS[:1])
        for scope in ("reactants", "products", "centre"):
            seconds = [timed_search(bench, pattern, scope) for pattern in PATTERNS]
            print(f"  substructure in {scope}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
        print(
            "  the same as a command:",
            measure("search", "--substructure", PATTERNS[0], "--project", folder),
            flush=True,
        )
