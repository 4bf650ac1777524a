import csv
import gzip
import io
import json
import re

import polars as pl
import pytest
import xlsxwriter

from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.columns import ColumnChoice
from curlyarrow.curate.formats.read import read_bytes, read_file
from support import PROTONATION, SN2

STEPS = [SN2, PROTONATION]
NOTES = ["Müller, 25 °C", "x"]
(R1, A1), (R2, A2) = (step.split() for step in STEPS)
CSV = f'reaction,arrows,notes\n{R1},"{A1}","{NOTES[0]}"\n{R2},"{A2}",x\n'
TSV = f"reaction\tarrows\tnotes\n{R1}\t{A1}\t{NOTES[0]}\n{R2}\t{A2}\tx\n"


def read(name, content, **choice):
    return list(read_bytes(name, content.encode() if isinstance(content, str) else content, ColumnChoice(**choice)))


def spreadsheet():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        book.add_worksheet("About").write(0, 0, "Nothing here")
        sheet = book.add_worksheet()
        sheet.write(1, 1, "Our steps")
        for line, row in enumerate([("SMIRKS", "Arrow codes", "Comment"), (R1, A1, NOTES[0]), (), (R2, A2, "x")], 3):
            sheet.write_row(line, 1, row)
    return buffer.getvalue()


def parquet():
    pl.DataFrame({"notes": NOTES, "rxn": STEPS}).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


TABLES = {
    "clean.csv": CSV,
    "tabs.tsv": TSV,
    "tabs.txt": TSV,
    "windows.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "ansi.csv": CSV.encode("cp1252"),
    "unicode.txt": TSV.replace("\n", "\r\n").encode("utf-16"),
    "mac.csv": CSV.replace("\n", "\r"),
    "CAPITALS.CSV": CSV.replace("reaction,arrows,notes", " REACTION , Arrows ,NOTES"),
    "titled.csv": "Group steps,,\nA -> B, 2026,\n,,\n" + CSV.replace("x\n", "x,,\n,,\n\n"),
    "semicolons.csv": f'sep=;\nreaction;arrows;notes\n{R1};"{A1}";{NOTES[0]}\n{R2};"{A2}";x',
    "unquoted.csv": f'step,notes\n{SN2},"{NOTES[0]}"\n{PROTONATION},x',
    "unquoted-arrows.csv": f"reaction;arrows;notes\n{R1};{A1};{NOTES[0]}\n{R2};{A2};x",
    "by-content.csv": CSV.replace("reaction,arrows", "foo,bar"),
    "sides.tsv": TSV.replace("reaction", "reactants\tproducts").replace(">>", "\t"),
    "joined.csv": CSV.replace(f"\n{R2}", f"\nreaction,arrows,notes\n{R2}"),
    "packed.csv.gz": gzip.compress(CSV.encode(), mtime=0),
    "lines.jsonl": "\n".join(json.dumps({"step": step, "note": note}) for step, note in zip(STEPS, NOTES, strict=True)),
    "book.xlsx": spreadsheet(),
    "frame.parquet": parquet(),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_reads_the_same_however_it_was_saved(name):
    assert [(r.text, r.metadata) for r in read(name, TABLES[name])] == [
        (s, {"notes": n}) for s, n in zip(STEPS, NOTES, strict=True)
    ]


@pytest.mark.parametrize(
    "content",
    [
        f"{SN2}\n{PROTONATION}",
        f'# mine\n\n"{SN2}"\r\n  {PROTONATION},  \n',
        f'Our steps\n\nSMIRKS\n"{SN2}",,\n"{PROTONATION}",,\n,,\n',
        f'{R1},"{A1}"\n{R2},"{A2}"',
        f"{R1}\t{A1}\n{R2}\t{A2}",
        f"{R1},{A1}\n{R2},{A2}",
        "[OH-:1].[CH3:2]Br|(1, 2);((2, 3), 3)\n[NH3:1].[H:2][Cl:3]|(1,2);((2,3),3)".replace("]Br", "][Br:3]"),
    ],
)
def test_files_without_a_table_header(content):
    results = [assess(record) for record in read("steps.txt", content)]
    assert [(result.key, result.inferred) for result in results] == [(assess(step).key, False) for step in STEPS]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.txt", f"nonsense\n{SN2}\n\n{SN2}", [1, 2, 4]),
        ("a.csv", f'step,notes\n"{SN2}","open\n"{SN2}",a\n"{SN2}",b', [2, 3, 4]),
        ("a.csv", f'step,notes\n"{SN2}",a,b\n"{SN2}","two\nlines"\n"{SN2}",', [2, 3, 5]),
        ("a.csv", f'step,notes\n,forgotten\n"{SN2}",a\n"{SN2}",b', [2, 3, 4]),
        ("a.csv", f'step,notes\n{"C" * 200_000},a\n"{SN2}",a\n"{SN2}",b', [2, 3, 4]),
        ("a.csv", f'C>C,a\n"{SN2}",b\n"{SN2}",c', [1, 2, 3]),
        ("a.jsonl", f'{{"step": \n{{"step": "{SN2}"}}\n{{"step": "{SN2}"}}', [1, 2, 3]),
    ],
    ids=["garbage", "stray quote", "extra cell", "empty cell", "huge", "first of no header", "json"],
)
def test_a_bad_row_is_kept_and_stops_nothing(name, content, lines):
    records = read(name, content)
    assert [record.line for record in records] == lines
    assert [assess(record).severity for record in records] == ["error", None, None]


