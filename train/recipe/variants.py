"""Other ways in which chemists write the same example."""

import random

from rdkit import Chem

from ...curate.molecules.smiles import flat_spelling, perceive, read_smiles, set_charge, smarts
from ..chain.examples import Example, RightMove
from ..mechanistic.features import node_count
from ..mechanistic.graph import PathKind, SitePath

_PROTON = "[H+]"
_ALKALI_IONS = ("[Li+]", "[Na+]", "[K+]")
_STRONG_ACIDS = ("[OH3+]", "Cl", "Br", "O=S(=O)(O)O", "O=C(O)C(F)(F)F", "Cc1ccc(S(=O)(=O)O)cc1")
_WEAK_BASES = ("O", "[Cl-]", "[Br-]", "O=S(=O)([O-])O", "O=C([O-])C(F)(F)F", "Cc1ccc(S(=O)(=O)[O-])cc1", "CO", "CCO")


def bare(move: RightMove) -> Example:
    return Example(tuple(sorted(move.reactants)), (move,))


def with_bare_proton(move: RightMove) -> Example | None:
    """A proton transfer from a strong acid or to a weak base, written with H+ as textbooks often do."""
    path = move.paths[0]
    hydrogens = [place for place, site in enumerate(path.sites) if site % 2]
    if len(move.reactants) != 2 or path.kind > PathKind.BREAKS_FIRST or len(hydrogens) != 1:
        return None
    boundary = 2 * node_count(move.reactants[0])
    base_sites, acid_sites = path.sites[: hydrogens[0]], path.sites[hydrogens[0] :]
    base_is_second, acid_is_second = ({site >= boundary for site in part} for part in (base_sites, acid_sites))
    if len(base_is_second) != 1 or len(acid_is_second) != 1 or base_is_second == acid_is_second:
        return None
    base, acid = move.reactants[::-1] if True in base_is_second else move.reactants
    base_sites, acid_sites = (tuple(s - boundary if s >= boundary else s for s in p) for p in (base_sites, acid_sites))
    if acid in _STRONG_ACIDS:
        return _of_one_path((base, _PROTON), SitePath((*base_sites, 2 * node_count(base)), path.kind))
    if base in _WEAK_BASES and "+" in acid:
        return _of_one_path((acid,), SitePath(acid_sites, PathKind.BREAKS_FIRST))
    return None


def with_bonded_salt(example: Example, rng: random.Random) -> Example | None:
    """An anion and an alkali metal of the flask written as one molecule, such as `CO[Na]`."""
    anions = [m for m in example.flask if m.count("-]") == 1 and "+" not in m and _anionic_atom(m) is not None]
    metals = [molecule for molecule in example.flask if molecule in _ALKALI_IONS]
    if not anions or not metals:
        return None
    anion, metal = rng.choice(anions), rng.choice(metals)
    salt, centre, place = _bonded(anion, metal)
    flask = list(example.flask)
    flask.remove(anion)
    flask.remove(metal)
    moves = []
    for move in example.moves:
        if metal in move.reactants:
            return None
        if anion not in move.reactants:
            moves.append(move)
            continue
        index = move.reactants.index(anion)
        start = 2 * sum(map(node_count, move.reactants[:index]))
        end = start + 2 * node_count(anion)
        path = move.paths[0]
        if path.kind != PathKind.MAKES_FIRST or path.sites[0] != start + 2 * centre:
            return None
        sites = [start + 2 * place[-1]]  # the pair now comes from the bond to the metal
        for site in path.sites:
            if start <= site < end:
                sites.append(start + 2 * place[(site - start) // 2] + site % 2)
            else:
                sites.append(site + 2 if site >= end else site)
        reactants = (*move.reactants[:index], salt, *move.reactants[index + 1 :])
        moves.append(RightMove(reactants, (SitePath(tuple(sites), PathKind.BREAKS_FIRST),), ()))
    return Example(tuple(sorted((*flask, salt))), tuple(moves), example.endings)


def _of_one_path(reactants: tuple[str, ...], path: SitePath) -> Example:
    return bare(RightMove(reactants, (path,), ()))


def _anionic_atom(smiles: str) -> int | None:
    return next(iter(read_smiles(smiles).GetSubstructMatch(smarts("[-;O,S,N,F,Cl,Br,I]"))), None)


def _bonded(anion: str, metal: str) -> tuple[str, int, list[int]]:
    """The salt, the anion's charged atom, and where each atom of the anion and then the metal is in the salt."""
    mol, centre = Chem.RWMol(read_smiles(f"{anion}.{metal}")), _anionic_atom(anion)
    assert centre is not None
    ends = centre, mol.GetNumAtoms() - 1
    for index in ends:
        set_charge(mol.GetAtomWithIdx(index), 0)
    mol.AddBond(*ends, Chem.BondType.SINGLE)
    mol.UpdatePropertyCache(strict=False)
    salt, order = flat_spelling(perceive(mol))
    return salt, centre, [order.index(atom) for atom in range(len(order))]
