"""Checking 10,000 mechanisms, merging a copy, and a snapshot of a million steps."""

import shutil
from itertools import product

from common import WORK, measure, pmechdb, run_parts, write_ester_mechanisms

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.describe.relatives import Relatives


def mechanisms():
    folder = WORK / "mechanisms"
    if not folder.exists():
        write_ester_mechanisms(WORK / "mechanisms.csv", 10_000)
        measure("init", folder)
        print("import:", measure("import", WORK / "mechanisms.csv", "--project", folder))
    print(
        "check and list:", listed := measure("mechanisms", "--project", folder), f"({listed.output.count('Ester'):,})"
    )
    print("as JSON, with net reactions:", measure("mechanisms", "--json", "--project", folder))
    print("show one:", measure("mechanisms", "Ester 77", "--project", folder))
    print("snapshot:", _snapshot(folder))


def merge():
    ours, theirs = WORK / "merge-ours", WORK / "merge-theirs"
    for folder in (ours, theirs):
        shutil.rmtree(folder, ignore_errors=True)
        measure("backup", folder, *pmechdb())
    colleague = Workbench(theirs, "colleague")
    colleague.reject(range(1, 5_001))
    colleague.change_spectator(range(5_001, 5_501), "THF")
    print("5,000 votes and 500 edits on PMechDB:", measure("merge", theirs, "--project", ours))


def million():
    """PMechDB's rows are copied within the store under keys of their own, which takes a minute and not twenty."""
    folder = WORK / "million"
    if not folder.exists():
        measure("backup", folder, *pmechdb())
        bench = Workbench(folder)
        size = bench.overview().steps
        keys = ", ".join(f"md5({name} || n)[:24] AS {name}" for name in ("uid", "key", "core_key", *Relatives._fields))
        changed = {
            "steps": f"repeat('C', n % 9) || step AS step, {keys}",
            "sources": f"step_id + n * {size} AS step_id",
        }
        for copy, (table, columns) in product(range(1, 1_000_000 // size + 1), changed.items()):
            bench.project.store.rows(f"""
                INSERT INTO {table} SELECT {table}.* REPLACE (id + n * {size} AS id, {columns})
                FROM {table}, (SELECT {copy} AS n) WHERE id <= {size}""")
    print("snapshot:", _snapshot(folder))
    print("diff against the live data:", measure("snapshot", "diff", "timed", "--project", folder))


def _snapshot(folder):
    shutil.rmtree(folder / "snapshots" / "timed", ignore_errors=True)
    made = measure("snapshot", "create", "timed", "--json", "--project", folder)
    return f"{made} ({made.rows()[0]['steps']:,} steps)"


run_parts(mechanisms, merge, million)
