"""Whole flasks with default settings: products, inert mixtures and impurities. `searching.py` has the options."""

import random
from functools import partial
from pathlib import Path
from statistics import median

from common import DATA, percent, run_parts
from searching import answered, main_molecule, rank, rows_of

from curlyarrow.curate.explain.matching import explain_by_template
from curlyarrow.curate.molecules.adducts import usual_ion
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.train.pathways.question import Question
from curlyarrow.train.pathways.wording import about_no_reaction

BENCH = DATA / "bench"
PROCESS_IMPURITIES = Path(__file__).with_name("process-impurities.csv")  # model-written
MASS_RANGE, DECOYS = (100, 500), 100
unhurried = partial(Question, seconds=3600)  # these searches end by themselves, so a busy machine changes nothing


def blind(name):
    rows = rows_of(BENCH / name)
    answers, seconds = answered(unhurried(row["reactants"]) for row in rows)
    ranks = [rank(answer["routes"], row["product"]) for row, answer in zip(rows, answers, strict=True)]
    explanations = [explain_by_template(row["reactants"], row["product"]) for row in rows]
    complete = [i for i, explanation in enumerate(explanations) if explanation and not explanation.added]
    for title, chosen in (("all rows", range(len(rows))), ("explained with nothing added", complete)):
        print(title, *(f"| in {k}: {percent(sum(ranks[i] <= k for i in chosen), len(chosen))}" for k in (1, 3, 5)))
    called_inert = sum(bool(about_no_reaction(answers[i])) for i in complete)
    print("of the latter, called inert:", percent(called_inert, len(complete)))
    print(f"CPU time: median {median(seconds):.2f} s, slowest {max(seconds):.1f} s")
    return rows, ranks


def patents():
    blind("patents.csv")


def named():
    blind("named-reactions.csv")


def everyday():
    rows, ranks = blind("flasks.csv")
    print("missed:", *(row["name"] for row, found in zip(rows, ranks, strict=True) if found > 1), sep="\n  ")


def inert():
    mixtures = [line for line in (BENCH / "inert.txt").read_text().splitlines() if not line.startswith("#")]
    answers, _ = answered(map(unhurried, mixtures))
    reacting = [text for text, answer in zip(mixtures, answers, strict=True) if not about_no_reaction(answer)]
    print("called inert:", percent(len(mixtures) - len(reacting), len(mixtures)), "but not", reacting)


def from_their_peaks(path):
    rows = rows_of(path)
    answers, seconds = answered(unhurried(row["reactants"], mzs=[row["mz"]]) for row in rows)
    ranks = [rank(answer["routes"], row["structure"]) for row, answer in zip(rows, answers, strict=True)]
    credible = [found for found, answer in zip(ranks, answers, strict=True) if answer["targets"][0]["reached"]]
    for title, found in (("among credible candidates", credible), ("counting long shots", ranks)):
        print(title, *(f"| in {k}: {percent(sum(place <= k for place in found), len(rows))}" for k in (1, 3)))
    for row, answer, place in zip(rows, answers, ranks, strict=True):
        if place > 1 or not answer["targets"][0]["reached"]:
            print(f"  {row['name']}: rank {place}, credible: {answer['targets'][0]['reached']}")
    print(f"CPU time: median {median(seconds):.2f} s, slowest {max(seconds):.1f} s")


def impurities():
    from_their_peaks(BENCH / "impurities.csv")


def process_impurities():
    from_their_peaks(PROCESS_IMPURITIES)


def random_masses():
    """In the everyday flasks. Real compounds' masses cluster where a flask's own do, so they are the harder decoys."""
    rng = random.Random(0)
    real = (usual_ion(read_smiles(main_molecule(row["product"]))).mz for row in rows_of(BENCH / "patents.csv"))
    uniform = [rng.uniform(*MASS_RANGE) for _ in range(DECOYS)]
    decoys = {
        "uniform, at four decimals": {f"{mz:.4f}" for mz in uniform},
        "unrelated patent products, at four decimals": {f"{mz:.4f}" for mz in real if mz < MASS_RANGE[1]},
        "nominal": {str(mz) for mz in rng.sample(range(*MASS_RANGE), DECOYS)},
    }
    mzs = sorted(set().union(*decoys.values()))
    answers, seconds = answered(unhurried(row["reactants"], mzs=mzs) for row in rows_of(BENCH / "flasks.csv"))
    targets = [target for answer in answers for target in answer["targets"]]
    for title, values in decoys.items():
        verdicts = [target["reached"] for target in targets if target["target"].split()[1] in values]
        print(f"given a credible explanation, {title}:", percent(sum(verdicts), len(verdicts)))
    print(f"CPU time for {len(mzs)} peaks: median {median(seconds):.2f} s, slowest {max(seconds):.1f} s")


if __name__ == "__main__":
    run_parts(patents, named, everyday, inert, impurities, process_impurities, random_masses)
