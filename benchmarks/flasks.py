"""Whole flasks with default settings, on all cores.

`MODEL=FOLDER` names a saved model to use in place of the built-in one, and `ROWS=100` takes the first so many rows.
"""

import csv
import os
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import median

from common import DATA, percent, run_parts

from curlyarrow.curate.explain.matching import explain_by_template
from curlyarrow.curate.molecules.likeness import species_key
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.parallel import map_chunks
from curlyarrow.train.pathways.answer import find_pathways
from curlyarrow.train.pathways.question import Question
from curlyarrow.train.pathways.report import about_no_reaction
from curlyarrow.train.pathways.workup import organic_size, worked_up
from curlyarrow.train.prediction import Predictor
from curlyarrow.train.registry import read_model

PREDICTOR = Predictor(None)
if folder := os.environ.get("MODEL"):
    PREDICTOR.saved = dict.fromkeys(PREDICTOR.saved, read_model(Path(folder).resolve()))


def timed_answers(questions):
    PREDICTOR.model("polar")
    for question in questions:
        started = time.process_time()
        yield find_pathways(PREDICTOR, question), time.process_time() - started


def answered(questions):
    """The answers, and the CPU time of each. The clock's limit is lifted, so that a busy machine changes nothing."""
    unhurried = [replace(question, seconds=3600) for question in questions]
    chunks = map_chunks(lambda chunk: list(timed_answers(chunk)), unhurried, 2)
    return zip(*chain.from_iterable(chunks), strict=True)


def rows_of(name):
    return list(csv.DictReader((DATA / "bench" / name).open()))[: int(os.environ.get("ROWS", 10**6))]


def key(smiles):
    """Whatever the stereo, the protonation state and the counter-ions."""
    return species_key(worked_up(max(plain_smiles(read_smiles(smiles)).split("."), key=organic_size)))


def rank(routes, product):
    return next((n for n, route in enumerate(routes, 1) if key(route["structure"]) == key(product)), 99)


def is_called_inert(answer):
    return bool(about_no_reaction(answer))


def blind(name):
    rows = rows_of(name)
    answers, seconds = answered(Question(row["reactants"]) for row in rows)
    ranks = [rank(answer["routes"], row["product"]) for row, answer in zip(rows, answers, strict=True)]
    explanations = [explain_by_template(row["reactants"], row["product"]) for row in rows]
    complete = [i for i, explanation in enumerate(explanations) if explanation and not explanation.added]
    for title, chosen in (("all rows", range(len(rows))), ("explained with nothing added", complete)):
        print(title, *(f"| in {k}: {percent(sum(ranks[i] <= k for i in chosen), len(chosen))}" for k in (1, 3, 5)))
    print("of the latter, called inert:", percent(sum(is_called_inert(answers[i]) for i in complete), len(complete)))
    print(f"CPU time: median {median(seconds):.2f} s, slowest {max(seconds[1:]):.1f} s")
    return rows, answers, ranks, explanations


def patents():
    blind("patents.csv")


def named():
    blind("named-reactions.csv")


def everyday():
    rows, _, ranks, _ = blind("flasks.csv")
    print("missed:", *(row["name"] for row, found in zip(rows, ranks, strict=True) if found > 1), sep="\n  ")


def inert():
    mixtures = [line for line in (DATA / "bench/inert.txt").read_text().splitlines() if not line.startswith("#")]
    answers, _ = answered(map(Question, mixtures))
    reacting = [text for text, answer in zip(mixtures, answers, strict=True) if not is_called_inert(answer)]
    print("called inert:", percent(len(mixtures) - len(reacting), len(mixtures)), "but not", reacting)


def impurities():
    rows = rows_of("impurities.csv")
    answers, _ = answered(Question(row["reactants"], mzs=[row["mz"]]) for row in rows)
    for row, answer in zip(rows, answers, strict=True):
        print(f"{row['name']}: rank {rank(answer['routes'], row['structure'])}, {answer['seconds']:.1f} s")


if __name__ == "__main__":
    run_parts(patents, named, everyday, inert, impurities)
