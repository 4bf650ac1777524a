import hashlib
import json
import os
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from typer.testing import CliRunner

from curlyarrow.apps.cli import app
from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.db import fetch
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN1, SN2, respelled, run, run_in_new_process


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def steps(tmp_path):
    (tmp_path / "steps.txt").write_text(
        "\n".join([SN2, "", "nonsense", MISSING_ARROW, PRIMARY_CATION, respelled(SN2, 1)])
    )
    return tmp_path / "steps.txt"


def test_check_reports_every_record_in_order(steps, tmp_path):
    result = run("check", steps, "--json", cwd=tmp_path)
    rows = lines(result)
    assert result.returncode == 1 and [row["line"] for row in rows] == [1, 3, 4, 5, 6]
    assert [[(f["code"], f["severity"]) for f in row["findings"]] for row in rows] == [
        [],
        [("unreadable", "error")],
        [("octet", "error")],
        [("primary-cation", "warning")],
        [],
    ]
    assert (rows[0]["step"], rows[4]["key"], rows[4]["duplicate_of"]) == (SN2, rows[0]["core_key"], 1)
    assert "steps.txt:4: error octet: The arrows put 10 electrons around C:2" in run("check", steps).stdout


def test_warnings_alone_pass_and_a_pipe_is_read():
    assert run_in_new_process("check", "/dev/stdin", input=PRIMARY_CATION).returncode == 0


def test_arrows_gives_a_step_or_null_for_each_line(tmp_path):
    (tmp_path / "in.txt").write_text("CBr.[OH-]>>CO.[Br-]\nCCO>>CC\nnonsense")
    found = [row["step"] for row in lines(run("arrows", "--input", tmp_path / "in.txt", "--json"))]
    assert found[0].endswith(" 1=2;2,3=3") and assess(found[0]).key == assess(SN2).key and found[1:] == [None, None]


def test_arrows_bridges_a_lumped_step_and_says_what_it_added():
    (row,) = lines(run("arrows", "CC(=O)Cl.CN>>CC(=O)NC", "--json"))
    assert (row["step"], len(row["steps"]), row["added"]) == (None, 3, ["Cl"]) and "Cl added" in row["message"]


