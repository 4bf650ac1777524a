"""Stereo marks that say nothing about a bridged ring system, such as all those of adamantan-2-ol.

RDKit keeps them, and then spells the one compound in several ways.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations

from rdkit import Chem
from rdkit.Chem import rdqueries

_LARGEST_RIGID_RING = 7  # a bridgehead in larger rings can point inwards
_MAX_UNITS = 6  # every combination of them is tried
_MARKED_BRIDGEHEAD = rdqueries.HasChiralTagQueryAtom()
_MARKED_BRIDGEHEAD.ExpandQuery(rdqueries.IsBridgeheadQueryAtom())


def idle_cage_centres(mol: Chem.Mol) -> set[int]:
    """The marked atoms in and around cages that give the same compound whichever way they are set."""
    found, rings = mol.GetAtomsMatchingQuery(_MARKED_BRIDGEHEAD), mol.GetRingInfo()
    marked = (found[i].GetIdx() for i in range(len(found)))
    if not (bridgeheads := {atom for atom in marked if rings.MinAtomRingSize(atom) <= _LARGEST_RIGID_RING}):
        return set()
    cages = [bridgeheads & fused for fused in _merged(rings.AtomRings(), sharing=2) if bridgeheads & fused]
    idle: set[int] = set()
    for system in _merged(rings.AtomRings(), sharing=1):
        if system & bridgeheads:
            # A cage's bridgeheads all point outwards, so they can only change together.
            units = [cage for cage in cages if cage <= system]
            units += [{atom} for atom in system - bridgeheads if mol.GetAtomWithIdx(atom).GetChiralTag()]
            idle |= _idle_units(mol, system, units)
    return idle


def _merged(rings: Iterable[tuple[int, ...]], sharing: int) -> list[set[int]]:
    systems: list[set[int]] = []
    for ring in map(set, rings):
        joined = [system for system in systems if len(system & ring) >= sharing]
        systems = [system for system in systems if system not in joined] + [ring.union(*joined)]
    return systems


def _idle_units(mol: Chem.Mol, system: set[int], units: list[set[int]]) -> set[int]:
    core, index = _core(mol, system)

    def is_unchanged_by(atoms: Iterable[int]) -> bool:
        inverted = Chem.Mol(core)
        for atom in atoms:
            inverted.GetAtomWithIdx(index[atom]).InvertChirality()
        return bool(inverted.HasSubstructMatch(core, useChirality=True))

    idle = list(filter(is_unchanged_by, units))
    if len(idle) <= _MAX_UNITS and all(map(is_unchanged_by, _unions(idle))):
        return set().union(*idle)
    return set()


def _unions(units: list[set[int]]) -> Iterator[Iterable[int]]:
    for size in range(2, len(units) + 1):
        yield from (chain(*chosen) for chosen in combinations(units, size))


def _core(mol: Chem.Mol, system: set[int]) -> tuple[Chem.Mol, dict[int, int]]:
    """The ring system with each substituent cut down to one atom, and the new index of each atom that is left."""
    unmarked = Chem.Mol(mol)
    for atom in system:
        unmarked.GetAtomWithIdx(atom).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    classes = Chem.CanonicalRankAtoms(unmarked, breakTies=False)
    kept = system.union(*({other.GetIdx() for other in mol.GetAtomWithIdx(atom).GetNeighbors()} for atom in system))
    core = Chem.RWMol(mol)
    for atom in reversed(range(mol.GetNumAtoms())):
        core.GetAtomWithIdx(atom).SetIsotope(classes[atom] + 1)  # so that only like atoms match
        if atom not in system:
            core.GetAtomWithIdx(atom).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
        if atom not in kept:
            core.RemoveAtom(atom)
    return core, {old: new for new, old in enumerate(sorted(kept))}
