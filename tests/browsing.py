"""Using the review app as a person would."""

from playwright.sync_api import expect

PATIENCE = 120_000  # ms: on a busy machine, the sketcher alone can take half a minute to load
expect.set_options(timeout=PATIENCE)


def button(page, name, exact=False):
    return page.get_by_role("button", name=name, exact=exact).locator("visible=true").first


def link(page, name):
    return page.get_by_test_id("stMain").get_by_role("link", name=name, exact=True).first


def fresh(page, locator):
    """While a page is redrawn, an element that has moved is there twice."""
    return locator.and_(page.locator(":not([data-stale=true] *)"))


def textbox(page, name):
    return fresh(page, page.get_by_role("textbox", name=name, exact=True))


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def settled(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def reload(page):
    settled(page)  # the address is written last
    page.reload()


def press(page, name, key):
    expect(button(page, name)).to_be_enabled()
    settled(page)
    page.keyboard.press(key)


def fill(page, label, text):
    field = textbox(page, label)
    field.fill(text)
    field.press("Enter")
    field.blur()


def choose(page, label, option):
    fresh(page, page.get_by_role("combobox", name=label)).fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def open_from_sidebar(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()


def is_on_step(page, number):
    expect(link(page, f"Step {number}")).to_be_visible()
    settled(page)


def click_sites(page, *clicks):
    """Each is a site, and how many are selected after it."""
    for site, selected in clicks:
        page.locator(f"[data-site='{site}']").click()
        expect(page.locator(".site.selected")).to_have_count(selected)


def statuses(bench, *numbers):
    return [step.status for step in bench.stored(numbers)]


def download(page, name):
    """The file that a button saves."""
    expect(button(page, name, exact=True)).to_be_enabled()
    settled(page)
    with page.expect_download() as saving:
        button(page, name, exact=True).click()
    return saving.value.path()
