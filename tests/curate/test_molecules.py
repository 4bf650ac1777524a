"""Two spellings of one chemistry get one key, and two chemistries never do."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import UnreadableError
from curlyarrow.curate.molecules.abbreviations import group_smiles
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.spectators.edit import add_spectator, remove_spectator
from curlyarrow.curate.steps.step import parse_reaction, reactants_of, split_mixture

INVERSION = "[I-:1].C[C@H:2]([Br:3])CC>>C[C@@H:2]([I:1])CC.[Br-:3]"
MIRRORED = "[I-:1].C[C@@H:2]([Br:3])CC>>C[C@H:2]([I:1])CC.[Br-:3]"
ARROWS = "1=2;2,3=3"


def plain(smiles):
    return plain_smiles(read_smiles(smiles))


def key(text):
    result = assess(text)
    assert result.key and result.severity != "error", result.findings
    assert assess(result.step).key == result.key
    return result.key


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("C1CCO(C1)->B", "[BH3-][O+]1CCCC1"),
        ("B<-S(C)C", "[BH3-][S+](C)C"),
        ("CN(C)(C)->[BH3]", "[BH3-][N+](C)(C)C"),
        ("c1ccccn1->B", "[BH3-][n+]1ccccc1"),
        ("CCO(CC)->B(F)(F)F", "F[B-](F)(F)[O+](CC)CC"),
        ("CN(C)(C)->BC", "C[BH2-][N+](C)(C)C"),
        ("CN(C)(C)->O", "C[N+](C)(C)[O-]"),
        ("N->[Ag+]<-N", "[NH3+][Ag-][NH3+]"),
        ("[O-][Cl+3]([O-])([O-])[O-]", "[O-]Cl(=O)(=O)=O"),
        ("O[I+2]([O-])[O-]", "OI(=O)=O"),
    ],
)
def test_other_notations_become_the_lewis_structure(written, meant):
    assert plain(written) == plain(meant)


@pytest.mark.parametrize(
    "spellings",
    [
        ["[O-]Cl=O.[H+]>>OCl=O", "[O-][Cl+][O-].[H+]>>O[Cl+][O-]", "[O-][Cl+][O-].[H+]>>OCl=O"],
        [f"[O-:1]{rest}.[H+:2]>>[H:2][O:1]{rest} 1=2" for rest in ("[Br:9](=O)=O", "[Br+2:9]([O-])[O-]")],
        [f"[OH-:1].[H+:2].{dmso}>>[H:2][OH:1].{dmso} 1=2" for dmso in ("CS(C)=O", "C[S+](C)[O-]")],
        [f"CO>{oxidant}>C=O overall" for oxidant in ("[O-]I(=O)(=O)=O", "[O-][I+3]([O-])([O-])[O-]")],
    ],
)
def test_an_oxide_is_one_compound_with_or_without_charges(spellings):
    assert len(set(map(key, spellings))) == 1


def shuffled(smiles, seed):
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    mol.UpdatePropertyCache()
    mol = Chem.RenumberAtoms(mol, random.Random(seed).sample(range(mol.GetNumAtoms()), mol.GetNumAtoms()))
    mol.SetIntProp("_StereochemDone", 1)
    return Chem.MolToSmiles(mol, canonical=False)


CAGES = {
    "C[C@]1(O)[C@@H]2C[C@H]3C[C@@H](C2)C[C@@H]1C3": "CC1(O)C2CC3CC(C2)CC1C3",
    "O[C@H]1[C@@H]2CC[C@H]1CC2": "OC1C2CCC1CC2",
    "C[C@@H](N)[C@]12C[C@H]3C[C@H](C[C@H](C3)C1)C2": "C[C@@H](N)C12CC3CC(CC(C3)C1)C2",
    "C[C@H]1CC[C@@]2(CC1)OO[C@@]1(O2)[C@@H]2C[C@H]3C[C@@H](C2)C[C@@H]1C3": (
        "C[C@H]1CC[C@@]2(CC1)OOC1(O2)C2CC3CC(C2)CC1C3"
    ),
}


@settings(max_examples=40)
@given(st.sampled_from(list(CAGES)), st.integers())
def test_marks_that_say_nothing_about_a_cage_are_dropped(smiles, seed):
    assert plain(shuffled(smiles, seed)) == plain(CAGES[smiles])


@pytest.mark.parametrize(
    "isomer",
    [
        "C[C{}]1(O)[C@@H]2C[C@@H]3C[C@H]1C[C@@](F)(C3)C2",
        "CN1[C@@H]2CC[C@H]1C[C{}H](O)C2",
        "O[C{}H]1[C@@H]2C=C[C@H]1CC2",
    ],
)
def test_real_isomers_of_a_cage_stay_apart(isomer):
    assert plain(isomer.format("@")) != plain(isomer.format("@@"))


def test_a_racemate_is_neither_enantiomer_whichever_is_drawn():
    pure, racemic, unknown = (
        [key(f"{reaction} {block} {ARROWS}") for reaction in (INVERSION, MIRRORED)]
        for block in ("|a:2,7|", "|&1:2,7|", "|o1:2,7|")
    )
    assert racemic[0] == racemic[1] and unknown[0] == unknown[1] and pure[0] == key(f"{INVERSION} {ARROWS}")
    assert len({*pure, *racemic, *unknown}) == 4
    relatives = [assess(f"{INVERSION} {block} {ARROWS}").relatives for block in ("", "|&1:2,7|")]
    assert relatives[0].transformation_key != relatives[1].transformation_key
    assert relatives[0].resonance_key != relatives[1].resonance_key


def test_a_racemic_diastereomer_is_not_a_mixture_of_diastereomers():
    syn, anti = (f"C[C@H](O)[C{mark}H](C)C=O>[BH4-]>C[C@H](O)[C{mark}H](C)CO" for mark in ("@", "@@"))
    together, apart = "|&1:1,3,9,11| overall", "|&1:1,9,&2:3,11| overall"
    assert len({key(f"{syn} {together}"), key(f"{anti} {together}"), key(f"{syn} {apart}")}) == 3
    assert key(f"{syn} {apart}") == key(f"{anti} {apart}")


def test_stereo_groups_survive_inference_repair_and_spectators():
    text = f"{INVERSION} |&1:2,7| {ARROWS}"
    assert assess(text).step == text
    assert key("CC[C@@H](C)Br.[I-]>>[Br-].CC[C@H](C)I |&1:2,9|") == key(text)
    assert key(assess(f"{INVERSION} |&1:2,7| 1=2").findings[0].fix) == key(text)
    wetted = parse_reaction(str(add_spectator(parse_reaction(text), "water")))
    assert assess(str(wetted)).core_key == key(text) == key(str(remove_spectator(wetted, "water")))


def test_stereoisomers_are_one_family():
    steps = [INVERSION, MIRRORED, INVERSION.replace("@", ""), f"{INVERSION} |&1:2,7|"]
    assert len({assess(f"{step} {ARROWS}").relatives.family_key for step in steps}) == 1
    for pair in (["C[C@H](O)CC>>CC(=O)CC", "C[C@@H](O)CC>>CC(=O)CC"], ["CC#N>>[H]/N=C/C", "CC#N>>N=CC"]):
        assert len({assess(f"{reaction} overall").relatives.family_key for reaction in pair}) == 1


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("*C(=O)Cl>>*C(=O)O |$CF3_p;;;;CF3_p$|", "FC(F)(F)C(=O)Cl>>FC(F)(F)C(=O)O"),
        ("CN(C)C.B>>CN(C)(C)B |C:6.6|", "CN(C)C.B>>C[N+](C)(C)[BH3-]"),
        ("CCBr>>CC |^1:4|", "CCBr>>C[CH2]"),
        ("C1CCCC=CCC1>>C1CCCCCCC1 |c:4|", "C1CCC/C=C\\CC1>>C1CCCCCCC1"),
        ("C1=CC=CC=C1>>C1CCCCC1 |c:0,2,4,$C1;;;;;$|", "c1ccccc1>>C1CCCCC1"),
    ],
)
def test_what_a_cxsmiles_block_says_of_the_molecules_is_read(text, meant):
    assert key(f"{text} overall") == key(f"{meant} overall")


@pytest.mark.parametrize(
    ("text", "message"),
    [("*CO>>*C=O |$Wang_p$|", "'Wang'"), ("C=C>>*CC* |Sg:n:3,4::ht|", "polymer")],
)
def test_a_block_that_cannot_be_held_is_refused(text, message):
    with pytest.raises(UnreadableError, match=message):
        parse_reaction(f"{text} overall")


@pytest.mark.parametrize("sign", [" + ", "+", " +", "+ ", " . ", "\t+\u00a0", "."])
def test_molecules_may_be_joined_by_a_plus_sign(sign):
    assert reactants_of(f" CCCCBr{sign}[C-]#N{sign}[Na+] ") == "CCCCBr.[C-]#N.[Na+]"
    assert split_mixture(f"CC=O > [Na+]{sign}[BH4-]") == ("CC=O", "[Na+].[BH4-]")
    typed = f"{INVERSION.replace('.', sign).replace('>>', ' >> ')} {ARROWS}"
    assert str(parse_reaction(typed)) == f"{INVERSION} {ARROWS}"


@pytest.mark.parametrize("text", ["CCCCBr [C-]#N", "CCCCBr and [C-]#N", "CCCCBr, NaCN", "CCCCBr + 2 [C-]#N"])
def test_text_after_a_mixture_is_never_dropped(text):
    with pytest.raises(UnreadableError, match="follows the SMILES"):
        reactants_of(text)


LABELS = {
    "C(F)(F)F": "CF3 F3C CF₃ CF\\s3",
    "CC(C)C": "iBu i-Bu",
    "OC(C)(C)C": "OtBu Ot-Bu tBuO t-BuO OC(CH3)3",
    "C(=O)OCC": "CO2Et COOEt EtO2C EtOOC EtOCO C(O)OEt CO2C2H5",
    "OC(C)=O": "OAc AcO OCOCH3 CH3CO2",
    "NC(=O)OC(C)(C)C": "NHBoc BocHN BocNH",
    "S(C)(=O)=O": "Ms SO2Me MeO2S MeSO2",
    "S(N)(=O)=O": "SO2NH2",
    "SSC": "SSMe",
    "P(=O)(OCC)OCC": "P(O)(OEt)2 PO(OEt)2 (EtO)2P(O)",
    "CC#N": "CH2CN NCCH2",
    "C[N+](=O)[O-]": "CH2NO2 O2NCH2",
    "[NH3+]": "NH3+ +H3N",
    "C(=O)[O-]": "CO2- COO− -O2C",
    "O[Si](C)(C)C(C)(C)C": "OTBS TBSO OTBDMS OSiMe2tBu",
    "C=C": "CH=CH2",
}


@pytest.mark.parametrize("smiles", LABELS)
@pytest.mark.parametrize("leftwards", [False, True])
def test_labels_are_read_in_either_direction(smiles, leftwards):
    assert {plain("I" + group_smiles(label, 1, leftwards)) for label in LABELS[smiles].split()} == {plain("I" + smiles)}


@pytest.mark.parametrize("label", ["Resin", "C6H4Cl", "CH2", "12", "Ha", "CF4", "", "C" * 500])
def test_a_label_that_is_no_certain_group_is_not_guessed(label):
    assert group_smiles(label) is None
