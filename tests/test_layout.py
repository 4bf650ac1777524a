import ast
import subprocess
import sys

import pytest

from support import ROOT

LAYERS = ["apps", "train", "db", "curate"]
NEVER = {
    "curate": {"duckdb", "torch", "streamlit"},
    "db": {"torch", "streamlit"},
    "train": {"duckdb", "streamlit"},
    "apps": {"duckdb", "rdkit"},
}
SOURCES = sorted(path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py"))


def imports_of(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.parts[: -node.level] if node.level else ()
            yield ".".join((*package, *filter(None, [node.module])))


def test_imports_only_go_down_the_layers():
    for path in SOURCES:
        layer = path.parts[0]
        for name in imports_of(path):
            assert name.split(".")[0] not in {*LAYERS[: LAYERS.index(layer)], *NEVER[layer]}, f"{path} imports {name}"
            if layer == "train" and name.startswith("db"):
                assert name in ("db.versions.snapshot", "db.versions.splits"), f"{path} reaches the live store"


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("curlyarrow.apps.cli", {"rdkit", "polars", "duckdb", "torch", "streamlit"}),
        (
            "curlyarrow.train.fitting.loop, curlyarrow.train.chain.network, curlyarrow.train.chain.beam",
            {"rdkit", "duckdb"},
        ),
    ],
)
def test_heavy_libraries_load_only_where_needed(modules, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert absent.isdisjoint(loaded.split())
