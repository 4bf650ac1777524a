"""Projects that released versions saved open whole.

`curated-schema-1` was made by these changes, at the last version that had store schema 1:

1 import of steps 1 to 3 (3 is 1 respelled, in another mechanism) · 2, 3 SN1's steps 4 and 5 · 4 steps 6 to 8 ·
snapshot v1 · 5 merge of 3 into 1 · 6 tag on 1 and 4 · 7 ana accepts 4 and 6 · 8 ana accepts 7 · 9 ben rejects 7 ·
10 fix of 8 · 11, 12 ben rejects 5, and undoes that · 13 a note on 2 · 14, 15 step 9, undone · a lock · snapshot v2 ·
16 a spectator for 6
"""

import json
import random
import shutil
import subprocess
import sys
import time

import pytest

from curlyarrow.apps.api import Workbench
from support import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
FIRST_PAPER, SECOND_PAPER = "Author A.; Author B. Journal One 1999", "Author A.; Author C. Journal Two 2004"


def unpacked(folder, name="curated-schema-1.tar.xz"):
    shutil.unpack_archive(FIXTURES / name, folder, filter="data")
    return folder


@pytest.fixture
def old(tmp_path):
    return Workbench(unpacked(tmp_path / "old"), "ana")


def assert_whole(bench):
    steps = bench.stored(range(1, 10))
    assert (
        " ".join(step.status for step in steps)
        == "pending pending merged accepted pending pending rejected pending removed"
    )
    assert [(source.mechanism, source.fields["citation"]) for source in steps[0].sources] == [
        ("Saponification A", FIRST_PAPER),
        ("Tandem B", SECOND_PAPER),
    ]
    assert {m.name: [(member.id, member.number) for member in m.members] for m in bench.mechanisms()} == {
        "Saponification A": [(1, "1"), (2, "2")],
        "Tandem B": [(1, "3")],
        "SN1": [(4, "1"), (5, "2")],
    }
    assert len(bench.history(99)) == 16


def test_steps_decisions_and_mechanisms_come_through(old):
    assert_whole(old)
    tagged, overruled = old.stored([4, 7])
    assert (tagged.tags, tagged.inferred, tagged.conditions) == (("exam",), True, "stir 1 h; filter; stir 1 h")
    assert [(vote.reviewer, vote.verdict, vote.reason) for vote in overruled.votes if not vote.settles] == [
        ("ana", "accept", "gas phase"),
        ("ben", "reject", "primary cation"),
    ]
    assert old.step(2).sources[0].fields["notes"] == "checked; twice" and old.step(6).given_split == "val"
    assert [event.change.action for event in old.step_history(6)] == ["add spectator", "accept", "import"]


def test_snapshots_keep_their_hashes_splits_and_locks(old):
    assert [(snapshot.name, snapshot.hash[:8]) for snapshot in old.snapshots()] == [
        ("v1", "ec000ff9"),
        ("v2", "9a9074d0"),
    ]
    assert [problem for _, problem in old.verify()] == [None, None]
    assert "SN1" in [mechanism.about.name for mechanism in old.snapshot("v1").mechanisms()]
    assert old.export("v2", old.folder / "v2.csv").steps == 6 and old.dataset_card("v2") and old.browsable("v2")
    old.add("CCl.[I-]>>CI.[Cl-]")
    old.add(old.step(4).step, "test")
    splits = [
        dict(snapshot.steps().select("id", "split").rows())
        for snapshot in (old.snapshot("v2"), old.create_snapshot("v3"))
    ]
    assert splits[1] == splits[0] | {10: "test"}


def test_every_old_change_can_still_be_undone_or_redone(old):
    assert old.undo(16).outcome.statuses == {6: "accepted"}
    assert old.undo(9).outcome.statuses == {7: "accepted"}
    assert old.undo(15).outcome.statuses == {9: "pending"}
    old.undo()
    for change in (13, 10, 8, 7, 6, 5):
        old.undo(change)
    assert [member.id for member in old.mechanism("Tandem B").members] == [3]
    for change in (4, 3, 2, 1):
        old.undo(change)
    assert not len(old.steps()) and old.mechanisms() == []


def test_an_old_snapshot_can_be_restored_and_an_old_file_is_known_again(old):
    assert old.add("C[C+](C)C.O>>CC(C)(C)[OH2+]", mechanism="SN1", step_number=2, licence="CC0").change is None
    assert old.restore("v1").from_history
    assert [step.status for step in old.stored(range(1, 9))] == ["pending"] * 8 and old.step(8).severity == "error"


def test_copies_that_were_made_before_the_migration_merge(old, tmp_path):
    copy = Workbench(unpacked(tmp_path / "copy"), "ben")
    assert old.merge(copy.folder).is_empty
    copy.reject(4)
    assert old.merge(copy.folder).disputed == (4,)


def test_a_migration_that_is_killed_at_any_point_is_finished_by_the_next_run(tmp_path):
    script = """
import sys, time
from curlyarrow.apps.api import Workbench
from curlyarrow.db.migrations import schema_2
for folder in sys.argv[1:]:
    started = time.monotonic()
    Workbench(folder).steps()
    print(time.monotonic() - started, flush=True)
"""
    rng = random.Random(0)
    for attempt in range(4):
        # The first folder shows how long a migration takes, and the kill falls somewhere in the second.
        folders = [unpacked(tmp_path / f"{attempt}-{number}") for number in range(2)]
        with subprocess.Popen([sys.executable, "-c", script, *folders], stdout=subprocess.PIPE, text=True) as process:
            time.sleep(float(process.stdout.readline()) * (attempt + rng.random()) / 6)
            process.kill()
        assert_whole(Workbench(folders[1]))


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.glob("project-*.tar.xz")))
def test_snapshots_give_the_same_hash_and_models_the_same_predictions(name, tmp_path):
    bench = Workbench(unpacked(tmp_path, name))
    assert dict(bench.steps().group_by("status").len().iter_rows()) == {"pending": 59, "accepted": 1}
    assert bench.create_snapshot("again").hash == bench.snapshot("v1").hash
    predictions = [json.loads(path.read_text()) for path in tmp_path.glob("predicted-*.json")]
    assert len(predictions) == 4
    for model, reactants, products, probability in predictions:
        (first,) = bench.predict(reactants, 1, model=model)
        assert (first.products, first.probability) == (products, pytest.approx(probability, abs=0.01))
