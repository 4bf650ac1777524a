import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.curate.errors import InvalidError
from curlyarrow.curate.molecules.adducts import ions_of, read_adducts
from curlyarrow.curate.molecules.isotopes import isotope_pattern
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.curate.steps.step import Step
from curlyarrow.train.pathways.answer import find_pathways
from curlyarrow.train.pathways.assignment import Sample, credible_weight
from curlyarrow.train.pathways.mixtures import Route
from curlyarrow.train.pathways.products import Component
from curlyarrow.train.pathways.question import Question, peaks_in
from curlyarrow.train.pathways.report import pathway_csv, pathway_report
from curlyarrow.train.pathways.results import read_answer
from curlyarrow.train.pathways.wording import NO_EXPLANATION, entries
from curlyarrow.train.prediction import Predictor

AMIDE = "CNC(=O)c1ccc(Cl)cc1"
PEAK_LIST = b"m/z,Intensity\n170.0367,100000\n172.0338,32500\n102.1277,500\n154.9905,90\n255.1234,7000\n257.1214,6900\n"


def mzs_of(smiles):
    return {ion.adduct: ion.mz for ion in ions_of(read_smiles(smiles))}


def test_adducts_count_the_electron():
    expected = {
        "[M+H]+": 195.08765, "[M+Na]+": 217.06960, "[M+K]+": 233.04353, "[M+NH4]+": 212.11420, "[M-H]-": 193.07310,
        "[M+MeCN+H]+": 236.11420, "[M+2H]2+": 98.04746, "[2M+Na]+": 411.14997, "[M+HCOO]-": 239.07858,
        "[M+CH3COO]-": 253.09423, "[M+Cl]-": 229.04978,
    }  # fmt: skip
    caffeine = mzs_of("Cn1cnc2c1c(=O)n(C)c(=O)n2C")
    assert {adduct: caffeine[adduct] for adduct in expected} == pytest.approx(expected, abs=2e-5)
    assert mzs_of("[O-]S([O-])(=O)=O") == {"ion": pytest.approx(47.97641, abs=2e-5)}


def test_a_loss_needs_the_group_that_is_lost():
    assert mzs_of("OCc1ccccc1")["[M+H-H2O]+"] == pytest.approx(91.05423, abs=2e-5)
    assert mzs_of("CC(C)(C)OC(=O)NCC")["[M+H-Boc]+"] == pytest.approx(mzs_of("NCC")["[M+H]+"])
    assert not {"[M+H-H2O]+", "[M+H-Boc]+", "[M+2H]2+"} & mzs_of("COc1ccccc1").keys()
    assert "[M+H-Boc]+" not in mzs_of("CC(C)(C)OC(C)=O")


def test_adducts_are_read_however_they_are_bracketed():
    assert read_adducts(["m+h", "[M−H]−", "Na+", "[M+2H]2+", "2M+H"]) == {
        "[M+H]+", "[M-H]-", "[M+Na]+", "[M+2H]2+", "[2M+H]+",
    }  # fmt: skip
    with pytest.raises(InvalidError, match="not an adduct"):
        read_adducts(["M+Xe"])


def test_isotope_patterns_are_the_textbook_ones():
    ratios = {line.name: line.ratio for line in isotope_pattern(Counter(Cl=2, Br=1))}
    expected = {"": 1, "37Cl": 0.64, "37Cl2": 0.10, "81Br": 0.97, "37Cl 81Br": 0.62, "37Cl2 81Br": 0.10}
    assert ratios == pytest.approx(expected, abs=0.01)
    assert [line.shift for line in isotope_pattern(Counter(C=10))] == pytest.approx([0, 1.00335], abs=1e-5)


def assigned(amounts, mzs, **options):
    """The assignments of the first peak, in a sample with these amounts of each molecule."""
    targets = Question("C", mzs=mzs, **options).read().targets
    components = [Component(smiles, amount, Route(), {smiles: Route()}) for smiles, amount in amounts.items()]
    return Sample(components, targets).at_peak(targets.peaks[0])


def test_a_chlorine_pattern_decides_between_two_compounds_of_one_nominal_mass():
    amounts, mzs = {"Nc1ccc(-c2ccccc2)cc1": 0.3, AMIDE: 0.1}, ["170", "171", "172"]
    assert assigned(amounts, mzs)[0].component.smiles != AMIDE
    assert assigned(amounts, mzs, intensities=[100, 9, 33])[0].component.smiles == AMIDE
    without = assigned(amounts, mzs, intensities=[100, 12, 1], adducts=["M+H"])
    assert [each.isotopes.is_refuted for each in without] == [False, True]


def test_an_isotope_peak_must_have_the_right_height_and_a_list_without_any_proves_nothing():
    mzs = ["172.0338", "170.0367"]
    (fitting,), (too_high,) = (assigned({AMIDE: 1}, mzs, intensities=[height, 100]) for height in (31, 95))
    assert (fitting.identity["isotope"], fitting.identity["structure"]) == ("37Cl", "CNC(=O)c1ccc([37Cl])cc1")
    assert not fitting.isotopes.doubt and too_high.isotopes.is_refuted
    assert assigned({AMIDE: 1}, ["170.0367", "300.1000"], intensities=[100, 1])[0].weight == 1


