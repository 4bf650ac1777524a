import pytest

from browsing import PATIENCE
from support import chromium, chromium_path


@pytest.fixture(scope="module")
def browser():
    if not chromium_path():
        pytest.skip("Chromium is not on the PATH; install it, or set CHROMIUM")
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    contexts = []

    def make(**options):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 900}, **options))
        contexts[-1].set_default_timeout(PATIENCE)
        return contexts[-1].new_page()

    yield make
    for context in contexts:
        context.close()
