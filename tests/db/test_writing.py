import csv
import zipfile

import pytest

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.read import read_file
from curlyarrow.curate.record import Record
from curlyarrow.curate.vocabulary import Format, Mode, Split
from curlyarrow.db.versions.export import export
from support import PROTONATION, SN2, starter_steps

NAMES = {"tokens": "a.src", "pmechdb": "a.csv", "pmechdb-labelled": "a.csv", "rmechdb": "a.csv"}
WITH_FIELDS = ("csv", "xlsx", "jsonl", "parquet", "rdf", "sqlite")
NOTES = {
    "notes": '=HYPERLINK("http://localhost","<b>")',
    "conditions": "-78 °C; 10-20 min",
    "step_number": "1-2",
    "status": "'=x",
}
AWKWARD = [
    PROTONATION,
    PROTONATION.replace("[H:20]", "[2H:20]"),
    "C[c:11]1[cH:10]cccc1.[CH3+:20]>>C[C+:11]1[CH:10]([CH3:20])C=CC=C1 10,11=10,20",
    "N#[C-:10].[CH3+:20].N->[Ag+].[K]>>N#[C:10][CH3:20].N->[Ag+].[K] 10=20",
    "[Br-:10].[Br:20]Br>>[Br:10][Br-:20]Br 10=20",
    "[I-:1].C/C=C\\[C@H:2](C)[Br:3]>>C/C=C\\[C@@H:2](C)[I:1].[Br-:3] 1=2;2,3=3",
    "CC[C:1]#[CH:2].[H:3][Cl:4].[Cl]>>CC[C+:1]=[CH:2][H:3].[Cl-:4].[Cl] 1,2=2,3;3,4=4",
    "CC=[CH:1][Li:2].[H+:3]>>CC=[CH:1][H:3].[Li+:2] 2,1=1,3",
    "[Na:10].[Cl:20]>>[Na+:10].[Cl-:20] 10-20",
]


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    bench = Workbench.create(tmp_path_factory.mktemp("export"), "ana")
    enolate = "[O-:1][CH:2]=[CH2:3].[H+:4]>>[O:1]=[CH:2][CH2:3][H:4] 1=2;2,3=3,4"
    bench.add_records([Record(enolate, source="n:1", metadata=NOTES)], "import")
    bench.add([*AWKWARD, *starter_steps()[::3]], licence="CC0")
    return bench.create_snapshot("v1", "For | export <b>")


@pytest.mark.parametrize("form", Format)
def test_every_format_imports_to_the_same_steps(snapshot, tmp_path, form):
    path = tmp_path / NAMES.get(form, f"a.{form}")
    exported = export(snapshot, path, form)
    written, left_out = exported.steps, exported.left_out
    steps, records = snapshot.steps(), list(read_file(path))
    results = [assess(record) for record in records]
    if form == Format.MECHSMILES:
        steps = steps.filter(steps["mode"] != "radical")
    assert (written, written + left_out) == (len(steps), len(snapshot.steps()))
    if form == Format.TOKENS:  # no arrows
        assert [r.relatives.family_key for r in results] == steps["family_key"].to_list()
        return
    assert [result.key for result in results] == steps["key"].to_list()
    assert "[H:20]" in results[1].step
    if form in (*WITH_FIELDS, "pmechdb-labelled"):
        assert [(result.source, result.sink) for result in results] == steps.select("source", "sink").rows()
    if form in WITH_FIELDS:
        assert [record.split for record in records] == steps["split"].to_list() and records[0].metadata == NOTES


def test_spreadsheets_get_text_and_no_formulas_or_dates(snapshot, tmp_path):
    export(snapshot, tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0]["notes"] == "'" + NOTES["notes"] and rows[len(AWKWARD)]["arrows"] == "'10-20"
    export(snapshot, tmp_path / "a.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet and "<t>10-20</t>" in sheet and "<t>=HYPERLINK" in sheet


def test_export_by_split_and_mode(snapshot, tmp_path):
    export(snapshot, tmp_path / "a.txt", split=Split.TRAIN, mode=Mode.RADICAL)
    assert (tmp_path / "a.txt").read_text().splitlines() == snapshot.steps().filter(split="train", mode="radical")[
        "step"
    ].to_list()


def test_an_existing_file_is_replaced_only_on_request(snapshot, tmp_path):
    (path := tmp_path / "a.txt").write_text(SN2)
    with pytest.raises(CurlyarrowError, match="already exists"):
        export(snapshot, path)
    assert path.read_text() == SN2
    export(snapshot, path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() != SN2


def test_an_export_that_can_write_no_step_leaves_the_file_that_it_would_replace(snapshot, tmp_path):
    (path := tmp_path / "a.mechsmiles").write_text("mine")
    with pytest.raises(CurlyarrowError, match="None of these steps"):
        export(snapshot, path, mode=Mode.RADICAL, overwrite=True)
    assert path.read_text() == "mine"


def test_the_dataset_card(snapshot, tmp_path):
    export(snapshot, tmp_path / "card.md")
    card = (tmp_path / "card.md").read_text()
    assert snapshot.hash in card and "| CC0 |" in card and r"For \| export \<b\>" in card
    with pytest.raises(CurlyarrowError, match="whole snapshot"):
        export(snapshot, tmp_path / "val.md", split=Split.VAL)
