"""Which electron paths are one step. Almost any reaction can be forced into a ring of arrows, an esterification too."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..molecules.elements import HYDROGEN, NITROGEN, SULFUR, atomic_numbers
from ..steps.paths import ElectronPath

MAX_SIGMA_CHANGES = 4  # σ bonds made or broken: more are several steps
_MAX_IN_ATOM_TRANSFER = 5  # a peracid's oxygen or a carbenoid's carbon, with the ring that lets it go
# Boron, phosphorus and metals do have one, and react through four-membered rings.
_NO_SPARE_ORBITAL = atomic_numbers("H C N O F S Cl Br I")
_HOLDS_PROTONS = atomic_numbers("N O F S Cl Br I")
_SMALL_LOOP, _SMALLEST_OTHER_LOOP = 3, 5  # atoms in the two loops of a figure of eight


class BondGraph(Protocol):
    @property
    def elements(self) -> Sequence[int] | Mapping[int, int]: ...

    @property
    def bonds(self) -> Sequence[Mapping[int, float]] | Mapping[int, Mapping[int, float]]: ...


def sigma_changes(graph: BondGraph, path: ElectronPath) -> int:
    return sum(graph.bonds[a].get(b, 0) == (0 if made else 1) for (a, b), made in path.bonds())


def is_concerted(graph: BondGraph, path: ElectronPath) -> bool:
    changes, atoms = sigma_changes(graph, path), path.atoms
    if atoms[0] != atoms[-1]:
        return changes <= MAX_SIGMA_CHANGES
    ring = [graph.elements[node] for node in atoms[:-1]]
    spare_orbital = not _NO_SPARE_ORBITAL.issuperset(ring)
    if len(set(atoms)) < len(ring):  # a figure of eight, with a three-membered loop
        is_roomy = spare_orbital or len(ring) - _SMALL_LOOP >= _SMALLEST_OTHER_LOOP
        return changes <= _MAX_IN_ATOM_TRANSFER and is_roomy and ring.count(HYDROGEN) <= 1
    if len(ring) == 4 and _passes_proton(ring):
        return False
    if spare_orbital:
        return changes <= MAX_SIGMA_CHANGES
    if len(ring) == 4:
        return HYDROGEN not in ring and changes <= (3 if is_internal_substitution(graph, path) else 2)
    from_diimide = ring.count(HYDROGEN) == ring.count(NITROGEN) == 2  # which hands over two hydrogens at once
    return changes <= (4 if from_diimide else 3)


def is_internal_substitution(graph: BondGraph, path: ElectronPath) -> bool:
    """SNi: a ring of four through a sulfinyl or sulfonyl group, which delivers its own nucleophile."""
    at_sulfur = any(graph.elements[node] == SULFUR and len(graph.bonds[node]) > 2 for node in path.atoms)
    return at_sulfur and len(path.atoms) == 5 and path.atoms[0] == path.atoms[-1] and sigma_changes(graph, path) == 3


def _passes_proton(ring: list[int]) -> bool:
    """From one heteroatom to another, which the solvent does sooner than any four-membered ring."""
    return any(
        element == HYDROGEN and {ring[position - 1], ring[(position + 1) % len(ring)]} <= _HOLDS_PROTONS
        for position, element in enumerate(ring)
    )
