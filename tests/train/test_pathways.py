import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.molecules.likeness import species_key, stereo_agreement
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.steps.step import Step
from curlyarrow.db.versions.contents import SnapshotFilter, current_contents
from curlyarrow.train.pathways.answer import find_pathways
from curlyarrow.train.pathways.guided import explain_by_search
from curlyarrow.train.pathways.question import Question, peaks_in, questions_in
from curlyarrow.train.pathways.species import species
from curlyarrow.train.pathways.targets import Mass
from curlyarrow.train.pathways.wording import about_no_reaction
from curlyarrow.train.pathways.workup import isolated, worked_up
from curlyarrow.train.prediction import Predictor
from support import rows_of, run, run_in_new_process

ESTER = "CCOC(=O)c1ccccc1.[OH-].[Na+]"


def assert_sound(answer):
    for route in answer["routes"]:
        mixtures = [answer["reactants"]]
        for text, added in zip(route["steps"], route["added"], strict=True):
            step = Step.parse(text)
            assert assess(text).severity != "error"
            assert Counter(step.plain_reactants.split(".")) == Counter([*mixtures[-1].split("."), *added])
            mixtures.append(step.plain_products)
        assert len(set(mixtures)) == len(mixtures)


def test_mixed_targets_are_reached_by_sound_ranked_routes(trained):
    answer = trained[0].pathways(
        ESTER, structures="[O-]C(=O)c1ccccc1.[Na+]", formulas="C2H6O", mzs="121.0295", masses=46, seconds=120
    )
    assert [target["reached"] for target in answer["targets"]] == [True] * 4 and answer["limit"] == "found"
    assert_sound(answer)
    salt = [route["probability"] for route in answer["routes"] if route["target"].endswith("[Na+]")]
    assert salt == sorted(salt, reverse=True) and len(answer["routes"][0]["steps"]) >= 2
    assert worked_up(answer["targets"][2]["candidates"][0]["structure"]) == "O=C(O)c1ccccc1"


@pytest.mark.parametrize("equivalents", [0, 1])
def test_a_second_equivalent_is_tried_whether_or_not_it_is_given(trained, equivalents):
    flask, twice = "BrCc1ccc(CBr)cc1.C[S-]", "CSCc1ccc(CSC)cc1"
    answer = trained[0].pathways(flask, structures=twice, equivalents=equivalents, depth=2)
    assert "C[S-]" in answer["routes"][0]["added"][1]
    assert_sound(answer)


@pytest.mark.parametrize(("options", "limit"), [({"depth": 1}, "depth"), ({"seconds": 1e-9}, "time")])
def test_with_no_route_the_limit_and_the_nearest_misses_are_given(trained, options, limit):
    answer = trained[0].pathways(ESTER, structures="CCCCOC(=O)c1ccccc1", **options)
    assert (answer["routes"], answer["limit"]) == ([], limit)
    assert answer["targets"][0]["nearest"][0]["structure"] == "CCOC(=O)c1ccccc1"


@pytest.mark.parametrize(
    ("flask", "then", "product"),
    [
        (ESTER, (), "O=C(O)c1ccccc1"),
        ("CCOC(=O)c1ccccc1.CC[Mg]Br.C1CCOC1", (), "CCC(O)(CC)c1ccccc1"),
        ("O=Cc1ccc(F)cc1.C1CCNC1.CC(=O)O[BH-](OC(C)=O)OC(C)=O.[Na+].CC(=O)O", (), "Fc1ccc(CN2CCCC2)cc1"),
        ("O=C1CCCCC1.CC(C)N([Li])C(C)C", ("CI", "O"), "CC1CCCCC1=O"),
        ("PhBr, nBuLi, THF", ("B(OMe)3", "HCl, water"), "OB(O)c1ccccc1"),
        ("C=CCCCC, BH3, THF", ("H2O2, NaOH",), "CCCCCCO"),
        ("C#Cc1ccccc1, Ic1ccccn1, CuI, PdCl2(PPh3)2, Et3N", (), "C(#Cc1ccccn1)c1ccccc1"),
        ("BnBr, CC([O-])=S, [K+], DMF", (), "CC(=O)SCc1ccccc1"),
    ],
)
def test_with_no_target_the_worked_up_product_comes_first(trained, flask, then, product):
    answer = trained[0].pathways(flask, then=then)
    probabilities = [route["probability"] for route in answer["routes"]]
    assert answer["routes"][0]["structure"] == product and not about_no_reaction(answer)
    assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) < 1.001
    assert_sound(answer)


