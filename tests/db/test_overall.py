"""Overall reactions and generated steps in the store."""

import pytest

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.assess import assess
from curlyarrow.curate.formats.read import read_bytes, read_file
from support import MISSING_ARROW, SN2, codes, respelled, rows_of, run, substitution

PATENT = "[CH3:1][C:2](=[O:3])[Cl:4].[OH:5][CH3:6].[Cl:7][CH2:8][Cl:9]>>[CH3:1][C:2](=[O:3])[O:5][CH3:6] 2-4;2-5"
STORED = "CC(=O)Cl.CO>ClCCl>COC(C)=O overall"


def modes(*lines):
    return [assess(record).mode for record in read_bytes("in.txt", "\n".join(lines).encode())]


def test_a_patent_loses_its_maps_and_its_reagents_are_set_apart():
    (record,) = read_bytes("in.txt", PATENT.encode())
    assert assess(record).step == STORED and record.metadata == {"bond_edits": "2-4;2-5"}


def test_neither_kind_is_taken_for_the_other():
    assert modes("CC=O>[Pt]>CCO", "C=C.Br>COC>CCBr", "CC=O>O>CCO", SN2) == ["overall"] * 3 + ["polar"]
    assert modes(*(f"{'C' * n}=O>>{'C' * n}O" for n in range(1, 12))) == ["overall"] * 11
    assert modes("CBr.[OH-]>>CO") == [None]
    assert modes("CBr.[OH-]>O>CO.[Br-]", "N.Cl>>[NH4+].[Cl-]", "CBr.[OH-]>O>CO") == ["polar", "polar", None]
    assert modes(MISSING_ARROW, SN2, "CC=O>[Pt]>CCO") == ["polar", "polar", None]
    assert modes("[Na:1].[Cl:2]>>[Na+:1].[Cl-:2] 1-2") == ["radical"]


@pytest.mark.parametrize(("kind", "said"), [("overall", "overall reactions"), ("elementary", "elementary steps")])
def test_the_user_can_state_the_kind_and_import_says_which(bench, tmp_path, kind, said):
    (tmp_path / "in.txt").write_text("CBr.[OH-]>>CO")
    assert (
        f"Read as {said}"
        in run("import", tmp_path / "in.txt", "--kind", kind, "--project", bench.project.folder).stdout
    )


def test_by_products_may_be_missing_but_elements_need_a_source():
    assert not codes(STORED) and codes("CCO>>CCBr overall") == {"unsourced-element"}
    assert codes("CCO>O>CCO overall") == {"no-change"} and "octet" in codes("CC>>C(C)(C)(C)(C)C overall")


def test_duplicates_are_found_among_overall_reactions_only(bench):
    bench.add(
        [
            STORED,
            "OC.ClC(C)=O>C(Cl)Cl>CC(=O)OC overall",
            "CBr.[OH-]>>CO.[Br-] overall",
            SN2,
            STORED.replace("ClCCl", ""),
        ]
    )
    assert [(group.relation.name, sorted(group.ids)) for group in bench.duplicates()] == [("spectators", [1, 4])]
    bench.change_spectator(4, "ClCCl")
    assert [group.relation.name for group in bench.duplicates()] == ["exact"]


@pytest.mark.parametrize("ending", ["txt", "csv", "xlsx", "jsonl", "parquet", "rdf", "sqlite", "src"])
def test_an_export_comes_back_as_overall_reactions(bench, tmp_path, ending):
    bench.add([STORED, "CBr.[OH-]>>CO.[Br-] overall", SN2])
    bench.export(bench.create_snapshot("v1"), tmp_path / f"out.{ending}")
    found = [assess(record) for record in read_file(tmp_path / f"out.{ending}")]
    assert [a.step for a in found[:2]] == [STORED, "CBr.[OH-]>>CO.[Br-] overall"] and found[2].mode == "polar"


def test_the_uspto_and_wade_files_are_overall(data):
    for name in ("uspto-30k.txt.gz", "wade-8-47.txt", "wade-8-48.txt"):
        assert {
            assess(record).mode for record, _ in zip(read_file(data / "overall" / name), range(50), strict=False)
        } == {"overall"}


def test_generated_steps_join_a_snapshot_only_if_asked_and_only_in_train(bench):
    bench.add(map(substitution, range(40)), "val", origin="generated")
    bench.add(substitution(0).replace(">>", ".O>>O."), "val")
    bench.add(respelled(substitution(1), 1), "train")
    assert len(bench.create_snapshot("real").steps()) == 2
    steps = bench.create_snapshot("all", generated=True).steps()
    assert sorted(steps["id"]) == [*range(3, 43)] and steps.filter(split="val")["id"].to_list() == [41]


def test_a_step_is_generated_only_while_all_its_sources_are(bench):
    bench.add([SN2, substitution(1)], origin="generated")
    from_book = bench.add(SN2, origin="a book").change
    assert bench.steps(curated=True)["id"].to_list() == [1]
    bench.undo(from_book)
    assert bench.steps()["origin"].to_list() == ["generated"] * 2


def test_an_unreviewed_prediction_is_not_curated_even_with_its_warning_off(bench):
    (bench.folder / "curlyarrow.toml").write_text('[checks]\noff = ["model-made"]')
    bench.add([SN2, substitution(1)], origin="model-made")
    bench.accept(2)
    assert bench.steps(curated=True)["id"].to_list() == bench.create_snapshot("v1").steps()["id"].to_list() == [2]


def test_the_command_marks_what_it_writes(tmp_path):
    (tmp_path / "own.smi").write_text("SMILES\nCC(C)=O acetone\nOCCO\n")
    options = "--kind", "overall", "--substrates", tmp_path / "own.smi", "--sample", 1, "--json"
    result = run("generate", *options, "--output", tmp_path / "out.csv")
    assert len(rows_of(result)) == 15 and "Left out 1 of 2" in result.stderr
    lab = Workbench.create(tmp_path / "lab")
    lab.import_file(tmp_path / "out.csv")
    assert "--generated" in run("snapshot", "create", "v1", "--project", tmp_path / "lab").stderr


def test_search_coverage_and_scaffold_splits_take_overall_reactions(bench):
    bench.add([STORED, "O=C1CCCCC1>[Pt]>OC1CCCCC1 overall"])
    assert bench.steps(similar=STORED)["id"].to_list() == [1]
    assert bench.overview(coverage=True).by_element.keys() == {"C", "O", "Cl", "Pt"}
    assert len(bench.create_snapshot("v1", split_by="scaffold").steps()) == 2
