from playwright.sync_api import expect

from browsing import fill, reload, sees, textbox


def test_a_reaction_is_explained_drawn_and_sent_to_review(bench, visit):
    page = visit("explain?flask=Brc1ccccc1.OB(O)c1ccncc1.O[Na]&product=c1ccccc1-c1ccncc1")
    sees(page, "Suzuki coupling (hydroxide). Added: [Pd].")
    expect(page.locator(".picture svg").first).to_be_visible()
    page.get_by_role("button", name="Send to review").click()
    sees(page, "marked as model-made")
    assert [len(mechanism.steps) for mechanism in bench.mechanisms()] == [4]

    page.goto("/explain?flask=CC(>>C")
    sees(page, "is not valid SMILES")


def test_a_typed_flask_and_its_later_additions_are_drawn_back_and_outlast_a_reload(bench, visit):
    page = visit("explain")
    fill(page, "Flask", "O=C1CCCCC1, LDA, CO")
    sees(page, "CO is read as SMILES, for methanol")
    fill(page, "Flask", "O=C1CCCCC1, LDA, THFF")
    sees(page, "Did you mean THF?")
    fill(page, "Flask", "O=C1CCCCC1, LDA, C1CCOC1")
    fill(page, "Then add", "MeI")
    fill(page, "Then add (2)", "water")
    fill(page, "Product", "CC1CCCCC1=O")
    sees(page, "Not there at the start")
    reload(page)
    expect(page.locator(".flask figcaption")).to_have_text(["cyclohexanone", "LDA", "THF", "MeI", "water", ""])
    expect(textbox(page, "Then add (3)")).to_have_value("")
