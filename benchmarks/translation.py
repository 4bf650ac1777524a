"""Generating reactions, and `seq2seq` on them, on patents and on textbook problems."""

import re

import polars as pl
from common import DATA, WORK, measure, project_of, run_parts

from curlyarrow.curate.describe.identity import digest

TESTS = {name: WORK / f"{name}.txt" for name in ("unseen", "larger", "patents", "wade")}


def generation():
    for kind in ("elementary", "overall"):
        file = WORK / f"{kind}.parquet"
        run = measure("generate", "--kind", kind, "--sample", 500, "--output", file, "--force")
        made = len(pl.read_parquet(file))
        print(f"{kind}: {made:,} in {run}, {made / run.seconds:.0f} a second")


def prepare():
    """A tenth of the substrates is kept out of training, with all their reactions."""
    small, larger, trained = (WORK / f"{name}.parquet" for name in ("small", "larger", "trained"))
    measure("generate", "--kind", "overall", "--sample", 700, "--output", small, "--force")
    measure("generate", "--kind", "overall", "--sample", 16, "--atoms", "11-16", "--output", larger, "--force")
    steps = pl.read_parquet(small)
    substrates = steps["metadata"].str.json_path_match("$.substrate")
    unseen = pl.Series([int(digest(re.sub("F|Cl|Br|I", "X", smiles)), 16) % 10 == 0 for smiles in substrates])
    steps.filter(~unseen).write_parquet(trained)
    TESTS["unseen"].write_text("\n".join(steps.filter(unseen).sample(1500, seed=0)["step"]))
    TESTS["larger"].write_text("\n".join(pl.read_parquet(larger)["step"]))
    problems = "".join(path.read_text().rstrip() + "\n" for path in sorted(DATA.glob("overall/wade-*")))
    TESTS["wade"].write_text(re.sub(r"\.\[Nd\]|\.\[H\]\[V\]", "", problems))
    patents = pl.read_csv(DATA / "overall/uspto-40k.txt.gz", has_header=False, separator="\t")
    TESTS["patents"].write_text("\n".join(patents.to_series().sample(500, seed=0)))
    project = project_of("translation", [trained], ["overall/uspto-30k.txt.gz", "--split", "train"])
    print(measure("snapshot", "create", "v1", "--generated", *project).output)


def train_and_score(*options):
    project = project_of("translation")
    run = measure("train", "v1", "--model", "seq2seq", *options, "--json", *project)
    (card,) = run.rows()
    print(f"{card['name']}: {run}; {card['trained_on']:,} reactions", card["notes"], card["curves"]["seq2seq"][0][-1])
    for name, file in TESTS.items():
        report = WORK / f"{card['name']}-{name}.html"
        (found,) = measure("evaluate", file, "--model", card["name"], "--report", report, "--json", *project).rows()
        figures = (f"{key} {found[key]:.3f}" for key in ("top1", "top5", "tanimoto", "invalid", "cross_entropy"))
        print(f"{name}: {found['steps']} reactions, {found['leak_free']['steps']} leak-free;", *figures, flush=True)


def gen():
    train_and_score("--without", "real")


def real_and_gen():
    train_and_score()


run_parts(generation, prepare, gen, real_and_gen)
