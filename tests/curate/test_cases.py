"""Inputs of the kinds that break other reaction tools. Their exports are in test_writing, and links in test_browse."""

import pytest
from rdkit import Chem
from rdkit.Chem import rdCIPLabeler

from curlyarrow.curate.assess import assess
from curlyarrow.curate.formats.read import read_bytes
from curlyarrow.curate.molecules.masses import monoisotopic_mass
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.curate.steps.arrows import parse_arrows
from curlyarrow.curate.steps.step import Step
from support import PROTONATION, codes


def sound(text):
    result = assess(text)
    assert result.severity != "error", result.findings
    return result


def test_1_a_mapped_hydrogen_is_kept():
    assert sound(PROTONATION).step == PROTONATION


def test_2_maps_create_no_stereo():
    mapped = sound("[CH3:1][C@H:20]([CH3:2])[Br:21]>>[CH3:1][CH+:20][CH3:2].[Br-:21] 20,21=21")
    assert mapped.key == sound("C[CH:5](C)[Br:6]>>C[CH+:5]C.[Br-:6] 5,6=6").key


@pytest.mark.parametrize("reactants", ["[I-:10].C[C@H:20]([Br:21])CC", "[I-:10].CC[C@H:20](C)[Br:21]"])
def test_3_inversion_ignores_atom_order(reactants):
    def configuration(smiles):
        mol = Chem.MolFromSmiles(smiles)
        rdCIPLabeler.AssignCIPLabels(mol)
        return [atom.GetProp("_CIPCode") for atom in mol.GetAtoms() if atom.HasProp("_CIPCode")]

    step = Step.from_arrows(reactants, parse_arrows("10=20;20,21=21"))
    assert (configuration(step.plain_reactants), configuration(step.plain_products)) == (["S"], ["R"])


def test_4_a_dative_bond_does_not_split_the_reaction():
    result = sound("[OH-:10].[CH3:20][I:21].N->[Ag+]>>[CH3:20][OH:10].[I-:21].N->[Ag+] 10=20;20,21=21")
    assert (len(result.spectators), result.findings) == (1, ())


def test_5_a_cxsmiles_block_is_not_arrows():
    result = sound("[Na+].[OH-:10].[CH3:20][Br:21]>>[Na+].[CH3:20][OH:10].[Br-:21] |f:0.1,3.5| 10=20;20,21=21")
    assert result.step.endswith("[Br-:21] 10=20;20,21=21") and not result.inferred


def test_6_kekule_forms_are_duplicates():
    rings = ("C1=C(C)C=CC=C1", "C1=CC=CC=C1C", "c1ccccc1C")
    assert len({sound(f"[O-:10]{ring}.[H+:20]>>[H:20][O:10]{ring} 10=20").key for ring in rings}) == 1


def test_7_an_arrow_from_a_ring_works_in_any_spelling():
    rings = ("C[C:11]1=[CH:10]C=CC=C1", "C[c:11]1[cH:10]cccc1", "C[C:11]=1[CH:10]=CC=CC=1")
    product = "C[C+:11]1[CH:10]([CH3:20])C=CC=C1"
    assert len({sound(f"{ring}.[CH3+:20]>>{product} 10,11=10,20").key for ring in rings}) == 1


def test_8_isotopes_count():
    assert sound(PROTONATION.replace("[H:20]", "[2H:20]")).key != sound(PROTONATION).key
    assert "unbalanced-isotopes" in codes(PROTONATION.replace("[H:20]", "[2H:20]", 1))


def test_9_hydrogens_lost_to_brackets_are_flagged():
    (finding,) = assess("[OH-:10].[C:20][Br:21]>>[C:20][OH:10].[Br-:21] 10=20;20,21=21").findings
    assert "[CH3:20]" in finding.message and not codes(finding.fix)


def test_10_an_ate_complex_is_kept():
    assert not sound("[Br-:10].[Br:20]Br>>[Br:10][Br-:20]Br 10=20").findings


def test_11_a_salt_keeps_its_reacting_ion():
    result = sound("[K+].C[O-:10].[CH3:20][I:21]>>[K+].C[O:10][CH3:20].[I-:21] 10=20;20,21=21")
    assert result.spectators == ("[K+]",)


def test_12_a_map_cannot_change_element():
    (finding,) = assess("[OH-:10].[CH3:20][Br:21]>>[CH3:10][OH:20].[Br-:21] 10=20;20,21=21").findings
    assert finding.severity == "error" and "map 10" in finding.message and "map 20" in finding.message


@pytest.mark.parametrize("name", ["steps.txt", "steps.csv"])
def test_13_commas_do_not_split_a_line(name):
    line = "[CH2:11]=[CH2:10].[CH3+:20]>>[CH2+:11][CH2:10][CH3:20] 10,11=10,20"
    (record,) = read_bytes(name, line.encode())
    assert sound(record).step == line


def test_14_a_hash_sign_is_no_comment():
    line = "N#[C-:10].[CH3+:20]>>N#[C:10][CH3:20] 10=20"
    assert [sound(record).step for record in read_bytes("steps.txt", line.encode())] == [line]


def test_15_an_ion_lacks_the_mass_of_its_electron():
    step = Step.parse("C[OH:10].[H+:20]>>C[OH+:10][H:20] 10=20")
    assert round(monoisotopic_mass(read_smiles(step.plain_products)), 4) == 33.0335
