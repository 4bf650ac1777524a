import json

import pytest

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.record import Record
from curlyarrow.db import decisions, history
from curlyarrow.db.history import Change
from curlyarrow.db.versions.benchmarks import lock_benchmark
from curlyarrow.db.versions.compare import diff, restore
from curlyarrow.db.versions.create import Selection, create_snapshot
from curlyarrow.db.versions.snapshot import find_snapshot
from curlyarrow.db.versions.splits import Scheme
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN2, respelled, substitution

REVERSE = "CO.[Br-]>>CBr.[OH-]"


def splits(snapshot):
    return dict(snapshot.steps().select("id", "split").iter_rows())


def test_what_a_snapshot_holds(bench, project):
    bench.add([SN2, respelled(SN2, 1), MISSING_ARROW, PRIMARY_CATION, PROTONATION, substitution(1)], licence="CC0")
    decisions.reject(project, {5: 1}, "ana")
    decisions.accept(project, {2: 1}, "ana")
    first = bench.create_snapshot("all", "the first")
    assert list(splits(first)) == [2, 4, 6]
    assert {name: n for name, n in first.manifest["left_out"].items() if n} == {
        "rejected": 1,
        "errors": 1,
        "exact_duplicates": 1,
    }
    assert first.manifest["sources"] == [{"file": "python", "licence": "CC0", "origin": None, "steps": 3}]
    second = bench.create_snapshot("accepted", accepted_only=True)
    assert list(splits(second)) == [2] and second.manifest["parent"] == {"name": "all", "hash": first.hash}
    assert find_snapshot(project.snapshots, first.hash[:8]).name == "all"


@pytest.mark.parametrize("name", ["v1", "../up", "a/b", ".hidden", ""])
def test_a_name_is_used_once_and_stays_in_its_folder(bench, name):
    bench.add(SN2)
    bench.create_snapshot("v1")
    with pytest.raises(CurlyarrowError):
        bench.create_snapshot(name)


def test_the_hash_depends_on_content_and_not_on_the_order_of_import(tmp_path):
    steps = [*map(substitution, range(30)), SN2, respelled(SN2, 1), respelled(SN2, 2)]
    hashes = []
    for name, ordered in (("a", steps), ("b", steps[::-1]), ("c", steps[1:])):
        bench = Workbench.create(tmp_path / name, name)
        bench.add(ordered)
        hashes.append(bench.create_snapshot(name).hash)
    assert hashes[0] == hashes[1] != hashes[2]


def test_relatives_share_a_split(bench):
    originals = [substitution(n) for n in range(60)]
    bench.add(originals)
    bench.add(text.replace(">>", ".O>>O.") for text in originals)
    bench.add(">>".join(text.split()[0].split(">>")[::-1]) for text in originals)
    snapshot = bench.create_snapshot("v1")
    found = splits(snapshot)
    assert all(found[n] == found[n + 60] == found[n + 120] for n in range(1, 61))
    assert set(found.values()) == {"train", "val", "test"}
    assert [leaks["any"] for leaks in snapshot.manifest["leaks"].values()] == [0, 0]


def test_a_step_keeps_its_split_through_edits(bench, project):
    bench.add(map(substitution, range(30)))
    before = splits(bench.create_snapshot("v1"))
    for number in before:
        decisions.edit(project, number, 1, Record(substitution(number + 100)), Change("ana", "edit"))
    assert splits(bench.create_snapshot("v2")) == before


def test_given_splits_are_respected_and_their_leaks_reported(bench):
    bench.add([SN2, PROTONATION], "train")
    bench.add([REVERSE, respelled(PROTONATION, 1)], "val")
    bench.add(PROTONATION.replace(">>", ".O>>O."))
    snapshot = bench.create_snapshot("v1")
    assert sorted(splits(snapshot).values()) == ["train", "val", "val", "val"]  # the twin in both is not trained on
    assert snapshot.manifest["leaks"] == {
        "val": {"exact": 0, "spectators": 0, "transformation": 0, "reverse": 1, "any": 1}
    }


def test_a_scaffold_split_keeps_a_ring_system_on_one_side(bench, project):
    rings = [f"C1{'C' * size}C1" for size in range(1, 25)]
    bench.add(f"[OH-].{ring}{'C' * n}Br>>{ring}{'C' * n}O.[Br-]" for ring in rings for n in (1, 2, 3))
    found = list(splits(create_snapshot(project, "v1", "ana", "", Selection(scheme=Scheme.SCAFFOLD))).values())
    assert found[::3] == found[1::3] == found[2::3] and len(set(found)) > 1


def test_a_locked_benchmark_never_reaches_training(bench, project):
    bench.add([SN2, REVERSE, substitution(1)], "train")
    bench.create_snapshot("before")
    lock_benchmark(project, "exam", [Record(respelled(SN2, 5)), Record(PROTONATION)])
    bench.add(PROTONATION.replace(">>", ".O>>O."))
    assert splits(bench.create_snapshot("after")) == {3: "train", 4: "test"}
    (project.folder / "curlyarrow.toml").write_text('[checks]\noff = ["no-change"]')
    assert splits(Workbench(project.folder).create_snapshot("rechecked")) == {3: "train", 4: "test"}


def test_diff_and_restore(bench, project):
    bench.add([SN2, PROTONATION, MISSING_ARROW])
    old = bench.create_snapshot("v1")
    decisions.edit(project, 1, 1, Record(SN2, metadata={"notes": "new"}), Change("ana", "edit"))
    decisions.reject(project, {2: 1, 3: 1}, "ana")
    bench.add(PRIMARY_CATION)
    expected = [
        {"change": "changed", "id": 1, "step": SN2, "fields": {"notes": {"before": None, "after": "new"}}},
        {"change": "added", "id": 4, "step": PRIMARY_CATION},
        {"change": "removed", "id": 2, "step": PROTONATION},
    ]
    assert list(diff(project, old, None).entries()) == expected
    new = bench.create_snapshot("v2")
    assert list(diff(project, old, new).entries()) == expected

    assert restore(project, old, "ana") == 4
    assert bench.create_snapshot("restored").hash == old.hash and bench.steps()["id"].to_list() == [1, 2, 3]
    history.undo(project, history.last_change(project, "ana")["id"], "ana")
    assert bench.create_snapshot("undone").hash == new.hash


@pytest.mark.parametrize("damage", ["flip", "delete", "message", "truncate manifest"])
def test_damage_is_detected(bench, damage):
    bench.add(SN2)
    folder = bench.create_snapshot("v1").folder
    steps, manifest = folder / "steps.parquet", folder / "manifest.json"
    bench.snapshot("v1").verify()
    {
        "flip": lambda: steps.write_bytes(steps.read_bytes().replace(b"Br", b"Cl")),
        "delete": steps.unlink,
        "message": lambda: manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"message": "forged"})),
        "truncate manifest": lambda: manifest.write_text("{"),
    }[damage]()
    with pytest.raises(CurlyarrowError, match="damaged"):
        bench.snapshot("v1").verify()
