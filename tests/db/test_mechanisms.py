import csv

import polars as pl
import pytest

from curlyarrow.apps.api import ConflictError, InvalidError, Workbench
from curlyarrow.apps.workbench import StaleError
from curlyarrow.curate.describe.identity import digest
from curlyarrow.curate.mechanisms.checks import MECHANISM_CODES
from curlyarrow.db import importing
from curlyarrow.db.versions.splits import assign_splits, join_groups
from support import SN1, SN2, respelled, substitution

E1 = [SN1[0], "C[C+](C)C.O>>C=C(C)C.[OH3+]"]
HYDRATION = ["C=C(C)C.[OH3+]>>C[C+](C)C.O", *SN1[1:]]
CHAIN = ["CCOOCC>>CC[O].CC[O]", "CC[O].Br>>CCO.[Br]", "C=CC.[Br]>>C[CH]CBr", "C[CH]CBr.Br>>CCCBr.[Br]"]
CONVERGENT = ["CCO.[H-]>>CC[O-].[HH]", SN1[0], "C[C+](C)C.CC[O-]>>CCOC(C)(C)C"]
ENOLATE = ["CC(C)=O.[NH2-]>>C=C(C)[O-].N", "[CH2-]C(C)=O.CI>>CCC(C)=O.[I-]"]
ACID_FIRST = ["Cc1ccc(cc1)S(=O)(=O)O.O>>Cc1ccc(cc1)S(=O)(=O)[O-].[OH3+]", "CCC(=O)CC.[OH3+]>>CCC(=[OH+])CC.O"]
ALKOXIDE = "CC[C@H](C)O.[H-]>>CC[C@H](C)[O-].[HH]"


def findings(bench, name="M"):
    return [(finding.code, finding.position) for finding in bench.mechanism(name).findings]


def ids(bench, name):
    return [member.id for member in bench.mechanism(name).members]


@pytest.fixture(scope="module")
def shared_bench(tmp_path_factory):
    """For tests that only add a mechanism, read it and take it back."""
    return Workbench.create(tmp_path_factory.mktemp("mechanisms"), "ana")


BROKEN = [
    ([SN1[0], SN1[2]], "", [("unsupplied-species", 2)]),
    ([SN1[0], SN1[2], SN1[1]], "", [("unsupplied-species", 2)]),
    (["CCCC(=O)OC.[OH3+]>>CCCC(=[OH+])OC.O", "CCC(=[OH+])OC.O>>CCC(O)([OH2+])OC"], "", [("unsupplied-species", 2)]),
    ([ALKOXIDE, "CC[C@@H](C)[O-].CI>>CC[C@@H](C)OC.[I-]"], "", [("stereo-between-steps", 2)]),
    ([SN1[0], "C[C+](C)C.O>>CC(C)(C)Cl"], "", [("step-error", 2)]),
    (SN1, "CC(C)(C)Br.O>>C=C(C)C", [("overall-mismatch", None)]),
    (SN1, "CC(C)(C)Cl.O>>CC(C)(C)O", [("unsupplied-species", 1), ("overall-mismatch", None)]),
]
SOUND = [
    (SN1, "CC(C)(C)Br>O>CC(C)(C)O"),
    (SN1[:2], "CC(C)(C)Br.O>>CC(C)(C)O"),
    *((steps, "") for steps in (HYDRATION, CHAIN, CONVERGENT, ENOLATE, ACID_FIRST)),
    ([ALKOXIDE, "CCC(C)[O-].CI>>CCC(C)OC.[I-]"], ""),
]


@pytest.mark.parametrize(("steps", "overall", "expected"), [*BROKEN, *((*case, []) for case in SOUND)])
def test_a_mechanism_is_checked_as_a_whole(shared_bench, steps, overall, expected):
    shared_bench.create_mechanism("M", steps, overall)
    found = findings(shared_bench)
    shared_bench.undo()
    assert found == expected


def test_the_findings_about_numbers_members_and_twins(bench):
    rows = (f"{step},M,{number}\n" for number, step in zip((1, 1, 4), SN1, strict=True))
    (bench.folder / "in.csv").write_text("reaction,mechanism,step_number\n" + "".join(rows))
    bench.import_file(bench.folder / "in.csv")
    assert findings(bench) == [("number-repeated", 2), ("number-missing", 3)]
    bench.reorder_mechanism("M", [1, 2, 3])
    added = bench.add(CONVERGENT[0]).change
    bench.insert_step("M", 4)
    bench.undo(added)
    bench.reject([1, 2])
    bench.as_reviewer("ben").accept(2)
    bench.copy_mechanism("M", "N")
    found = {code for code, _ in findings(bench)}
    assert found >= {"step-rejected", "step-disputed", "step-removed", "duplicate-mechanism"}
    tested = {code for _, _, expected in BROKEN for code, _ in expected} | {"number-repeated", "number-missing"}
    assert found | tested == MECHANISM_CODES.keys()


