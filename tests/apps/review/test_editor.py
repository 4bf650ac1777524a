"""Drawing and mending, with no work lost."""

import re

from playwright.sync_api import expect

from browsing import button, click_sites, fill, link, open_from_sidebar, press, reload, sees, settled, textbox
from curlyarrow.apps.review.worksheet import Worksheet
from curlyarrow.curate.assess import assess
from support import MISSING_ARROW, PRIMARY_CATION, SN2

SN2_CLICKS = ("1", 1), ("2", 0), ("2,3", 1), ("3", 0)


def test_a_mechanism_is_drawn_step_after_step(bench, visit):
    page = visit("editor")
    fill(page, "Molecules", "O.CBr")
    click_sites(page, *SN2_CLICKS)
    sees(page, "polar · substitution")
    fill(page, "Molecules", "[Li+].O.CBr")
    fill(page, "Conditions", "reflux")
    expect(page).to_have_url(re.compile("reflux"))
    reload(page)
    sees(page, "polar · substitution")
    expect(textbox(page, "Conditions")).to_have_value("reflux")
    textbox(page, "Mechanism").fill("Hydrolysis")
    button(page, "Save and draw the next step").click()
    expect(textbox(page, "Molecules")).to_have_value("C[OH2+].[Br-].[Li+]")
    expect(link(page, "No. 2 of Hydrolysis")).to_be_visible()
    fill(page, "Molecules", "C[OH2+].[Br-].[Li+].O>>CO.[Br-].[Li+].[OH3+]")
    expect(page.locator(".picture").last.locator(".arrow")).to_have_count(4)  # the scheme has grown
    press(page, "Save", "s")
    expect(page.locator("h1")).to_have_text("Hydrolysis")
    mechanism = bench.mechanism("Hydrolysis")
    assert len(mechanism.members) == 2 and not mechanism.findings and mechanism.conditions == ("reflux",)

    open_from_sidebar(page, "Editor")
    fill(page, "Molecules", "CBr.O.[Li+]>>C[OH2+].[Br-].[Li+]")
    sees(page, "Step 1 is exactly this step")


def test_fish_hooks_and_an_electron_transfer(bench, visit):
    page = visit("editor")
    fill(page, "Molecules", "[Cl].Br")
    page.get_by_text("Fish-hooks").click()
    page.get_by_text("Hydrogens").click()
    click_sites(page, ("1", 1), ("3", 0), ("2,3", 1), ("1", 2), ("3", 0), ("2,3", 1), ("2", 0))
    sees(page, "radical · abstraction")
    press(page, "Save", "s")
    sees(page, "Saved as step 1.")
    fill(page, "Molecules", "[Na].[Cl]")
    page.get_by_text("Electron transfer").click()
    click_sites(page, ("1", 1), ("2", 0))
    sees(page, "radical · electron transfer")


def test_the_sketcher_follows_the_worksheet(bench, visit):
    page = visit("editor")
    page.get_by_text("Sketch", exact=True).click()
    frame = page.frame_locator("iframe")
    frame.get_by_title("Benzene").click()
    page.locator("iframe").hover(position={"x": 300, "y": 200})
    page.locator("iframe").click(position={"x": 305, "y": 205})
    frame.get_by_role("button", name="Apply").click()
    expect(page.locator("[data-site]")).to_have_count(12)  # six atoms and six bonds
    button(page, "Start afresh").click()
    expect(textbox(page, "Molecules")).to_have_value("")
    expect(page.locator("[data-site]")).to_have_count(0)
    fill(page, "Molecules", SN2)
    button(page, "Save and draw the next step").click()
    expect(textbox(page, "Molecules")).to_have_value("CO.[Br-]")
    settled(page)
    expect(page.locator("iframe")).to_have_count(1)
    expect(frame.locator("svg text", has_text="Br").first).to_be_visible()
    expect(textbox(page, "Molecules")).to_have_value("CO.[Br-]")


