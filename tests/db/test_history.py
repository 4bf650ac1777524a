import subprocess
import sys

import pytest

from curlyarrow.apps.api import ConflictError, CurlyarrowError, InvalidError, NotFoundError, Record, Workbench
from curlyarrow.apps.workbench import StaleError
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN2, respelled, substitution


def test_import_skips_only_what_is_already_stored_word_for_word(bench):
    first = bench.add([SN2, SN2 + ",", respelled(SN2, 1), MISSING_ARROW, PRIMARY_CATION, "C(>>C"])
    assert (first.added, first.skipped, first.errors, first.warnings) == (5, 1, 2, 1)
    again = bench.add([SN2, "C(>>C"])
    assert (again.added, again.skipped, again.change) == (0, 2, None)


def test_a_step_keeps_every_source_and_their_text_stays_whole(bench):
    papers = "Author A.; Author B. 1999", "Author A.; Author C. 2004", " spaced\n"
    bench.add(SN2, citation=papers[0], licence="CC0", conditions="stir 1 h; filter; stir 1 h")
    assert bench.add(SN2, citation=papers[1], licence="MIT").new_sources == 1
    bench.add(respelled(SN2, 1), "val", citation=papers[2])
    bench.tag([1, 2], "exam")
    bench.merge_steps([1, 2])
    kept = bench.step(1)
    assert tuple(source.fields["citation"] for source in kept.sources) == papers
    assert (kept.conditions, kept.tags, kept.given_split) == ("stir 1 h; filter; stir 1 h", ("exam",), "val")
    assert {source["licence"] for source in bench.create_snapshot("v1").manifest["sources"]} == {"CC0", "MIT", None}
    assert bench.add(respelled(SN2, 1), citation="a fourth").added == 0 and len(bench.step(1).sources) == 4


def test_an_unreadable_record_keeps_its_file_line_and_text(bench, tmp_path):
    (tmp_path / "mine.txt").write_text(f"{SN2}\n\nC(>>C 1=2\n")
    bench.import_file(tmp_path / "mine.txt")
    assert bench.steps(code="unreadable").select("file", "line", "text").rows() == [("mine.txt", 3, "C(>>C 1=2")]


def test_importing_again_does_not_undo_curation_but_drawing_the_original_again_stores_it(bench):
    bench.add([MISSING_ARROW, SN2, PROTONATION])
    bench.apply_fix(1)
    bench.reject(2)
    bench.change_spectator(3, "water")
    again = bench.add([MISSING_ARROW, SN2, PROTONATION])
    assert (again.added, again.skipped_by_status["rejected"]) == (0, 1)
    assert (drawn := bench.add_drawn(Record(PROTONATION, "editor"))).added and drawn.id == 4
    assert (drawn := bench.add_drawn(Record(SN2, "editor"))).status == "rejected" and not drawn.added


def test_a_projects_own_export_adds_no_step(bench, tmp_path):
    bench.add([MISSING_ARROW, "CCBr.[I-]>>CCI.[Br-]"], citation="a; b", mechanism="Two")
    bench.apply_fix(1)
    bench.change_spectator(2, "THF")
    saved = bench.create_snapshot("v1")
    bench.export(saved, tmp_path / "own.csv")
    assert bench.import_file(tmp_path / "own.csv").added == 0 and bench.create_snapshot("v2").hash == saved.hash


@pytest.mark.parametrize("second_name", ["a.txt", "b.txt"])
def test_undoing_an_import_leaves_what_a_later_one_also_supplied(bench, tmp_path, second_name):
    (tmp_path / "a.txt").write_text(f"{SN2}\n{PROTONATION}")
    first = bench.import_file(tmp_path / "a.txt").change
    (tmp_path / second_name).write_text(f"{substitution(1)}\n{SN2}")
    second = bench.import_file(tmp_path / second_name).change
    assert len(bench.step(1).sources) == len({"a.txt", second_name})
    bench.undo(first)
    assert bench.steps()["id"].to_list() == [1, 3]
    bench.undo(second)
    assert not len(bench.steps()) and bench.add(PROTONATION).added == 1


