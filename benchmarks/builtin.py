"""The built-in model on single steps. `MODEL=FOLDER` scores a saved model instead."""

import csv
import os
from pathlib import Path

import numpy as np
from common import DATA, percent, run_parts, texts

from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.molecules.likeness import species_key
from curlyarrow.curate.steps.step import Step
from curlyarrow.train.evaluation.matching import rank_of
from curlyarrow.train.families import reaction_key
from curlyarrow.train.model import SEEN
from curlyarrow.train.prediction import score
from curlyarrow.train.registry import builtin_model, read_model

MODEL = (read_model(Path(os.environ["MODEL"])) if "MODEL" in os.environ else builtin_model()).load("cpu")


def any_form(mixture):
    return sorted(map(species_key, mixture.split(".")))


def next_steps(reactions, model=MODEL):
    """Every row counts, and one that cannot be read is a miss."""
    steps = []
    for text in reactions[:: int(os.environ.get("EVERY", 1))]:
        try:
            steps.append(Step.parse(text))
        except CurlyarrowError:
            steps.append(None)
    readable = [step for step in steps if step]
    found = model.propose([step.mixture for step in readable], 10)
    pairs = list(zip(readable, found, strict=True))
    ranks = np.array([rank_of(step, (p.products for p in own)) or 99 for step, own in pairs])
    loose = [[any_form(p.products) == any_form(step.plain_products) for p in own] for step, own in pairs]
    is_new = ~np.isin([abs(reaction_key(step)) for step in readable], model.tables[SEEN].abs().numpy())
    print("every row:", *(f"top-{k} {percent((ranks <= k).sum(), len(steps))}" for k in (1, 10)))
    print(
        "in any resonance form:", *(f"top-{k} {percent(sum(any(r[:k]) for r in loose), len(steps))}" for k in (1, 10))
    )
    unseen = is_new.sum() + len(steps) - len(readable)
    print("no relative in training:", *(f"top-{k} {percent((ranks[is_new] <= k).sum(), unseen)}" for k in (1, 10)))
    confidence = np.array([own[0].probability if own else 0 for own in found])[is_new]
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - (ranks[is_new] == 1))
    print(f"their calibration error: {abs(gaps).sum() / len(confidence):.3f}; mean confidence {confidence.mean():.2f}")


def pmechdb():
    next_steps(texts("pmechdb/val.txt"))


def workbook(model=MODEL):
    next_steps([row["reaction"] for row in csv.DictReader((DATA / "bench/workbook.csv").open())], model)


def judgement():
    """A step with an error scores 0, as in the command."""

    def probabilities(name):
        checked = [assess(text) for text in texts(f"judgement/{name}.txt")]
        return np.array([0 if c.severity == "error" else score(MODEL, [c.step])[0].probability for c in checked])

    sound, absurd = probabilities("sound")[:, None], probabilities("implausible")
    print(f"AUROC {(sound > absurd).mean() + (sound == absurd).mean() / 2:.3f}, {len(sound)} against {len(absurd)}")


if __name__ == "__main__":
    run_parts(pmechdb, workbook, judgement)