def test_a_rare_adduct_counts_for_little_unless_the_usual_ion_is_listed_too():
    (alone,), (beside,) = assigned({AMIDE: 1}, ["233.0452"]), assigned({AMIDE: 1}, ["233.0452", "170.0367"])
    assert alone.identity["adduct"] == "[M+MeCN+Na]+" and alone.weight < 0.01 < 0.1 < beside.weight
    assert not assigned({AMIDE: 1}, ["233"]) and assigned({AMIDE: 1}, ["233", "170"])
    assert not assigned({AMIDE: 1}, ["233", *map(str, range(100, 200))])
    assert not assigned({AMIDE: 1}, ["233.0452"], adducts=["negative"])


@given(st.integers(50, 900), st.integers(0, 5))
def test_fewer_digits_never_make_an_explanation_more_credible(mass, decimals):
    rough, fine = Question("C", mzs=[f"{mass:.{decimals}f}", f"{mass:.{decimals + 1}f}"]).read().targets.peaks
    assert credible_weight(rough) >= credible_weight(fine) > 0


@pytest.mark.parametrize(
    "text",
    [
        "m/z,Area,Height\n195.0877,9,1200.5\n231.1000,9,n/a",
        "m/z;Rel. Intensity\n195,0877;1.200,5\n231,1000;",
        'Abundance\tm/z\n"1,200.5"\t195.0877\nsaturated\t231.1000',
        "195.0877\t1.2005E+03\n231.1000",
    ],
)
def test_intensities_are_read_where_they_are_numbers(text):
    assert [peak.intensity for peak in peaks_in("a.csv", text.encode())] == [1200.5, None]


@pytest.fixture(scope="module")
def explained():
    question = Question("O=C(Cl)c1ccc(Cl)cc1, MeNH2, Et3N, DCM", seconds=600, id="=1+1 <b>")
    return find_pathways(Predictor(None), question.with_peaks(peaks_in("peaks.csv", PEAK_LIST)))


def test_a_peak_list_gets_one_table(explained):
    first = {row.target["target"]: row for row in reversed(entries(explained))}
    found = {peak[4:]: (row.route["structure"], row.route["role"]) for peak, row in first.items() if row.route}
    assert found == {
        "170.0367": (AMIDE, "main product"),
        "172.0338": ("CNC(=O)c1ccc([37Cl])cc1", "main product"),
        "102.1277": ("CCN(CC)CC", "starting material"),
        "154.9905": ("O=C(O)c1ccc(Cl)cc1", "side product"),  # from moisture, which nobody lists
    }
    assert first["m/z 255.1234"].words == NO_EXPLANATION and "M+2 peak of m/z 255.1234" in first["m/z 257.1214"].words
    assert explained["limit"] == "settled"
    assert not any(route["doubts"] for route in explained["routes"] if route["credible"] and route["isotope"])


def test_each_route_runs_in_the_whole_flask(explained):
    for route in explained["routes"]:
        mixture = explained["reactants"].split(".")
        for step, added in zip(map(Step.parse, route["steps"]), route["added"], strict=True):
            assert sorted(step.plain_reactants.split(".")) == sorted(mixture + added)
            mixture = step.plain_products.split(".")


def test_the_exports_keep_text_as_text(explained):
    rows = list(csv.DictReader(io.StringIO(pathway_csv([explained]).removeprefix("\ufeff"))))
    assert [rows[0][name] for name in ("id", "structure", "adduct")] == ["'=1+1 <b>", AMIDE, "[M+H]+"]
    assert float(rows[0]["intensity"]) == 100_000 and abs(float(rows[0]["error_ppm"])) < 1
    assert [row["route"] for row in rows if row["sought"] == "m/z 255.1234"] == [NO_EXPLANATION]
    report = pathway_report([explained])
    assert "=1+1 &lt;b&gt;" in report and NO_EXPLANATION in report and "<svg" in report


def test_a_mass_in_an_inert_flask_has_no_credible_explanation():
    answer = find_pathways(Predictor(None), Question("toluene, THF", mzs=["165.1274"], seconds=600))
    assert [row.words for row in entries(answer)] == [NO_EXPLANATION] and not answer["targets"][0]["candidates"]


def test_with_no_peaks_side_products_come_with_their_masses_and_origins():
    answer = find_pathways(Predictor(None), Question("NCCc1ccccc1, BnBr, K2CO3, THF", impurities=True, seconds=600))
    main, *others = answer["routes"]
    (twice,) = (route for route in others if route["structure"] == "c1ccc(CCN(Cc2ccccc2)Cc2ccccc2)cc1")
    assert (main["role"], twice["role"], twice["formula"]) == ("main product", "side product", "C22H23N")
    assert twice["mz"] == pytest.approx(302.1903, abs=1e-4)
    assert sorted(twice["leaves_main"]["reactants"].split(".")) == ["BrCc1ccccc1", main["structure"]]


def test_an_answer_that_an_earlier_version_stored_is_still_shown():
    match = {"structure": "CC(=O)O", "adduct": "[M-H]-", "error_ppm": 0.8, "error_da": 5e-05, "stereo_open": False}
    route = {"target": "m/z 59.0139", "probability": 1, "steps": [], "probabilities": [], "added": []} | match
    targets = [
        {"target": "m/z 59.0139", "reached": True, "candidates": [match], "nearest": []},
        {"target": "m/z 99", "reached": False, "candidates": [], "nearest": [route | {"target": None}]},
    ]
    stored = {"id": "", "reactants": "CC(=O)O", "routes": [route], "targets": targets, "limit": "time", "ending": ""}
    stored |= {"cautions": [], "model": "m", "mixtures_tried": 1, "seconds": 1, "question": {"reactants": "CC(=O)O"}}
    answer = read_answer(json.dumps(stored))
    assert "+0.8 ppm" in pathway_report([answer]) and pathway_csv([answer]).count("\n") == 3
