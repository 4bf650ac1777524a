"""The review app in a real browser. The tests share one server, and each starts from an emptied project."""

import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.assess import assess
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN2, respelled, served

expect.set_options(timeout=30_000)
HOSTILE = "<img src=x onerror=alert(1)> **bold** [link](http://localhost) :red[x]"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    bench = Workbench.create(tmp_path_factory.mktemp("review"), "setup")
    with served("review", "--project", bench.project.folder, env={"CURLYARROW_REVIEWER": "ana"}) as address:
        yield bench, address


@pytest.fixture
def bench(site, tmp_path):
    """The store is replaced by an empty one, whose history is longer so that no cached result fits it."""
    bench, _ = site
    empty = Workbench.create(tmp_path / "empty").project
    length = bench.project.store.value("SELECT count(*) FROM changes") + 1
    empty.store.rows("INSERT INTO changes SELECT n + 1, n, now(), '', '', '', NULL FROM range(?) AS t(n)", [length])
    with bench.project.store.locked():
        empty.store.copy_into(bench.folder)
    return bench


@pytest.fixture
def visit(site, new_page):
    pages = []

    def open_page(path=""):
        pages.append(new_page())
        pages[-1].goto(f"{site[1]}/{path}")
        expect(pages[-1].locator("h1")).to_be_visible()
        return pages[-1]

    yield open_page
    for page in pages:
        expect(page.get_by_test_id("stException")).to_have_count(0)


def button(page, name):
    return page.get_by_role("button", name=name).locator("visible=true").first


