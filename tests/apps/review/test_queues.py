"""Keys act on the step that is shown, whatever colleagues do meanwhile."""

import re

import pytest
from playwright.sync_api import expect

from browsing import button, choose, fill, is_on_step, link, open_from_sidebar, press, reload, sees, statuses, textbox
from curlyarrow.apps.api import Workbench
from curlyarrow.apps.review.queue import Queue
from curlyarrow.db.project import SETTINGS_FILE
from support import MISSING_ARROW, PRIMARY_CATION, served, substitution


def flagged(count):
    return ["C" * n + PRIMARY_CATION.replace(">>", ">>" + "C" * n) for n in range(count)]


def votes_on(bench, step):
    return [(vote.reviewer, vote.verdict, vote.reason) for vote in bench.step(step).votes]


def test_accept_reject_undo_and_redo(bench, visit):
    bench.add([PRIMARY_CATION, MISSING_ARROW])
    page = visit()
    sees(page, "10 electrons around C:2")  # the error comes first
    for mark in (".arrow", ".source", ".sink"):
        expect(page.locator(f"svg {mark}").first).to_be_visible()
    press(page, "Apply fix", "f")
    sees(page, "Mended. Step 2 is pending.")
    is_on_step(page, 1)
    fill(page, "Reason", "gas phase")
    press(page, "Accept", "a")
    sees(page, "No flagged step is waiting.")
    assert votes_on(bench, 1) == [("ana", "accept", "gas phase")] and not bench.step(2).findings
    expect(button(page, "Undo")).to_be_in_viewport()
    press(page, "Undo", "u")
    sees(page, "Undone: accept, step 1 (gas phase). Step 1 is pending.")
    is_on_step(page, 1)
    button(page, "Redo").click()
    sees(page, "Redone. Step 1 is accepted.")
    open_from_sidebar(page, "Overview")
    sees(page, "1 are decided and 1 mended")


def test_two_reviewers_in_one_queue(bench, visit):
    bench.add(flagged(6))
    ana = visit()
    is_on_step(ana, 1)
    ben = visit(name="ben")
    is_on_step(ben, 2)  # since ana is on the first
    textbox(ben, "Reason").fill("too high in energy")
    press(ana, "Accept", "a")
    is_on_step(ana, 3)
    ben.keyboard.press("Tab")
    ben.keyboard.press("x")
    is_on_step(ben, 4)
    assert votes_on(bench, 2) == [("ben", "reject", "too high in energy")]

    press(ana, "Accept", "a")
    is_on_step(ana, 5)
    press(ana, "Reject", "x")
    is_on_step(ana, 6)
    open_from_sidebar(ana, "Overview")
    bench.edit(4, flagged(9)[-1])
    press(ben, "Accept", "a")
    sees(ben, "has been changed by setup (edit), so nothing was saved")
    is_on_step(ben, 4)
    reload(ben)
    is_on_step(ben, 4)
    press(ben, "Reject", "x")
    sees(ben, "Step 4 is rejected.")
    assert statuses(bench, 1, 2, 3, 4, 5, 6) == ["accepted", "rejected", "accepted", "rejected", "rejected", "pending"]


@pytest.mark.parametrize(
    ("move", "waiting", "taken", "shown"),
    [
        ("next", [3, 4, 5], (), 4),  # earlier steps have been decided
        ("next", [1, 4, 5], (), 4),  # and so has this one
        ("next", [1, 2, 3, 4, 5], (4,), 5),
        ("next", [3, 4], (4,), 3),
        ("previous", [1, 5], (), 1),
        ("next if done", [3, 4], (), 3),
        ("next if done", [1, 2], (1, 2), 1),
        ("next if done", [], (), None),
        (None, [1, 2], (), 3),
    ],
)
def test_a_queue_moves_on_from_the_step_and_not_from_its_place(move, waiting, taken, shown):
    queue = Queue(3, move, order=[1, 2, 3, 4, 5], colleagues=dict.fromkeys(taken, "ben"))
    queue.advance(waiting, keep=True)
    assert queue.shown == shown


def test_a_held_key_or_a_repeated_click_acts_once(bench, visit):
    bench.add(flagged(4))
    page = visit()
    is_on_step(page, 1)
    page.keyboard.down("x")
    is_on_step(page, 2)
    for _ in range(5):
        page.keyboard.down("x")
    page.keyboard.up("x")
    button(page, "Accept").evaluate("button => { button.click(); button.click(); button.click(); }")
    is_on_step(page, 3)
    assert statuses(bench, 1, 2, 3, 4) == ["rejected", "accepted", "pending", "pending"]
    expect(page.locator(".message.error")).to_have_count(0)


def test_a_new_name_signs_the_very_next_click_and_outlasts_a_reload(bench, visit):
    bench.add(flagged(2))
    page, name = visit(), "Zoë O'Neil; </script>"
    is_on_step(page, 1)
    textbox(page, "Your name").fill(name)
    button(page, "Accept").click()
    is_on_step(page, 2)
    assert votes_on(bench, 1)[0][0] == name
    page.wait_for_function("document.cookie.includes('Neil')")
    reload(page)
    expect(textbox(page, "Your name")).to_have_value(name)
    fill(page, "Your name", "ben")
    page.wait_for_function("document.cookie.includes('ben')")
    fill(page, "Your name", name)
    page.wait_for_function("document.cookie.includes('Neil')")


