"""Where it can, this checks the engine against 3D structures, which share no code with its parities."""

from itertools import product

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import AllChem, rdMolTransforms

from curlyarrow.curate.assess import assess
from curlyarrow.curate.record import Record
from curlyarrow.curate.steps.arrows import parse_arrows
from curlyarrow.curate.steps.step import Step
from support import codes, respelled


def made(reactants, arrows):
    return Step.from_arrows(reactants, parse_arrows(arrows))


def canonical(smiles):
    return Chem.CanonSmiles(smiles)


def mirrored(smiles):
    return canonical(smiles.replace("@@", "!").replace("@", "@@").replace("!", "@"))


def torsion(smiles, maps, turned=None):
    """In degrees, through four mapped atoms, after the bond is turned to give the `turned` atoms that angle."""
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    AllChem.EmbedMolecule(mol, randomSeed=1)
    index = {atom.GetAtomMapNum(): atom.GetIdx() for atom in mol.GetAtoms()}
    if turned:
        rdMolTransforms.SetDihedralDeg(mol.GetConformer(), *(index[n] for n in turned[0]), turned[1])
    return abs(rdMolTransforms.GetDihedralDeg(mol.GetConformer(), *(index[n] for n in maps)))


@pytest.mark.parametrize(("first", "second"), list(product(("@", "@@"), repeat=2)))
@pytest.mark.parametrize(
    ("group", "base", "arrows", "angle"),
    [("[Br:5]", ".[OH-:1]", "1=2;2,3=3,4;4,5=5", 180), ("[N+:5](C)(C)[O-:1]", "", "1=2;2,3=3,4;4,5=5", 0)],
)
def test_e2_is_anti_and_a_cope_elimination_is_syn(first, second, group, base, arrows, angle):
    substrate = f"CC[C{first}:3]([CH3:6])([2H:2])[C{second}H:4]([CH3:7]){group}"
    step = made(substrate + base, arrows)
    alkene = next(smiles for smiles in step.products.split(".") if "=" in smiles)
    was_cis = torsion(substrate, (6, 3, 4, 7), turned=((2, 3, 4, 5), angle)) < 90
    assert "/" in alkene or "\\" in alkene
    assert (torsion(alkene, (6, 3, 4, 7)) < 90) == was_cis
    flipped = step.products.replace("/", "\\", 1) if "/" in step.products else step.products.replace("\\", "/", 1)
    assert not codes(str(step)) and codes(f"{step.reactants}>>{flipped} {arrows}") == {"stereo-elimination"}


@pytest.mark.parametrize(("slash", "cis"), [("\\", True), ("/", False)])
@pytest.mark.parametrize(
    ("reagent", "arrows"),
    [
        ("[Br:3][Br:4]", "1,2=2,3;3,4=4;3=1"),
        ("Cl[C:3]Cl", "3=1;1,2=2,3"),
        ("C[C:5](=[O:6])[O:4][O:3][H:7]", "1,2=2,3;3,4=4,5;5,6=6,7;7,3=3,1"),
    ],
)
def test_a_three_membered_ring_keeps_the_alkenes_geometry(slash, cis, reagent, arrows):
    step = made(f"C[CH2:8]/[CH:1]=[CH:2]{slash}[CH3:9].{reagent}", arrows)
    ring = next(smiles for smiles in step.products.split(".") if ":8]" in smiles)
    assert ring.count("[C@") == 2 and np.isclose(torsion(ring, (8, 1, 2, 9)), 0 if cis else 145, atol=30)


DIELS_ALDER = "1,2=2,3;3,4=4,5;5,6=6,1"


