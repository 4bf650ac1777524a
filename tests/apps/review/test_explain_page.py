from playwright.sync_api import expect

from browsing import sees


def test_a_reaction_is_explained_drawn_and_sent_to_review(bench, visit):
    page = visit("explain?flask=Brc1ccccc1.OB(O)c1ccncc1.O[Na]&product=c1ccccc1-c1ccncc1")
    sees(page, "Suzuki coupling (hydroxide). Added: [Pd].")
    expect(page.locator(".picture svg").first).to_be_visible()
    page.get_by_role("button", name="Send to review").click()
    sees(page, "marked as model-made")
    assert [len(mechanism.steps) for mechanism in bench.mechanisms()] == [4]

    page.goto("/explain?flask=CC(>>C")
    sees(page, "is not valid SMILES")
