import os
import subprocess
import sys

import pytest

from support import run_in_new_process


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


@pytest.mark.parametrize("command", ["predict", "pathway"])
def test_asking_a_model_leaves_out_what_only_torchs_compiler_needs(command, tmp_path):
    result = run_in_new_process(command, "N.Cl", cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0 and "torch.nn.functional" in result.stderr
    assert "torch._decomp.decompositions" not in result.stderr