def test_mending_shows_why_and_keeps_the_citation(bench, visit, tmp_path):
    bench.add([SN2, SN2.replace("[Br-:21]", "[Cl-:21]")])
    iodide = SN2.replace("Br", "I")
    (tmp_path / "a.csv").write_text(f"step,citation,split\n{iodide.replace('=21', '=21,1')},Hughes 1935,val\n")
    bench.import_file(tmp_path / "a.csv")
    page = visit("editor?step=2")
    sees(page, "As recorded: error.")
    sees(page, "What the arrows give")
    expect(page.locator(".picture")).to_have_count(2)
    page.goto("/?step=3")
    press(page, "Edit", "e")
    sees(page, "As recorded: error.")
    fill(page, "Molecules", iodide)
    sees(page, "polar · substitution")
    press(page, "Save", "s")
    sees(page, "Saved. Step 3 is pending.")
    mended = bench.step(3)
    assert (mended.revision, mended.given_split, mended.sources[0].fields["citation"]) == (2, "val", "Hughes 1935")
    press(page, "Undo", "u")
    sees(page, "As recorded: error.")

    open_from_sidebar(page, "Editor")
    expect(page.locator("h1")).to_have_text("Draw a step")
    expect(textbox(page, "Molecules")).to_have_value("")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Edit step 3")


def test_a_colleagues_edit_is_not_saved_over_unseen(bench, visit):
    bench.add(PRIMARY_CATION)
    page = visit("editor?step=1")
    fill(page, "Molecules", SN2)
    fill(page, "Notes", "my work")
    expect(page).to_have_url(re.compile("notes=my"))
    bench.as_reviewer("ben").edit(1, MISSING_ARROW + ";2,3=3")
    reload(page)
    button(page, "Save").click()
    sees(page, "has been changed by ben (edit), so nothing was saved")
    expect(textbox(page, "Notes")).to_have_value("my work")
    button(page, "Dismiss").click()
    button(page, "let me save over it").click()
    expect(button(page, "let me save over it")).to_have_count(0)
    settled(page)
    button(page, "Save").click()
    sees(page, "Saved.")
    assert (bench.step(1).step, bench.step(1).sources[0].fields) == (SN2, {"notes": "my work"})


def test_clicking_the_missing_arrow_keeps_the_recorded_geometry():
    for geometry in ("/C", "\\C"):
        products = f"C/[CH:3]=[CH:4]{geometry}.[OH:1][H:2].[Br-:5]"
        sheet = Worksheet.new(f"[OH-:1].C[CH:3]([H:2])[CH:4](C)[Br:5]>>{products} 1=2;2,3=3,4")
        for site in ((4, 5), (5,)):
            sheet.click(site, 2, transfer=False)
        mended = assess(sheet.record())
        assert mended.severity != "error" and "C=C" in mended.plain_products
        assert mended.plain_products == assess(f"[OH-].CCC(C)Br>>{products}").plain_products


def test_arrows_outlast_a_typing_slip_but_not_their_molecules():
    sheet = Worksheet.new("[OH-].CBr")
    for site in ((1,), (2,), (2, 3), (3,)):
        sheet.click(site, 2, transfer=False)
    sheet.load("[OH-].CBr.[Li+")
    assert sheet.problem and not sheet.record()
    sheet.load("BrC.[Li+].[OH-]")
    assert assess(sheet.record()).plain_products == "CO.[Br-].[Li+]"
    sheet.load("CCl.[OH-]")
    assert not sheet.record()


def test_a_lumped_step_is_offered_as_a_run(bench, visit):
    page = visit("editor")
    fill(page, "Molecules", "CBr.[OH-]>>CO")
    sees(page, "Found one step, with [Br-] added")
    button(page, "Use this step").click()
    sees(page, "polar · substitution")
    button(page, "Start afresh").click()
    expect(textbox(page, "Molecules")).to_have_value("")
    fill(page, "Molecules", "CC(=O)Cl.CN>>CC(=O)NC")
    sees(page, "Found 3 steps, with HCl added")
    button(page, "Save these steps").click()
    expect(page.locator("h1")).to_have_text("New mechanism")
    assert len(bench.mechanism("New mechanism").members) == 3

    bench.add("CC(C)=O>>C=C(C)O")
    page = visit("editor?step=4")
    button(page, "Split into these steps").click()
    sees(page, "Split into 2 steps")
    assert len(bench.mechanism("From step 4").members) == 2
