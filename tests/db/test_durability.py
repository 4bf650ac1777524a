"""Nothing acknowledged is lost and nothing is half written, wherever a process dies or a disk fills."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.db.versions.snapshot import snapshot_names
from support import SN2, run_in_new_process, substitution

PRELUDE = """
import itertools, sys
from pathlib import Path
from curlyarrow.apps.api import Workbench
from curlyarrow.db import importing
bench, folder, attempt = Workbench(sys.argv[1], "ana"), Path(sys.argv[1]), sys.argv[2]
importing.BATCH_SIZE = 10
def done(what):
    print(what, flush=True)
"""


def killed_at_random(project, script, attempts=4):
    """Runs the script again and again, killing it some time after it starts work. Gives all that it acknowledged."""
    rng, acknowledged = random.Random(0), []
    for attempt in range(attempts):
        command = [sys.executable, "-c", PRELUDE + script, project.folder, str(attempt)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            acknowledged.append(process.stdout.readline().strip())
            time.sleep(rng.uniform(0, 0.25))
            process.kill()
            acknowledged += [line.strip() for line in process.stdout if line.endswith("\n")]
        assert process.returncode == -signal.SIGKILL
    return acknowledged


def test_a_killed_import_keeps_what_it_acknowledged_and_a_rerun_finishes(bench, project):
    steps = list(map(substitution, range(400)))
    (project.folder / "in.txt").write_text("\n".join(steps))
    script = """
list(bench.import_files([folder / "in.txt"], each=lambda stored: done(stored.row["step"])))
"""
    assert set(killed_at_random(project, script)) <= set(bench.steps()["step"])
    bench.import_file(project.folder / "in.txt")
    assert bench.steps()["step"].to_list() == steps


def test_a_killed_edit_is_all_or_nothing(bench, project):
    bench.add(map(substitution, range(5)))
    script = """
for i in itertools.count():
    bench.tag(range(1, 6), f"<{attempt}.{i}>")
    done(f"<{attempt}.{i}>")
"""
    acknowledged = killed_at_random(project, script)
    (tags,) = {step.tags for step in bench.stored(range(1, 6))}
    assert set(acknowledged) <= set(tags) and len(bench.step_history(1)) == len(tags) + 1


def test_a_killed_snapshot_is_whole_or_absent(bench, project):
    bench.add(map(substitution, range(200)))
    script = """
for i in itertools.count():
    done(bench.create_snapshot(f"v{attempt}.{i}").name)
"""
    assert set(killed_at_random(project, script)) <= set(snapshot_names(project.snapshots))
    for name in snapshot_names(project.snapshots):
        bench.snapshot(name).verify()
    assert bench.create_snapshot("last").hash == bench.snapshot("v0.0").hash


def test_a_killed_export_is_whole_or_absent(bench, project):
    bench.add(map(substitution, range(60)))
    bench.export(bench.create_snapshot("v1"), whole := project.folder / "whole.rdf")
    script = """
for i in itertools.count():
    bench.export(bench.snapshot(), folder / f"{attempt}.{i}.rdf")
    done(f"{attempt}.{i}.rdf")
"""
    acknowledged = killed_at_random(project, script)
    written = {path.name: path.read_bytes() for path in project.folder.glob("*.rdf")}
    assert set(acknowledged) <= written.keys() and set(written.values()) == {whole.read_bytes()}


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize(
    "command",
    [
        ("import", "more.txt"),
        ("snapshot", "create", "v2"),
        *(("export", "v1", "-o", f"a.{e}") for e in ("txt", "parquet", "xlsx", "sqlite")),
    ],
    ids=" ".join,
)
def test_a_failed_write_is_reported_and_changes_nothing(bench, project, command):
    bench.add(map(substitution, range(200)))
    bench.create_snapshot("v1")
    (project.folder / "more.txt").write_text("\n".join(map(substitution, range(200, 300))))
    result = run_in_new_process(*command, cwd=project.folder, preexec_fn=full_disk)
    assert result.returncode == 1 and result.stderr.startswith("Error: Cannot") and "Traceback" not in result.stderr
    assert (
        len(bench.steps()) == 200
        and snapshot_names(project.snapshots) == ["v1"]
        and not list(project.folder.glob("a.*"))
    )


def test_a_backup_made_during_writes_is_consistent(bench, project, tmp_path):
    bench.add(map(substitution, range(5)))
    bench.create_snapshot("v1")
    script = """
