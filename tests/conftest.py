import pytest
from hypothesis import settings

from curlyarrow.apps.api import Workbench
from support import DATA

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