def test_the_model_written_mechanisms_join_up(bench, data):
    bench.import_file(data / "judgement" / "mechanisms.csv")
    flawed = {
        m.name: [f.message for f in m.findings if f.code != "step-error"] for m in bench.mechanisms("mechanisms.csv")
    }
    assert len(flawed) == 10 and not any(flawed.values())


def test_the_net_reaction_tells_catalysts_and_by_products(bench):
    bench.add(HYDRATION, mechanism="Hydration")
    bench.add(SN1, mechanism="SN1")
    assert str(bench.mechanism("Hydration").net_reaction()) == "C=C(C)C.O>[OH3+]>CC(C)(C)O"
    net = bench.mechanism("SN1").net_reaction()
    assert (net.products, set(net.by_products)) == (("CC(C)(C)O",), {"[Br-]", "[OH3+]"})
    bench.add("CC(C)(C)OOC(C)(C)C>>CC(C)(C)[O].CC(C)(C)[O]", mechanism="Initiation")
    assert bench.mechanism("Initiation").net_reaction().products == ("CC(C)(C)[O]", "CC(C)(C)[O]")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "parquet", "sqlite", "rdf"])
def test_mechanisms_that_share_steps_come_back_from_an_export(bench, tmp_path, ending):
    bench.add(SN1, mechanism="SN1", citation="A; B", conditions="water", licence="CC0")
    bench.add([respelled(bench.step(1).step, 1), E1[1]], mechanism="E1", citation="A; C", conditions="heat")
    bench.add(SN1[1], citation="a third paper", tags="exam")
    bench.describe_mechanism("E1", overall="CC(C)(C)Br>>C=C(C)C", citation="A review")
    bench.tag_mechanism("E1", "teaching")
    saved = bench.create_snapshot("v1")
    assert bench.export(saved, tmp_path / f"out.{ending}").steps == 4
    other = Workbench.create(tmp_path / "other", "ben")
    other.import_file(tmp_path / f"out.{ending}")

    def described(own):
        return {
            m.name: ([s.key for s in m.members], set(m.citations), m.conditions, m.overall, m.tags)
            for m in own.mechanisms()
        }

    assert described(other) == described(bench) and other.create_snapshot("v1").hash == saved.hash
    assert set(other.mechanism("E1").citations) == {"A review", "A; C"}
    if ending == "csv":
        rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
        places = sorted((row["mechanism"], row["step_number"], row["conditions"]) for row in rows)
        assert places == [("E1", "1", "heat"), ("E1", "2", "heat"), *(("SN1", n, "water") for n in "123")]
        assert all(text in bench.dataset_card() for text in ("A; B", "A; C", "A review", "CC0", "How to cite"))


