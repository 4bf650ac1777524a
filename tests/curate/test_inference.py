import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.steps.step import Step
from support import codes, starter_steps


@given(st.sampled_from(starter_steps()))
def test_arrows_are_found_from_unmapped_sides(text):
    step = Step.parse(text)
    result = assess(f"{step.plain_reactants}>>{step.plain_products}")
    assert result.inferred and not result.findings
    assert result.relatives.transformation_key == assess(text).relatives.transformation_key
    assert len(Step.parse(result.step).arrows) <= len(step.arrows) + (result.mode == "pericyclic")


@pytest.mark.parametrize(
    ("reaction", "reaction_type"),
    [
        ("C=CC(C)=O.[O-]C1=CCCCC1>>CC([O-])=CCC1CCCCC1=O", "addition"),
        ("C=CCOC=C>>C=CCCC=O", "sigmatropic shift"),
        ("Cl[C]Cl.C=C>>ClC1(Cl)CC1", "cycloaddition"),
        ("O=S1(=O)CC=CC1>>C=CC=C.O=S=O", "cycloreversion"),
        ("N=N.C=C>>N#N.CC", "group transfer"),
        ("[Na].[Cl]>>[Na+].[Cl-]", "electron transfer"),
    ],
)
def test_the_path_is_the_sensible_one(reaction, reaction_type):
    assert assess(reaction).reaction_type == reaction_type


def test_given_maps_are_obeyed_and_kept():
    assert assess("[I-:7].C[I:9]>>C[I:7].[I-:9]").step == "[CH3:1][I:9].[I-:7]>>[CH3:1][I:7].[I-:9] 7=1;1,9=9"


def test_recorded_stereo_is_kept():
    result = assess("[BH4-].CCC(C)=O>>B.CC[C@H](C)[O-]")
    assert Step.parse(result.step).plain_products == "B.CC[C@H](C)[O-]" and not result.findings


@pytest.mark.parametrize(
    "reaction", ["CC(=O)O.CO>>CC(=O)OC.O", "C=CC.Br>>CC(C)Br", "CC(C)=O>>C=C(C)O", "CBr.[OH-]>>CO", "CCO>>OCC"]
)
def test_what_is_not_one_step_is_said_to_be_so(reaction):
    assert "no-single-step" in codes(reaction)
