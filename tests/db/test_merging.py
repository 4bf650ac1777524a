"""Bringing in another project, or a copy that was worked on apart."""

import pytest

from curlyarrow.apps.api import Workbench
from support import PROTONATION, SN1, SN2, respelled, substitution


@pytest.fixture
def pair(bench, tmp_path):
    bench.add([SN2, PROTONATION, respelled(SN2, 1)], citation="ours")
    bench.add(SN1, mechanism="SN1")
    bench.back_up(tmp_path / "copy")
    return bench, Workbench(tmp_path / "copy", "ben")


def contents(bench):
    """All that a project holds, without its numbers."""
    steps = {
        step.step: (
            step.status,
            sorted(step.tags),
            sorted(repr(source.fields) for source in step.sources),
            sorted((vote.reviewer, vote.verdict) for vote in step.votes),
        )
        for status in (None, "rejected")
        for step in bench.stored(bench.steps(status=status)["id"])
    }
    return steps, {mechanism.name: mechanism.steps for mechanism in bench.mechanisms()}


def test_work_on_both_sides_comes_together_once_and_can_be_undone(pair):
    ana, ben = pair
    ana.add(substitution(1))
    ana.accept([1, 2])
    ana.describe_mechanism("SN1", conditions="water")
    ben.add([substitution(2), substitution(3)], citation="theirs", mechanism="Ben's")
    ben.reject(1, "no")
    ben.tag([2, 7], "exam")
    ben.change_spectator(4, "THF")
    ben.describe_mechanism("SN1", name="Solvolysis")
    before, theirs = contents(ana), ben.project.store.path.read_bytes()

    preview = ana.merge(ben.folder, preview=True)
    assert contents(ana) == before
    report = ana.merge(ben.folder)
    assert vars(report) == vars(preview) | {"change": report.change} and ben.project.store.path.read_bytes() == theirs
    assert (report.new["steps"], report.edited, report.disputed) == (2, {"steps": 1, "mechanisms": 1}, (1,))
    assert (ana.step(4).spectators, ana.step(4).author, ana.step(8).tags) == (("C1CCOC1",), "ben", ("exam",))
    assert ana.mechanism("Solvolysis").conditions == ("water",) and ana.mechanism("Ben's").citations == ("theirs",)
    after = contents(ana)
    assert ana.merge(ben.folder).change is None

    ana.undo()
    assert contents(ana) == before
    assert not ana.merge(ben.folder).is_empty and contents(ana) == after
    ben.merge(ana.folder)
    assert contents(ben) == after and ana.merge(ben.folder).is_empty


def test_later_work_and_undos_follow_in_later_merges(pair):
    ana, ben = pair
    ben.change_spectator(1, "THF")
    ben.accept(2)
    ana.merge(ben.folder)
    ben.undo()
    ben.undo()
    ana.change_spectator(4, "water")
    ana.merge(ben.folder)
    assert [step.spectators for step in ana.stored([1, 4])] == [(), ("O",)] and ana.step(2).status == "pending"


@pytest.mark.parametrize(("take_rival", "spectator"), [(False, "O"), (True, "C1CCOC1")])
def test_edits_on_both_sides_become_a_dispute(pair, take_rival, spectator):
    ana, ben = pair
    ana.change_spectator([1, 2], "water")
    ben.change_spectator(1, "THF")
    ben.change_spectator(2, "water")
    assert ana.merge(ben.folder).rival_edits == (1,)
    assert (ana.step(1).status, ana.step(1).rival.author, ana.step(2).status) == ("disputed", "ben", "pending")
    ana.settle(1, "accept", "the solvent that was used", take_rival)
    assert ana.merge(ben.folder).is_empty
    ben.merge(ana.folder)
    assert [(own.step(1).status, own.step(1).spectators) for own in pair] == [("accepted", (spectator,))] * 2


def test_where_both_changed_a_note_or_an_order_both_are_kept(pair):
    ana, ben = pair
    ana.edit(1, fields={"notes": "ana's"})
    ben.edit(1, fields={"notes": "ben's"})
    ana.remove_step("SN1", 3)
    ben.reorder_mechanism("SN1", [2, 1, 3])
    assert ana.merge(ben.folder).renamed == {"SN1": "SN1 (2)"}
    assert [source.fields["notes"] for source in ana.step(1).sources] == ["ana's", "ben's"]
    assert [[member.id for member in mechanism.members] for mechanism in ana.mechanisms()] == [[4, 5], [5, 4, 6]]
    assert ana.merge(ben.folder).is_empty


