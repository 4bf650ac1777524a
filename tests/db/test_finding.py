import json

import pytest

from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.starter import flawed_records, starter_records
from curlyarrow.db import decisions
from curlyarrow.db.history import Change
from curlyarrow.db.importing import import_records
from curlyarrow.db.overview import overview
from curlyarrow.db.related import duplicate_groups, group_counts, spectator_suggestions
from curlyarrow.db.search import fetch_step
from support import MISSING_ARROW, PRIMARY_CATION, PROTONATION, SN2, respelled

ACYLATION = "c1ccccc1[C:2](=[O:3])Cl.C[O-:1].ClCCl>>c1ccccc1[C:2]([O-:3])([O:1]C)Cl.ClCCl 1=2;2,3=3"


def test_the_demo_has_something_in_every_queue(project):
    assert not import_records(project, starter_records(), Change("demo", "import")).codes
    import_records(project, flawed_records(), Change("demo", "import"))
    counts = overview(project)
    assert all(group_counts(project).values()) and counts["flagged"].keys() == {"error", "warning"}
    assert counts["by_mode"].keys() == {"polar", "radical", "pericyclic"}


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
def test_each_relation_is_found_and_only_that(bench, project, kind, first, second):
    bench.add([first, PROTONATION, second])
    assert [(group.relation.name, set(group.ids)) for group in duplicate_groups(project)] == [(kind, {1, 3})] * bool(
        kind
    )


def test_merging_moves_citations_to_the_keeper(bench, project):
    bench.add(SN2, citation="Paper A")
    bench.add(respelled(SN2, 1), "val", citation="Paper B", notes="checked")
    (group,) = duplicate_groups(project)
    assert group.keeper == 2
    decisions.merge(project, [{1: 1, 2: 1}], "ana")
    (kept,) = bench.steps().rows(named=True)
    assert json.loads(kept["metadata"]) == {"citation": "Paper A; Paper B", "notes": "checked"}
    assert kept["given_split"] == "val" and not duplicate_groups(project)


def test_keeping_distinct_is_remembered_until_another_joins(bench, project):
    bench.add([SN2, respelled(SN2, 1)])
    decisions.keep_distinct(project, {1: 1, 2: 1}, "exact", "ana")
    assert not duplicate_groups(project) and len(bench.create_snapshot("v1").steps()) == 2
    bench.add(respelled(SN2, 2))
    assert len(duplicate_groups(project)[0].ids) == 3


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"substructure": "C1=CC=CC=C1"}, [3]),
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
def test_search(bench, project, conditions, expected):
    bench.add([SN2, PROTONATION])
    bench.add(ACYLATION, notes="100% ' Sure")
    bench.add([PRIMARY_CATION, MISSING_ARROW])
    decisions.tag(project, {2: 1}, "exam", "ben")
    assert bench.steps(**conditions)["id"].to_list() == expected


def test_a_bad_pattern_is_named(bench):
    with pytest.raises(CurlyarrowError, match="neither SMILES nor SMARTS"):
        bench.steps(substructure="C((")


def test_a_spectator_joins_and_leaves_both_sides(bench, project):
    bench.add(SN2)
    before = fetch_step(project, 1)
    assert decisions.change_spectator(project, {1: 1}, "[Na+].O", "ana") == 1
    after = fetch_step(project, 1)
    assert (after["spectators"], after["core_key"], after["codes"]) == (["O", "[Na+]"], before["core_key"], [])
    decisions.change_spectator(project, {1: 2}, "sodium", "ana", remove=True)
    decisions.change_spectator(project, {1: 3}, "Water", "ana", remove=True)
    assert fetch_step(project, 1)["key"] == before["key"]


def test_adding_a_spectator_neither_revives_a_step_nor_hides_that_it_was_inferred(bench, project):
    bench.add([SN2, "CCBr.[OH-]>>CCO.[Br-]"])
    decisions.reject(project, {1: 1}, "ana")
    decisions.change_spectator(project, {1: 2, 2: 1}, "THF", "ana")
    assert bench.steps().select("id", "inferred", "spectators").rows() == [(2, True, ["C1CCOC1"])]


def test_suggestions_come_from_the_mechanism_similar_steps_and_the_common_list(bench, project):
    bench.add("CC(C)(C)Br>>C[C+](C)C.[Br-]", mechanism="SN1", step_number=1)
    bench.add("C[C+](C)C.O>>CC(C)(C)[OH2+]", mechanism="SN1", step_number=2)
    bench.add("CC[C+](C)C.O.FC(F)(F)CO>>CCC(C)(C)[OH2+].FC(F)(F)CO")
    reasons = {found.smiles: found.reason for found in spectator_suggestions(project, fetch_step(project, 2))}
    assert reasons["[Br-]"] == "left by the step before" and reasons["OCC(F)(F)F"] == "beside 1 similar step"
    assert reasons["[Cl-]"] == "a counter-ion" and "O" not in reasons


def test_water_is_not_suggested_for_a_grignard_reagent(bench, project):
    bench.add("C[Mg]Br.CC=O>>CC(C)[O-].[Mg+]Br")
    suggested = {found.name for found in spectator_suggestions(project, fetch_step(project, 1))}
    assert "THF" in suggested and not {"water", "methanol"} & suggested
