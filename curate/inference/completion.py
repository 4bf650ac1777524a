"""What a record leaves out because a chemist takes it as read: protons, and the by-products."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

from rdkit import Chem

from ..molecules.acidity import pka_by_atom
from ..molecules.elements import HYDROGEN
from ..molecules.smiles import molecules_of, perceive, plain_smiles, read_smiles, remapped, set_charge, smarts

PROTON = "[H+]"
_COMMON = (
    *("O", "[OH-]", "[OH3+]", "N", "[NH4+]", "N#N", "O=C=O", "[C-]#[O+]", "O=S=O", "CSC", "C#N", "[C-]#N"),
    *("F", "[F-]", "Cl", "[Cl-]", "Br", "[Br-]", "I", "[I-]"),
)
_LEAVING_BOND = "[#7,#8,#15,#16,#34,I]-!@[!#1]"
_METAL_BOND = "[Li,Na,K,Mg,Zn,Cu,Al]-!@[#1,#6,#7,#8]"
_PHOSPHORUS_OR_SULFUR_OXIDE = "[OX1-]-[P+,$([S+](C)C)]"
_MAX_PROTONS = 2
_MAX_BY_PRODUCTS = 2
_MAX_CANDIDATES = 120  # by-products that are tried in pairs
_KEPT = 3  # completions, each of which starts a search


class Completion(NamedTuple):
    reactants: tuple[str, ...] = ()
    products: tuple[str, ...] = ()


class _Formula(NamedTuple):
    heavy: Counter[tuple[int, int]]  # by element and isotope
    hydrogens: int
    charge: int


def completions(reactants: Chem.Mol, products: Chem.Mol) -> list[Completion]:
    """The simplest few ways to balance the sides. Nothing but protons is ever added to the reactants."""
    before, after = _formula(reactants), _formula(products)
    if after.heavy - before.heavy:
        return []
    missing = before.heavy - after.heavy
    found = []
    for by_products in _sets_of_by_products(reactants, missing):
        formulas = [after, *map(_formula_of, by_products)]
        protons = before.hydrogens - sum(formula.hydrogens for formula in formulas)
        if protons == before.charge - sum(formula.charge for formula in formulas) and abs(protons) <= _MAX_PROTONS:
            found.append(Completion((PROTON,) * -protons, by_products + (PROTON,) * protons))
    ranks = {completion: _unlikeliness(completion) for completion in found}
    best = min(ranks.values(), default=None)
    return [completion for completion in found if ranks[completion] == best][:_KEPT]


def _unlikeliness(completion: Completion) -> tuple[int, bool, int]:
    """Bare protons first, then an acid left beside a base that would take its proton, then more molecules."""
    added = completion.reactants + completion.products
    by_products = [read_smiles(smiles) for smiles in completion.products]
    acids = [pka for mol in by_products for pka in pka_by_atom(mol, "acids").values()]
    bases = [pka for mol in by_products for pka in pka_by_atom(mol, "bases").values()]
    return added.count(PROTON), bool(acids and bases) and min(acids) < max(bases), len(added)


def _formula(mol: Chem.Mol) -> _Formula:
    atoms = Counter((atom.GetAtomicNum(), atom.GetIsotope()) for atom in Chem.AddHs(mol).GetAtoms())
    hydrogens = atoms.pop((HYDROGEN, 0), 0)
    return _Formula(atoms, hydrogens, Chem.GetFormalCharge(mol))


@lru_cache(maxsize=1024)
def _formula_of(smiles: str) -> _Formula:
    return _formula(read_smiles(smiles))


def _sets_of_by_products(reactants: Chem.Mol, missing: Counter[tuple[int, int]]) -> Iterator[tuple[str, ...]]:
    if not missing:
        yield ()
        return
    possible = dict.fromkeys([*_COMMON, *_pieces_of(remapped(reactants, {}), missing.total())])
    fitting = [smiles for smiles in possible if (heavy := _formula_of(smiles).heavy) and heavy <= missing]
    for size in range(1, _MAX_BY_PRODUCTS + 1):
        for chosen in combinations_with_replacement(fitting[:_MAX_CANDIDATES], size):
            if sum((_formula_of(smiles).heavy for smiles in chosen), Counter()) == missing:
                yield chosen


def _pieces_of(mixture: Chem.Mol, most_atoms: int) -> Iterator[str]:
    """Whole reactants and their leaving groups, each as it is and with a proton more or less."""
    for molecule, _ in molecules_of(mixture):
        for piece in (molecule, *_leaving_groups(molecule, most_atoms)):
            if piece.GetNumHeavyAtoms() <= most_atoms:
                yield plain_smiles(piece)
                yield from _conjugates(piece)


def _leaving_groups(molecule: Chem.Mol, most_atoms: int) -> Iterator[Chem.Mol]:
    bonds = [
        (*bond, gained)
        for pattern, gained in ((_LEAVING_BOND, -1), (_METAL_BOND, 1))
        for bond in molecule.GetSubstructMatches(smarts(pattern), uniquify=False)
    ]
    for group, centre, gained in bonds:
        cut = Chem.RWMol(molecule)
        for index, change in ((group, gained), (centre, -gained)):
            set_charge(cut.GetAtomWithIdx(index), cut.GetAtomWithIdx(index).GetFormalCharge() + change)
        cut.RemoveBond(group, centre)
        if next(len(atoms) for atoms in Chem.GetMolFrags(cut) if group in atoms) > most_atoms:
            continue
        for oxygen, cation in cut.GetSubstructMatches(smarts(_PHOSPHORUS_OR_SULFUR_OXIDE)):
            if oxygen == group:
                cut.GetBondBetweenAtoms(oxygen, cation).SetBondType(Chem.BondType.DOUBLE)
                for index in (oxygen, cation):
                    set_charge(cut.GetAtomWithIdx(index), 0)
        cut.UpdatePropertyCache(strict=False)
        yield next(perceive(piece) for piece, atoms in molecules_of(cut) if group in atoms)


def _conjugates(molecule: Chem.Mol) -> Iterator[str]:
    bases, acids = pka_by_atom(molecule, "bases"), pka_by_atom(molecule, "acids")
    best_base = max(bases, key=bases.__getitem__, default=None)
    best_acid = min(acids, key=acids.__getitem__, default=None)
    for index, protons in ((best_base, 1), (best_acid, -1)):
        if index is not None:
            conjugate = Chem.Mol(molecule)
            atom = conjugate.GetAtomWithIdx(index)
            set_charge(atom, atom.GetFormalCharge() + protons)
            if atom.GetNumExplicitHs() + protons >= 0:
                atom.SetNumExplicitHs(atom.GetNumExplicitHs() + protons)
                conjugate.UpdatePropertyCache(strict=False)
                yield plain_smiles(conjugate)
