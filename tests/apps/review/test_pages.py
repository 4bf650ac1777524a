"""The pages for finding, importing and versioning steps, and the gate before them all."""

import io
import re
import urllib.error
import urllib.request

import openpyxl
from playwright.sync_api import expect

from browsing import button, choose, download, fill, link, open_from_sidebar, press, sees, settled, statuses, textbox
from curlyarrow.curate.draw.options import Caption
from curlyarrow.curate.formats.cdxml_writer import write_cdxml
from curlyarrow.curate.steps.step import Step
from support import PRIMARY_CATION, PROTONATION, SN2, respelled, served, substitution

HOSTILE = "<img src=x onerror=alert(1)> **bold** [link](http://localhost) :red[x]"
PAGES = "Overview Mechanisms Review Disputes Duplicates Spectators Suspects Editor Browse Import Versions Jobs"


def tick(page, step):
    page.locator("label", has=page.get_by_role("checkbox", name=f"Tick step {step}", exact=True)).click()


def test_every_page_opens_on_an_empty_project(bench, visit):
    page = visit()
    for name in PAGES.split():
        open_from_sidebar(page, name)
        expect(page.locator("h1")).to_have_text("Draw a step" if name == "Editor" else name)
        settled(page)
        expect(page.locator(".message.error, [data-testid=stException]")).to_have_count(0)


def test_merging_keeps_every_citation(bench, visit):
    cited = ["Author A.; Author B. 1990", "Author A.; Author C. 1991"]
    bench.add([SN2, PROTONATION], citation=cited[0])
    bench.add([respelled(SN2, 1), respelled(PROTONATION, 1)], citation=cited[1])
    page = visit("duplicates")
    expect(page.locator("mark", has_text=cited[1])).to_be_visible()
    press(page, "Merge into", "m")
    sees(page, "which now has 2 sources.")
    sees(page, "Group 1 of 1")
    page.get_by_text("Preview merging all 1 ").click()
    button(page, "Merge all").click()
    sees(page, "No group of this kind")
    kept = bench.stored(bench.steps()["id"])
    assert [[source.fields["citation"] for source in step.sources] for step in kept] == [cited] * 2


def test_add_a_spectator_to_one_step_and_to_many(bench, visit):
    bench.add([SN2, PROTONATION])
    bench.accept(2)
    page = visit("spectators")
    press(page, "Add", "1")
    expect(button(page, "Remove")).to_be_visible()
    assert bench.steps()["spectators"].to_list() == [["[Na+]"], []]
    page.get_by_text("All that match a filter").click()
    sees(page, "matches 2 steps")
    choose(page, "Molecule", "THF")
    button(page, "Preview").click()
    sees(page, "Accepted steps that would need review again: 1.")
    button(page, "Add to 2 steps").click()
    sees(page, "The decision on step 2 no longer stands.")
    assert bench.steps()["spectators"].to_list() == [["C1CCOC1", "[Na+]"], ["C1CCOC1"]]
    page.goto("/step?step=2")
    button(page, "Revert to this").click()
    sees(page, "Reverted. Step 2 is accepted.")
    assert bench.step(2).spectators == ()


def test_browse_acts_on_what_is_ticked_and_on_all_only_when_confirmed(bench, visit):
    bench.add([*map(substitution, range(12)), PROTONATION])
    page = visit("browse")
    fill(page, "Substructure", "CBr")
    sees(page, "12 steps")
    tick(page, 2)
    expect(button(page, "Reject 1 ticked")).to_be_enabled()
    button(page, "Next").click()
    tick(page, 12)
    expect(button(page, "Reject 2 ticked")).to_be_enabled()
    bench.as_reviewer("ben").accept(2)
    button(page, "Reject 2 ticked").dblclick(delay=150)
    sees(page, "Of 2 steps: 1 disputed, 1 rejected.")
    expect(button(page, "Reject 0 ticked")).to_be_disabled()
    assert bench.overview().by_status == {"pending": 11, "disputed": 1, "rejected": 1}

    link(page, "Step 11").click()
    sees(page, "History")
    page.go_back()
    expect(textbox(page, "Substructure")).to_have_value("CBr")
    sees(page, "Page 2 of 2")
    open_from_sidebar(page, "Review")  # which has a field of the same name
    sees(page, "1 of 11")
    page.go_back()
    expect(textbox(page, "Substructure")).to_have_value("CBr")
    button(page, "Act on all 11 matches").click()
    expect(button(page, "Tag all 11")).to_be_disabled()
    fill(page, "Reason or tag", "bromide")
    page.get_by_text("Yes, I mean all 11").click()
    button(page, "Tag all 11").click()
    sees(page, "Tagged. Of 11 steps")
    assert len(bench.steps(tag="bromide")) == 11 and statuses(bench, 13) == ["pending"]

    open_from_sidebar(page, "Overview")
    page.get_by_role("link", name="proton transfer").click()
    expect(page.get_by_text("1 step", exact=True)).to_be_visible()
    expect(textbox(page, "Substructure")).to_have_value("")


