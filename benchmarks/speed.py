"""Every feature through the command line, Python and the pages, at three sizes, with the built-in model.

It takes about half an hour on two cores and prints Markdown tables. Give sizes to run only those. A feature that fails
is marked so, and the others are still timed. Training itself is timed in models.py and translation.py.
"""

import csv
import os
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from common import DATA, chromium, measure, served, texts, varied_steps, write_ester_mechanisms
from playwright.sync_api import Error as BrowserError
from rdkit import Chem, rdBase

from curlyarrow.apps.api import CurlyarrowError, Workbench, assess
from support import wait_for

PMECHDB = texts("pmechdb/train.txt", "pmechdb/val.txt")
SIZES = list(map(int, sys.argv[1:])) or [300, len(PMECHDB), 10 * len(PMECHDB)]
PATENTS = list(csv.DictReader((DATA / "bench/patents.csv").open()))
DRAWING = DATA / "drawings/chemdraw/chemdraw_template6.cdxml"  # a page of mechanisms
ONE, FLASK = "[OH-:1].[CH3:2][Br:3]>>[CH3:2][OH:1].[Br-:3] 1=2;2,3=3", "CC(=O)Cl.NCc1ccccc1"
AMIDE, AMIDE_MZ = "CC(=O)NCc1ccccc1", "150.0913"
PEAKS = [AMIDE_MZ, *(f"{101.0417 + 3.0123 * n:.4f}" for n in range(99))]
MECHANISM = "Ester 0"
MOST_MIXTURES = 5_000
PAGE_SECONDS = 30  # after which a page has failed
# Each page's address, and what shows that it is drawn.
PAGES = {
    "Overview": ("overview", "[data-testid=stMetric]"),
    "Flagged": ("flagged", ".picture, .success"),
    "Review": ("review", ".picture"),
    "Disputes": ("disputes", ".picture"),
    "Mechanisms": ("mechanisms", ".picture"),
    "A mechanism": ("mechanism?id=1", ".picture"),
    "A step": ("step?step=1", ".picture"),
    "Duplicates": ("duplicates", ".picture, .success"),
    "Spectators": ("spectators", ".picture"),
    "Editor": ("editor?step=1", ".picture"),
    "Browse": ("browse", ".picture"),
    "Versions": ("versions", "h3"),
    "Generate": ("generate", ".picture"),
    "Train": ("train", "h1"),
    "Jobs": ("jobs", "h1"),
    "Predict": (f"predict?reactants={FLASK}", "text=alike"),
    "Explain": (f"explain?flask={FLASK}&product={AMIDE}", "text=Send to review"),
}
# The train command, ending after one batch.
FIRST_BATCH = """
from curlyarrow.apps.cli import main
from curlyarrow.train.fitting import learner, loop
class Once(learner.Learner):
    def train_until(self, until, threads):
        super().train_until(1, threads)
        raise SystemExit(0)
loop.Learner = Once
main()
"""


