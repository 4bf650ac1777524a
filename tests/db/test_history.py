import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.record import Record
from curlyarrow.db import decisions, history
from curlyarrow.db.history import Change, StaleError
from curlyarrow.db.search import fetch_step
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN2, respelled, substitution


def seen(project, *ids):
    return {number: fetch_step(project, number)["revision"] for number in ids}


def state(project):
    return project.store.rows("SELECT * EXCLUDE (revision, change) FROM steps WHERE status != 'removed' ORDER BY id")


def test_import_skips_only_what_is_already_stored_word_for_word(bench):
    first = bench.add([SN2, SN2 + ",", respelled(SN2, 1), MISSING_ARROW, PRIMARY_CATION, "C(>>C"])
    assert (first.added, first.skipped, first.errors, first.warnings) == (5, 1, 2, 1)
    again = bench.add([SN2, "C(>>C"])
    assert (again.added, again.skipped, again.change) == (0, 2, None)
    assert bench.add(SN2, citation="a paper").added == 1


def test_an_unreadable_record_keeps_its_file_line_and_text(bench, tmp_path):
    (tmp_path / "mine.txt").write_text(f"{SN2}\n\nC(>>C 1=2\n")
    bench.import_file(tmp_path / "mine.txt")
    assert bench.steps(code="unreadable").select("file", "line", "text").rows() == [("mine.txt", 3, "C(>>C 1=2")]


def test_importing_again_does_not_undo_curation(bench, project):
    bench.add([MISSING_ARROW, SN2])
    decisions.apply_fix(project, 1, 1, json.loads(fetch_step(project, 1)["findings"])[0]["fix"], "ana")
    decisions.reject(project, {2: 1}, "ana")
    assert bench.add([MISSING_ARROW, SN2]).added == 0


def test_a_split_can_be_given_later_but_not_changed(bench):
    bench.add(SN2)
    assert bench.add(SN2, "val").split_set == 1
    assert bench.add(SN2, "train").split_kept == 1
    assert bench.create_snapshot("v1").steps()["split"].to_list() == ["val"]


def test_every_change_records_who_and_why_and_undo_is_a_new_revision(bench, project):
    bench.add(PRIMARY_CATION)
    change = decisions.accept(project, {1: 1}, "ben", "gas phase")
    history.undo(project, change, "ana")
    revisions = [
        (r["revision"], r["status"], r["who"], r["action"], r["why"]) for r in history.step_history(project, 1)
    ]
    assert revisions == [
        (3, "pending", "ana", "undo", "change 2"),
        (2, "accepted", "ben", "accept", "gas phase"),
        (1, "pending", "ana", "import", "python"),
    ]


def test_a_stale_edit_is_refused_whole(bench, project):
    bench.add([SN2, PROTONATION])
    decisions.reject(project, {2: 1}, "ben")
    before = state(project)
    with pytest.raises(StaleError, match="Step 2 has been changed by ben"):
        decisions.accept(project, {1: 1, 2: 1}, "ana")
    assert state(project) == before and len(history.recent_changes(project, 9)) == 2


def test_undo_does_not_overwrite_a_later_change(bench, project):
    bench.add(SN2)
    mine = decisions.accept(project, {1: 1}, "ana")
    decisions.tag(project, {1: 2}, "exam", "ben")
    with pytest.raises(StaleError):
        history.undo(project, mine, "ana")


def test_an_error_cannot_be_accepted_and_a_decision_needs_a_name(bench, project):
    bench.add(MISSING_ARROW)
    with pytest.raises(CurlyarrowError, match="cannot be accepted"):
        decisions.accept(project, {1: 1}, "ana")
    with pytest.raises(CurlyarrowError, match="name"):
        decisions.reject(project, {1: 1}, " ")


ACTIONS = [
    lambda p: decisions.reject(p, seen(p, 1, 2), "ana"),
    lambda p: decisions.tag(p, seen(p, 2, 3), "') DROP TABLE steps --", "ana"),
    lambda p: decisions.change_spectator(p, seen(p, 1, 2, 3), "THF", "ana"),
    lambda p: decisions.change_spectator(p, seen(p, 1, 3), "THF", "ana", remove=True),
    lambda p: decisions.merge(p, [seen(p, 1, 2)], "ana"),
    lambda p: decisions.keep_distinct(p, seen(p, 1, 2), "exact", "ana"),
    lambda p: decisions.edit(p, 3, seen(p, 3)[3], Record(PRIMARY_CATION), Change("ana", "edit")),
    lambda p: history.revert(p, 3, seen(p, 3)[3], 1, "ana"),
    lambda p: Workbench(p.folder, "ana").add(substitution(5)),
]


@settings(max_examples=8)
@given(st.lists(st.sampled_from(ACTIONS), min_size=3, max_size=6))
def test_any_run_of_actions_can_be_undone_one_by_one(tmp_path_factory, actions):
    bench = Workbench.create(tmp_path_factory.mktemp("undo"), "ben")
    bench.add([SN2, respelled(SN2, 2), PROTONATION], notes="a note")
    project, states = bench.project, {}
    for action in actions:
        before = state(project)
        with suppress(CurlyarrowError):  # there may be no spectator to remove
            action(project)
        if latest := history.last_change(project, "ana"):
            states.setdefault(latest["id"], before)
    for change, before in reversed(states.items()):
        assert history.last_change(project, "ana")["id"] == change
        history.undo(project, change, "ana")
        assert [row | {"reactant_mol": 0, "product_mol": 0} for row in state(project)] == [
            row | {"reactant_mol": 0, "product_mol": 0} for row in before
        ]


def test_changed_rules_reach_the_stored_steps(bench, project):
    bench.add(PRIMARY_CATION)
    (project.folder / "curlyarrow.toml").write_text('[checks]\noff = ["primary-cation"]')
    assert Workbench(project.folder).steps().select("severity", "revision").rows() == [(None, 1)]


WRITER = """
import sys
from curlyarrow.db import decisions, history, project, search
opened = project.Project(sys.argv[1])
for i in range(8):
    while True:
        try:
            decisions.tag(opened, {1: search.fetch_step(opened, 1)["revision"]}, f"{sys.argv[2]}-{i}", sys.argv[2])
            break
        except history.StaleError:
            pass
"""


def test_four_processes_writing_to_one_step_lose_nothing(bench, project):
    bench.add(SN2)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, project.folder, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    tags = json.loads(fetch_step(project, 1)["metadata"])["tags"].split("; ")
    assert sorted(tags) == [f"{name}-{i}" for name in "abcd" for i in range(8)]