def test_import_shows_each_scheme_of_a_drawing(visit):
    page = visit("import")
    drawn = write_cdxml([Step.parse(SN2)], Caption("<b>Hydrolysis"), 1100)
    page.locator("input[type=file]").set_input_files(
        {"name": "a.cdxml", "mimeType": "text/xml", "buffer": drawn.encode()}
    )
    sees(page, "<b>Hydrolysis: 1 step, no errors.")


def test_import_previews_what_it_will_do_and_users_text_stays_text(bench, visit):
    bench.add(SN2)
    bench.reject(1)
    page = visit("import")
    content = f"step\tnotes\n{PRIMARY_CATION}\t{HOSTILE}\n<b>C(>>C</b>\t\n{SN2}\t\n{PRIMARY_CATION}\t{HOSTILE}"
    page.locator("input[type=file]").set_input_files(
        {"name": "<i>a.tsv", "mimeType": "text/plain", "buffer": content.encode()}
    )
    sees(page, re.compile(r"This would add 2 new steps. Repeated or stored already: 2 \(.*1 rejected"))
    assert not len(bench.steps())
    button(page, "Import 4 records").click()
    sees(page, "Added 2 new steps.")
    sees(page, "Last: import, 3 steps (<i>a.tsv)")
    bench.as_reviewer(HOSTILE).reject(2, HOSTILE)
    page.goto("/step?step=2")
    expect(page.get_by_role("cell", name=HOSTILE, exact=True)).to_be_visible()
    sees(page, f"Reject by {HOSTILE}")
    sees(page, f"{HOSTILE} rejected it: {HOSTILE}")
    expect(page.locator("img[src='x']")).to_have_count(0)


def test_versions_compare_download_and_restore(bench, visit):
    bench.add(SN2, split="train", citation="=1+1")
    bench.create_snapshot("first")
    bench.add("[Na].[Cl]>>[Na+].[Cl-]", split="test")
    page = visit("versions")
    page.get_by_text("New snapshot").click()
    button(page, "Create").click()
    sees(page, "Snapshot v2 is made")
    page.goto("/versions?with=first&format=xlsx")
    sees(page, "From first to v2: 1 added, 0 removed, 0 changed")
    sees(page, "Only in v2")
    header, *rows = openpyxl.load_workbook(io.BytesIO(download(page, "Download").read_bytes())).active.rows
    first = {name.value: cell for name, cell in zip(header, rows[0], strict=True)}
    assert (
        len(rows) == 2
        and [first["reaction"].value, first["arrows"].value] == SN2.split()
        and first["citation"].data_type == "s"
    )
    choose(page, "Split", "train")
    choose(page, "Mode", "radical")
    sees(page, "v2 has no train radical steps")

    bench.change_spectator(1, "water")
    page.goto("/versions")
    expect(page.locator("svg .spectator")).to_have_count(1)
    button(page, "Verify").click()
    sees(page, "The snapshot is intact.")
    button(page, "Restore").click()
    button(page, "Restore the live data").click()
    sees(page, "0 added, 0 removed, 0 changed")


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


def test_overall_reactions_show_on_the_curating_pages(bench, visit):
    bench.add(["CCO>O=[Cr](=O)=O>CCCl overall", "CCO>O>CCCl overall"])
    for path in ("flagged", "duplicates", "browse"):
        expect(visit(path).locator(".picture").first).to_be_visible()
