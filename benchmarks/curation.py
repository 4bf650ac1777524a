"""What the models find, and what curation buys. Run `models.py default two_stage` first.

The comparisons use the `quick` preset, as they take five trainings.
"""

import random

import polars as pl
from common import DATA, WORK, measure, percent, pmechdb, project_of, run_parts, texts

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.steps.step import Step
from curlyarrow.train.prediction import Predictor

TRAIN, VAL = texts("pmechdb/train.txt"), texts("pmechdb/val.txt")


def poor_alternatives(steps):
    """For each step, one of the sixth to twentieth proposals of `two-stage` that no row of PMechDB records."""
    recorded = {(step.mixture, step.plain_products) for step in map(Step.parse, TRAIN + VAL)}
    model, rng = Predictor(pmechdb()[1] / "models", "two-stage").model("polar"), random.Random(0)
    for text in steps:
        mixture = Step.parse(text).mixture
        if poor := [p for p in model.propose([mixture], 20)[0][5:] if (mixture, p.products) not in recorded]:
            yield text, rng.choice(poor).step


def score():
    pairs = list(poor_alternatives(VAL))
    (WORK / "scored.txt").write_text("\n".join(step for pair in pairs for step in pair))
    run = measure("score", WORK / "scored.txt", "--json", *pmechdb())
    ranks, n = pl.Series([row["probability"] for row in run.rows()]).rank(), len(pairs)
    print(f"AUROC {(ranks[::2].sum() - n * (n + 1) / 2) / n**2:.4f} on {n} pairs; {run}")


def quick(project, label, *options):
    (card,) = measure("train", "--preset", "quick", "--mode", "polar", *options, "--json", *project).rows()
    print(label, *(f"top-{k} {card['evaluation'][f'top{k}']:.1%}" for k in (1, 5, 10)), flush=True)


def suspects():
    planted = dict(poor_alternatives(random.Random(0).sample(TRAIN, len(TRAIN) // 20)))
    (WORK / "planted.txt").write_text("\n".join(planted.get(text, text) for text in TRAIN))
    project = project_of(
        "planted", (WORK / "planted.txt", "--split", "train"), (DATA / "pmechdb/val.txt", "--split", "val")
    )
    run = measure("suspects", "--fine-tune", "--mode", "polar", "--top", 10**6, "--json", *project)
    queue, poor = run.rows(), set(planted.values())
    found = [row["id"] for row in queue[: len(queue) // 10] if row["step"] in poor]
    print("planted steps in the queue's first tenth:", percent(len(found), len(poor)), run, flush=True)
    quick(project, "with the planted steps:")
    Workbench(project[1], "benchmark").reject(found)
    quick(project, "with those of the first tenth rejected:")


def ablations():
    project = pmechdb("ablations")
    measure("generate", "--sample", 200, *project)
    print(measure("ablate", "--preset", "quick", "--mode", "polar", *project).output, flush=True)
    quick(project, "without spectators:", "--without", "spectators")


run_parts(score, suspects, ablations)