@pytest.mark.parametrize(
    ("flask", "addition", "equivalents"), [("c1ccsc1, nBuLi", "TMSCl", 0), ("CCOC(=O)c1ccccc1, MeMgBr", "water", 1)]
)
def test_before_an_addition_a_second_equivalent_goes_in_only_if_it_reacts(flask, addition, equivalents):
    best = find_pathways(Predictor(None), Question(f"{flask}, THF", then=[addition]))["routes"][0]
    organometallics = [each for step in best["added"] for each in step if "[Li]" in each or "[Mg]" in each]
    assert len(organometallics) == equivalents and best["probability"] > 0.9


@pytest.mark.parametrize(("share", "is_said"), [(None, False), (0.5, False), (0.51, True)])
def test_no_reaction_is_expected_only_if_it_is_likelier_than_not(share, is_said):
    assert bool(about_no_reaction({"no_reaction": share, "routes": []})) == is_said


def test_an_inert_flask_and_a_missing_catalyst_are_named(tmp_path):
    assert "No reaction expected" in run("pathway", "CCCCCCCC.CCO", cwd=tmp_path).stdout
    answer = find_pathways(Predictor(None), Question("Brc1ccc(F)cc1.OB(O)c1ccccc1.O=C([O-])[O-].[K+].[K+].O"))
    first = answer["routes"][0]
    assert (first["structure"], first["lacks"]) == ("Fc1ccc(-c2ccccc2)cc1", ["[Pd]"])
    assert about_no_reaction(answer).endswith("also have Pd.")


def test_solvents_and_reagents_in_excess_are_not_used_up():
    def added(flask, **options):
        answer = find_pathways(Predictor(None), Question(flask, **options))
        assert_sound(answer)
        return {route["structure"]: [each for step in route["added"] for each in step] for route in answer["routes"]}

    assert added("O=C(Cl)c1ccc(C(=O)Cl)cc1, MeOH, Et3N")["COC(=O)c1ccc(C(=O)OC)cc1"][0] == "CO"
    assert "CI" in added("NCCc1ccccc1, MeI, K2CO3", excess=["MeI, K2CO3"])["C[N+](C)(C)CCc1ccccc1"]
    with pytest.raises(CurlyarrowError, match="CCI is said to be in excess"):
        added("NCCc1ccccc1, MeI", excess=["EtI"])


def test_products_can_be_had_as_they_form():
    answer = find_pathways(Predictor(None), Question("Oc1ccc(F)cc1, NaH, THF", work_up=False))
    assert answer["routes"][0]["structure"] == "[O-]c1ccc(F)cc1"


@pytest.mark.parametrize("target", ["CCN.Cl", "CC[NH3+]", "CCN.Cc1ccc(S(=O)(=O)O)cc1", "CC[NH-].[Li+]"])
def test_a_target_matches_in_any_protonation_state_or_salt(target):
    answer = find_pathways(Predictor(None), Question("CCBr, NH3", [target], seconds=600))
    assert worked_up(answer["routes"][0]["structure"]) == "CCN" and answer["routes"][0]["steps"]


def test_a_guided_search_explains_a_reaction_or_declines():
    found = explain_by_search(Predictor(None), "CC(=O)Cl.NCCCC", "CCCCNC(C)=O")
    assert "CCCCNC(C)=O" in map(worked_up, found.steps[-1].plain_products.split(".")) and found.template is None
    assert explain_by_search(Predictor(None), "CC.[Cl-]", "CCCl") is None


