"""Reactants as arrays. Featurising writes them and fitting reads them, so neither imports the other.

A node is a heavy atom or a free hydrogen. Node `i` has two sites: `2i` is the atom and `2i + 1` a hydrogen on it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Each atom feature and how many values it takes.
ATOM_FEATURES = {
    "element": 119,
    "charge": 7,
    "hydrogens": 5,
    "degree": 8,
    "aromatic": 2,
    "ring_size": 10,
    "free_electrons": 9,
    "pi_bonds": 4,
    "group": 13,
    "period": 8,
    "molecule_charge": 5,
    "molecule_size": 8,
    "conjugated_charge": 5,
    "conjugated_size": 8,
    "partial_charge": 24,
    "kind": 1024,
    "acidity": 16,
    "acidity_gap": 8,
    "basicity": 16,
    "basicity_gap": 8,
}

# How two nodes are related: the same node, a bond, a distance of 2 to FAR bonds, or different molecules.
SAME, SINGLE, DOUBLE, TRIPLE, AROMATIC = range(5)
FAR = 10
APART = AROMATIC + FAR
RELATIONS = APART + 1


class SitePath(NamedTuple):
    sites: tuple[int, ...]
    breaks_first: bool


class Graph(NamedTuple):
    atoms: NDArray[np.int16]  # nodes × features
    relations: NDArray[np.uint8]  # nodes × nodes
    paths: NDArray[np.int16]  # the equivalent spellings of a recorded step, as `packed` gives them


def packed(paths: Sequence[SitePath], length: int = 0) -> NDArray[np.int16]:
    """A row for each path: whether it breaks a bond first, then its sites, padded with -1."""
    length = max([length, *(len(path.sites) for path in paths)])
    rows = [(path.breaks_first, *path.sites, *(-1,) * (length - len(path.sites))) for path in paths]
    return np.array(rows, np.int16).reshape(len(paths), 1 + length)


def unpacked(row: Sequence[int]) -> SitePath:
    return SitePath(tuple(int(site) for site in row[1:] if site >= 0), bool(row[0]))