def test_the_preview_says_what_the_import_will_do(bench):
    bench.add(SN2)
    preview = bench.preview_import("in.txt", "\n".join([SN2, PRIMARY_CATION, PRIMARY_CATION]).encode())
    assert (preview.records, preview.summary.added, preview.summary.skipped, len(bench.steps())) == (3, 1, 2, 1)
    assert vars(bench.import_previewed(preview)) == vars(preview.summary) | {"change": 2}


def test_a_split_can_be_given_later_and_is_not_loosened(bench):
    bench.add(SN2)
    assert bench.add(SN2, "val").split_set == 1
    assert bench.add(SN2, "train").split_kept == 1
    assert bench.create_snapshot("v1").steps()["split"].to_list() == ["val"]
    assert bench.add(SN2, "test").split_kept == 1


def test_every_change_records_who_and_why(bench):
    bench.add(PRIMARY_CATION)
    bench.undo(bench.as_reviewer("ben").accept(1, "gas phase").change)
    bench.edit(1, SN2, fields={"notes": "redrawn"})
    assert [(e.change.action, e.author, e.revision, e.before, e.after) for e in bench.step_history(1)[:3]] == [
        ("edit", "ana", 2, {"text": PRIMARY_CATION}, {"notes": "redrawn", "text": SN2}),
        ("undo", "ana", None, {"vote by ben": "accept: gas phase"}, {}),
        ("accept", "ben", None, {}, {"vote by ben": "accept: gas phase"}),
    ]
    bench.revert(1, 1)
    assert (bench.step(1).step, bench.step(1).revision) == (PRIMARY_CATION, 3)


def test_a_write_to_what_has_changed_since_it_was_seen_is_refused_whole(bench):
    bench.add([SN2, PROTONATION], notes="a")
    seen, ben = bench.stored([1, 2]), bench.as_reviewer("ben")
    ben.change_spectator(2, "water")
    ben.edit(1, fields={"notes": "ben's"})
    for write in (bench.accept, lambda steps: bench.tag(steps, "x"), bench.merge_steps):
        with pytest.raises(StaleError, match=r"Step 2 has been changed by ben \(add spectator\)"):
            write(seen)
    with pytest.raises(StaleError, match="Step 1 has been changed by ben"):
        bench.edit(seen[0], fields={"notes": "mine"})
    assert len(bench.history()) == 3


@pytest.mark.parametrize("later", ["accept", "edit"])
def test_undo_neither_overwrites_nor_voids_a_colleagues_work(bench, later):
    imported, edited = bench.add(SN2).change, bench.change_spectator(1, "water").change
    ben = bench.as_reviewer("ben")
    theirs = (ben.accept(1) if later == "accept" else ben.edit(1, PROTONATION)).change
    for mine in (edited, imported):
        with pytest.raises(StaleError, match="by ben" if mine == edited else "Step 1"):
            bench.undo(mine)
    assert bench.undo_and_redo(before=edited)[0].id == imported
    ben.undo(theirs)
    assert bench.undo().change.id == edited and bench.undo().outcome.statuses == {1: "removed"}
    with pytest.raises(ConflictError, match="undone already"):
        bench.undo(imported)
    assert bench.undo(bench.undo_and_redo()[1]).outcome.statuses == {1: "pending"}


@pytest.mark.parametrize("status", ["merged", "removed"])
def test_work_on_a_step_that_is_gone_is_refused_and_not_lost(bench, status):
    bench.add(SN2)
    imported = bench.add(respelled(SN2, 1)).change
    bench.merge_steps([1, 2]) if status == "merged" else bench.undo(imported)
    writes = [
        lambda: bench.edit(2, PROTONATION),
        lambda: bench.tag(2, "exam"),
        lambda: bench.split_step(2, [PROTONATION, PRIMARY_CATION]),
        lambda: bench.accept(2),
        lambda: bench.create_mechanism("Hydrolysis", [2]),
    ]
    for write in writes:
        with pytest.raises(ConflictError, match=f"Step 2 has been {status}"):
            write()
    assert len(bench.history()) == 3


def test_files_are_imported_even_if_nobody_reads_the_summaries(bench, tmp_path):
    (tmp_path / "a.txt").write_text(SN2)
    bench.import_files([tmp_path / "a.txt"])
    assert len(bench.steps()) == 1


