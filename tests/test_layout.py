import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("curlyarrow.apps.cli", {"rdkit", "polars", "duckdb", "torch", "streamlit"}),
        ("curlyarrow.apps.workbench", {"polars", "duckdb", "torch", "streamlit"}),
        ("curlyarrow.train.chain.model, curlyarrow.train.pathways.answer", {"polars", "duckdb"}),
        (
            "curlyarrow.train.fitting.loop, curlyarrow.train.chain.network, curlyarrow.train.chain.beam",
            {"rdkit", "duckdb"},
        ),
    ],
)
def test_heavy_libraries_load_only_where_needed(modules, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert absent.isdisjoint(loaded.split())
