"""Pathway search with the default polar model and settings. Run `models.py default` first."""

import csv
from itertools import pairwise
from statistics import median

from common import DATA, WORK, measure, percent, pmechdb, run_parts

from curlyarrow.curate.assess import assess
from curlyarrow.curate.molecules.likeness import species_key
from curlyarrow.curate.molecules.masses import peaks_of
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.steps.step import Step

TEXTBOOK = DATA / "pathways/textbook.csv"
ROWS = list(csv.DictReader(TEXTBOOK.open()))
# Model-written: reactants, the product that is wanted, and options.
CASES = {
    "double Grignard addition": ("CCOC(=O)c1ccccc1.C[Mg]Br", "CC(C)(O[Mg]Br)c1ccccc1", "--equivalents", 1),
    "double acylation": ("NCCCN.O=C(Cl)CCl.c1ccncc1", "O=C(CCl)NCCCNC(=O)CCl", "--equivalents", 1),
    "malonate over-alkylation, from its mass": (
        *("CCOC(=O)CC(=O)OCC.BrCc1ccccc1.CC[O-]", "CCOC(=O)C(Cc1ccccc1)(Cc1ccccc1)C(=O)OCC"),
        *("--equivalents", 1, "--mz", "341.1747"),
    ),
    "Grob fragmentation": ("OC12CCCCC1C(OS(C)(=O)=O)CCC2.CC(C)(C)[O-]", "O=C1CCCC=CCCCC1"),
    "enolisation by LDA": ("O=C1CCCCC1.CC(C)N([Li])C(C)C", "[Li]OC1=CCCCC1"),
    "Prins step with TiCl4": ("C=C(C)C.O=Cc1ccccc1.Cl[Ti](Cl)(Cl)Cl", "C[C+](C)CC(O[Ti-](Cl)(Cl)(Cl)Cl)c1ccccc1"),
}


def key(smiles):
    return species_key(plain_smiles(read_smiles(smiles)))


def main_molecule(smiles):
    return max(smiles.split("."), key=lambda part: read_smiles(part).GetNumAtoms())


def structures():
    run = measure("pathway", "--input", TEXTBOOK, "--json", *pmechdb())
    answers, through = run.rows(), []
    seconds = [answer["seconds"] for answer in answers]
    print("reached:", percent(sum(bool(answer["routes"]) for answer in answers), len(ROWS)), run)
    print(f"seconds: median {median(seconds):.2f}, slowest {max(seconds):.1f}")
    print("missed:", *(answer["id"] for answer in answers if not answer["routes"]))
    print("stereo left open:", sum(answer["routes"][0]["stereo_open"] for answer in answers if answer["routes"]))
    for row, answer in zip(ROWS, answers, strict=True):
        routes = [list(map(Step.parse, route["steps"])) for route in answer["routes"]]
        assert all(assess(str(step)).severity != "error" for route in routes for step in route)
        assert all(a.plain_products == b.plain_reactants for route in routes for a, b in pairwise(route))
        assert all(routes), "a target is among its own reactants"
        met = {key(part) for route in routes[:1] for step in route for part in step.plain_products.split(".")}
        if row["intermediates"]:
            through.append(all(key(main_molecule(smiles)) in met for smiles in row["intermediates"].split()))
    print("first route through all recorded intermediates:", percent(sum(through), len(through)))


def unreachable():
    largest = max((row["reactants"] for row in ROWS), key=len)
    print(
        "the largest mixture, with a target that it cannot reach:",
        measure("pathway", largest, "--target", "[Xe]", *pmechdb()),
    )


def masses():
    wanted = [main_molecule(row["target"]) for row in ROWS]
    peaks = [next(iter(peaks_of(read_smiles(smiles)).values())) for smiles in wanted]
    lines = (f"{row['id']},{row['reactants']},{peak:.5f}" for row, peak in zip(ROWS, peaks, strict=True))
    (WORK / "masses.csv").write_text("\n".join(("id,reactants,mz", *lines)))
    run = measure("pathway", "--input", WORK / "masses.csv", "--tolerance", "10ppm", "--json", *pmechdb())
    listed = [[key(found["structure"]) for found in answer["targets"][0]["candidates"]] for answer in run.rows()]
    for k in (1, 5):
        hits = sum(key(smiles) in keys[:k] for smiles, keys in zip(wanted, listed, strict=True))
        print(f"the right structure among the first {k}:", percent(hits, len(ROWS)))
    print(f"median {median(answer['seconds'] for answer in run.rows()):.2f} s;", run)


def cases():
    for name, (reactants, product, *options) in CASES.items():
        options += [] if "--mz" in options else ["--target", product]
        (answer,) = measure("pathway", reactants, *options, "--json", *pmechdb()).rows()
        right = [(n, r) for n, r in enumerate(answer["routes"], 1) if key(r["structure"]) == key(product)]
        found = right and f"route {right[0][0]}, {len(right[0][1]['steps'])} steps, p {right[0][1]['probability']:.2g}"
        print(f"{name}: {found or 'not found'}, {answer['seconds']:.1f} s")


run_parts(structures, unreachable, masses, cases)