@pytest.mark.parametrize(
    ("reactants", "arrows", "expected"),
    [
        ("C/[CH:1]=[CH:2]/[CH:3]=[CH:4]/C.[CH2:5]=[CH2:6]", DIELS_ALDER, "C[C@H]1C=C[C@@H](C)CC1"),  # cis
        ("[CH2:1]=[CH:2][CH:3]=[CH2:4].N#C/[CH:5]=[CH:6]/C#N", DIELS_ALDER, "N#C[C@H]1CC=CC[C@@H]1C#N"),  # trans
        ("C/[CH:1]=[CH:2]/C.[H:4][BH2:3]", "1,2=2,3;3,4=4,1", "BC(C)CC"),  # one centre, so a racemate
        ("C/[CH:1]=[CH:2]/[C@H](C)F.Cl[C:3]Cl", "3=1;1,2=2,3", "CC1C([C@H](C)F)C1(Cl)Cl"),  # the face is open
        ("CC[C@@H:3](C)[C:2](=O)[N-:1][Br:4]", "1=2;2,3=3,1;1,4=4", "CC[C@@H](C)N=C=O.[Br-]"),
        ("CC[C@@:2](C)([H:3])F.[CH2:1]", "1=2;2,3=3,1", "CCC(C)(C)F"),
        ("CC[C@@:2](C)([H:3])F.Cl[C:1]Cl", "1=2;2,3=3,1", "CC[C@@](C)(C(Cl)Cl)F"),
        ("CC[C@@H:1](C)[Pd:2][CH2:3]F", "1,2=1,3;2,3=2", "CC[C@@H](C)CF.[Pd]"),
    ],
)
def test_the_engine_sets_what_is_settled_and_no_more(reactants, arrows, expected):
    step = made(reactants, arrows)
    is_racemate = "@" not in reactants
    assert canonical(step.plain_products) in (canonical(expected), mirrored(expected) if is_racemate else None)
    for seed in range(5):
        again = Step.parse(respelled(str(step), seed))
        assert Step.from_arrows(again.reactants, again.arrows).plain_products == step.plain_products


@pytest.mark.parametrize(
    ("reactants", "right", "wrong", "code"),
    [
        ("CC1=CCCCC1.B", "C[C@@H]1CCCC[C@H]1B", "C[C@@H]1CCCC[C@@H]1B", "addition"),
        ("C1=CCCCC1.CC(=O)OO", "C1CC[C@@H]2O[C@@H]2C1.CC(=O)O", "C1CC[C@@H]2O[C@H]2C1.CC(=O)O", "addition"),
        ("C/C=C/C=C/C.C=C", "C[C@H]1C=C[C@@H](C)CC1", "C[C@H]1C=C[C@H](C)CC1", "addition"),
        ("C/C=C/C=C\\C=C\\C", "C[C@@H]1C=CC=C[C@@H]1C", "C[C@@H]1C=CC=C[C@H]1C", "electrocyclic"),
        ("C[C@@H]1C=C[C@@H]1C", "C/C=C\\C=C\\C", "C/C=C/C=C/C", "electrocyclic"),
        ("C[C@@H]1CCCC[C@@H]1Br.[OH-]", "CC1=CCCCC1.O.[Br-]", None, "elimination"),
        ("CC#CC.CB(C)", "C/C=C(\\C)B(C)C", "C/C=C(/C)B(C)C", "addition"),
    ],
)
def test_recorded_products_must_agree(reactants, right, wrong, code):
    assert not codes(f"{reactants}>>{right}") and not codes(f"{reactants}>>{mirrored(right)}")
    if wrong:
        assert codes(f"{reactants}>>{wrong}") == {f"stereo-{code}"}


def test_light_reverses_an_electrocyclic_step():
    def in_light(product):
        return assess(Record(f"C/C=C/C=C\\C=C\\C>>{product}", metadata={"conditions": "hν"})).findings

    assert in_light("C[C@@H]1C=CC=C[C@@H]1C") and not in_light("C[C@@H]1C=CC=C[C@H]1C")


def test_products_may_leave_the_new_centres_open():
    assert not codes("C/C=C/C.BrBr>>CC1[Br+]C1C.[Br-]")
