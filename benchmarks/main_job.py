"""Import, snapshot, export, train and predict on PMechDB, through the command line."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DATA, measure, percent, texts

from curlyarrow.curate.assess import assess
from curlyarrow.curate.formats.read import read_file
from curlyarrow.curate.parallel import map_items
from curlyarrow.curate.steps.step import Step

preset = sys.argv[1] if len(sys.argv) > 1 else "default"
with TemporaryDirectory() as name:
    folder = Path(name)
    project = ("--project", folder)
    measure("init", folder)
    for split in ("train", "val"):
        print(f"import {split}.txt:", measure("import", DATA / f"pmechdb/{split}.txt", "--split", split, *project))
    print("snapshot:", made := measure("snapshot", "create", "v1", *project), made.output, sep="\n")

    def chemistry(records):
        return [(a.step, a.key, a.source, a.sink) for a in map_items(assess, records) if a.severity != "error"]

    imported = chemistry(texts("pmechdb/train.txt", "pmechdb/val.txt"))
    for ending in ("txt", "parquet"):
        measure("export", "v1", "--output", folder / f"out.{ending}", *project)
        same = sum(a == b for a, b in zip(imported, chemistry(read_file(folder / f"out.{ending}")), strict=True))
        print(f"sound steps back from .{ending} with the same text, key and labels:", percent(same, len(imported)))

    print(f"train, {preset} preset:", run := measure("train", "v1", "--preset", preset, *project), run.output, sep="\n")

    recorded = [Step.parse(text) for text in texts("pmechdb/val.txt")]
    (folder / "reactants.txt").write_text("\n".join(step.plain_reactants for step in recorded))
    print("predict val:", run := measure("predict", "--input", folder / "reactants.txt", "--json", *project))
    predictions = [row["predictions"] for row in run.rows()]
    for k in (1, 3, 5, 10):
        pairs = zip(recorded, predictions, strict=True)
        hits = sum(step.plain_products in [p["products"] for p in found[:k]] for step, found in pairs)
        print(f"top-{k}:", percent(hits, len(recorded)))
    proposed = [p["step"] for found in predictions for p in found]
    print(
        "predictions with no error:",
        percent(sum(a.severity != "error" for a in map_items(assess, proposed)), len(proposed)),
    )
    print("predict one, cold:", measure("predict", "CC(=O)Cl.C[O-]", *project))
