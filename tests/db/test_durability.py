"""Nothing acknowledged is lost and nothing is half written, wherever a process dies or a disk fills."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import duckdb
import pytest

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.db import history, migrations
from curlyarrow.db.project import Project
from curlyarrow.db.versions.export import export
from curlyarrow.db.versions.snapshot import snapshot_names
from support import ROOT, SN2, run, substitution

PRELUDE = """
import itertools, sys
from pathlib import Path
from curlyarrow.apps.api import Workbench
from curlyarrow.db import decisions, importing, search
from curlyarrow.db.history import Change
from curlyarrow.db.versions.export import export
from curlyarrow.curate.formats.read import read_file
bench = Workbench(sys.argv[1], "ana")
project, folder, attempt = bench.project, Path(sys.argv[1]), sys.argv[2]
importing._BATCH = 10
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
    steps = list(map(substitution, range(900)))
    (project.folder / "in.txt").write_text("\n".join(steps))
    script = """
importing.import_records(project, read_file(folder / "in.txt"), Change("ana", "import"), lambda row: done(row["step"]))
"""
    assert set(killed_at_random(project, script)) <= set(bench.steps()["step"])
    bench.import_file(project.folder / "in.txt")
    assert bench.steps()["step"].to_list() == steps


def test_a_killed_edit_is_all_or_nothing(bench, project):
    bench.add(map(substitution, range(5)))
    script = """
for i in itertools.count():
    decisions.tag(project, dict(search.search(project, search.Query()).iter_rows()), f"<{attempt}.{i}>", "ana")
    done(f"<{attempt}.{i}>")
"""
    acknowledged = killed_at_random(project, script)
    ((metadata, revision),) = bench.steps().select("metadata", "revision").unique().rows()
    assert all(tag in metadata for tag in acknowledged)
    assert len(history.step_history(project, 1)) == revision == metadata.count("<") + 1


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
    export(bench.create_snapshot("v1"), whole := project.folder / "whole.rdf")
    script = """
for i in itertools.count():
    export(bench.snapshot(), folder / f"{attempt}.{i}.rdf")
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
    result = run(*command, cwd=project.folder, preexec_fn=full_disk)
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
    done(decisions.tag(project, dict(search.search(project, search.Query()).iter_rows()), str(i), "ana"))
"""
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + script, project.folder, "0"], stdout=subprocess.PIPE
    ) as writer:
        writer.stdout.readline()
        project.back_up(tmp_path / "copy")
        writer.kill()
    copy = Workbench(tmp_path / "copy")
    (revision,) = copy.steps()["revision"].unique()
    assert revision > 1 and copy.snapshot("v1").hash == bench.snapshot("v1").hash


def test_a_newer_project_is_refused_and_left_untouched(bench, project):
    with project.store.turn() as connection:
        connection.execute("INSERT INTO migrations VALUES ('9999-future')")
    before = project.store.path.read_bytes()
    with pytest.raises(CurlyarrowError, match="newer curlyarrow"):
        Workbench(project.folder).add(SN2)
    assert project.store.path.read_bytes() == before


def test_migrations_run_once_and_a_failed_one_leaves_no_trace(bench, project, monkeypatch):
    bench.add(SN2)
    monkeypatch.setitem(migrations.MIGRATIONS, "next", "CREATE TABLE extra (n INT); SELECT nonsense")
    with pytest.raises(duckdb.Error):
        Project(project.folder).store.rows("SELECT 1")
    monkeypatch.setitem(migrations.MIGRATIONS, "next", "CREATE TABLE extra AS SELECT count(*) AS n FROM steps")
    for _ in range(2):
        assert Project(project.folder).store.rows("FROM extra") == [{"n": 1}]


@pytest.mark.parametrize(
    "archive", sorted((ROOT / "tests" / "fixtures").glob("project-*.tar.xz")), ids=lambda p: p.name
)
def test_a_project_saved_by_each_released_format_opens_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path, filter="data")
    bench = Workbench(tmp_path)
    assert dict(bench.steps().group_by("status").len().iter_rows()) == {"pending": 59, "accepted": 1}
    assert [revision["action"] for revision in history.step_history(bench.project, 1)] == [
        "accept",
        "add spectator",
        "import",
    ]
    saved = bench.snapshot("v1")
    saved.verify()
    assert bench.create_snapshot("again").hash == saved.hash
    assert bench.predict("CC(=O)O.[OH-]")[0].products == "CC(=O)[O-].O"
    for path in tmp_path.glob("predicted-*.json"):
        model, reactants, products, probability = json.loads(path.read_text())
        (first,) = bench.predict(reactants, 1, model=model)
        assert (first.products, first.probability) == (products, pytest.approx(probability, abs=0.01))


def test_a_dask_cluster_gives_the_same_results(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    from curlyarrow.curate.parallel import map_items
    from curlyarrow.train.mechanistic.features import step_graph

    steps, results = list(map(substitution, range(40))), []
    with distributed.LocalCluster(1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for name in ("local", "cluster"):
            bench = Workbench.create(tmp_path / name, "ana")
            bench.add(steps)
            results.append((bench.steps().rows(), [graph.atoms.tolist() for graph in map_items(step_graph, steps)]))
            monkeypatch.setenv("CURLYARROW_CLUSTER", cluster.scheduler_address)
        assert next(map_items(lambda _: os.getpid(), [0])) != os.getpid()
    assert results[0] == results[1]
