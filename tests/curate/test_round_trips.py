"""What is exported comes back the same."""

import json
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rdkit import Chem

from curlyarrow.curate.assess import assess
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.formats.headers import NAMED_METADATA
from curlyarrow.curate.formats.mechsmiles import parse_mechsmiles, to_mechsmiles
from curlyarrow.curate.formats.read import read_file
from curlyarrow.curate.formats.write import write_steps
from curlyarrow.curate.record import Record
from curlyarrow.curate.rows import assessed_row, to_frame
from curlyarrow.curate.steps.step import Step
from curlyarrow.curate.vocabulary import Format
from support import PROTONATION, SN2, respelled, starter_steps

WITH_EVERYTHING = [Format(name) for name in ("csv", "xlsx", "jsonl", "parquet", "rdf", "sqlite")]
ENDINGS = {"pmechdb": "csv", "pmechdb-labelled": "csv", "rmechdb": "csv", "pmechdb-quoted": "txt"}


def frame(texts, metadata=None, ids=None):
    steps = to_frame([assessed_row(Record(text), default_rules()) for text in texts])
    fields = pl.Series([json.dumps(own) for own in metadata or [{}] * len(texts)])
    ids = pl.Series(ids or range(1, len(texts) + 1))
    return steps.with_columns(id=ids, split=pl.lit("train"), status=pl.lit("pending"), metadata=fields)


def round_trip(steps, form, folder):
    path = folder / f"a.{ENDINGS.get(form, form)}"
    write_steps(steps, path, form, overwrite=True)
    return list(read_file(path))


PIECES = [
    "I>Br>Cl",
    SN2,
    "CC>>CO",
    "\n",
    "\r\n",
    "\r",
    '"',
    ",",
    ";",
    "\t",
    " ",
    "'",
    "=1",
    "1-2",
    "# ",
    "step",
    "test",
]
PIECES += ["_x000D_", "<r>", "</r>", "$DTYPE a", "$RFMT", "+", "\0", "\ufeff", "\x85", "\\", "{}", "x" * 80]
TEXT = st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=4)), max_size=6).map("".join)
NAMES = st.one_of(st.sampled_from([*NAMED_METADATA, "reaction", "split", "metadata", "id", "Yield (%)"]), TEXT)


@settings(max_examples=30)
@given(st.lists(st.dictionaries(NAMES, TEXT, max_size=5), min_size=1, max_size=3))
@example([{"notes": "rate order I>Br>Cl"}, {}, {}])
@example([{"notes": " two\r\n\nlines ", "mechanism": " A ", "citation": "", "overall": "CC=O>[BH4-]>CCO"}])
def test_any_text_in_any_field_survives(tmp_path_factory, metadata):
    steps, folder = frame([SN2] * len(metadata), metadata), tmp_path_factory.mktemp("any")
    for form in WITH_EVERYTHING:
        found = [(r.text, r.metadata, r.split, r.problem) for r in round_trip(steps, form, folder)]
        assert found == [(SN2, own, "train", None) for own in metadata], form


@settings(max_examples=6)
@given(st.sampled_from(starter_steps()), st.integers())
def test_any_spelling_reads_back(tmp_path_factory, text, seed):
    steps, folder = frame([respelled(text, seed)]), tmp_path_factory.mktemp("any")
    for form in WITH_EVERYTHING:
        assert [assess(record).key for record in round_trip(steps, form, folder)] == [assess(text).key]


def methylation(rest, block=""):
    return f"[O-:1]{rest}.[CH3:2][I:3]>>[CH3:2][O:1]{rest}.[I-:3] {block} 1=2;2,3=3"


STEREO = [
    *map(methylation, ["C/C=C/C=CC", "C1CCCC=CCCCCC1", "C1CCC/C=C\\CCCCC1", "C1CCC/C=C/CC1", "N=CC", "N=C(C)CC"]),
    *map(methylation, ["CC=CC=C/C=C\\C", "CC=C=CC", "CC=N", "CN=NC", "[C@H]1CC[C@@H](C)CC1", "C[S@](C)=O", "CC(C)F"]),
    *map(
        methylation, ["[C@@]1(C)[C@@H]2C[C@@H]3C[C@H]1C[C@@](F)(C3)C2", "[C@H]1C[C@H]2CC[C@@H](C1)N2C", "C*", "C[2*]"]
    ),
    methylation("C[C@]12CN(C)C[C@]3(CCC1)[C@@H]2CC[C@@]12C=C[C@@H](C[C@@H]31)C(OC)(OC)C2=O"),
    "[I-:1].C[C@H:2]([Br:3])CC>>C[C@@H:2]([I:1])CC.[Br-:3] |&1:2,7| 1=2;2,3=3",
    methylation("[C@H](C)[C@H](C)F", "|o1:1,10,&1:3,12|"),
    "CC[C@H](C)C=O>C[C@H](N)CC>CC[C@H](C)CO |&1:2,&2:7,&3:13| overall",
]


