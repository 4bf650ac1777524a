from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.checks.plausibility.case import WARNING_PENALTY
from curlyarrow.curate.checks.plausibility.judge import mentions_light, penalty
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.inference.infer import infer_step
from curlyarrow.curate.molecules.acidity import pka_by_atom
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.curate.record import Record
from curlyarrow.curate.steps.arrows import parse_arrows
from curlyarrow.curate.steps.step import Step
from support import SN2, codes, respelled


def lines(name):
    return (Path(__file__).parent / "steps" / name).read_text("utf-8").splitlines()[1:]


ABSURD = [line.split(" ", 1) for line in lines("absurd.txt")]
SOUND = lines("sound.txt")


def with_arrows(text):
    step = Step.parse(text)
    return step if step.arrows else infer_step(step)


@pytest.mark.parametrize(("code", "text"), ABSURD)
def test_an_absurd_step_gets_its_warning_and_a_high_penalty(code, text):
    step = with_arrows(text)
    result = assess(str(step))
    assert code in {finding.code for finding in result.findings} and result.severity == "warning"
    assert penalty(step) >= WARNING_PENALTY


@pytest.mark.parametrize("text", SOUND)
def test_an_unusual_but_sound_step_passes(text):
    assert not assess(text).findings


@given(st.sampled_from([text for _, text in ABSURD] + SOUND), st.integers(0, 99))
def test_spelling_does_not_change_the_penalty(text, seed):
    step = with_arrows(text)
    assert penalty(Step.parse(respelled(str(step), seed))) == pytest.approx(penalty(step))


@pytest.mark.parametrize(
    "text",
    [
        "[O-:1][CH2:3][H:2].c1ccccc1[CH2:5][H:4] 1=2;2,3=3,4;4,5=5",
        "C[C:1](=[CH2:2])[CH2:4][H:3].[H:5][OH:6] 1,2=2,3;3,4=4,5;5,6=6",
        "O=[C:2]([O-:1])[c:3]1cccc[c:5]1[H:4] 1=2;2,3=3,4;4,5=5",
        "[Cl:2][CH2:3][CH2:5][H:4].[OH-:1] 1=2;2,3=3,4;4,5=5",
        "C1C[CH:3]=[CH:2][CH:5]([H:4])C1.C[O-:1] 1=2;2,3=3,4;4,5=5",
        "C[C:1](C)([H:2])[CH2:3][H:4].C[CH:5]=[O:6] 1,2=2,3;3,4=4,5;5,6=6",
    ],
)
def test_a_longer_way_round_does_not_excuse_an_absurd_step(text):
    reactants, arrows = text.split()
    assert penalty(Step.from_arrows(reactants, parse_arrows(arrows))) >= WARNING_PENALTY


def test_the_penalty_is_graded():
    halides = ["CCBr", "CC(C)Br", "CC(C)(C)CBr", "CC(C)(C)Br"]
    penalties = [penalty(with_arrows(f"[I-].{halide}>>{halide[:-2]}I.[Br-]")) for halide in halides]
    assert penalties == sorted(set(penalties)) and penalties[0] == penalty(Step.parse(SN2)) == 0


def test_findings_give_their_numbers():
    (proton,) = assess("[OH-].c1ccccc1>>O.[c-]1ccccc1").findings
    assert "27 pKa units" in proton.message and "(pKa 43)" in proton.message and "water (pKa 16)" in proton.message
    (radical,) = assess("[I].C>>I.[CH3]").findings
    assert "34 kcal/mol" in radical.message and "(105)" in radical.message and "H–I (71)" in radical.message


@pytest.mark.parametrize("conditions", ["hν, acetone", "hv", "UV (254 nm)", "blue LEDs", "Photolysis", "sunlight"])
def test_light_allows_what_heat_forbids(conditions):
    assert not assess(Record("C=C.C=C>>C1CCC1", metadata={"conditions": conditions})).findings


@pytest.mark.parametrize("conditions", ["", "200 C", "no light", "microwave irradiation", "light petroleum", "slight"])
def test_other_conditions_are_not_light(conditions):
    assert not mentions_light(conditions)


def test_a_project_extends_the_tables():
    step = "C[O-].CC1CC1>>CO.C[C-]1CC1"
    rules = default_rules().extended({"acids": [["[CX4;r3]", 30, "our cyclopropane"]]})
    assert codes(step) == {"uphill-proton-transfer"} and not assess(step, rules).findings
    strict = default_rules().extended({"sites": [["[CH3]Br", 3, "not for us"]]})
    assert "not for us" in assess(SN2, strict).findings[0].message and penalty(Step.parse(SN2), strict) == 3
    assert penalty(Step.parse(SN2), strict.extended({"off": ["unreactive-site"]})) == 0


@pytest.mark.parametrize(
    "settings", [{"acids": 3}, {"acids": [["[C", 3, "x"]]}, {"acids": [["C", "3", "x"]]}, {"bonds": [["C", 3, "x"]]}]
)
def test_bad_rows_are_refused(settings):
    with pytest.raises(CurlyarrowError, match=next(iter(settings))):
        default_rules().extended(settings)


@pytest.mark.parametrize(
    ("base", "pka"),
    [("C=C(C)[O-]", 19), ("[CH2-]C(C)=O", 19), ("CCCC[Li]", 50), ("CO[Na]", 16), ("[H-]", 35), ("c1ccncc1", 5)],
)
def test_a_base_is_as_strong_however_it_is_written(base, pka):
    assert max(pka_by_atom(read_smiles(base), "bases").values()) == pka