def test_fields_from_python_are_read_as_a_json_files_would_be(bench):
    bench.add(SN2, citation=None, tags=["exam", "a;b"], temperature=25)
    assert (bench.step(1).sources[0].fields, bench.step(1).tags) == ({"temperature": "25"}, ("exam", "a;b"))
    bench.tag(1, "a;b", remove=True)
    assert bench.step(1).tags == ("exam",)


def test_a_label_can_be_edited_alone(bench):
    bench.add(enolate := "[O-:1][CH:2]=[CH2:3].[H+:4]>>[O:1]=[CH:2][CH2:3][H:4] 1=2;2,3=3,4")
    assert bench.step(1).source != "n:1"
    bench.edit(1, source="n:1")
    assert (bench.step(1).text, bench.step(1).source) == (enolate, "n:1")


def test_changed_rules_reach_the_stored_steps_of_an_open_project(bench):
    bench.add(PRIMARY_CATION)
    (bench.folder / "curlyarrow.toml").write_text('[checks]\noff = ["primary-cation"]')
    assert "primary-cation" not in bench.step(1).codes and bench.step(1).revision == 1


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda bench: bench.add(SN2, split="testing-ish"), InvalidError),
        (lambda bench: bench.add([1]), InvalidError),
        (lambda bench: bench.import_file("a.txt", kind="steps"), InvalidError),
        (lambda bench: bench.steps(colour="red"), InvalidError),
        (lambda bench: bench.steps(scope="left"), InvalidError),
        (lambda bench: bench.steps(status="done"), InvalidError),
        (lambda bench: bench.steps(reaction_type="proton transfr"), InvalidError),
        (lambda bench: bench.steps(orbital_pair="n-pi*"), InvalidError),
        (lambda bench: bench.steps(code="octett"), InvalidError),
        (lambda bench: bench.steps(element="Xx"), InvalidError),
        (lambda bench: bench.create_mechanism("Slip", [1, "C(("]), InvalidError),
        (lambda bench: bench.merge(bench.folder / "nowhere"), NotFoundError),
        (lambda bench: bench.accept("one"), InvalidError),
        (lambda bench: bench.accept([]), InvalidError),
        (lambda bench: bench.accept(9), NotFoundError),
        (lambda bench: bench.as_reviewer(" ").reject(1), InvalidError),
        (lambda bench: bench.vote(1, "maybe"), InvalidError),
        (lambda bench: bench.merge_steps([1]), InvalidError),
        (lambda bench: bench.edit(1, fields={"mechanism": "x"}), InvalidError),
        (lambda bench: bench.mechanism("none"), NotFoundError),
        (lambda bench: bench.undo(9), NotFoundError),
        (lambda bench: bench.create_snapshot("v1", split_by="colour"), InvalidError),
        (lambda bench: bench.export("v1", "a.csv"), NotFoundError),
        (lambda bench: bench.predict("C", mode="ionic"), InvalidError),
        (lambda bench: bench.pathways("C", colour="red"), InvalidError),
        (lambda bench: bench.merge(bench.folder), InvalidError),
        (lambda bench: Workbench(None), InvalidError),
    ],
)
def test_a_bad_argument_is_an_error_of_its_kind_that_names_no_command(one_step, call, kind):
    with pytest.raises(CurlyarrowError) as raised:
        call(one_step)
    assert isinstance(raised.value, kind) and "--" not in str(raised.value) and "`" not in str(raised.value)
    assert len(one_step.history()) == 1


@pytest.fixture(scope="module")
def one_step(tmp_path_factory):
    bench = Workbench.create(tmp_path_factory.mktemp("one"), "ana")
    bench.add(SN2)
    return bench


WRITER = """
import sys
from curlyarrow.apps.api import Workbench
bench = Workbench(sys.argv[1], sys.argv[2])
for i in range(6):
    bench.tag(1, f"{sys.argv[2]}-{i}")
bench.accept(1)
"""


def test_four_processes_writing_to_one_step_lose_nothing(bench):
    bench.add(SN2)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, bench.folder, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    step = bench.step(1)
    assert sorted(step.tags) == [f"{name}-{i}" for name in "abcd" for i in range(6)] and len(step.votes) == 4