@pytest.mark.parametrize(
    ("molecule", "neutral"),
    [
        ("CC(C)(C)O[Mg]Br", "CC(C)(C)O"),
        ("C=C(C)[O-]", "CC(C)=O"),
        ("C[C@H]([NH3+])C(=O)[O-]", "C[C@H](N)C(=O)O"),
        ("[Li]c1ccccc1", "c1ccccc1"),
        ("c1cc[nH+]cc1", "c1ccncc1"),
        ("C[N+](=O)[O-]", "C[N+](=O)[O-]"),
        ("CN=[N+]=[N-]", "CN=[N+]=[N-]"),
        ("C[N+](C)(C)C", "C[N+](C)(C)C"),
        ("CNC(N(C)C)=[N+](C)C", "CN=C(N(C)C)N(C)C"),
        ("CC(O)=[N+](C)C", "CC(=O)N(C)C"),
        ("C[N+](C)=C1C=CNC=C1", "CN(C)c1ccncc1"),
        ("C=C=[N-]", "CC#N"),
        ("CC=[N+]([O-])[O-]", "CC[N+](=O)[O-]"),
        ("C[S+](C)O", "CS(C)=O"),
        ("C[C+](C)O", "CC(C)=O"),
        ("C[N+](C)(C)O", "C[N+](C)(C)[O-]"),
        ("C[N+](=O)O", "C[N+](=O)[O-]"),
        ("CO[B-](OC)(OC)c1ccccc1", "OB(O)c1ccccc1"),
        ("CC(C)OB(OC(C)C)c1ccccc1", "OB(O)c1ccccc1"),
        ("BOCCCC", "CCCCO"),
        ("C[C@H](O[BH3-])c1ccccc1", "C[C@H](O)c1ccccc1"),
        ("CC1CC(C)O[BH2-]O1", "CC(O)CC(C)O"),
        ("CC1(C)OB(c2ccccc2)OC1(C)C", "CC1(C)OB(c2ccccc2)OC1(C)C"),
    ],
)
def test_work_up(molecule, neutral):
    assert worked_up(molecule) == neutral


@pytest.mark.parametrize(
    ("molecule", "left"),
    [
        ("C=C(O)c1ccccc1", "CC(=O)c1ccccc1"),
        ("C/C=C(/C)O", "CCC(C)=O"),
        ("CC(O)=NC", "CNC(C)=O"),
        ("[2H]OC=C", "[2H]OC=C"),
        ("C[N+](C)=C(C)[O-]", "CC(=O)N(C)C"),
        ("OC1(O)CCCC1", "O O=C1CCCC1"),
        ("CON(C)[C@](C)(O[Mg]Br)c1ccccc1", "CC(=O)c1ccccc1 CNOC"),
        ("CNC(C)([O-])OC", "CNC(C)=O CO"),
        ("CNC(=O)[O-]", "CN O=C=O"),
        ("O=C(O)n1ccnc1", "O=C=O c1c[nH]cn1"),
        *((lasting, lasting) for lasting in ("OC1CCCCO1", "OC(O)C(Cl)(Cl)Cl", "CC(=O)C=C(C)O", "Oc1ccccc1", "O=CO")),
    ],
)
def test_what_would_not_last_is_not_isolated(molecule, left):
    assert sorted(isolated(molecule)) == left.split()


def test_isolable_compounds_are_not_taken_for_intermediates():
    lasting = "CCOC(=O)C=[N+]=[N-]", "C[N+]([O-])=Cc1ccccc1", "O=C1CCCC=C1O", "OB(O)c1ccccc1", "[BH3-]C#N"
    fleeting = "C=[N+](C)C", "OC1=CCCCC1", "BCCCC", "C[Pd]I", "C[CH]C", "CNC(=NC)OC(C)=O"
    assert tuple(smiles for smiles in (*lasting, *fleeting) if species(smiles).is_fleeting) == fleeting


def test_the_command_answers_each_row_saves_and_adds_a_route_for_review(demo, tmp_path):
    (tmp_path / "in.csv").write_text(
        "My searches\n\nID;Reactants;Target\n<b>a</b>;CCOC(=O)c1ccc(F)cc1.[OH-];CCO\nb;C(;CCO\n"
    )
    options = "--output", tmp_path / "out.html", "--add", 1, "--json", "--project", demo.project.folder
    result = run_in_new_process("pathway", "--input", tmp_path / "in.csv", *options)
    good, bad = rows_of(result)
    assert good["routes"] and (bad["id"], bad["routes"]) == ("b", []) and "in.csv:5" in result.stderr
    assert "&lt;b&gt;a" in (tmp_path / "out.html").read_text() and "<svg" in (tmp_path / "out.html").read_text()
    queued = demo.steps(flagged=True, code="model-made")
    assert sorted(queued["step"]) == sorted(good["routes"][0]["steps"])
    assert json.loads(queued["metadata"][0])["model"] == good["model"]
    assert current_contents(demo.project, SnapshotFilter()).left_out["unreviewed_predictions"] == len(queued)