def settled(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def press(page, name, key):
    expect(button(page, name)).to_be_enabled()
    settled(page)
    page.keyboard.press(key)


def fill(page, label, text):
    field = page.get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    field.press("Enter")
    field.blur()


def click_site(page, site, selected):
    page.locator(f"[data-site='{site}']").click()
    expect(page.locator(".site.selected")).to_have_count(selected)


def first_id(bench):
    return bench.steps()["id"][0]


@pytest.mark.parametrize(
    "path", ["overview", "duplicates", "mechanisms", "spectators", "editor", "browse", "import", "versions"]
)
def test_every_page_opens_on_an_empty_project(bench, visit, path):
    page = visit(path)
    settled(page)
    expect(page.locator(".message.error")).to_have_count(0)


def test_accept_reject_and_undo(bench, visit):
    bench.add([PRIMARY_CATION, MISSING_ARROW])
    page = visit()
    expect(page.get_by_text("10 electrons around C:2")).to_be_visible()  # the error comes first
    for mark in (".arrow", ".source", ".sink"):
        expect(page.locator(f"svg {mark}").first).to_be_visible()
    press(page, "Reject", "x")
    expect(page.get_by_text("primary carbocation")).to_be_visible()
    fill(page, "Reason", "gas phase")
    press(page, "Accept", "a")
    expect(page.get_by_text("No flagged step is waiting.")).to_be_visible()
    assert [(vote.reviewer, vote.verdict, vote.reason) for vote in bench.step(1).votes] == [
        ("ana", "accept", "gas phase")
    ]
    press(page, "Undo", "u")
    expect(page.get_by_text("primary carbocation")).to_be_visible()
    assert bench.steps()["status"].to_list() == ["pending"]
    button(page, "Redo").click()
    expect(page.get_by_text("No flagged step is waiting.")).to_be_visible()


def test_a_repeated_press_acts_once(bench, visit):
    bench.add([PRIMARY_CATION, "C" + PRIMARY_CATION.replace(">>", ">>C")])
    page = visit()
    expect(page.get_by_text("1 of 2")).to_be_visible()
    settled(page)
    button(page, "Accept").evaluate("button => { button.click(); button.click(); button.click(); }")
    expect(page.get_by_text("1 of 1")).to_be_visible()
    settled(page)
    assert bench.steps().select("status", "revision").rows() == [("accepted", 1), ("pending", 1)]
    expect(page.locator(".message.error")).to_have_count(0)


def test_apply_a_fix(bench, visit):
    bench.add(MISSING_ARROW)
    page = visit()
    press(page, "Apply fix", "f")
    expect(page.get_by_text("No flagged step is waiting.")).to_be_visible()
    assert bench.steps()["key"].to_list() == [assess(MISSING_ARROW + ";2,3=3").key]


def test_merge_a_duplicate_and_then_all(bench, visit):
    bench.add([SN2, PROTONATION], citation="Paper A")
    bench.add([respelled(SN2, 1), respelled(PROTONATION, 1)], citation="Paper B")
    page = visit("duplicates")
    expect(page.locator("mark", has_text="Paper B")).to_be_visible()
    press(page, "Merge into", "m")
    expect(page.get_by_text("Group 1 of 1")).to_be_visible()
    page.get_by_text("Preview merging all 1 ").click()
    button(page, "Merge all").click()
    expect(page.get_by_text("No group of this kind")).to_be_visible()
    cited = [[source.fields["citation"] for source in step.sources] for step in bench.stored(bench.steps()["id"])]
    assert cited == [["Paper A", "Paper B"]] * 2


def test_draw_an_sn2_by_clicking_and_carry_it_on(bench, visit):
    page = visit("editor")
    fill(page, "Molecules", "[OH-].CBr")
    for site, selected in (("1", 1), ("2", 0), ("2,3", 1), ("3", 0)):
        click_site(page, site, selected)
    expect(page.get_by_text("polar · substitution")).to_be_visible()
    fill(page, "Mechanism", "Hydrolysis")
    expect(page.get_by_role("textbox", name="Step number")).to_have_value("1")
    button(page, "Save and draw the next step").click()
    expect(page.get_by_role("textbox", name="Molecules")).to_have_value("CO.[Br-]")
    expect(page.get_by_role("textbox", name="Step number")).to_have_value("2")
    assert bench.steps().select("key", "who").rows() == [(assess(SN2).key, "ana")]

    fill(page, "Molecules", "CBr.[OH-]>>CO.[Br-]")
    expect(page.get_by_text("is exactly this step")).to_be_visible()


def test_draw_fish_hooks_to_a_hydrogen(bench, visit):
    page = visit("editor")
    fill(page, "Molecules", "[Cl].Br")
    page.get_by_text("Fish-hooks").click()
    page.get_by_text("Hydrogens").click()
    for site, selected in (("1", 1), ("3", 0), ("2,3", 1), ("1", 2), ("3", 0), ("2,3", 1), ("2", 0)):
        click_site(page, site, selected)
    press(page, "Save", "s")
    expect(page.get_by_text("Last saved")).to_be_visible()
    assert bench.steps()["reaction_type"].to_list() == ["abstraction"]


def test_sketch_molecules_in_ketcher(bench, visit):
    page = visit("editor")
    page.get_by_text("Sketch", exact=True).click()
    frame = page.frame_locator("iframe")
    frame.get_by_title("Benzene").click()
    page.locator("iframe").hover(position={"x": 300, "y": 200})
    page.locator("iframe").click(position={"x": 305, "y": 205})
    frame.get_by_role("button", name="Apply").click()
    expect(page.locator("[data-site]")).to_have_count(12)  # six atoms and six bonds


def test_mend_an_unreadable_row(bench, visit):
    bench.add(SN2.replace("[CH3:20][Br", "[CH3:20]([Br"))
    page = visit()
    press(page, "Edit", "e")
    expect(page.get_by_text("a bracket is not closed")).to_be_visible()
    fill(page, "Molecules", SN2)
    button(page, "Save").click()
    expect(page.get_by_text("Last saved")).to_be_visible()
    assert bench.steps().select("step", "revision").rows() == [(SN2, 2)]


def test_add_a_spectator_to_one_step_and_to_many(bench, visit):
    bench.add([SN2, PROTONATION])
    page = visit("spectators")
    press(page, "Add", "1")
    expect(button(page, "Remove")).to_be_visible()
    assert bench.steps()["spectators"].to_list() == [["[Na+]"], []]
    page.get_by_text("All that match a filter").click()
    expect(page.get_by_text("matches 2 steps")).to_be_visible()
    page.get_by_role("combobox", name="Molecule").fill("THF")
    page.get_by_role("option", name="THF").click()
    button(page, "Preview").click()
    button(page, "Add to 2 steps").click()
    expect(page.get_by_text("Changed 2 steps")).to_be_visible()
    assert bench.steps()["spectators"].to_list() == [["C1CCOC1", "[Na+]"], ["C1CCOC1"]]


def test_two_reviewers_in_conflict(bench, visit):
    bench.add(PRIMARY_CATION)
    ana, carl = visit(f"editor?step={first_id(bench)}"), visit()
    expect(button(carl, "Accept")).to_be_visible()
    fill(ana, "Notes", "my work")
    settled(ana)
    bench.as_reviewer("ben").edit(1, "C" + PRIMARY_CATION.replace(">>", ">>C"))

    press(carl, "Accept", "a")
    expect(carl.get_by_text("has been changed by ben (edit), so nothing was saved")).to_be_visible()
    button(ana, "Save").click()
    expect(ana.get_by_text("has been changed by ben (edit), so nothing was saved")).to_be_visible()
    expect(ana.get_by_role("textbox", name="Notes")).to_have_value("my work")
    assert bench.step(1).revision == 2
    button(ana, "let me save over it").click()
    expect(button(ana, "let me save over it")).to_have_count(0)
    button(ana, "Save").click()
    expect(ana.get_by_text("Last saved")).to_be_visible()
    assert bench.steps()["metadata"].to_list() == ['{"notes": "my work"}']


def test_browse_acts_in_bulk_and_a_step_reverts(bench, visit):
    bench.add([SN2, PROTONATION])
    number = first_id(bench)
    page = visit("browse?substructure=CBr")
    button(page, "Act on 1 matching").click()
    button(page, "Accept 1").click()
    expect(page.get_by_role("cell", name="accepted")).to_be_visible()
    page.keyboard.press("Escape")
    bench.change_spectator(number, "water")
    page.get_by_role("link", name=f"Step {number}").click()
    button(page, "Revert to this").click()
    expect(page.get_by_text("Revision 3: revert by ana")).to_be_visible()
    assert bench.step(number).spectators == ()


def test_import_previews_first_and_users_text_stays_text(bench, visit):
    page = visit("import")
    content = f"step\tnotes\n{PRIMARY_CATION}\t{HOSTILE}\n<b>C(>>C</b>\t"
    page.locator("input[type=file]").set_input_files(
        {"name": "<i>a.tsv", "mimeType": "text/plain", "buffer": content.encode()}
    )
    expect(page.get_by_text("2 records: 1 with errors, 1 with warnings only")).to_be_visible()
    assert not len(bench.steps())
    button(page, "Import 2 records").click()
    expect(page.get_by_text("Added 2 steps from <i>a.tsv")).to_be_visible()
    bench.as_reviewer(HOSTILE).reject(number := first_id(bench), HOSTILE)
    page = visit(f"step?step={number}")
    expect(page.get_by_role("cell", name=HOSTILE, exact=True)).to_be_visible()
    expect(page.get_by_text(f"Reject by {HOSTILE}")).to_be_visible()
    expect(page.locator("img[src='x']")).to_have_count(0)


def test_overview_figures_lead_to_their_steps(bench, visit):
    bench.add([SN2, PROTONATION])
    page = visit("overview")
    page.get_by_role("link", name="proton transfer").click()
    expect(page.get_by_text("1 step", exact=True)).to_be_visible()


def test_versions_compare_download_and_restore(bench, visit):
    bench.add(SN2)
    page = visit("versions")
    button(page, "Create").click()
    expect(page.get_by_text("0 added, 0 removed, 0 changed")).to_be_visible()
    bench.change_spectator(first_id(bench), "water")
    button(page, "Verify").click()
    expect(page.get_by_text("The snapshot is intact.")).to_be_visible()
    expect(page.locator("svg .spectator")).to_have_count(1)
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.path().read_text() == SN2 + "\n"
    button(page, "Restore").click()
    button(page, "Restore the live data").click()
    expect(page.get_by_text("0 added, 0 removed, 0 changed")).to_be_visible()


def status_of(url, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


def test_on_loopback_another_host_name_is_refused(site):
    assert (status_of(site[1]), status_of(site[1], Host="elsewhere.example")) == (200, 403)


OPEN_SOCKET = """url => new Promise(done => {
    const socket = new WebSocket(url, "streamlit");
    socket.onopen = () => done(true); socket.onerror = () => done(false);
})"""


def test_a_visit_without_the_token_is_refused(site, new_page):
    with served("review", "--project", site[0].project.folder, env={"CURLYARROW_TOKEN": "s3cret"}) as address:
        page, stream = new_page(), address.replace("http", "ws") + "/_stcore/stream"
        for path in ("", "?token=wrong", "browse", "media/a.txt", "_stcore/health", "favicon.png"):
            assert page.goto(f"{address}/{path}").status == 403
        assert not page.evaluate(OPEN_SOCKET, stream)
        page.goto(f"{address}/editor?token=s3cret")
        expect(page.get_by_role("heading", name="Draw a step")).to_be_visible()
        expect(page.get_by_role("textbox", name="Your name")).to_have_value("")
        assert "token" not in page.url and page.evaluate(OPEN_SOCKET, stream)


def test_the_reviewers_name_outlasts_a_reload(visit):
    page, name = visit("overview"), "Zoë O'Neil; </script>"
    page.get_by_role("textbox", name="Your name").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_function("document.cookie.includes('curlyarrow_reviewer')")
    page.reload()
    expect(page.get_by_role("textbox", name="Your name")).to_have_value(name)


def test_overall_reactions_show_on_the_curating_pages(bench, visit):
    bench.add(["CCO>O=[Cr](=O)=O>CCCl overall", "CCO>O>CCCl overall"])
    for path in ("mechanisms", "duplicates", "browse"):
        expect(visit(path).locator(".picture").first).to_be_visible()
