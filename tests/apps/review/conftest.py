"""The review app in a real browser. The tests share one server, and each starts from an emptied project."""

import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from curlyarrow.apps.api import Workbench
from curlyarrow.db.project import SETTINGS_FILE
from support import served


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    bench = Workbench.create(tmp_path_factory.mktemp("review"), "setup")
    with served("review", "--project", bench.folder, env={"CURLYARROW_REVIEWER": "ana"}) as address:
        yield bench, address


@pytest.fixture
def bench(site, tmp_path):
    project, empty = site[0].project, Workbench.create(tmp_path / "empty").project
    with project.store.locked():
        empty.store.copy_into(project.folder)
    shutil.copy(empty.folder / SETTINGS_FILE, project.folder)
    shutil.rmtree(project.snapshots, ignore_errors=True)
    return Workbench(project.folder, "setup")


@pytest.fixture
def visit(site, new_page):
    """Opens a page in a browser of its own."""
    pages = []

    def open_page(path="", name=None):
        pages.append(page := new_page(base_url=site[1]))
        if name:
            page.context.add_cookies([{"name": "curlyarrow_reviewer", "value": quote(name), "url": site[1]}])
        page.goto(f"/{path}")
        expect(page.locator("h1")).to_be_visible()
        page.wait_for_function("window.curlyarrowFrame")
        return page

    yield open_page
    for page in pages:
        expect(page.get_by_test_id("stException")).to_have_count(0)
