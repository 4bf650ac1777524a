"""Commands run in this process, which spares each its start-up."""

import json

import pytest
from typer.testing import CliRunner

from curlyarrow.apps.api import ConflictError, InvalidError, Workbench
from curlyarrow.apps.cli import app
from curlyarrow.apps.search_filters import CLASS_FILTERS, RECORD_FILTERS, STRUCTURE_FILTERS
from support import PROTONATION, SN2, substitution

HYDRIDE_LEAVES = "[Cl-:1].[CH3:2][H:3]>>[CH3:2][Cl:1].[H-:3] 1=2;2,3=3"


@pytest.fixture
def command(bench):
    def run(*arguments):
        line = [*map(str, arguments), "--project", str(bench.folder)]
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return [json.loads(row) for row in result.stdout.splitlines()] if "--json" in line else result.stdout

    return run


def test_every_search_filter_is_an_option_that_narrows_the_search(bench, command):
    bench.add(["BrBr>>[Br].[Br]", PROTONATION])
    bench.add(HYDRIDE_LEAVES.replace("[CH3:2]", "F[CH2:2]"), mechanism="Absurd", tags="exam")
    bench.as_reviewer("ben").accept(3)
    wanted = {
        "substructure": ("--substructure", "CF"),
        "scope": ("--substructure", "CCl", "--in", "products"),
        "similar": ("--similar", "CF.[Cl-]"),
        "status": ("--status", "accepted"),
        "mode": ("--mode", "polar", "--element", "c"),
        "reaction_type": ("--type", "Substitution"),
        "orbital_pair": ("--orbital-pair", "n_sigma*", "--element", "c"),
        "code": ("--code", bench.step(3).codes[0]),
        "element": ("--element", "F"),
        "tag": ("--tag", "exam"),
        "mechanism": ("--mechanism", "absurd"),
        "reviewer": ("--reviewer", "ben"),
    }
    assert wanted.keys() == {each.name for each in (*STRUCTURE_FILTERS, *CLASS_FILTERS, *RECORD_FILTERS)}
    for options in wanted.values():
        assert [row["id"] for row in command("search", *options, "--json")] == [3], options
    assert [row["id"] for row in command("search", "--mode", "radical", "--json")] == [1]
    assert command("search", "--orbital-pair", "n_pi*", "--json") == []
    assert len(command("search", "--limit", 10**30, "--json")) == 3


def test_a_backup_is_a_whole_project_and_replaces_nothing(bench, command, tmp_path):
    bench.add([SN2, PROTONATION], citation="Notebook 3")
    bench.accept(1)
    saved = bench.create_snapshot("v1")
    (bench.folder / "curlyarrow.toml").write_text("[review]\nblind = false")
    command("backup", tmp_path / "copy")
    copy = Workbench(tmp_path / "copy")
    assert copy.stored([1, 2]) == bench.stored([1, 2]) and copy.history() == bench.history()
    assert list(copy.verify()) == [("v1", None)] and copy.snapshot().hash == saved.hash
    assert not copy.settings.review.blind
    with pytest.raises(ConflictError, match="already exists"):
        command("backup", tmp_path / "copy")
    with pytest.raises(InvalidError, match="inside the project"):
        command("backup", bench.folder / "copy")


def test_suspects_puts_an_absurd_step_first_and_in_the_queue(bench, command):
    bench.add([SN2, HYDRIDE_LEAVES, PROTONATION])
    first, second = command("suspects", "--top", 2, "--json")
    assert first["id"] == 2 and first["probability"] < second["probability"]
    assert bench.suspects()["id"][0] == 2


def test_ablate_reports_both_models(bench, command, schedule, monkeypatch, tmp_path):
    schedule("chain", 2, batch_size=8)
    monkeypatch.setattr("curlyarrow.train.chain.model._REHEARSED_PER_STEP", 1)
    bench.add([substitution(n).replace(">>", ".O>>O.") for n in range(14)], "train")
    bench.add(map(substitution, range(14, 18)), "val")
    options = "--without", "spectators", "--preset", "quick", "--report", tmp_path / "both.html"
    rows = command("ablate", *options, "--json")
    assert [(row["without"], row["steps"]) for row in rows] == [(None, 4), ("spectators", 4)]
    assert all(row["name"] in (tmp_path / "both.html").read_text() for row in rows)


def test_a_diff_lists_steps_and_mechanisms_as_json(bench, command):
    bench.add(SN2)
    bench.create_snapshot("v1")
    bench.edit(1, fields={"notes": "new"})
    bench.add(PROTONATION, mechanism="Salt")
    assert command("snapshot", "diff", "v1", "--json") == [
        {"change": "changed", "id": 1, "step": SN2, "fields": {"notes": {"before": None, "after": "new"}}},
        {"change": "added", "id": 2, "step": PROTONATION},
        {"change": "mechanism added", "mechanism": "Salt", "before": [], "after": [2]},
    ]
