import gzip
import io
import json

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
    with pytest.raises(CurlyarrowError, match="'before', 'after': choose one with --reaction-column"):
        read("a.csv", content)
    assert read("a.csv", content, reaction="After")[0].text == R2


@pytest.mark.parametrize("name", ["a.txt", "a.gz", "a.xlsx", "a.parquet", "a.sqlite", "a.jsonl"])
@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_a_useless_file_is_named_in_one_sentence(name, content):
    with pytest.raises(CurlyarrowError, match=f"^{name} "):
        read(name, content)


def test_mdl_version_2000():
    from rdkit.Chem import rdChemReactions

    block = rdChemReactions.ReactionToRxnBlock(
        rdChemReactions.ReactionFromSmiles("[OH-].CC[C@H](C)Br>>CC[C@@H](C)O.[Br-]")
    )
    (record,) = read("a.rxn", block.replace("\n", "\r\n"))
    assert assess(record).key == assess("[OH-].CC[C@H](C)Br>>CC[C@@H](C)O.[Br-]").key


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
