"""Whole flasks with no target, with the built-in model and default settings. `ROWS=100` takes the first so many."""

import csv
import os
import time
from statistics import median

from common import DATA, percent, run_parts

from curlyarrow.curate.explain.matching import explain_by_template
from curlyarrow.curate.molecules.likeness import species_key
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.train.pathways.answer import find_pathways
from curlyarrow.train.pathways.question import Question
from curlyarrow.train.pathways.report import about_no_reaction
from curlyarrow.train.pathways.workup import organic_size, worked_up
from curlyarrow.train.prediction import Predictor

PREDICTOR = Predictor(None)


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
    rows, answers, seconds = rows_of(name), [], []
    for row in rows:
        started = time.process_time()
        answers.append(find_pathways(PREDICTOR, Question(row["reactants"])))
        seconds.append(time.process_time() - started)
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
    reacting = [text for text in mixtures if not is_called_inert(find_pathways(PREDICTOR, Question(text)))]
    print("called inert:", percent(len(mixtures) - len(reacting), len(mixtures)), "but not", reacting)


def impurities():
    for row in rows_of("impurities.csv"):
        answer = find_pathways(PREDICTOR, Question(row["reactants"], mzs=[row["mz"]]))
        print(f"{row['name']}: rank {rank(answer['routes'], row['structure'])}, {answer['seconds']:.1f} s")


if __name__ == "__main__":
    run_parts(patents, named, everyday, inert, impurities)
