import json
import shutil

import pytest

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.db.versions.compare import StepChange
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN1, SN2, respelled, substitution

REVERSE = "CO.[Br-]>>CBr.[OH-]"


def splits(snapshot):
    return dict(snapshot.steps().select("id", "split").iter_rows())


def test_what_a_snapshot_holds(bench):
    bench.add([SN2, respelled(SN2, 1), MISSING_ARROW, PRIMARY_CATION, PROTONATION, substitution(1)], licence="CC0")
    bench.reject(5)
    bench.accept(2)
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
    assert bench.snapshot(first.hash[:8]).name == "all"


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


def test_a_step_keeps_its_split_through_edits(bench):
    bench.add(map(substitution, range(30)))
    before = splits(bench.create_snapshot("v1"))
    for number in before:
        bench.edit(number, substitution(number + 100))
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


def test_a_scaffold_split_keeps_a_ring_system_on_one_side(bench):
    rings = [f"C1{'C' * size}C1" for size in range(1, 25)]
    bench.add(f"[OH-].{ring}{'C' * n}Br>>{ring}{'C' * n}O.[Br-]" for ring in rings for n in (1, 2, 3))
    found = list(splits(bench.create_snapshot("v1", split_by="scaffold")).values())
    assert found[::3] == found[1::3] == found[2::3] and len(set(found)) > 1


def test_a_locked_benchmark_never_reaches_training(bench):
    bench.add([SN2, REVERSE, substitution(1)], "train")
    bench.create_snapshot("before")
    (bench.folder / "exam.txt").write_text(f"{respelled(SN2, 5)}\n{PROTONATION}")
    assert bench.lock(bench.folder / "exam.txt") == 2 and bench.history(1)[0].action == "lock"
    bench.add(PROTONATION.replace(">>", ".O>>O."))
    assert splits(bench.create_snapshot("after")) == {3: "train", 4: "test"}
    (bench.folder / "curlyarrow.toml").write_text('[checks]\noff = ["no-change"]')
    assert splits(Workbench(bench.folder).create_snapshot("rechecked")) == {3: "train", 4: "test"}


def test_diff_and_restore(bench):
    bench.add([SN2, PROTONATION, MISSING_ARROW])
    old = bench.create_snapshot("v1")
    bench.edit(1, fields={"notes": "new"})
    bench.reject([2, 3])
    bench.add(PRIMARY_CATION)
    expected = [
        StepChange("changed", 1, SN2, {"notes": (None, "new")}),
        StepChange("added", 4, PRIMARY_CATION),
        StepChange("removed", 2, PROTONATION),
    ]
    assert list(bench.diff(old, None).entries()) == expected
    new = bench.create_snapshot("v2")
    assert list(bench.diff(old, new).entries()) == expected

    assert bench.restore(old).steps == 4
    assert bench.create_snapshot("restored").hash == old.hash and bench.steps()["id"].to_list() == [1, 2, 3]
    bench.undo()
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


def test_a_step_given_to_two_splits_is_held_out_in_either_order(bench, tmp_path):
    rows = (SN2, "train"), (SN2, "test"), (PROTONATION, "val"), (PROTONATION, "train")
    (tmp_path / "in.tsv").write_text("reaction\tsplit\n" + "\n".join(map("\t".join, rows)))
    bench.import_file(tmp_path / "in.tsv")
    assert splits(bench.create_snapshot("v1")) == {1: "test", 2: "val"}


def test_a_snapshot_that_fails_freezes_nothing(bench, monkeypatch):
    bench.add(map(substitution, range(20)))
    with monkeypatch.context() as patch, pytest.raises(CurlyarrowError, match="Cannot write"):
        patch.setattr("curlyarrow.db.versions.create.write_parquet", lambda table, path: (path / "nowhere").read_text())
        bench.create_snapshot("v1")
    assert bench.add(map(substitution, range(20)), "test").split_set == 20
    assert set(splits(bench.create_snapshot("v1")).values()) == {"test"}


def test_a_snapshot_that_the_store_never_heard_of_still_freezes_its_splits(bench, project):
    bench.add(map(substitution, range(20)))
    older = project.store.path.read_bytes()
    before = splits(bench.create_snapshot("v1"))
    project.store.path.write_bytes(older)
    bench.add(map(substitution, range(20)), "test")
    assert splits(bench.create_snapshot("v2")) == before


def test_enantiomers_share_a_split(bench):
    pairs = [
        f"[I-].{'C' * n}C[C{mark}H](C)CBr>>{'C' * n}C[C{mark}H](C)CI.[Br-]"
        for n in range(1, 41)
        for mark in ("@", "@@")
    ]
    bench.add(pairs)
    found = list(splits(bench.create_snapshot("v1")).values())
    assert len(found) == 80 and found[::2] == found[1::2] and len(set(found)) > 1


def test_the_scheme_is_the_projects_until_it_is_changed(bench):
    bench.add(
        f"[OH-].C1{'C' * size}C1{'C' * n}Br>>C1{'C' * size}C1{'C' * n}O.[Br-]" for size in range(1, 15) for n in (1, 2)
    )
    by_scaffold = bench.create_snapshot("v1", split_by="scaffold")
    assert bench.snapshot_to_train_on().name == "v1" and bench.create_snapshot("v2").hash == by_scaffold.hash
    assert bench.create_snapshot("v3", split_by="family").hash != by_scaffold.hash and bench.split_scheme() == "family"


@pytest.mark.parametrize("worked_on_since", [False, True])
def test_an_older_store_is_restored_from_the_snapshots_own_rows(bench, project, tmp_path, worked_on_since):
    bench.add([*map(substitution, range(6)), MISSING_ARROW])
    bench.reject(3)
    shutil.copy(project.store.path, tmp_path / "older")
    bench.add(map(substitution, range(6, 10)), citation="later")
    bench.add(SN1, mechanism="SN1")
    bench.edit(1, substitution(50))
    bench.reject(2)
    bench.accept([3, 8])
    saved = bench.create_snapshot("v2")
    shutil.copy(tmp_path / "older", project.store.path)
    for number in range(8 if worked_on_since else 0):
        bench.add([substitution(100 + number), substitution(200 + number)])
    before = bench.steps()["step"].to_list()

    assert not bench.restore("v2").from_history
    again = bench.create_snapshot("again")
    assert again.hash == saved.hash and again.manifest["counts"]["status"] == saved.manifest["counts"]["status"]
    assert bench.step(7).severity == "error" and bench.step(7).status == "pending"
    bench.undo()
    assert bench.steps()["step"].to_list() == before


def test_a_diff_lists_new_sources_and_mechanisms_in_plain_words(bench):
    bench.add(SN2, citation="Paper B", mechanism="Hydrolysis")
    bench.create_snapshot("v1")
    bench.add(SN2, citation="Paper A")
    bench.create_mechanism("Another", [1])
    (entry,) = bench.diff("v1").entries()
    assert entry.fields["citation"] == ("Paper B", "Paper A\nPaper B")
    assert entry.fields["mechanism"] == ("Hydrolysis", "Another\nHydrolysis")
    assert "{" not in "".join(values.after for values in entry.fields.values())