for i in itertools.count():
    done(bench.tag(range(1, 6), str(i)))
"""
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + script, project.folder, "0"], stdout=subprocess.PIPE
    ) as writer:
        writer.stdout.readline()
        project.back_up(tmp_path / "copy")
        writer.kill()
    copy = Workbench(tmp_path / "copy")
    (tags,) = {step.tags for step in copy.stored(range(1, 6))}
    assert tags and copy.snapshot("v1").hash == bench.snapshot("v1").hash


def test_a_newer_project_is_refused_and_left_untouched(bench, project):
    with project.store.transaction() as connection:
        connection.execute("INSERT INTO migrations VALUES ('9999-future')")
    before = project.store.path.read_bytes()
    with pytest.raises(CurlyarrowError, match="newer curlyarrow"):
        Workbench(project.folder).add(SN2)
    assert project.store.path.read_bytes() == before


@pytest.mark.parametrize("size", [0, 100, 20_000, 300_000])
def test_a_truncated_store_is_called_damaged(bench, project, size):
    bench.add(map(substitution, range(50)))
    project.store.path.write_bytes(project.store.path.read_bytes()[:size])
    with pytest.raises(CurlyarrowError, match=r"is damaged .* backup"):
        Workbench(project.folder).steps()


def test_a_question_mark_in_the_path_is_named(bench, tmp_path):
    for attempt in (
        lambda: Workbench.create(tmp_path / "why?"),
        lambda: Workbench(bench.folder.rename(tmp_path / "a?")),
    ):
        with pytest.raises(CurlyarrowError, match=r"a \? in it"):
            attempt()
    assert not (tmp_path / "why?").exists()


def test_a_read_only_project_can_be_read_and_is_left_untouched(bench, tmp_path, monkeypatch):
    bench.add(SN2)
    bench.create_snapshot("v1")
    (bench.folder / "curlyarrow.toml").write_text('[checks]\noff = ["no-change"]')  # so that it must be checked again
    for lock in (*bench.folder.glob("*.lock"), *bench.folder.glob("*.gate")):
        lock.unlink()
    before = {path: path.stat().st_mtime_ns for path in bench.folder.rglob("*")}
    monkeypatch.setattr("curlyarrow.db.project._is_writable", lambda folder: False)  # root may write anywhere
    reader = Workbench(bench.folder, "ben")
    assert len(reader.steps()) == reader.export("v1", tmp_path / "out.csv").steps == 1 and reader.jobs() == []
    assert not len(reader.diff("v1").changed) and reader.browsable().exists()
    for write in (lambda: reader.accept(1), lambda: reader.create_snapshot("v2")):
        with pytest.raises(CurlyarrowError, match="read-only"):
            write()
    assert {path: path.stat().st_mtime_ns for path in bench.folder.rglob("*")} == before


def test_a_dask_cluster_gives_the_same_results(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    from curlyarrow.curate.parallel import map_items
    from curlyarrow.train.chain.examples import step_graph

    steps, results = list(map(substitution, range(40))), []
    with distributed.LocalCluster(1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for name in ("local", "cluster"):
            bench = Workbench.create(tmp_path / name, "ana")
            bench.add(steps)
            results.append((bench.steps().rows(), [graph.atoms.tolist() for graph in map_items(step_graph, steps)]))
            monkeypatch.setenv("CURLYARROW_CLUSTER", cluster.scheduler_address)
        assert next(map_items(lambda _: os.getpid(), [0])) != os.getpid()
    assert results[0] == results[1]
