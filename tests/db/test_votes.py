import pytest

from curlyarrow.apps.api import ConflictError, InvalidError
from curlyarrow.db.agreement import score
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN2


@pytest.fixture
def group(bench):
    bench.add([SN2, PRIMARY_CATION, "CCBr.[I-]>>CCI.[Br-]"])
    return bench, bench.as_reviewer("ben"), bench.as_reviewer("cat")


def test_disagreement_is_a_dispute_until_it_is_settled_with_a_reason(group):
    ana, ben, cat = group
    ana.accept(1)
    assert ben.reject(1, "no").statuses == {1: "disputed"} and cat.accept(1).statuses == {1: "disputed"}
    snapshot = ana.create_snapshot("v1")
    assert 1 not in snapshot.steps()["id"] and snapshot.manifest["left_out"]["disputed"] == 1
    with pytest.raises(InvalidError, match="reason"):
        cat.settle(1, "accept", " ")
    with pytest.raises(ConflictError, match="no dispute"):
        cat.settle(2, "accept", "why")
    assert cat.settle(1, "accept", "group meeting").statuses == {1: "accepted"} and len(ana.step(1).votes) == 4
    assert ben.reject(1, "new evidence").statuses == {1: "disputed"}
    assert ben.undo().outcome.statuses == {1: "accepted"}


def test_a_reviewer_has_one_vote_and_can_change_it(group):
    ana, ben, _ = group
    ana.reject(1)
    ben.accept(1)
    assert ana.accept(1).statuses == {1: "accepted"} and len(ana.step(1).votes) == 2


def test_votes_are_on_the_chemistry_and_outlast_notes_and_tags(group):
    ana, ben, _ = group
    ana.accept(3)
    ben.tag(3, "exam")
    assert ben.edit(3, ana.step(3).step, fields={"notes": "saved from the editor"}).reopened == ()
    assert (ana.step(3).status, ana.step(3).inferred) == ("accepted", True)
    assert ben.edit(3, PROTONATION).reopened == (3,) and not ana.step(3).votes[0].is_current
    assert ben.undo().outcome.statuses == {3: "accepted"}


def test_an_error_cannot_be_accepted(bench):
    bench.add([SN2, MISSING_ARROW])
    with pytest.raises(ConflictError, match="Step 2 has an error"):
        bench.accept([1, 2])
    assert bench.step(1).status == "pending"


def test_two_votes_can_be_required_and_are_blind_until_you_have_cast_yours(group):
    ana, ben, cat = group
    ana.accept(1, "looks right")
    ana.reject(2, "a primary cation")
    (ana.folder / "curlyarrow.toml").write_text("[review]\nvotes = 2")
    assert ana.steps(awaiting="ana")["id"].to_list() == [3] and ana.steps(awaiting="ben")["id"].to_list() == [1, 2, 3]
    assert ana.create_snapshot("v1").steps()["id"].to_list() == [1, 3]  # one rejection is enough to wait outside
    seen_by_ben = repr((ben.stored([1, 2]), ben.history(), ben.step_history(1), ben.step_history(2)))
    assert not any(word in seen_by_ben for word in ("accept", "reject", "looks right", "a primary cation"))
    assert ana.step(1).vote_of("ana").reason == "looks right"
    assert ben.accept([1, 2]).statuses == {1: "accepted", 2: "disputed"}
    assert [vote.verdict for vote in cat.step(2).votes] == ["reject", "accept"]


@pytest.mark.parametrize("settings", ["votes = 0", 'votes = "two"', "vote = 2", "blind = 1"])
def test_a_bad_policy_is_named(bench, settings):
    (bench.folder / "curlyarrow.toml").write_text(f"[review]\n{settings}")
    with pytest.raises(InvalidError, match=r"curlyarrow\.toml, \[review\]"):
        bench.steps()


def test_alpha_matches_values_worked_by_hand():
    # 20 verdicts, 14 of one kind, and 4 of 10 pairs unlike: 1 - 19 * 8 / (2 * 14 * 6).
    assert score(["aa"] * 5 + ["ab"] * 4 + ["bb"]).alpha == pytest.approx(2 / 21)
    # With three votes on one step: 1 - 6 * 2 / (2 * 4 * 3).
    assert score(["aab", "aa", "bb"]).alpha == pytest.approx(0.5)
    assert (score(["aa", "bb"]).alpha, score(["aa"]).alpha, score([]).alpha) == (1, None, None)


def test_agreement_by_pair_and_by_finding(group):
    ana, ben, cat = group
    for reviewer in group:
        reviewer.accept(1)
    ana.reject(2)
    ben.reject(2)
    cat.accept(2)
    ana.accept(3)
    ana.settle(2, "reject", "two to one")
    found = ana.agreement()
    assert (found.overall.steps, found.overall.agreed) == (2, 1)
    assert {pair: each.alpha for pair, each in found.by_pair.items()} == {
        ("ana", "ben"): 1,
        ("ana", "cat"): 0,
        ("ben", "cat"): 0,
    }
    assert (found.by_finding["primary-cation"].agreed, found.by_finding["none"].agreed) == (0, 1)