def rdkit_floor(steps):
    """CPU seconds to read and write both sides. Of many steps, an even sample is timed."""
    sample = steps[:: max(1, len(steps) // len(PMECHDB))]
    started = time.process_time()
    with rdBase.BlockLogs():
        for text in sample:
            for side in text.split()[0].split(">>"):
                if mol := Chem.MolFromSmiles(side):
                    Chem.MolToSmiles(mol)
    return (time.process_time() - started) * len(steps) / len(sample)


def written(name, lines):
    Path(name).write_text("\n".join(lines))
    return name


def command(*arguments, **options):
    run = measure(*arguments, **options)
    return f"{run.seconds:.1f} s, {run.gigabytes:.1f} GB"


def rate(count, *arguments):
    run = measure(*arguments)
    return f"{count:,} at {count / run.seconds:,.0f} a second, {run.gigabytes:.1f} GB"


def curation_commands(steps):
    measure("init", ".")
    imported = measure("import", written("steps.txt", steps), "--split", "train")
    yield "`import`", lambda: f"{imported.seconds:.1f} s, {imported.gigabytes:.1f} GB"
    yield (
        "Its CPU time, over RDKit's to read and write both sides",
        lambda: f"{imported.cpu_seconds / rdkit_floor(steps):.1f} times",
    )
    write_ester_mechanisms(Path("mechanisms.csv"), max(1, len(steps) // 100))
    sound = sound_steps(len(steps) // 10)
    half = len(sound) // 2
    for feature, arguments in {
        "`import`, a mechanism for every 100 steps": ["import", "mechanisms.csv"],
        "`import`, a ChemDraw page": ["import", DRAWING],
        "`--help`": ["--help"],
        "`status`": ["status"],
        "`check`, one step": ["check", written("one.txt", [ONE])],
        "`duplicates`": ["duplicates"],
        "`search --substructure`": ["search", "--substructure", "C(=O)Cl"],
        "`mechanisms`": ["mechanisms"],
        "`draw`, a mechanism as PDF": ["draw", MECHANISM, "--output", "scheme.pdf"],
        "`accept`, a tenth of the steps": ["accept", *sound, "--reviewer", "Ana"],
        "`reject`, half of those": ["reject", *sound[:half], "--reviewer", "Ben"],
        "`agreement`": ["agreement"],
        "`backup`": ["backup", "../copy"],
    }.items():
        yield feature, partial(command, *arguments)
    Workbench("../copy", "Cleo").accept(sound[half:])
    for feature, arguments in {
        "`merge`, a copy with votes on the other half": ["merge", "../copy"],
        "`snapshot create`": ["snapshot", "create", "v1"],
        "`snapshot diff`": ["snapshot", "diff", "v1"],
        "`export`, CSV": ["export", "v1", "--output", "out.csv"],
        "`generate --sample`, 1 for every 2,000 steps": [
            *("generate", "--sample", max(1, len(steps) // 2000), "--output", "made.csv")
        ],
    }.items():
        yield feature, partial(command, *arguments)


def sound_steps(count):
    steps = Workbench().steps()
    return steps.filter(steps["severity"].is_null())["id"].sort().head(count).to_list()


def model_commands(steps):
    mixtures = [text.partition(">")[0] for text in PMECHDB[: min(len(steps) // 10, MOST_MIXTURES)]]
    some = max(10, len(steps) // 100)
    reactions = [f"{row['reactants']}>>{row['product']}" for row in islice(cycle(PATENTS), max(2, some // 10))]
    for feature, arguments in {
        "`models`": ["models"],
        "`predict`, one mixture": ["predict", FLASK],
        "`explain`, one reaction": ["explain", f"{FLASK}>>{AMIDE}"],
        "`pathway`, with no target": ["pathway", FLASK],
        "`pathway --mz`": ["pathway", FLASK, "--mz", AMIDE_MZ],
        "`pathway --peaks`, 100 of them": ["pathway", FLASK, "--peaks", written("peaks.csv", ["m/z", *PEAKS])],
    }.items():
        yield feature, partial(command, *arguments)
    for feature, lines, arguments in (
        ("`predict --input`, PMechDB's mixtures", mixtures, ["predict", "--json", "--input"]),
        ("`score`", steps[:some], ["score"]),
        ("`explain --input`, patents", reactions, ["explain", "--input"]),
    ):
        yield feature, partial(rate, len(lines), *arguments, written("input.txt", lines))
    first_batch = partial(command, "train", "--mode", "polar", command=[sys.executable, "-c", FIRST_BATCH])
    yield "`train`, to its first batch", first_batch
    edits = [text.replace(">>", ".[Ar]>>[Ar].") for text in steps[:10]]
    measure("import", written("edits.txt", edits), "--split", "train")
    yield "The same after ten edits", first_batch


def commands(size):
    steps = list(varied_steps(size))
    yield from curation_commands(steps)
    yield from model_commands(steps)


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def python(size):
    """Each size has a flask of its own, since the process remembers the molecules that it has met."""
    bench, chain = Workbench(reviewer="Dev"), "C" * SIZES.index(size)
    flask, (step,) = f"C{chain}{FLASK}", sound_steps(1)
    bench.predict("O")
    bench.explain("CBr.[OH-]>>CO")
    bench.draw(ONE)
    for feature, action in {
        "`assess`": lambda: assess(ONE),
        "`add`": lambda: bench.add(ONE.replace("Br", "I")),
        "`import_file`, the ChemDraw page again": lambda: bench.import_file(DRAWING),
        "`steps`, by substructure": lambda: bench.steps(substructure="C(=O)Cl"),
        "`accept`": lambda: bench.accept(step),
        "`agreement`": bench.agreement,
        "`mechanisms`": bench.mechanisms,
        "`draw`, a mechanism": lambda: bench.draw(MECHANISM),
        "`merge`, with nothing new": lambda: bench.merge("../copy"),
        "`create_snapshot`": lambda: bench.create_snapshot("timed"),
        "`predict`": lambda: bench.predict(flask),
        "`score`": lambda: bench.score([ONE]),
        "`explain`": lambda: bench.explain(f"{flask}>>C{chain}{AMIDE}"),
        "`pathways`, with no target": lambda: bench.pathways(flask),
        "`pathways`, 100 peaks": lambda: bench.pathways(f"F{flask}", mzs=PEAKS),
    }.items():
        yield feature, lambda: f"{1000 * seconds(action):,.0f} ms"  # noqa: B023


def pages(size):
    with served("review", "--project", Path.cwd()) as address, chromium() as browser:
        page = browser.new_page()

        def shown(selector):
            wait_for(page.locator(selector).count, PAGE_SECONDS)  # Playwright's own wait backs off to half a second

        def load(path, selector):
            page.goto(f"{address}/{path}")
            shown(selector)

        def twice(action):
            return f"{seconds(action):.1f}, {seconds(action):.1f} s"

        def search(settings):
            load(f"pathways?reactants={FLASK}&{settings}", "h1")
            page.get_by_role("button", name="Search", exact=True).click()
            shown("text=Save as HTML")

        def upload():
            load("import", "input[type=file]")
            page.locator("input[type=file]").set_input_files(DRAWING)
            shown(".picture")

        for name, (path, selector) in PAGES.items():
            yield name, partial(twice, partial(load, path, selector))
        yield "Pathways, searching with no target", partial(twice, partial(search, ""))
        yield "Pathways, searching for an m/z", partial(twice, partial(search, f"mz={AMIDE_MZ}"))
        yield "Import, previewing a ChemDraw page", partial(twice, upload)
        (server,) = (child for child in psutil.Process().children() if "review" in child.cmdline())
        yield "The server's memory", lambda: f"{server.memory_info().rss / 1e9:.2f} GB"


TABLES = {
    "Command, with start-up": commands,
    "Python, once its libraries are loaded": python,
    "Page, loaded in Chromium: first, again": pages,
}
FAILED = "failed"


def main():
    cells = {heading: defaultdict(list) for heading in TABLES}
    for size in SIZES:
        with TemporaryDirectory() as name:
            (folder := Path(name, "project")).mkdir()
            os.chdir(folder)
            for heading, features in TABLES.items():
                for feature, timing in features(size):
                    try:
                        cell = progress = timing()
                    except (AssertionError, CurlyarrowError, BrowserError) as error:
                        cell, progress = FAILED, repr(error)
                    cells[heading][feature].append(cell)
                    print(f"{size:,} steps, {feature}: {progress}", file=sys.stderr, flush=True)
            os.chdir(DATA)
    for heading, rows in cells.items():
        print("|", " | ".join([heading, *(f"{size:,} steps" for size in SIZES)]), "|")
        print("|---" * (1 + len(SIZES)) + "|")
        for feature, row in rows.items():
            print("|", " | ".join([feature, *row]), "|")
        print()
    if any(FAILED in row for rows in cells.values() for row in rows.values()):
        sys.exit("Some features failed: see above.")


main()
