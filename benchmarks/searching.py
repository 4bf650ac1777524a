"""What `flasks.py` and `pathways.py` share: the model, searches on all cores, and how structures are compared.

`MODEL=FOLDER` names a saved model to use in place of the built-in one, and `ROWS=100` takes the first so many rows.
"""

import csv
import os
import time
from itertools import chain
from pathlib import Path

from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.parallel import map_chunks
from curlyarrow.train.pathways.answer import find_pathways
from curlyarrow.train.pathways.species import neutral_key
from curlyarrow.train.pathways.workup import organic_size
from curlyarrow.train.prediction import Predictor
from curlyarrow.train.registry import read_model

NOT_FOUND = 99
PREDICTOR = Predictor(None)
if folder := os.environ.get("MODEL"):
    saved = read_model(Path(folder).resolve())
    PREDICTOR.saved = dict.fromkeys(saved.modes, saved)


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))[: int(os.environ.get("ROWS", 10**6))]


def answered(questions):
    """The answers, and the CPU time of each."""
    return zip(*chain.from_iterable(map_chunks(_timed_answers, questions, 2)), strict=True)


def _timed_answers(questions):
    PREDICTOR.model(next(iter(PREDICTOR.saved)))
    found = []
    for question in questions:
        started = time.process_time()
        found.append((find_pathways(PREDICTOR, question), time.process_time() - started))
    return found


def main_molecule(smiles):
    return max(plain_smiles(read_smiles(smiles)).split("."), key=organic_size)


def rank(routes, wanted):
    """Whatever the stereo, the protonation state and the counter-ions."""
    keys = [neutral_key(main_molecule(route["structure"])) for route in routes]
    key = neutral_key(main_molecule(wanted))
    return keys.index(key) + 1 if key in keys else NOT_FOUND
