"""Helpers for tests and benchmarks."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from rdkit import Chem
from typer.testing import CliRunner

from curlyarrow.apps.cli import run_command
from curlyarrow.curate.assess import assess
from curlyarrow.curate.molecules.smiles import mapped_atoms
from curlyarrow.curate.starter import starter_records
from curlyarrow.curate.steps.step import Step

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("CURLYARROW_DATA", ROOT.parent / "shared" / "data"))
COMMAND = [sys.executable, "-m", "curlyarrow.apps.cli"]

SN2 = "[OH-:10].[CH3:20][Br:21]>>[CH3:20][OH:10].[Br-:21] 10=20;20,21=21"
PROTONATION = "[NH3:10].[H:20][Cl:21]>>[NH3+:10][H:20].[Cl-:21] 10=20;20,21=21"
PRIMARY_CATION = "CC[CH2:1][Cl:2]>>CC[CH2+:1].[Cl-:2] 1,2=2"
SN1 = ["CC(C)(C)Br>>C[C+](C)C.[Br-]", "C[C+](C)C.O>>CC(C)(C)[OH2+]", "CC(C)(C)[OH2+].O>>CC(C)(C)O.[OH3+]"]
MISSING_ARROW = "[OH-:1].C[CH2:2][Cl:3]>>C[CH2:2][OH:1].[Cl-:3] 1=2"


@cache
def starter_steps():
    return [record.text for record in starter_records()]


def codes(text):
    return {finding.code for finding in assess(text).findings}


def substitution(number):
    """A distinct, sound step for each number."""
    chain = "".join("C" if bit == "0" else "C(F)" for bit in f"{number + 1:b}")
    return f"[OH-:1].{chain}[CH2:2][Br:3]>>{chain}[CH2:2][OH:1].[Br-:3] 1=2;2,3=3"


def respelled(text, seed):
    """The same step with other map numbers, atom, molecule and arrow order, Kekulé form and explicit hydrogens."""
    rng, step = random.Random(seed), Step.parse(text)
    old = sorted({*step.reactant_atoms, *step.product_atoms})
    numbers = dict(zip(old, rng.sample(range(1, 999), len(old)), strict=True))

    def spell(side):
        mol = Chem.Mol(side)
        for atom in mapped_atoms(mol):
            atom.SetAtomMapNum(numbers[atom.GetAtomMapNum()])
        if rng.random() < 0.3 and mol.GetNumAtoms() < 60:
            mol = Chem.AddHs(mol)
        mol = Chem.RenumberAtoms(mol, rng.sample(range(mol.GetNumAtoms()), mol.GetNumAtoms()))
        if rng.random() < 0.6:
            Chem.Kekulize(mol, clearAromaticFlags=True, canonical=False)
        return Chem.MolToSmiles(mol, canonical=False)

    arrows = [arrow.renumbered(numbers) for arrow in rng.sample(step.arrows, len(step.arrows))]
    arrows = [a._replace(source=a.source[::-1], target=a.target[::-1]) if rng.random() < 0.5 else a for a in arrows]
    return str(Step(spell(step.reactant_mol), spell(step.product_mol), tuple(arrows)))


def run_in_new_process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def run(*arguments, cwd="."):
    """A command in this process, which spares it the loading of its libraries."""
    with CliRunner().isolation() as (stdout, stderr, _), patch.dict(os.environ), chdir(cwd):
        with pytest.raises(SystemExit) as ending:
            run_command(list(map(str, arguments)))
        sys.stdout.flush()
        sys.stderr.flush()
        printed = stdout.getvalue().decode(), stderr.getvalue().decode()
    return subprocess.CompletedProcess(arguments, ending.value.code, *printed)


@contextmanager
def served(*arguments, env=None):
    """Runs a serving command on a free loopback port, and gives its address once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*COMMAND, *map(str, arguments), "--port", str(port), "--no-open"]
    server = subprocess.Popen(command, env=os.environ | (env or {}), stdout=subprocess.DEVNULL)
    try:
        for _ in range(1200):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    time.sleep(0.05)
                    # The command's own test of the port listens for an instant too.
                    with socket.socket() as again:
                        if again.connect_ex(("127.0.0.1", port)) == 0:
                            break
            assert server.poll() is None, "the server ended at start-up"
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def chromium_path():
    names = "chromium-headless-shell", "chromium", "chromium-browser"  # the first is the lightest
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=chromium_path(), args=quiet)


def train(bench, report=lambda stage, done: None, **options):
    """The quick preset on the latest snapshot, in this process. Gives its evaluation."""
    from curlyarrow.train.presets import Preset, Run
    from curlyarrow.train.retrain import Trainer

    trainer = Trainer(bench.project.models, bench.project.cache, Run(preset=Preset.QUICK, **options), report)
    return trainer.retrain(bench.snapshot())


def rows_of(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value
