"""Run by `make wheel-check`: the installed copy holds every source and data file, and works."""

from pathlib import Path

from curlyarrow.apps import api
from curlyarrow.curate.starter import starter_records

installed, checkout = Path(api.__file__).parents[1], Path(__file__).resolve().parents[1]
assert installed.parent.name == "installed", f"{installed} is not the wheel's copy"
for package in ("apps", "curate", "db", "train"):
    for path in (checkout / package).rglob("*.*"):
        if "__pycache__" not in path.parts:
            assert (installed / path.relative_to(checkout)).exists(), f"the wheel lacks {path}"
summary = api.Workbench.create("project", "wheel").add(record.text for record in starter_records())
assert summary.added >= 300 and not summary.codes
assert api.Workbench("project").predict("CC(=O)O.[OH-]")[0].products == "CC(=O)[O-].O"
print(f"The wheel is whole, imported {summary.added} starter steps, and predicts.")
