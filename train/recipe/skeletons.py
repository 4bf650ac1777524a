"""The same move on other skeletons, so that the network learns the reaction and not the molecule. Model-written."""

import random
from collections.abc import Sequence

from rdkit import Chem

from ...curate.molecules.smiles import flat_spelling, perceive, read_smiles, smarts
from ..chain.examples import RightMove
from ..mechanistic.features import node_count
from ..mechanistic.graph import PathKind

# Each is joined by its first atom.
_ALKYLS = ("C", "C", "C", "CC", "CCCC", "C(C)C", "C1CCCCC1", "CCc1ccccc1", "Cc1ccccc1")
_BYSTANDERS = (
    *("c1ccccc1", "c1ccc(OC)cc1", "c1ccc(Cl)cc1", "c1ccc(C)cc1", "C(C)(C)C", "COC", "CC=C", "CCC=C(C)C", "C(F)(F)F"),
    *("CO[Si](C)(C)C(C)(C)C", "COCc1ccccc1", "COCOC", "CC1OCCO1", "C1COC(C)(C)O1", "CC(=O)OC", "COC(C)=O"),
    *("CN(C)C(=O)OC(C)(C)C", "CN(C)S(=O)(=O)c1ccc(C)cc1", "C1CCC2CCCCC2C1", "c1ccc2OCOc2c1"),
)
_BRIDGES = ("C", "CC", "CCC", "CCCC", "COC", "CC(C)(C)C")  # each is joined by its first atom and its last
_FREE_CARBON = "[C&X4&!H0&+0,c&H1]"
_EASY_RINGS = (5, 6)
_MOST_CHANGES = 3
_RING_SHARE = 0.3  # of the changes


def on_other_skeleton(move: RightMove, rng: random.Random) -> RightMove:
    """With further groups and rings on carbons that take no part."""
    mol, used = _reactants(move), _atoms_used(move)
    for _ in range(rng.randint(1, _MOST_CHANGES)):
        apart = Chem.GetDistanceMatrix(mol, force=True)
        if not (free := _free_carbons(mol, used)):
            break
        atom = rng.choice(free)
        is_remote = apart[atom, used].min() > 1
        if rng.random() >= _RING_SHARE:
            _attach(mol, rng.choice(_ALKYLS + _BYSTANDERS if is_remote else _ALKYLS), [atom])
            continue
        bridges = [(other, b) for other in free for b in _BRIDGES if apart[atom, other] + _span(b) + 1 in _EASY_RINGS]
        if bridges := [(other, b) for other, b in bridges if other != atom and _is_in_chain(mol, atom, other)]:
            other, bridge = rng.choice(bridges)
            _attach(mol, bridge, [atom, other])
    return _moved_onto(mol, move)


def tethered(move: RightMove, rng: random.Random) -> RightMove | None:
    """A bond that forms between two molecules now closes a ring of five or six atoms in one."""
    path = move.paths[0]
    if len(move.reactants) != 2 or path.kind >= PathKind.TRANSFER_FIRST:
        return None
    mol, boundary = _reactants(move), node_count(move.reactants[0])
    pairs = zip(path.sites, path.sites[1:], strict=False)
    crossings = [(a, b) for a, b in pairs if (a // 2 < boundary) != (b // 2 < boundary)]
    if not crossings or crossings[0][0] % 2 or crossings[0][1] % 2:  # what crosses is a hydrogen
        return None
    first, second = (site // 2 for site in crossings[0])
    apart, free = Chem.GetDistanceMatrix(mol, force=True), _free_carbons(mol, _atoms_used(move))
    free = [atom for atom in free if not mol.GetAtomWithIdx(atom).GetIsAromatic()]
    # A tether on the group that leaves would be cut off with it.
    onward = [site // 2 for site in path.sites if site // 2 not in (first, second)]
    ends = [
        [a for a in free if apart[a, end] <= apart[a, onward].min(initial=apart[a, end])] for end in (first, second)
    ]
    choices = [
        (a, b, bridge)
        for a in ends[0]
        for b in ends[1]
        for bridge in ("", *_BRIDGES)
        if apart[a, first] + apart[b, second] + _span(bridge) + 2 in _EASY_RINGS
    ]
    if not choices:
        return None
    a, b, bridge = rng.choice(choices)
    _attach(mol, bridge, [a, b])
    return _moved_onto(mol, move)


def _reactants(move: RightMove) -> Chem.RWMol:
    return Chem.RWMol(read_smiles(".".join(move.reactants)))


def _atoms_used(move: RightMove) -> list[int]:
    return sorted({site // 2 for path in move.paths for site in (*path.sites, *move.labels)})


def _free_carbons(mol: Chem.Mol, used: Sequence[int]) -> list[int]:
    return [atom for (atom,) in mol.GetSubstructMatches(smarts(_FREE_CARBON)) if atom not in used]


def _span(bridge: str) -> int:
    return len(bridge.replace("(C)", ""))


def _is_in_chain(mol: Chem.Mol, first: int, last: int) -> bool:
    """Whether a bridge between the two leaves no strain: no triple bond, allene or ring lies between them."""
    between = [mol.GetAtomWithIdx(index) for index in Chem.GetShortestPath(mol, first, last)]
    return not any(atom.IsInRing() or _is_linear(atom) for atom in between)


def _is_linear(atom: Chem.Atom) -> bool:
    return bool(atom.GetTotalValence() - atom.GetTotalDegree() > 1)


def _attach(mol: Chem.RWMol, group: str, atoms: Sequence[int]) -> None:
    """To one atom by its first, and to a second by its last. With no group, the two are bonded."""
    start = mol.GetNumAtoms()
    if group:
        mol.InsertMol(read_smiles(group))
    bonds = zip(atoms, (start, mol.GetNumAtoms() - 1), strict=False) if group else [(atoms[0], atoms[1])]
    for bond in bonds:
        for atom in map(mol.GetAtomWithIdx, bond):
            hydrogens = atom.GetTotalNumHs()
            atom.SetNoImplicit(True)
            atom.SetNumExplicitHs(hydrogens - 1)
        mol.AddBond(*bond, Chem.BondType.SINGLE)
        mol.UpdatePropertyCache(strict=False)
    perceive(mol)


def _moved_onto(mol: Chem.Mol, move: RightMove) -> RightMove:
    smiles, order = flat_spelling(mol)

    def moved(sites: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(2 * order.index(site // 2) + site % 2 for site in sites)

    paths = tuple(path._replace(sites=moved(path.sites)) for path in move.paths)
    return RightMove(tuple(smiles.split(".")), paths, moved(move.labels))
