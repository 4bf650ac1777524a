import pytest

from curlyarrow.curate.errors import CurlyarrowError
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN2, respelled

ACYLATION = "c1ccccc1[C:2](=[O:3])Cl.C[O-:1].ClCCl>>c1ccccc1[C:2]([O-:3])([O:1]C)Cl.ClCCl 1=2;2,3=3"


def test_the_demo_has_something_in_every_queue(bench):
    (_, starter), _ = bench.import_demo()
    counts = bench.overview()
    assert (
        not starter.codes and all(bench.duplicate_counts().values()) and counts.flagged.keys() == {"error", "warning"}
    )
    assert counts.by_mode.keys() == {"polar", "radical", "pericyclic"} and counts.mechanisms > 30
    assert [mechanism.name for mechanism in bench.mechanisms() if mechanism.findings] == []


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("exact", SN2, respelled(SN2, 3)),
        ("spectators", SN2, SN2.replace(">>", ".O>>O.")),
        (
            "arrows",
            "CC(=O)[O-:1].[H+:2]>>CC(=O)[O:1][H:2] 1=2",
            "C[C:2](=[O:3])[O-:1].[H+:4]>>C[C:2](=[O:1])[O:3][H:4] 1=2;2,3=3,4",
        ),
        ("resonance", "C=C[O-].CI>>CCC=O.[I-]", "[CH2-]C=O.CI>>CCC=O.[I-]"),
        ("reverse", SN2, "CO.[Br-]>>CBr.[OH-]"),
        ("competing", "CCBr.[OH-]>>CCO.[Br-]", "CCBr.[OH-]>>C=C.O.[Br-]"),
        ("near", "CCCCCCBr.[OH-]>>CCCCCCO.[Br-]", "CCCCCCCBr.[OH-]>>CCCCCCCO.[Br-]"),
        (None, "BrBr>>[Br].[Br]", "ClCl>>[Cl].[Cl]"),
        (None, "C/C=C/CBr.[OH-]>>C/C=C/CO.[Br-]", "C/C=C\\CCl.[OH-]>>C/C=C\\CO.[Cl-]"),
    ],
)
def test_each_relation_is_found_and_only_that(bench, kind, first, second):
    bench.add([first, PROTONATION, second])
    expected = [(kind, {1, 3})] if kind else []
    assert [(group.relation.name, set(group.ids)) for group in bench.duplicates()] == expected


def test_keeping_distinct_is_remembered_until_another_joins(bench):
    bench.add([SN2, respelled(SN2, 1)])
    bench.keep_distinct([1, 2], "exact")
    assert not bench.duplicates() and len(bench.create_snapshot("v1").steps()) == 2
    bench.add(respelled(SN2, 2))
    assert len(bench.duplicates()[0].ids) == 3


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"substructure": "C1=CC=CC=C1"}, [3]),
        ({"substructure": "[H]C1=CC=CC=C1"}, [3]),
        ({"substructure": "[H]C([H])([H])Br"}, [1]),
        ({"substructure": "[H]C(=O)c1ccccc1"}, []),
        ({"substructure": "[H]Cl"}, [2]),
        ({"substructure": "[CX4]Cl"}, [3, 4, 5]),
        ({"substructure": "[CX4]Cl", "scope": "centre"}, [4, 5]),
        ({"substructure": "[NH4+]", "scope": "products"}, [2]),
        ({"similar": "CO.Cc1ccccc1C(=O)Cl", "min_similarity": 0.2}, [3]),
        ({"similar": respelled(SN2, 4), "min_similarity": 0.99}, [1]),
        ({"text": "100% ' sure"}, [3]),
        ({"text": "%"}, [3]),
        ({"element": "C"}, [1, 3, 4, 5]),
        ({"element": "cl"}, [2, 3, 4, 5]),
        ({"orbital_pair": "n_pi*"}, [3]),
        ({"reaction_type": "proton transfer"}, [2]),
        ({"flagged": True}, [5, 4]),
        ({"tag": "exam"}, [2]),
        ({"reviewer": "ben"}, [2]),
        ({"status": "accepted"}, []),
    ],
)
def test_search(bench, conditions, expected):
    bench.add([SN2, PROTONATION])
    bench.add(ACYLATION, notes="100% ' Sure")
    bench.add([PRIMARY_CATION, MISSING_ARROW])
    bench.as_reviewer("ben").tag(2, "exam")
    assert bench.steps(**conditions)["id"].to_list() == expected


def test_a_bad_pattern_is_named(bench):
    with pytest.raises(CurlyarrowError, match="neither SMILES nor SMARTS"):
        bench.steps(substructure="C((")


def test_a_spectator_joins_and_leaves_both_sides(bench):
    bench.add(SN2)
    bench.accept(1)
    before = bench.step(1)
    assert bench.preview_spectator(1, "water").reopened == 1
    assert bench.change_spectator(1, "[Na+].O").reopened == (1,)
    after = bench.step(1)
    assert (after.spectators, after.core_key, after.codes) == (("O", "[Na+]"), before.core_key, ())
    bench.change_spectator(1, "sodium", remove=True)
    bench.change_spectator(1, "Water", remove=True)
    assert bench.step(1).key == before.key


def test_adding_a_spectator_neither_revives_a_step_nor_hides_that_it_was_inferred(bench):
    bench.add([SN2, "CCBr.[OH-]>>CCO.[Br-]"])
    bench.reject(1)
    bench.change_spectator([1, 2], "THF")
    assert bench.steps().select("id", "inferred", "spectators").rows() == [(2, True, ["C1CCOC1"])]


def test_suggestions_come_from_the_mechanism_similar_steps_and_the_common_list(bench):
    bench.add("CC(C)(C)Br>>C[C+](C)C.[Br-]", mechanism="SN1", step_number=1)
    bench.add("C[C+](C)C.O>>CC(C)(C)[OH2+]", mechanism="SN1", step_number=2)
    bench.add("CC[C+](C)C.O.FC(F)(F)CO>>CCC(C)(C)[OH2+].FC(F)(F)CO")
    reasons = {found.smiles: found.reason for found in bench.suggest_spectators(2)}
    assert reasons["[Br-]"] == "left by the step before" and reasons["OCC(F)(F)F"] == "beside 1 similar step"
    assert reasons["[Cl-]"] == "a counter-ion" and "O" not in reasons


def test_water_is_not_suggested_for_a_grignard_reagent(bench):
    bench.add("C[Mg]Br.CC=O>>CC(C)[O-].[Mg+]Br")
    suggested = {found.name for found in bench.suggest_spectators(1)}
    assert "THF" in suggested and not {"water", "methanol"} & suggested
