"""Searches for a structure or a mass, with default settings. `searching.py` has the options.

For the figures of a fine-tuned model, run `models.py default` and give its folder as `MODEL`.
"""

from itertools import pairwise
from statistics import median

from common import DATA, percent, run_parts
from searching import answered, main_molecule, rank, rows_of

from curlyarrow.curate.assess import assess
from curlyarrow.curate.molecules.adducts import usual_ion
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.curate.steps.step import Step
from curlyarrow.train.pathways.question import Question
from curlyarrow.train.pathways.species import species

ROWS = rows_of(DATA / "pathways/textbook.csv")


def structures():
    answers, seconds = answered(Question(row["reactants"], row["target"].split()) for row in ROWS)
    print("reached:", percent(sum(bool(answer["routes"]) for answer in answers), len(ROWS)))
    print(f"CPU time: median {median(seconds):.2f} s, slowest {max(seconds):.1f} s")
    print("missed:", *(row["id"] for row, answer in zip(ROWS, answers, strict=True) if not answer["routes"]))
    firsts = [answer["routes"][0] for answer in answers if answer["routes"]]
    print("first routes that leave stereo open:", sum(route["stereo_open"] for route in firsts))
    print("first routes with an implausible step:", sum(bool(route["doubts"]) for route in firsts))
    routes = [route for answer in answers for route in answer["routes"]]
    print("routes whose steps have no error and join up:", percent(sum(map(_is_sound, routes)), len(routes)))
    through = []
    for row, answer in zip(ROWS, answers, strict=True):
        steps = [Step.parse(step) for route in answer["routes"][:1] for step in route["steps"]]
        met = {species(part).key for step in steps for part in step.plain_products.split(".")}
        if row["intermediates"]:
            through.append(all(species(main_molecule(smiles)).key in met for smiles in row["intermediates"].split()))
    print("first route through all recorded intermediates:", percent(sum(through), len(through)))


def _is_sound(route):
    joints = zip(pairwise(map(Step.parse, route["steps"])), route["added"][1:], strict=True)
    return all(assess(step).severity != "error" for step in route["steps"]) and all(
        sorted([*before.plain_products.split("."), *added]) == sorted(after.plain_reactants.split("."))
        for (before, after), added in joints
    )


def unreachable():
    largest = max((row["reactants"] for row in ROWS), key=len)
    _, seconds = answered([Question(largest, ["[Xe]"]), Question(largest, mzs=["999.9999"])])
    print(
        f"the largest mixture, with a structure and a peak that it cannot reach: {seconds[0]:.1f}, {seconds[1]:.1f} s"
    )


def masses():
    wanted = [main_molecule(row["target"]) for row in ROWS]
    peaks = [f"{usual_ion(read_smiles(smiles)).mz:.4f}" for smiles in wanted]
    answers, seconds = answered(Question(row["reactants"], mzs=[mz]) for row, mz in zip(ROWS, peaks, strict=True))
    ranks = [rank(answer["targets"][0]["candidates"], smiles) for answer, smiles in zip(answers, wanted, strict=True)]
    for k in (1, 5):
        print(f"the right structure among the first {k}:", percent(sum(place <= k for place in ranks), len(ROWS)))
    print(f"CPU time: median {median(seconds):.2f} s")


if __name__ == "__main__":
    run_parts(structures, unreachable, masses)
