"""Reactants as arrays. Featurising writes them and fitting reads them, so neither imports the other.

A node is a heavy atom or a free hydrogen. Node `i` has two sites: `2i` is the atom and `2i + 1` a hydrogen on it.
"""

from collections.abc import Sequence
from enum import IntEnum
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


class PathKind(IntEnum):
    """How electrons move along a path, whose bonds are alternately made and broken."""

    MAKES_FIRST = 0
    BREAKS_FIRST = 1
    RADICAL_MAKES_FIRST = 2
    RADICAL_BREAKS_FIRST = 3
    # One electron hops from the first site to the second, or from the last but one to the last. The hop takes the
    # place of a made bond, and any other sites are a radical path.
    TRANSFER_FIRST = 4
    TRANSFER_LAST = 5

    @classmethod
    def of(cls, breaks_first: bool, radical: bool = False) -> PathKind:
        return cls(breaks_first + 2 * radical)

    @property
    def breaks_first(self) -> bool:
        return self % 2 == 1

    @property
    def is_radical(self) -> bool:
        return self >= PathKind.RADICAL_MAKES_FIRST


# In a packed row, the kinds are followed by the ways in which a mixture can have no next step.
FIRST_ENDING = len(PathKind)


class SitePath(NamedTuple):
    sites: tuple[int, ...]
    kind: PathKind


class Graph(NamedTuple):
    atoms: NDArray[np.int16]  # nodes × features
    relations: NDArray[np.uint8]  # nodes × nodes
    paths: NDArray[np.int16]  # each spelling of each right move, as `packed` gives them
    labels: NDArray[np.int16]  # paths × (source site, sink site), or -1


def packed(paths: Sequence[SitePath], endings: Sequence[int] = ()) -> NDArray[np.int16]:
    """A row for each path, with its kind and then its sites, and a row for each ending. They are padded with -1."""
    rows = [(path.kind, *path.sites) for path in paths] + [(FIRST_ENDING + ending, -1) for ending in endings]
    length = max(map(len, rows), default=1)
    return np.array([(*row, *[-1] * (length - len(row))) for row in rows], np.int16).reshape(len(rows), length)


def unpacked(row: Sequence[int]) -> SitePath:
    return SitePath(tuple([site for site in row[1:] if site >= 0]), PathKind(row[0]))