def test_a_row_or_a_note_may_start_with_a_hash_sign():
    records = read("a.csv", f'# ours\n#,step,notes\n#1,"{SN2}","first\n# second"\n# 2,"{SN2}",off')
    assert [(record.line, record.metadata["notes"]) for record in records] == [(3, "first\n# second")]


def test_spreadsheet_rows_keep_their_numbers():
    assert [record.line for record in read("book.xlsx", spreadsheet())] == [5, 7]


def test_splits_labels_and_step_numbers_are_recognised():
    (record,) = read("a.tsv", f"Step\tRxn\tSplit\tSource\tSink\tMechanism name\n2\t{SN2}\tValidation\t10\t20\tSN2")
    assert (record.split, record.source, record.sink) == ("val", "10", "20")
    assert record.metadata == {"step_number": "2", "mechanism": "SN2"}


def test_a_mistyped_split_is_not_guessed():
    records = read("a.tsv", f"step\tsplit\n{SN2}\tTest.\n{SN2}\ttset\n{SN2}\t")
    assert [(record.split, record.problem) for record in records] == [
        ("test", None),
        (None, "The split 'tset' is not train, val or test."),
        (None, None),
    ]


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("curlyarrow.curate.formats.read.MAX_FILE_BYTES", 1000)
    with pytest.raises(CurlyarrowError, match="limit"):
        read("a.txt.gz", gzip.compress(SN2.encode() * 100))


def test_two_reaction_columns_need_a_choice():
    content = f"before,after\n{R1},{R2}"
    with pytest.raises(CurlyarrowError, match="'before', 'after': say which"):
        read("a.csv", content)
    assert read("a.csv", content, reaction="After")[0].text == R2


@pytest.mark.parametrize("name", ["a.txt", "a.gz", "a.xlsx", "a.parquet", "a.sqlite", "a.jsonl"])
@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_a_useless_file_is_named_in_one_sentence(name, content):
    with pytest.raises(CurlyarrowError, match=f"^{name} "):
        read(name, content)


@pytest.mark.parametrize("header", ["split", "Data split", "Set", "partition"])
def test_a_split_is_read_in_its_usual_spellings(header):
    words = {"testing": "test", "Held-out": "test", "TEST SET": "test", "dev": "val", "training_data": "train"}
    records = read("a.tsv", f"step\t{header}\n" + "".join(f"{SN2}\t{word}\n" for word in words))
    assert [(record.split, record.metadata) for record in records] == [(split, {}) for split in words.values()]


def test_a_split_column_of_nothing_known_is_still_no_metadata():
    assert {record.problem for record in read("a.tsv", f"step\tsplit\n{SN2}\tfold 2\n{PROTONATION}\tfold 2")} == {
        "The split 'fold 2' is not train, val or test."
    }


@pytest.mark.parametrize("note", ["I>Br>Cl", "CC>>CO", SN2, "1=2;2,3=3", "step", "test", " a\nI>Br>Cl\r\n b "])
@pytest.mark.parametrize("header", ["notes", "Remark"])
@pytest.mark.parametrize("columns", ["reaction,arrows", "reactants,products,arrows", "smirks"])
def test_a_named_column_wins_over_a_note_that_looks_like_it(note, header, columns):
    def cells(step):
        return re.split(" |>>", step) if "products" in columns else step.split() if "," in columns else [step]

    csv.writer(content := io.StringIO()).writerows(
        [[header, *columns.split(",")], ["", *cells(SN2)], [note, *cells(PROTONATION)]]
    )
    assert [(r.text, r.split, r.metadata) for r in read("a.csv", content.getvalue())] == [
        (SN2, None, {}),
        (PROTONATION, None, {header.lower(): note}),
    ]


def test_a_ranking_is_not_taken_for_an_unnamed_column_or_a_first_row():
    records = read("a.csv", f"Leaving groups I>Br>Cl,\nrxn,x\n{R1},I>Br>Cl\n{R2},")
    assert [record.text for record in records] == [R1, R2]
    assert [record.text for record in read("a.csv", f"a,b\nI>Br>Cl,{R1}\nF>Cl>Br,{R2}")] == [R1, R2]


def test_spaces_around_every_cell_are_only_layout():
    (record,) = read("a.csv", f'reaction , arrows , notes , citation\n{R1} , "{A1}", slow ,  A. Author')
    assert (record.text, record.metadata) == (SN2, {"notes": "slow", "citation": "A. Author"})


