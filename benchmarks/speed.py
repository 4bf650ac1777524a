"""Every feature through the command line, Python and the pages, at three sizes. Run `models.py default` first.

Give sizes to run only those. Training itself is timed in models.py and translation.py.
"""

import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from common import DATA, chromium, measure, pmechdb, served, texts, varied_steps
from rdkit import Chem, rdBase

from curlyarrow.apps.api import Workbench, assess
from curlyarrow.curate.steps.step import Step
from support import wait_for

ONE, MIXTURE = "[OH-:1].[CH3:2][Br:3]>>[CH3:2][OH:1].[Br-:3] 1=2;2,3=3", "CC(=O)Cl.NCc1ccccc1"
# Each page, and what shows that it is drawn.
PAGES = {
    "overview": "[data-testid=stMetric]",
    "mechanisms": ".picture, .success",
    "duplicates": ".picture, .success",
    "spectators": ".picture",
    "editor?step=1": ".picture",
    "browse": ".picture",
    "versions": "h3",
    "generate": ".picture",
    "train": "iframe",
    f"predict?reactants={MIXTURE}": "text=alike",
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
    """CPU seconds to read and write both sides."""
    started = time.process_time()
    with rdBase.BlockLogs():
        for text in steps:
            for side in text.split()[0].split(">>"):
                if mol := Chem.MolFromSmiles(side):
                    Chem.MolToSmiles(mol)
    return time.process_time() - started


def commands(folder, size):
    steps, project = list(varied_steps(size)), ("--project", folder)
    some = steps[: max(10, size // 10)]
    inputs = {"steps": steps, "one": [ONE], "some": some, "mixtures": [Step.parse(text).mixture for text in some]}
    inputs["edits"] = [text.replace(">>", ".[Ar]>>[Ar].") for text in steps[:10]]
    for name, lines in inputs.items():
        (folder / f"{name}.txt").write_text("\n".join(lines))
    measure("init", folder)
    run, floor = measure("import", folder / "steps.txt", "--split", "train", *project), rdkit_floor(steps)
    yield "import", f"{run}; {run.cpu_seconds / floor:.1f} times RDKit's {floor:.1f} s"
    shutil.copytree(pmechdb()[1] / "models", folder / "models")
    for line in (
        *("--help", "status", "check one.txt", "duplicates", "search --substructure C(=O)Cl", "snapshot create v1"),
        *("snapshot diff v1", "export v1 --output out.csv", "backup ../copy", "models", f"predict {MIXTURE}"),
        *("predict --input mixtures.txt", "score some.txt", f"pathway {MIXTURE} --mz 150.0913"),
        f"generate --sample {max(1, size // 380)} --output made.csv",
    ):
        yield line, measure(*line.split())
    first_batch = "train", "--mode", "polar", *project
    yield "train, to its first batch", measure(*first_batch, command=[sys.executable, "-c", FIRST_BATCH])
    measure("import", folder / "edits.txt", "--split", "train", *project)
    yield "the same after ten edits", measure(*first_batch, command=[sys.executable, "-c", FIRST_BATCH])


def timed(action):
    started = time.perf_counter()
    action()
    return f"{time.perf_counter() - started:.3f} s"


def python(folder):
    bench = Workbench(folder)
    bench.predict("O")
    yield "assess", timed(lambda: assess(ONE))
    yield "add", timed(lambda: bench.add(ONE.replace("Br", "I")))
    yield "steps", timed(lambda: bench.steps(substructure="C(=O)Cl"))
    yield "create_snapshot", timed(lambda: bench.create_snapshot("v2"))
    yield "predict", timed(lambda: bench.predict(MIXTURE))
    yield "score", timed(lambda: bench.score([ONE]))
    yield "pathways", timed(lambda: bench.pathways(MIXTURE, mzs=["150.0913"]))


def pages(folder):
    with served("review", "--project", folder) as address, chromium() as browser:
        page = browser.new_page()

        def load(path):
            page.goto(f"{address}/{path}")
            wait_for(page.locator(PAGES[path]).count)  # Playwright's own wait backs off to half a second

        for path in PAGES:
            yield path.partition("?")[0], f"{timed(lambda: load(path))}, again {timed(lambda: load(path))}"  # noqa: B023
        (server,) = (child for child in psutil.Process().children() if "review" in child.cmdline())
        yield "the server's memory", f"{server.memory_info().rss / 1e9:.2f} GB"


real = len(texts(DATA / "pmechdb/train.txt", DATA / "pmechdb/val.txt"))
for size in list(map(int, sys.argv[1:])) or (300, real, 10 * real):
    with TemporaryDirectory() as name:
        (folder := Path(name, "project")).mkdir()
        os.chdir(folder)
        for interface, results in (
            ("command", commands(folder, size)),
            ("Python", python(folder)),
            ("page", pages(folder)),
        ):
            for feature, result in results:
                print(f"{size:,} steps, {interface}, {feature}: {result}", flush=True)
        os.chdir(DATA)