def test_from_import_to_export(steps, tmp_path):
    folder = tmp_path / "lab"
    assert run_in_new_process("init", folder).returncode == 0
    assert "added 5 steps, skipped 0" in run("import", steps, "--split", "val", "--project", folder).stdout
    again = lines(run_in_new_process("--project", folder, "import", steps, "--json"))
    assert [(row["id"], row["added"]) for row in again] == [(n, False) for n in range(1, 6)]
    here = partial(run_in_new_process, env=os.environ | {"CURLYARROW_PROJECT": str(folder)})
    (status,) = lines(here("status", "--json"))
    assert (status["steps"], status["flagged"], status["exact_duplicates"]) == (5, {"error": 2, "warning": 1}, 1)
    assert [row["id"] for row in lines(here("search", "--substructure", "CBr", "--json"))] == [1, 5]
    assert [(g["kind"], sorted(g["steps"])) for g in lines(here("duplicates", "--json"))] == [("exact", [1, 5])]
    assert [sorted(group["steps"]) for group in lines(here("duplicates", steps, "--json"))] == [[1, 6]]
    here("snapshot", "create", "v1")
    assert [(s["name"], s["steps"]) for s in lines(here("snapshot", "list", "--json"))] == [("v1", 2)]
    assert "Spectators: O" in here("spectators", 4, "--add", "water").stdout
    assert here("snapshot", "diff", "v1").stdout.endswith("0 added, 0 removed, 1 changed.\n")
    here("undo")
    assert [change["action"] for change in lines(here("history", "--json"))] == ["undo", "add spectator", "import"]
    here("export", "v1", "--output", tmp_path / "out.txt")
    assert PRIMARY_CATION in (tmp_path / "out.txt").read_text().splitlines()
    assert here("snapshot", "verify").stdout == "v1 is intact.\n"


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("status --project nowhere", "curlyarrow init"),
        ("init .", "already a project"),
        ("import missing.txt", "check the path"),
        ("import good.txt prose.txt", "holds no steps"),
        ("snapshot create v1", "import or mend"),
        ("train", "import or mend"),
        ("export v1 --output a.txt", "snapshot list"),
        ("browse", "snapshot create"),
        ("predict CCO --model lstm", "curlyarrow train"),
        ("undo 7", "curlyarrow history"),
        ("spectators 99", "curlyarrow search"),
        ("accept 99", "curlyarrow search"),
        ("mechanisms Swern", "curlyarrow mechanisms"),
        ("merge nowhere", "no project in"),
    ],
)
def test_a_mistake_gets_one_sentence_and_changes_nothing(bench, command, advice):
    (bench.project.folder / "good.txt").write_text(SN2)
    (bench.project.folder / "prose.txt").write_text("Dear colleague,\nhere are the steps.")
    result = run(*command.split(), cwd=bench.project.folder)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and advice in result.stderr
    assert not len(bench.steps())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    files = {"train": SN2, "val": PROTONATION, "test": PRIMARY_CATION}
    for split, step in files.items():
        (tmp_path / f"{split}.txt").write_text(step)
    hashes = {split: hashlib.sha256(step.encode()).hexdigest() for split, step in files.items()}
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        local = replace(fetch.DATASETS["pmechdb"], files=hashes, url=f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(fetch.DATASETS, "pmechdb", local)
        yield tmp_path
        server.shutdown()


def test_fetch_shows_the_licence_and_imports_with_splits(bench, mirror):
    command = ["fetch", "pmechdb", "--project", str(bench.project.folder)]
    declined = CliRunner().invoke(app, command, input="n\n")
    assert "CC BY-NC-ND" in declined.stderr and not len(bench.steps())
    CliRunner().invoke(app, command, input="y\n")
    assert bench.steps()["given_split"].to_list() == ["train", "val", "test"]
    assert {source["licence"] for source in bench.create_snapshot("v1").manifest["sources"]} == {"CC BY-NC-ND 4.0"}


@pytest.mark.parametrize(("damage", "message"), [("alter", "not the published file"), ("remove", "Cannot download")])
def test_fetch_imports_nothing_unless_every_file_is_right(bench, mirror, damage, message):
    (mirror / "test.txt").write_text(SN2) if damage == "alter" else (mirror / "test.txt").unlink()
    result = CliRunner().invoke(app, ["fetch", "pmechdb", "--yes", "--project", str(bench.project.folder)])
    assert message in str(result.exception) and not len(bench.steps())


def test_fetch_takes_a_folder_for_its_mirror(bench, mirror):
    assert [summary.added for _, summary in bench.fetch("pmechdb", str(mirror))] == [1, 1, 1]
    (mirror / "val.txt").write_text(SN2)
    with pytest.raises(CurlyarrowError, match=r"val\.txt is not the published file"):
        bench.fetch("pmechdb", str(mirror))


def test_a_group_votes_settles_and_merges_from_the_command_line(bench, tmp_path):
    bench.add([SN2, PROTONATION])
    here, copy = partial(run, cwd=bench.folder), tmp_path / "copy"
    assert "Copied" in here("backup", copy).stdout
    assert [row["status"] for row in lines(here("accept", 1, 2, "--reviewer", "ana", "--json"))] == ["accepted"] * 2
    run("reject", 1, "--reason", "no", "--reviewer", "ben", "--project", copy)
    run("accept", 2, "--reviewer", "ben", "--project", copy)
    assert "Nothing was saved" in here("merge", copy, "--preview").stdout and not len(bench.steps(status="disputed"))
    assert "Disputed: 1." in here("merge", copy).stdout
    (found,) = lines(here("search", "--status", "disputed", "--json"))
    assert [(vote["reviewer"], vote["verdict"]) for vote in found["votes"]] == [("ana", "accept"), ("ben", "reject")]
    (agreement,) = lines(here("agreement", "--json"))
    assert (agreement["alpha"], agreement["by_pair"][0]["reviewers"]) == (0, ["ana", "ben"])
    assert here("settle", 1, "reject", "--reason", "talked").stdout == "Step 1 is rejected.\n"


def test_mechanisms_are_listed_shown_and_changed(bench):
    bench.add(SN1[::-1][1:], mechanism="SN1")
    here = partial(run, cwd=bench.folder)
    (listed,) = lines(here("mechanisms", "--json"))
    assert (listed["name"], [f["code"] for f in listed["findings"]]) == ("SN1", ["unsupplied-species"])
    here("mechanism", "reorder", "SN1", 2, 1)
    shown = here("mechanism", "insert", "SN1", 3, SN1[2]).stdout
    assert "Net reaction: CC(C)(C)Br + 2 O → CC(C)(C)O" in shown and "warning" not in shown
    assert "3 steps. Now 3 accepted." in here("accept", "--mechanism", "SN1").stdout
