"""Training each mechanistic model, and its accuracy on every row of the validation files."""

from builtin import next_steps, workbook
from common import DATA, WORK, measure, pmechdb, project_of, run_parts, texts

from curlyarrow.curate.assess import assess
from curlyarrow.curate.describe.identity import digest
from curlyarrow.curate.steps.step import Step, parse_reaction
from curlyarrow.train.evaluation.matching import rank_of
from curlyarrow.train.prediction import Predictor

VAL = DATA / "pmechdb/val.txt"


def train_and_score(project, mode, file, *options):
    run = measure("train", *options, "--json", *project)
    (card,) = run.rows()
    print(f"{card['name']}: {run}", card["comparison"], card["notes"])
    print(measure("evaluate", "--input", file, "--mode", mode, "--model", card["name"], *project).output, flush=True)
    return card["name"]


def without_intermediates(project, name):
    model = Predictor(project[1] / "models", name).model("polar")
    model.architecture["intermediate_boost"] = 1
    steps = list(map(Step.parse, texts(VAL)))
    found = model.propose([step.mixture for step in steps], 10)
    ranks = [rank_of(step, (p.products for p in own)) or 99 for step, own in zip(steps, found, strict=True)]
    print("the networks alone:", *(f"top-{k} {sum(r <= k for r in ranks) / len(ranks):.1%}" for k in (1, 3, 5, 10)))


def default():
    name = train_and_score(pmechdb(), "polar", VAL)
    workbook(Predictor(pmechdb()[1] / "models", name).model("polar"))
    without_intermediates(pmechdb(), name)


def quick():
    project = pmechdb("pmechdb-quick")
    name = train_and_score(project, "polar", VAL, "--preset", "quick")
    workbook(Predictor(project[1] / "models", name).model("polar"))


def small_lab():
    """The first 300 additions of `train`, as a lab with one line of work would have them. Then the rest of `val`."""
    own = {split: [text for text in texts(f"pmechdb/{split}.txt") if _is_addition(text)] for split in ("train", "val")}
    for split, steps in own.items():
        (WORK / f"lab-{split}.txt").write_text("\n".join(steps[:300]))
    project = project_of("lab", *((WORK / f"lab-{split}.txt", "--split", split) for split in own))
    model = Predictor(project[1] / "models", train_and_score(project, "polar", WORK / "lab-val.txt")).model("polar")
    next_steps([text for text in texts(VAL) if text not in own["val"]], model)
    workbook(model)


def _is_addition(text):
    return assess(text).reaction_type == "addition"


def best():
    project = pmechdb("pmechdb-best")
    without_intermediates(project, train_and_score(project, "polar", VAL, "--preset", "best"))


def two_stage():
    train_and_score(pmechdb(), "polar", VAL, "--model", "two-stage")


def lstm():
    train_and_score(pmechdb(), "polar", VAL, "--model", "lstm")


def radical():
    project = project_of("rmechdb", *((f"rmechdb/{split}.csv", "--split", split) for split in ("train", "val")))
    train_and_score(project, "radical", DATA / "rmechdb/val.csv")


def pericyclic():
    """A tenth of the reactant sets is held out, with all their outcomes."""
    reactions = texts("cycloadditions/dipolar.csv")
    held_out = [int(digest(parse_reaction(text).plain_reactants), 16) % 10 == 0 for text in reactions]
    files = {split: WORK / f"cycloadditions-{split}.txt" for split in ("train", "val")}
    for split, file in files.items():
        file.write_text(
            "\n".join(text for text, held in zip(reactions, held_out, strict=True) if held == (split == "val"))
        )
    project = project_of("cycloadditions", *((file, "--split", split) for split, file in files.items()))
    train_and_score(project, "pericyclic", files["val"])


run_parts(default, quick, small_lab, two_stage, lstm, radical, pericyclic, best)