@pytest.mark.parametrize(
    ("typed", "tolerance", "found"),
    [("195", None, True), ("195.1", None, True), ("195,09", None, True), ("195.0877", None, True),
     ("195.0000", None, False), ("195.0900", None, False), ("195.0900", "15 PPM", True), ("195.2", "0.2Da", True),
     ("196", None, False), ("1.950877E+02", None, True), ("195.0890", "1mDa", False)],
)  # fmt: skip
def test_the_tolerance_suits_how_the_value_was_typed(typed, tolerance, found):
    peak, caffeine = Mass.read("m/z", typed, tolerance), 195.08765
    assert (abs(peak.value - caffeine) <= peak.tolerance) == found


@given(st.text(max_size=8), st.none() | st.text("0123.,ppmDa -", max_size=8))
def test_any_text_is_a_positive_mass_or_a_clear_error(typed, tolerance):
    try:
        target = Mass.read("m/z", typed, tolerance)
    except CurlyarrowError as error:
        assert "write" in str(error) or "point" in str(error)
    else:
        assert target.value > 0 and target.tolerance > 0


@pytest.mark.parametrize(
    ("found", "wanted", "verdict"),
    [
        ("C=C(C)[O-]", "[CH2-]C(C)=O", "same"),
        ("C[C@H](O)CC", "CC(O)CC", "same"),
        ("CC(O)CC", "C[C@H](O)CC", "open"),
        ("C[C@@H](O)CC", "C[C@H](O)CC", "differs"),
        ("C[C@H](O)C(C)Cl", "C[C@H](O)[C@H](C)Cl", "open"),
        ("C[C@@H](O)C(C)Cl", "C[C@H](O)[C@H](C)Cl", "differs"),
        ("CC=CC", "C/C=C/C", "open"),
        ("C/C=C\\C", "C/C=C/C", "differs"),
        ("C[C@H](F)C([O-])=C", "C[C@H](F)C(=O)[CH2-]", "same"),
        ("C[C@@H](F)C([O-])=C", "C[C@H](F)C(=O)[CH2-]", "differs"),
        ("C[C@H]1CC[C@@H](O)CC1", "C[C@H]1CC[C@H](O)CC1", "differs"),
    ],
)
def test_resonance_is_overlooked_and_stereo_compared_where_both_define_it(found, wanted, verdict):
    found, wanted = (plain_smiles(read_smiles(smiles)) for smiles in (found, wanted))
    assert species_key(found) == species_key(wanted) and stereo_agreement(found, wanted) == verdict


def test_tautomers_are_other_species():
    assert species_key("C=CO") != species_key("CC=O")


@pytest.mark.parametrize(
    "data",
    [b"m/z\n231\n195.0877\n", b"Run 4\r\n\r\nM/Z;Intensity\r\n231;5\r\n;\r\n195,0877;100\r\n", b"mz\n231\n195,0877",
     "Intensity\tMass\n5\t231\n9\t195.0877".encode("utf-16"), b'"m/z","note"\n"231","a, b"\n195.0877,'],
)  # fmt: skip
def test_peak_lists_as_they_are_saved(data):
    assert [peak.mz.replace(",", ".") for peak in peaks_in("peaks.csv", data)] == ["231", "195.0877"]


def test_faulty_tables_name_the_place():
    for data, message in (
        (b"a,b\n231,195", "no column named m/z"),
        (b"mz\n231\nabout 5", "f.csv:3"),
        (b"mz\n", "no rows"),
        (b"mz\n#DIV/0!\n5", "f.csv:2"),
    ):
        with pytest.raises(CurlyarrowError, match=message):
            peaks_in("f.csv", data)
    with pytest.raises(CurlyarrowError, match=r"f\.csv:2: The row has more cells"):
        questions_in("f.csv", b"reactants,mz\nCCO,47,05", Question(""))


def test_a_search_for_a_mass_prints_none_of_rdkits_remarks(trained):
    result = run("pathway", "CC(=O)O.[OH-]", "--mz", "59.0139", "--depth", 1, "--project", trained[0].project.folder)
    assert result.returncode == 0 and all(line.startswith("Searching") for line in result.stderr.splitlines())