def test_undo_goes_on_past_a_change_that_a_colleague_has_built_on(bench, visit):
    bench.add(flagged(2))
    bench.as_reviewer("ana").accept(1)
    bench.as_reviewer("ana").edit(2, flagged(5)[-1])
    bench.as_reviewer("ben").edit(2, flagged(6)[-1])
    page = visit("import")
    press(page, "Undo", "u")
    sees(page, "Not undone: edit, step 2.")
    sees(page, "Last: accept, step 1")
    press(page, "Undo", "u")
    sees(page, "Undone: accept, step 1.")
    expect(page.locator(".st-key-notice .picture")).to_be_visible()


def test_a_random_sample_stays_the_same_as_it_is_reviewed(bench, visit):
    bench.add(map(substitution, range(12)))
    page = visit("review?size=2")
    sees(page, "1 of 12")
    button(page, "Draw a random sample").click()
    sees(page, "1 of 2")
    press(page, "Accept", "a")
    expect(page.get_by_text("1 of 1", exact=True)).to_be_visible()
    reload(page)
    expect(page.get_by_text("1 of 1", exact=True)).to_be_visible()
    press(page, "Reject", "x")
    sees(page, "This sample is done.")
    button(page, "Leave the sample").click()
    sees(page, "1 of 10")
    button(page, "Filters").click()
    choose(page, "Mode", "radical")
    sees(page, "No such step waits")
    assert bench.overview().by_status == {"pending": 10, "accepted": 1, "rejected": 1}


@pytest.mark.parametrize("gate", ["token", "proxy"])
def test_two_signed_in_reviewers_vote_blind_and_settle_their_dispute(tmp_path, new_page, gate):
    bench = Workbench.create(tmp_path, "setup")
    proxy = '[server]\nidentity_header = "X-User"\n' if gate == "proxy" else ""
    (tmp_path / SETTINGS_FILE).write_text(f"[review]\nvotes = 2\n{proxy}")
    bench.add(substitution(1))
    with served("review", "--project", tmp_path, env={"CURLYARROW_TOKEN": "s3cret"}) as address:
        ana, ben = (new_page(extra_http_headers={"X-User": name}) for name in ("ana", "ben"))
        ana.goto(f"{address}/review?token=s3cret" if gate == "token" else f"{address}/review")
        if gate == "token":  # the shared one for ana, and a personal one for ben
            press(ana, "Accept", "a")
            sees(ana, "Every change carries a reviewer's name")
            fill(ana, "Your name", "ana")
        fill(ana, "Reason", "textbook")
        press(ana, "Accept", "a")
        sees(ana, "You voted to accept. Step 1 is pending.")
        ben.goto(f"{address}/review?token={bench.invite('ben')}" if gate == "token" else f"{address}/review")
        sees(ben, "Signed in as ben")
        fill(ben, "Reason", "eliminates")
        expect(ben.get_by_text("textbook")).to_have_count(0)
        press(ben, "Reject", "x")
        sees(ben, "Step 1 is disputed.")

        open_from_sidebar(ana, "Disputes")
        sees(ana, "ana accepted it: textbook")
        sees(ana, "ben rejected it: eliminates")
        press(ana, "Settle as accepted", "a")
        sees(ana, "A dispute is settled with a reason")
        fill(ana, "Reason", "primary halide")
        press(ana, "Settle as accepted", "a")
        sees(ana, "No step is disputed.")
        open_from_sidebar(ben, "Overview")
        expect(ben.get_by_role("row", name=re.compile("ana and ben 1 0"))).to_be_visible()
        if gate == "token":
            bench.revoke_invitation("ben")
            button(ben, "Undo").click()
            sees(ben, "Your link has been revoked")
    assert statuses(bench, 1) == ["accepted"] and len(bench.step(1).votes) == 3


def test_back_returns_to_the_step_and_the_filter_and_a_link_starts_afresh(bench, visit):
    bench.add([MISSING_ARROW, *flagged(2)])
    page = visit("overview")
    page.locator("a[href*='severity=warning']").click()
    is_on_step(page, 2)
    press(page, "Next", "n")
    is_on_step(page, 3)
    link(page, "Step 3").click()
    sees(page, "History")
    page.go_back()
    is_on_step(page, 3)
    press(page, "Edit", "e")
    sees(page, "Edit step 3")
    page.go_back()
    sees(page, "2 of 2")
    open_from_sidebar(page, "Browse")
    sees(page, "3 steps")
    page.go_back()
    sees(page, "2 of 2")
    page.go_back()
    sees(page, "flagged ones wait")
    page.locator("a[href*='severity=error']").click()
    is_on_step(page, 1)
    sees(page, "1 of 1")
    open_from_sidebar(page, "Flagged")
    sees(page, "1 of 3")
