import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from curlyarrow.curate.assess import assess
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.steps.arrows import Arrow, parse_arrows
from curlyarrow.curate.steps.draft import Draft
from curlyarrow.curate.steps.engine import ArrowError, push
from curlyarrow.curate.steps.paths import ElectronPath, trace_paths
from curlyarrow.curate.steps.step import Step
from support import respelled, starter_steps

steps = st.sampled_from(starter_steps())


@pytest.mark.parametrize(
    ("reactants", "arrows", "products"),
    [
        ("[Cl:1][Cl:2]", "1,2-1;1,2-2", "[Cl].[Cl]"),
        ("[CH3:1].[H:2][Br:3]", "1-1,2; 2,3-1,2; 2,3-3", "C.[Br]"),
        ("[Na:1].[Cl:2]", "1-2", "[Na+].[Cl-]"),
        ("[Cl:3][c:2]1cccc[c-:1]1", "1=2;2,3=3", "C1#CC=CC=C1.[Cl-]"),
        ("[N:1]#[N+:2][c:3]1ccccc1C", "2,3=2", "N#N.CC1=CC=CC=[C+]1"),
        ("[N:1]#[N+:2][c:3]1ccccc1C", "2,3=2", "N#N.CC1=[C+]C=CC=C1"),
        ("Br[C-:1](Br)[Br:2]", "1,2=2", "Br[C]Br.[Br-]"),
        ("[NH3:1]->[Ag+:2]", "1,2=1", "N.[Ag+]"),
        ("[NH3:1].[Ag+:2]", "1=2", "N->[Ag+]"),
        ("[OH-:1].[H:2][CH2:3][N:4](=[O:5])=O", "1=2;2,3=3,4;4,5=5", "O.C=[N+]([O-])[O-]"),
        ("c1ccc2[cH:1][cH:2]ccc2c1.[H+:3]", "1,2=1,3", "C1=Cc2ccccc2C[CH+]1"),
        ("C[C@H](F)/C=C/[CH2:2][Br:3].[I-:1]", "1=2;2,3=3", "C[C@H](F)/C=C/CI.[Br-]"),
        ("C/C=C/[CH:3]([H:2])[CH:4]([Br:5])C.[OH-:1]", "1=2;2,3=3,4;4,5=5", "C/C=C/C=CC.[Br-].O"),
        ("C[C@@:1](CC)(F)[Br:2]", "1,2=2", "C[C+](CC)F.[Br-]"),
        ("C/[CH:1]=[CH:2]/CC.[H+:3]", "1,2=2,3", "C[CH+]CCC"),
        ("C[C@H]1CC[C@H:2]([Br:3])CC1.[I-:1]", "1=2;2,3=3", "C[C@H]1CC[C@@H](I)CC1.[Br-]"),
    ],
)
def test_products(reactants, arrows, products):
    assert Step.from_arrows(reactants, parse_arrows(arrows)).plain_products == plain_smiles(read_smiles(products))


def test_a_terminal_alkene_has_no_geometry_unless_it_is_labelled():
    assert plain_smiles(read_smiles("C/C=[CH:1]/[H:2]")) == "C=CC"
    assert plain_smiles(read_smiles("C/C=C/[2H]")) != plain_smiles(read_smiles("C/C=C\\[2H]"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("CC1=C=C=CC=C1", "CC1=CC=CC#C1"),
        ("[HH].C", "[H][H].C"),
        ("[H][c:1]1[cH:2][cH:3][cH:4][s:5]1", "C1=CSC=C1"),
        ("[H][C:1]([H])[H]", "[CH3]"),
        ("CN(=O)=O", "C[N+](=O)[O-]"),
    ],
)
def test_two_spellings_are_one_molecule(first, second):
    assert plain_smiles(read_smiles(first)) == plain_smiles(read_smiles(second))


@given(steps, st.integers())
def test_a_respelled_step_keeps_its_keys_and_class(text, seed):
    ours, theirs = assess(text), assess(respelled(text, seed))
    assert not theirs.findings
    for name in ("key", "core_key", "relatives", "spectators", "mode", "orbital_pair", "reaction_type"):
        assert getattr(ours, name) == getattr(theirs, name)


def test_any_arrows_that_work_conserve_atoms_and_charge():
    rng, worked = random.Random(0), 0
    for text in 3 * starter_steps()[:300]:
        mol = Chem.AddHs(Step.parse(text).reactant_mol)
        atoms, breaks_first = [rng.randrange(mol.GetNumAtoms())], rng.random() < 0.5
        for i in range(rng.randint(1, 4)):
            neighbours = [atom.GetIdx() for atom in mol.GetAtomWithIdx(atoms[-1]).GetNeighbors()]
            choices = neighbours if (i % 2 == 0) == breaks_first else range(mol.GetNumAtoms())
            if free := [atom for atom in choices if atom not in atoms]:
                atoms.append(rng.choice(free))
        try:
            products = push(mol, ElectronPath(tuple(atoms), breaks_first, rng.random() < 0.5).arrows())
        except ArrowError:
            continue
        assert CalcMolFormula(read_smiles(plain_smiles(products))) == CalcMolFormula(mol)
        worked += len(atoms) > 2
    assert worked >= 50


@given(st.integers(2, 11), st.booleans(), st.booleans(), st.randoms())
def test_a_path_is_traced_from_its_arrows_in_any_order(length, breaks_first, radical, rng):
    path = ElectronPath(tuple(rng.sample(range(1, 99), length)), breaks_first, radical)
    assert path in trace_paths(tuple(rng.sample(path.arrows(), len(path.arrows()))))


def test_steps_that_differ_have_different_keys():
    assert len({assess(text).key for text in starter_steps()}) == len(starter_steps()) >= 300
    pair = [f"C[C{mark}H](F)[CH2:2][Br:3].[I-:1]" for mark in ("@", "@@")]
    assert len({assess(str(Step.from_arrows(r, parse_arrows("1=2;2,3=3")))).key for r in pair}) == 2


def test_clicks_make_arrows():
    draft = Draft("C[CH:1]=[CH2:2].[H:3][Br:4]")
    for site in [(1, 2), (3,), (2,), (4,), (4,), (3, 4), (4,)]:
        draft = draft.clicked(site, 2)
    assert draft.arrows == (Arrow((1, 2), (2, 3)), Arrow((3, 4), (4,)))
    assert draft.step().plain_products == "C[CH+]C.[Br-]"
