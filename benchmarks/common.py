"""What the benchmarks share. Each is a script that prints the figures in docs/benchmarks.md."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import count, islice, product
from pathlib import Path
from tempfile import TemporaryFile, gettempdir

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from curlyarrow.curate.formats.read import read_file
from curlyarrow.curate.molecules.smiles import plain_smiles
from curlyarrow.curate.steps.step import Step
from support import COMMAND, DATA, chromium, respelled, served  # noqa: F401

if not DATA.is_dir():
    print("Skipped: the reference data is not here. Set CURLYARROW_DATA to its folder.")
    sys.exit()

WORK = Path(os.environ.get("CURLYARROW_BENCHMARKS", Path(gettempdir(), "curlyarrow-benchmarks")))
WORK.mkdir(exist_ok=True)
# An ester's saponification, with a reagent that joins part-way. The starter set's mechanisms have about as many steps.
SAPONIFICATION = (
    "[OH-:1].{R}[C:2](=[O:3])OC>>{R}[C:2]([OH:1])([O-:3])OC 1=2;2,3=3",
    "{R}[C:2](O)([O-:1])[O:3]C>>{R}[C:2](O)=[O:1].[O-:3]C 1=2;2,3=3",
    "{R}C(=O)[O:3][H:2].C[O-:1]>>{R}C(=O)[O-:3].C[O:1][H:2] 1=2;2,3=3",
    "{R}C(=O)[O-:1].[H:2][Cl:3]>>{R}C(=O)[O:1][H:2].[Cl-:3] 1=2;2,3=3",
)


def texts(*names):
    return [record.text for name in names for record in read_file(DATA / name)]


@dataclass
class Measured:
    output: str
    seconds: float
    gigabytes: float  # the peak of all its processes together
    cpu_seconds: float

    def rows(self):
        return [json.loads(line) for line in self.output.splitlines()]

    def __str__(self):
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.gigabytes:.2f} GB"


def measure(*arguments, meanwhile=None, command=COMMAND):
    """Runs a curlyarrow command as a user would."""
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        started, peak, cpu_before = time.perf_counter(), 0, sum(os.times()[2:4])
        process = psutil.Popen([*command, *map(str, arguments)], stdout=output, stderr=errors, stdin=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            except psutil.NoSuchProcess:
                continue
            if meanwhile:
                meanwhile()
            else:
                time.sleep(min(0.5, 0.01 + (time.perf_counter() - started) / 100))
        seconds = time.perf_counter() - started
        output.seek(0), errors.seek(0)
        assert not process.returncode, errors.read()
        return Measured(output.read(), seconds, peak / 1e9, sum(os.times()[2:4]) - cpu_before)


def project_of(name, *imports):
    """A project that the scripts share, so that one's models serve the next. Each import is a file and options."""
    folder = WORK / name
    if not folder.exists():
        measure("init", folder)
        for file, *options in imports:
            measure("import", DATA / file, *options, "--project", folder)
    return "--project", folder


def pmechdb(name="pmechdb"):
    return project_of(name, *((f"pmechdb/{split}.txt", "--split", split) for split in ("train", "val")))


def run_parts(*parts):
    """Those that are named on the command line, or all."""
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            print(f"## {part.__name__}", flush=True)
            part()


def varied_steps(total):
    """PMechDB's steps, then copies that carry ever other substituents on a methyl group that starts both sides."""
    originals = texts("pmechdb/train.txt", "pmechdb/val.txt")
    yield from originals[:total]
    cores = [text for text in originals if _takes_substituent(text)]
    units = ("C", "C(F)", "OC", "C(C)", "C(Cl)", "SC")
    groups = ("".join(parts) for size in count(1) for parts in product(units, repeat=size))
    copies = (_substituted(text, group) for group in groups for text in cores)
    yield from islice(copies, max(0, total - len(originals)))


def _substituted(text, group):
    return group + text.replace(">>", f">>{group}")


def _takes_substituent(text):
    if not re.match(r"C[CNO\[].*>>C[CNO\[]", text):
        return False
    step = Step.parse(_substituted(text, "FC"))
    return plain_smiles(step.outcome) == step.plain_products


def write_ester_mechanisms(path, total):
    """Named `Ester 0`, `Ester 1` and so on, each with another acyl group."""
    units = ("C", "C(F)", "COC", "C(C)", "C(Cl)", "CSC")
    groups = ("".join(parts) for size in count(1) for parts in product(units, repeat=size))
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(("reaction", "mechanism", "step_number", "citation"))
        for number, group in enumerate(islice(groups, total)):
            for position, step in enumerate(SAPONIFICATION, 1):
                rows.writerow((step.format(R=group), f"Ester {number}", position, f"Paper {number}"))


def percent(hits, total):
    return f"{hits / total:.2%} ({hits:,} of {total:,})"
