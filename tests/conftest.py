import shutil
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import settings

from curlyarrow.apps.api import Workbench
from curlyarrow.train.presets import MODEL_KINDS, Preset
from support import DATA, run_in_new_process
lazy from curlyarrow.train.chain.network import Shape

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture
def bench(tmp_path):
    return Workbench.create(tmp_path / "it's a [project]", reviewer="ana")


@pytest.fixture
def project(bench):
    return bench.project


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the reference data is not here; set CURLYARROW_DATA to its folder")
    return DATA


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The demo project, which no test may change, and what making it printed."""
    folder = tmp_path_factory.mktemp("demo") / "curlyarrow-demo"
    result = run_in_new_process("demo", "--no-app", "--project", folder)
    assert result.returncode == 0, result.stderr
    return Workbench(folder), result.stdout


@pytest.fixture
def demo(trained, tmp_path):
    """A copy of it."""
    return Workbench(shutil.copytree(trained[0].project.folder, tmp_path / "demo"), "ana")


@pytest.fixture
def schedule(monkeypatch):
    """Sets how long the `quick` preset is, and makes a `chain` network that starts from scratch a tiny one."""
    monkeypatch.setattr("curlyarrow.train.chain.model.Shape", partial(Shape, width=32, layers=1))

    def shorten(kind, updates, **others):
        quick = replace(MODEL_KINDS[kind].schedules[Preset.QUICK], epochs=10**6, max_updates=updates, **others)
        monkeypatch.setitem(MODEL_KINDS[kind].schedules, Preset.QUICK, quick)

    return shorten
