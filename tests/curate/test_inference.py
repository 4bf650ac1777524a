import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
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


@pytest.mark.parametrize(
    ("reaction", "reaction_type"),
    [
        ("CC(=O)[N-][N+]#N>>CN=C=O.N#N", "1,2-shift"),
        ("CC(=O)N=[N+]=[N-]>>CN=C=O.N#N", "1,2-shift"),
        ("O=C(c1ccccc1)N=[N+]=[N-]>>O=C=Nc1ccccc1.N#N", "1,2-shift"),
        ("CC[C@H](C)C(=O)N=[N+]=[N-]>>CC[C@H](C)N=C=O.N#N", "1,2-shift"),
        ("CC(=O)C=[N+]=[N-]>>CC=C=O.N#N", "1,2-shift"),
        ("O=C(c1ccccc1)C(=[N+]=[N-])c1ccccc1>>O=C=C(c1ccccc1)c1ccccc1.N#N", "1,2-shift"),
        ("O=C1CCCCC1=[N+]=[N-]>>O=C=C1CCCC1.N#N", "1,2-shift"),
        ("O=C1CCCC[C-]1[N+]#N>>O=C=C1CCCC1.N#N", "1,2-shift"),
        ("[O-]C1=C([N+]#N)CCCC1>>O=C=C1CCCC1.N#N", "1,2-shift"),
        ("O=C1C(=[N+]=[N-])C=Cc2ccccc21>>O=C=C1C=Cc2ccccc21.N#N", "1,2-shift"),
        ("CC=C.ClCl>>CC1C[Cl+]1.[Cl-]", "addition"),
        ("C=C.CC(=O)OO>>C1CO1.CC(=O)O", "cycloaddition"),
        ("C=CC.IC[Zn]I>>CC1CC1.I[Zn]I", "cycloaddition"),
        ("[CH2].CO>>COC", "insertion"),
        ("CC=O.[Li]>>C[CH][O-].[Li+]", "electron transfer"),
        ("CC=C.CBC>>CCCB(C)C", "hydroboration"),
        ("CP(C)(C)->[Pd].Ic1ccccc1>>CP(C)(C)->[Pd](I)c1ccccc1", "oxidative addition"),
        ("[H][H].Cl[Rh]>>Cl[RhH2]", "oxidative addition"),
        ("C[Ni]c1ccccc1>>Cc1ccccc1.[Ni]", "reductive elimination"),
        ("C[Pd]Br.C=C[Sn](C)(C)C>>C[Pd]C=C.C[Sn](C)(C)Br", "transmetalation"),
        ("C[Pd]O.OB(O)c1ccccc1>>C[Pd]c1ccccc1.OB(O)O", "transmetalation"),
        ("C[Pd]Br.CC[Zn]Cl>>C[Pd]CC.Cl[Zn]Br", "transmetalation"),
        ("C[Mg]Br.[Cu]I>>C[Cu].I[Mg]Br", "transmetalation"),
        ("C[Pd]I.[C-]#[O+]>>CC(=O)[Pd]I", "migratory insertion"),
        ("c1ccccc1[Pd]I.C=CC#N>>c1ccccc1CC(C#N)[Pd]I", "migratory insertion"),
        ("CC[Pd]Cl>>C=C.[PdH]Cl", "β-elimination"),
        ("CC(C)O[Ru]Cl>>CC(C)=O.[RuH]Cl", "β-elimination"),
        ("CC(C)[Mg]Cl.Ic1ccccc1>>CC(C)I.Cl[Mg]c1ccccc1", "halogen–metal exchange"),
        ("C=C.Cl[Pt]Cl>>Cl[Pt]1(Cl)<-C=C->1", "coordination"),
        ("C[Mg]Br.CC=O>>CC(C)O[Mg]Br", "addition"),
        ("C[Li].CO>>C.CO[Li]", "proton transfer"),
    ],
)
def test_returning_paths_electron_transfers_and_metals(reaction, reaction_type):
    result = assess(reaction)
    assert (result.reaction_type, result.findings) == (reaction_type, ())


@pytest.mark.parametrize(
    ("reaction", "partner"),
    [("C=CC=C.C=CC=O>>O=CC1CC=CCC1", "C=CC=C"), ("C=CC=O.C=COC>>COC1CCC=CO1", "C=COC")],
)
def test_a_cycloadditions_source_is_the_electron_rich_partner(reaction, partner):
    result = assess(reaction)
    step, number = Step.parse(result.step), result.source.split(":")[1].split(",")[0]
    holder = next(smiles for smiles in step.reactants.split(".") if f":{number}]" in smiles)
    assert plain_smiles(read_smiles(holder)) == partner