def test_another_mechanism_of_the_same_name_is_kept_apart(bench, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_SIZE", 2)
    bench.add(SN1, mechanism="Solvolysis")
    assert bench.add(E1, mechanism="Solvolysis", citation="another").renamed == {"Solvolysis": "Solvolysis (2)"}
    bench.add("[OH3+].[Br-]>>O.Br", mechanism="Solvolysis")
    assert (ids(bench, "Solvolysis"), ids(bench, "solvolysis (2)")) == ([1, 2, 3, 5], [1, 4])


def test_a_file_that_has_grown_extends_its_mechanism_and_one_that_has_changed_makes_another(bench):
    bench.add(SN1[:2], mechanism="M")
    bench.describe_mechanism("M", name="SN1")
    assert bench.add(SN1, mechanism="M").mechanisms == ["SN1"]
    bench.add(E1, mechanism="M")
    assert (ids(bench, "SN1"), ids(bench, "M")) == ([1, 2, 3], [1, 4])
    assert bench.add(E1, mechanism="M").change is None and bench.add(SN1, mechanism="M").change is None


def test_rearranging(bench):
    bench.add([SN1[1], SN1[0]], mechanism="M")
    stale = bench.mechanism("M")
    bench.reorder_mechanism("M", [2, 1])
    bench.insert_step("M", SN1[2])
    bench.describe_mechanism("M", name="SN1")
    assert (ids(bench, "SN1"), findings(bench, "SN1")) == ([2, 1, 3], [])
    (place,) = bench.step(1).mechanisms
    assert (place.name, place.position, place.previous, place.next) == ("SN1", 2, 2, 3)
    with pytest.raises(StaleError, match="'SN1' has been changed by ana"):
        bench.remove_step(stale, 1)
    with pytest.raises(InvalidError, match="each position"):
        bench.reorder_mechanism("SN1", [1, 1, 2])
    with pytest.raises(ConflictError, match="already a mechanism"):
        bench.copy_mechanism("SN1", "SN1")
    bench.remove_step("SN1", 3)
    bench.delete_mechanism("SN1")
    assert bench.mechanisms() == [] and len(bench.steps()) == 3


def test_a_variant_is_carried_through_in_one_change_and_leaves_the_original(bench):
    bench.add(SN1, mechanism="SN1", citation="A paper")
    bench.accept(original := bench.mechanism("SN1"))
    bench.copy_mechanism("SN1", "Amyl")
    bench.edit_in_mechanism("Amyl", 1, "CCC(C)(C)Br>>CC[C+](C)C.[Br-]")
    variant = bench.mechanism("Amyl")
    assert variant.net_reaction().products == ("CCC(C)(C)O",) and not variant.findings
    assert (variant.status, variant.citations) == ("pending", ("A paper",))
    assert (bench.mechanism("SN1").steps, bench.mechanism("SN1").status) == (original.steps, "accepted")
    with pytest.raises(InvalidError, match="do not fit"):
        bench.edit_in_mechanism("SN1", 1, "C[Si](C)(C)Br>>C[Si+](C)C.[Br-]")
    bench.undo()
    assert ids(bench, "Amyl") == [1, 2, 3] and len(bench.steps()) == 3


def test_a_spectator_is_carried_up_to_the_step_that_uses_it(bench):
    bench.add([*SN1, "[OH3+].[Br-]>>O.Br"], mechanism="M")
    assert bench.carry_spectator("M", "[Br-]").steps == (2, 3)
    assert [step.spectators for step in bench.stored([1, 2, 3, 4])] == [(), ("[Br-]",), ("[Br-]",), ()]
    assert bench.undo().outcome.steps == (2, 3)


def test_a_lumped_step_is_split_inside_its_mechanism(bench):
    bench.add([SN1[0], "C[C+](C)C.O.O>>CC(C)(C)O.[OH3+]", "[OH3+].[Br-]>>O.Br"], mechanism="M", citation="A paper")
    bench.split_step(2, SN1[1:])
    assert (ids(bench, "M"), findings(bench)) == ([1, 2, 4, 3], [])
    assert bench.step(4).sources[0].fields == {"citation": "A paper"}


def test_rejecting_a_mechanism_spares_shared_steps_and_its_hole_is_reported(bench, tmp_path):
    bench.add(SN1, mechanism="SN1")
    bench.add(E1, mechanism="E1")
    before = bench.create_snapshot("v1")
    assert bench.reject(bench.mechanism("E1")).statuses == {4: "rejected"}
    assert [m.name for m in bench.mechanisms(status="rejected")] == ["E1"]
    after = bench.create_snapshot("v2")
    assert after.manifest["mechanisms"]["incomplete"] == ["E1"] and [m.about.name for m in after.mechanisms()] == [
        "SN1"
    ]
    assert [(each.change, each.name) for each in bench.diff(before, after).mechanisms] == [("removed", "E1")]
    assert bench.export(after, tmp_path / "out.csv").incomplete == ("E1",)
    other = Workbench.create(tmp_path / "other")
    other.import_file(tmp_path / "out.csv")
    assert [mechanism.name for mechanism in other.mechanisms()] == ["SN1"]


@pytest.mark.parametrize("rejected", [[4], [2, 4], [3, 4]])
def test_an_export_with_incomplete_mechanisms_imports_to_the_same_hash(bench, tmp_path, rejected):
    bench.add(SN1, mechanism="SN1", citation="A paper")
    bench.add(E1, mechanism="E1", citation="Another")
    for number in rejected:
        bench.reject(number)
    snapshot = bench.create_snapshot("v1")
    bench.export(snapshot, tmp_path / "out.csv")
    other = Workbench.create(tmp_path / "other")
    other.import_file(tmp_path / "out.csv")
    assert other.create_snapshot("v1").hash == snapshot.hash
    assert {source.fields["citation"] for source in other.step(1).sources} == {"A paper", "Another"}


def test_a_mechanism_is_not_parted_and_a_common_step_does_not_glue_them_all(bench, tmp_path):
    rows = [(substitution(2 * n + k), f"M{n}", k + 1) for n in range(40) for k in (0, 1)]
    rows += [(SN2, f"M{n}", 3) for n in range(30)] + [(SN1[0], f"M{n}", 3) for n in range(36, 40)]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("reaction", "mechanism", "step_number"), *rows])
    bench.import_file(tmp_path / "in.csv")
    snapshot = bench.create_snapshot("v1")
    split = dict(snapshot.steps().select("id", "split").rows())
    assert all(split[n] == split[n + 1] for n in range(1, 81, 2)) and len({split[n] for n in range(1, 61)}) > 1
    assert split[81] == "train" and len({split[n] for n in (*range(73, 81), 82)}) == 1
    parted = [f"M{n}" for n in range(30) if split[2 * n + 1] != "train"]
    assert snapshot.manifest["mechanisms"]["parted"] == parted
    assert set(bench.export(snapshot, tmp_path / "train.csv", split="train").incomplete) == set(parted)


def test_long_mechanisms_are_held_out_as_often_as_single_steps():
    keys = [digest(str(number)) for number in range(8_000)]
    unsplit = pl.lit(None, pl.String)
    known = pl.DataFrame({"id": range(8_000), "key": keys, "family_key": keys, "group": keys})
    known = join_groups(
        known.with_columns(given_split=unsplit, frozen=unsplit), [range(n, n + 8) for n in range(0, 8_000, 8)]
    )
    assert (assign_splits(known, known)["split"] == "train").mean() == pytest.approx(0.8, abs=0.04)