@pytest.mark.parametrize("form", sorted(set(Format) - {Format.TOKENS, Format.MECHSMILES}))
def test_stereo_is_neither_lost_nor_made_up(form, tmp_path):
    steps = frame(STEREO)
    assert steps["key"].n_unique() == len(STEREO) and "error" not in steps["severity"]
    assert [assess(record).key for record in round_trip(steps, form, tmp_path)] == steps["key"].to_list()


@pytest.mark.parametrize("form", sorted(set(Format) - {Format.TOKENS}))
def test_a_step_has_a_row_for_each_source_where_the_format_can_tell_them_apart(form, tmp_path):
    steps = frame([SN2, SN2, PROTONATION], [{"mechanism": "A"}, {"mechanism": "B"}, {}], [7, 7, 9])
    assert write_steps(steps, tmp_path / "counted", form) == 2
    assert len(round_trip(steps, form, tmp_path)) == (3 if form in WITH_EVERYTHING else 2)


def test_quoted_lines_have_no_header(tmp_path):
    write_steps(frame([SN2, PROTONATION]), tmp_path / "a.txt", Format.PMECHDB_QUOTED)
    assert (tmp_path / "a.txt").read_text() == f'"{SN2}"\n"{PROTONATION}"\n'


@pytest.mark.parametrize("ring", ["C[c:1]1[cH:2]cccc1", "Cc1cccc[c:1]1C", "c1ccc2[cH:2][cH:1]ccc2c1"])
def test_mechsmiles_has_the_double_bond_that_its_arrow_moves(ring):
    step = Step.from_arrows(f"{ring.replace('c[c:1]1', '[cH:2][c:1]1')}.[H+:3]", Step.parse("C>>C 1,2=2,3").arrows)
    text = to_mechsmiles(step)
    mol = Chem.MolFromSmiles(text.partition("|")[0], sanitize=False)
    ends = [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetAtomMapNum() in (1, 2)]
    assert mol.GetBondBetweenAtoms(*ends).GetBondType() == Chem.BondType.DOUBLE and not mol.GetAromaticAtoms()
    assert assess(text).key == assess(str(step)).key


@pytest.mark.parametrize(
    ("text", "products"),
    [
        ("CC[CH:1]=[CH2:2].[Br:3]|((1, 2), 3)", "CC[CH]CBr"),
        ("[Br:1][Br:2]|(hv, (1, 2))", "[Br].[Br]"),
        ("[CH3:1].[Cl:2]|(1, 2)", "CCl"),
        ("[CH3:1][H:2].[Cl:3]|((1, 2), 3)", "Cl.[CH3]"),
        ("[CH3:2][CH2:3][O:1]|(hv, (2, 3));(1, 3)", "C=O.[CH3]"),
        ("[Cl:1][Cl:2].[CH3:3]|(hv, (1, 2));(3, 1)", "CCl.[Cl]"),
        ("[OH-:1].[CH3:2][Br:3].[Cl]|(1, 2);((2, 3), 3)", "CO.[Br-].[Cl]"),
    ],
)
def test_mechsmiles_moves_single_electrons_at_radicals(text, products):
    assert parse_mechsmiles(text).plain_products == Chem.CanonSmiles(products)
    assert assess(text).severity != "error"


ON_A_FULL_DISK = """
import resource, signal, sys, pathlib, polars
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.write import write_steps
folder = pathlib.Path(sys.argv[1])
steps = polars.read_parquet(folder / "steps")
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
for rows, limit in (1, 300), (1, 3000), (400, 3000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        write_steps(polars.concat([steps] * rows), folder / "a.xlsx", "xlsx")
    except CurlyarrowError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on file size to set")
def test_xlsx_on_a_full_disk_gives_one_message_and_leaves_nothing(tmp_path):
    frame([SN2]).write_parquet(tmp_path / "steps")
    result = subprocess.run([sys.executable, "-c", ON_A_FULL_DISK, tmp_path], capture_output=True, text=True)
    assert (result.stdout.count("free space"), result.stderr) == (3, "")
    assert [path.name for path in tmp_path.iterdir()] == ["steps"]
