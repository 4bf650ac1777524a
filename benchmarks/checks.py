"""Findings, duplicates, labels and arrow inference on the reference data."""

import csv
import random
import statistics
import time
from collections import Counter, defaultdict
from operator import eq
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, percent, respelled, texts
from rdkit import Chem

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.assess import assess
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.describe.labels import labelled_atom
from curlyarrow.curate.formats.read import read_file
from curlyarrow.curate.inference.infer import infer_step
from curlyarrow.curate.molecules.smiles import flat_spelling, mapped_atoms, read_smiles, remapped
from curlyarrow.curate.parallel import map_items
from curlyarrow.curate.steps.step import Step
from curlyarrow.db.versions.export import export


def rates(name, results):
    severities = Counter(result.severity for result in results)
    print(name, *(f"{kind}s {percent(severities[kind], len(results))}" for kind in ("error", "warning")))
    codes = Counter(code for result in results for code in {finding.code for finding in result.findings})
    for code in dict.fromkeys([*dict(codes.most_common()), *(rule.code for rule in default_rules().species)]):
        print(f"  {code}: {percent(codes[code], len(results))}")


def with_planted_fault(text, seed):
    """An arrow dropped, reversed, doubled, halved or sent elsewhere."""
    rng, step = random.Random(seed), Step.parse(text)
    while True:
        arrows = list(step.arrows)
        source, target, electrons = arrow = arrows.pop(rng.randrange(len(arrows)))
        other = rng.choice(list(step.reactant_atoms))
        arrows += rng.choice(
            [
                [],
                [arrow._replace(source=target, target=source)],
                [arrow, arrow],
                [arrow._replace(electrons=3 - electrons)],
                [arrow._replace(target=(*target[:-1], other))],
                [arrow._replace(source=(other, *source[1:]))],
            ]
        )
        if arrows and sorted(a.ordered() for a in arrows) != sorted(a.ordered() for a in step.arrows):
            return str(Step(step.reactants, step.products, tuple(arrows)))


def independent_identity(text):
    """By InChI, which shares no code with the keys."""
    step = Step.parse(text)
    with Chem.rdBase.BlockLogs():
        return tuple(Chem.MolToInchi(side, options="/FixedH /RecMet") for side in (step.reactant_mol, step.product_mol))


def marked(mol, atoms):
    return {s for s in flat_spelling(remapped(mol, dict.fromkeys(atoms, 1)))[0].split(".") if ":1]" in s}


def agrees_with_authors(row, seed):
    result = assess(respelled(f"{row[0]} {row[1]}", seed))
    step = Step.parse(result.step)
    return all(
        marked(step.reactant_mol, [step.reactant_atoms[labelled_atom(ours)].GetIdx()])
        == marked(mol := read_smiles(theirs), [atom.GetIdx() for atom in mapped_atoms(mol)])
        for ours, theirs in zip((result.source, result.sink), row[2:], strict=True)
    )


pmechdb = texts("pmechdb/train.txt", "pmechdb/val.txt")
results = list(map_items(assess, pmechdb))
rates("PMechDB", results)
rates("RMechDB", list(map_items(assess, texts("rmechdb/train.csv", "rmechdb/val.csv"))))

copies = map_items(lambda item: assess(respelled(item[1], item[0])).key, enumerate(pmechdb))
print(
    "planted duplicates found:",
    percent(sum(key == r.key for key, r in zip(copies, results, strict=True)), len(pmechdb)),
)
by_key = defaultdict(list)
for text, result in zip(pmechdb, results, strict=True):
    by_key[result.key].append(text)
merged = sum(len(set(map(independent_identity, group))) > 1 for group in by_key.values() if len(group) > 1)
print(f"distinct keys: {len(by_key):,}; keys shared by steps whose InChIs differ: {merged}")

clean = [text for text, result in zip(pmechdb, results, strict=True) if not result.findings]
faulty = list(map_items(lambda item: assess(with_planted_fault(item[1], item[0])), enumerate(clean)))
print("planted arrow faults flagged:", percent(sum(bool(result.findings) for result in faulty), len(faulty)))
print("  with a proposed fix:", percent(sum(any(f.fix for f in result.findings) for result in faulty), len(faulty)))

cycloadditions = list(map_items(assess, texts("cycloadditions/dipolar.csv")))
valid = sum(result.severity != "error" and result.mode == "pericyclic" for result in cycloadditions)
print("cycloadditions given valid pericyclic arrows:", percent(valid, len(cycloadditions)))

found, same, seconds = 0, 0, []
for recorded in map(Step.parse, val := texts("pmechdb/val.txt")):
    reaction, started = f"{recorded.plain_reactants}>>{recorded.plain_products}", time.perf_counter()
    step = infer_step(Step.parse(reaction))
    seconds.append(time.perf_counter() - started)
    if step and (result := assess(str(step))).severity != "error":
        found += (step.plain_reactants, step.plain_products) == (recorded.plain_reactants, recorded.plain_products)
        same += result.key == assess(str(recorded)).key
print(f"arrows inferred on val: {percent(found, len(val))}; the recorded ones: {percent(same, len(val))}")
print(f"  median {1000 * statistics.median(seconds):.1f} ms, slowest {1000 * max(seconds):.0f} ms")

labelled = list(csv.reader((DATA / "pmechdb/val-with-source-sink.csv").read_text().splitlines()))
print(
    "source and sink as the authors':",
    percent(sum(map(agrees_with_authors, labelled, range(len(labelled)), strict=True)), len(labelled)),
)
portal = list(csv.reader((DATA / "formats/pmechdb-portal.csv").read_text().splitlines()))[1:]
same = sum(assess(text).orbital_pair == name.strip().replace("lone", "n").replace("_", "→") for text, name in portal)
print("orbital class as the portal's:", percent(same, len(portal)))

with TemporaryDirectory() as folder:
    bench = Workbench.create(folder)
    bench.add(pmechdb)
    snapshot = bench.create_snapshot("v1")
    stored = snapshot.steps().select("step", "key", "source", "sink").rows()
    for path in (Path(folder, "out.txt"), Path(folder, "out.parquet")):
        export(snapshot, path)
        back = [(a.step, a.key, a.source, a.sink) for a in map_items(assess, read_file(path))]
        print(
            f"sound steps back from {path.suffix} unchanged:",
            percent(sum(map(eq, stored, back, strict=True)), len(stored)),
        )
