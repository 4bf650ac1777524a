"""Import, snapshot, diff and a reviewer's wait, at the sizes given (by default 13k, 130k and 1M steps)."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import measure, varied_steps

from curlyarrow.apps.api import Workbench


def run(size, folder):
    steps, bench = varied_steps(size), Workbench.create(folder, "reviewer")
    option, waits = ("--project", folder), []
    bench.add(next(steps))
    with (folder / "steps.txt").open("w") as file:
        file.writelines(f"{step}\n" for step in steps)

    def review():
        time.sleep(0.25)
        started = time.perf_counter()
        bench.accept({1: 1})
        waits.append(time.perf_counter() - started)

    imported = measure("import", folder / "steps.txt", *option, meanwhile=review)
    print(f"{size:,} steps\n  import: {imported}, {size / imported.seconds:,.0f} steps/s")
    print(f"  a reviewer's write meanwhile: median {sorted(waits)[len(waits) // 2]:.3f} s, slowest {max(waits):.2f} s")
    print(
        "  snapshot:",
        made := measure("snapshot", "create", "a", "--json", *option),
        f"({made.rows()[0]['steps']:,} steps)",
    )
    bench.tag(range(2, 102), "edited")
    print("  diff against the live data:", measure("snapshot", "diff", "a", *option))
    print("  second snapshot:", measure("snapshot", "create", "b", *option))
    print("  diff of two snapshots:", measure("snapshot", "diff", "a", "b", *option))
    print("  status:", measure("status", *option), flush=True)


for size in map(int, sys.argv[1:] or (13_000, 130_000, 1_000_000)):
    with TemporaryDirectory() as name:
        run(size, Path(name))
