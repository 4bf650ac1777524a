import re

from playwright.sync_api import expect

from browsing import button, choose, fill, link, open_from_sidebar, press, sees, settled, textbox
from support import SN1, SN2

NAME = "SN1 **of** <b>tBuBr</b> :red[x]"


def order(bench, mechanism=1):
    return [member.id for member in bench.mechanism(mechanism).members]


def test_a_mechanism_is_found_put_in_order_and_accepted(bench, visit):
    bench.create_mechanism(NAME, [SN1[0], SN1[2], SN1[1]], citation="Hughes 1935")
    bench.create_mechanism("Other", [SN2])
    page = visit("mechanisms")
    sees(page, "2 mechanisms")
    fill(page, "Search", "hughes")
    sees(page, "1 mechanism")
    link(page, NAME).click()
    expect(page.locator("h1")).to_have_text(NAME)
    expect(page.locator(".picture").first).to_contain_text("Step 2 uses")
    page.get_by_role("button", name="Down", exact=True).nth(1).click()
    sees(page, "Step 2 is now no. 3.")
    expect(page.get_by_text("no earlier step")).to_have_count(0)
    assert order(bench) == [1, 3, 2]
    press(page, "Accept all", "a")
    sees(page, "Of 3 steps: 3 accepted.")

    link(page, "Step 3").click()
    expect(link(page, f"No. 2 of {NAME}")).to_be_visible()
    link(page, "leads to step 2 →").click()
    expect(page.locator("h1")).to_have_text("Step 2")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Step 3")
    open_from_sidebar(page, "Mechanisms")
    choose(page, "Status", "pending")
    sees(page, "1 mechanism")
    expect(link(page, "Other")).to_be_visible()


def test_a_copy_is_edited_and_the_original_stays(bench, visit):
    bench.create_mechanism("SN1", SN1)
    page = visit("mechanism?id=1")
    button(page, "Copy").click()
    textbox(page, "Name of the copy").fill("Amyl")
    button(page, "Make a copy").click()
    expect(page.locator("h1")).to_have_text("Amyl")
    page.keyboard.press("Escape")
    link(page, "Edit").click()
    fill(page, "Molecules", "CCC(C)(C)Br>>CC[C+](C)C.[Br-]")
    expect(page).to_have_url(re.compile("text="))
    press(page, "Save", "s")
    expect(page.get_by_role("cell", name="CCC(C)(C)O")).to_be_visible()
    assert order(bench) == [1, 2, 3] and order(bench, 2) == [4, 5, 6]

    bench.as_reviewer("ben").reorder_mechanism("Amyl", [3, 2, 1])
    settled(page)
    button(page, "Remove", exact=True).click()
    sees(page, "has been changed by ben (reorder mechanism)")
    assert order(bench, 2) == [6, 5, 4]


def test_a_missing_step_is_drawn_into_its_place(bench, visit):
    bench.create_mechanism("SN1", [SN1[0], SN1[2]])
    page = visit("mechanism?id=1")
    page.get_by_role("link", name="Draw a step before").nth(1).click()
    expect(textbox(page, "Molecules")).to_have_value("C[C+](C)C.[Br-]")
    fill(page, "Molecules", SN1[1])
    press(page, "Save", "s")
    sees(page, "Saved as no. 2 of 'SN1'.")
    assert order(bench) == [1, 3, 2]