def test_work_on_a_step_that_was_merged_here_goes_to_its_keeper(pair):
    ana, ben = pair
    ana.merge_steps([1, 3])
    ben.add(respelled(SN2, 1), citation="theirs")
    ben.reject(3)
    ana.merge(ben.folder)
    assert (ana.step(1).status, ana.step(1).sources[-1].fields) == ("rejected", {"citation": "theirs"})


def test_duplicates_that_were_merged_opposite_ways_leave_one_standing(pair):
    ana, ben = pair
    ana.merge_steps([1, 3])
    ben.merge_steps([3, 1])
    ana.merge(ben.folder)
    assert [(step.status, len(step.sources)) for step in ana.stored([1, 3])] == [("pending", 1), ("merged", 0)]


def test_a_colleagues_project_from_an_export_brings_its_decisions(pair, tmp_path):
    ana, _ = pair
    ana.accept(4)
    ana.export(ana.create_snapshot("v1"), tmp_path / "out.parquet")
    cat = Workbench.create(tmp_path / "cat", "cat")
    cat.import_file(tmp_path / "out.parquet")
    cat.reject(cat.mechanism("SN1").members[0])
    report = ana.merge(cat.folder)
    assert "steps" not in report.new and report.disputed == (4,) and len(ana.mechanisms()) == 1
    assert len(ana.steps()) == 6 and ana.merge(cat.folder).is_empty


def test_an_import_that_they_undid_does_not_take_ours_away(bench, tmp_path):
    other = Workbench.create(tmp_path / "other", "ben")
    for own in (bench, other):
        own.add(SN1, mechanism="SN1")
    other.undo()
    assert bench.merge(other.folder).is_empty and len(bench.mechanism("SN1").members) == len(bench.steps()) == 3


def test_copies_that_made_the_same_steps_apart_agree_after_merging_both_ways(bench, tmp_path):
    bench.add(SN1, mechanism="SN1")
    bench.copy_mechanism("SN1", "Dry")
    bench.back_up(tmp_path / "copy")
    ben = Workbench(tmp_path / "copy", "ben")
    for side in (bench, ben):
        side.carry_spectator("SN1", "THF")
    for ours, theirs in 2 * [(bench, ben), (ben, bench)]:
        ours.merge(theirs.folder)
    assert bench.merge(ben.folder).is_empty and ben.merge(bench.folder).is_empty
    for side in (bench, ben):
        assert [mechanism.name for mechanism in side.mechanisms()] == ["SN1", "Dry"] and len(side.steps()) == 6


def test_undoing_a_merge_of_steps_in_one_copy_gives_them_back_in_the_other(bench, tmp_path):
    bench.add([SN2, respelled(SN2, 1)], mechanism="Twice")
    merged = bench.merge_steps([1, 2]).change
    bench.back_up(tmp_path / "copy")
    Workbench(tmp_path / "copy", "ben").undo(merged)
    bench.merge(tmp_path / "copy")
    assert bench.steps()["id"].to_list() == [member.id for member in bench.mechanism("Twice").members] == [1, 2]


def test_a_new_step_is_no_twin_of_one_that_the_same_merge_redraws(bench, tmp_path):
    bench.add(SN2)
    bench.back_up(tmp_path / "copy")
    ben = Workbench(tmp_path / "copy", "ben")
    ben.edit(1, PROTONATION)
    ben.add(SN2, citation="Another paper")
    bench.merge(ben.folder)
    assert bench.steps()["step"].to_list() == [PROTONATION, SN2]


def test_both_versions_of_a_mechanism_survive_a_merge_back(bench, tmp_path):
    bench.add(SN1, mechanism="SN1")
    bench.back_up(tmp_path / "copy")
    ben = Workbench(tmp_path / "copy", "ben")
    ben.remove_step("SN1", 3)
    bench.remove_step("SN1", 1)
    bench.describe_mechanism("SN1", name="Capture")
    bench.merge(ben.folder)
    ben.merge(bench.folder)
    for side in (bench, ben):
        assert {m.name: [member.id for member in m.members] for m in side.mechanisms()} == {
            "Capture": [2, 3],
            "SN1": [1, 2],
        }