@pytest.mark.parametrize("note", ["slow, then fast", '"slow'])
def test_a_row_that_needs_mending_keeps_its_fields(note):
    row = f'"{SN2}",{note},A. Author,test'
    (record,) = read("a.csv", f"step,notes,citation,split\n{row}")
    assert record.problem and (record.text, record.split) == (SN2, "test")
    assert record.metadata == {"notes": note, "citation": "A. Author", "row": row}


@pytest.mark.parametrize(
    "title", ["Finkelstein", "SN2", "2-bromobutane, dry; 25 °C", "1,2-shift", "17", "#3", "entry 4"]
)
@pytest.mark.parametrize("step", [R1, SN2, f"{R1} |f:0.1|", f"{R1} overall"])
def test_a_name_after_the_smiles_is_a_note(step, title):
    records = read("a.rsmi", f"{step} {title}\n{step}\t{title}")
    assert [(record.text, record.metadata) for record in records] == [(step, {"notes": title})] * 2


@pytest.mark.parametrize("rest", ["10=2O", "10=20;20,21", "10=20 20,21=21", "10->20", "l0=20;20,21=21", "[Na+]", "O"])
def test_mistyped_arrows_and_stray_molecules_are_no_name(rest):
    (record,) = read("a.txt", f"{R1} {rest}")
    assert not record.metadata and assess(record).findings[0].code == "unreadable"


def test_plus_signs_and_spaces_in_a_file():
    (record,) = read("a.txt", "CCBr + [OH-] >> CCO + [Br-] hydrolysis")
    assert (assess(record).key, record.metadata) == (assess("CCBr.[OH-]>>CCO.[Br-]").key, {"notes": "hydrolysis"})


def test_an_electron_transfer_among_overall_reactions_is_a_step():
    lines = ["CC=O>[BH4-]>CCO", "CCBr>[Mg]>CC", "[CH3:1][CH:2]=[O:3]>>[CH3:1][CH2:2][OH:3] 2-3"]
    records = read("a.txt", "\n".join([*lines, "[Na:1].[Cl:2]>>[Na+:1].[Cl-:2] 1-2"]))
    assert [assess(record).mode for record in records] == ["overall", "overall", "overall", "radical"]


RECORDS = [{"step": step, "note": note} for step, note in zip(STEPS, NOTES, strict=True)]


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {"version": 1, "records": RECORDS},
        {"first": RECORDS[0], "second": RECORDS[1]},
        {"step": STEPS, "note": NOTES},
        {"step": dict(enumerate(STEPS)), "note": dict(enumerate(NOTES))},
        {"columns": ["step", "note"], "data": list(zip(STEPS, NOTES, strict=True))},
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "stdin"])
def test_json_in_its_usual_shapes(name, document):
    records = read(name, json.dumps(document, indent=1))
    assert [{"step": record.text, "note": record.metadata["notes"]} for record in records] == RECORDS


def test_json_that_is_cut_short_gets_one_message():
    with pytest.raises(CurlyarrowError, match="not valid JSON at line 7"):
        read("a.json", json.dumps(RECORDS, indent=1)[:-30])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", f"<steps><step>{SN2}</step></steps>"),
        ("a.txt", '<?xml version="1.0"?>\n<a><b>C</b></a>'),
        ("stdin", "<html><b>C</b></html>"),
        ("a.sdf", "ethanol\n\n\nM  END\n> <a>b>c\n$$$$"),
        ("a.docx", b"PK\x03\x04\0\0"),
        ("a.py", "print(a>b>c)\nx = 1"),
    ],
)
def test_a_type_that_has_no_reader_gets_one_message(name, content):
    with pytest.raises(CurlyarrowError, match=f"^{name} is of a type that cannot be read"):
        read(name, content)


def test_plain_steps_are_read_under_any_ending():
    assert [record.text for record in read("fold0.train", "\n".join(STEPS))] == STEPS


@pytest.mark.parametrize(
    ("name", "count", "errors"),
    [
        ("pmechdb/val-with-source-sink.csv", 1337, 0),
        ("rmechdb/val.csv", 556, 0),
        ("cycloadditions/dipolar.csv", 5269, 0),
        ("formats/pmechdb-quoted.txt", 200, 0),
        ("formats/pmechdb-portal.csv", 1304, 0),
        ("formats/duplicate-maps.csv", 50, 40),
        ("formats/mechsmiles-pmechdb.csv", 1000, 0),
        ("formats/mechsmiles-ozonolysis.csv", 235, 0),
        ("formats/SN2_FlagProd.rxn", 1, 0),
        ("formats/v3k_with_agents.rxn", 1, 1),
        ("formats/example.rdf", 3, 3),
        ("formats/MR.rdf", 4, 4),
    ],
)
def test_published_layouts(data, name, count, errors):
    records = list(read_file(data / name))
    assert (len(records), sum(assess(record).severity == "error" for record in records[:40])) == (count, errors)
