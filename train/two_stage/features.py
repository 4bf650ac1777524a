"""Features of atoms and of proposed reactions, each a hashed number that is present or absent."""

import random
from collections.abc import Iterator
from contextlib import suppress
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from ...curate.molecules.smiles import plain_smiles, read_smiles
from ...curate.steps.engine import ArrowError
from ...curate.steps.moves import Move
from ...curate.steps.step import Step
from ..mechanistic.features import featurise
from ..mechanistic.graph import ATOM_FEATURES
from ..mechanistic.orbitals import Orbitals, Pairing
from ..mechanistic.sites import labelled_sites, places, read_labelled, site_classes

_DEPTH, _CONJUGATED_DEPTH = 3, 6  # bonds that an atom's paths and trees reach
_MOST_CROWDING, _FURTHEST_APART = 10, 12  # beyond these, features do not tell values apart
_PLAIN_END_HANDICAP = 5.0
_NEGATIVES = 28  # a step; the paper has 35 on average
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, includeRedundantEnvironments=True)
# The paper found a molecule's size harmful, and its filter knows nothing of the other molecules.
_LOCAL = [i for i, name in enumerate(ATOM_FEATURES) if name not in ("molecule_size", "acidity_gap", "basicity_gap")]
_GRADED = [list(ATOM_FEATURES).index(name) for name in ("partial_charge", "acidity", "basicity")]


def _hashed(*parts: object) -> int:
    return crc32(repr(parts).encode())


class MixtureFeatures:
    def __init__(self, mol: Chem.Mol) -> None:
        self.mol, self.orbitals, self._places = mol, Orbitals(mol), places(mol)
        self._atoms = featurise(mol).atoms.tolist()
        self._labels = [f"{atom[0]}{atom[1] - 3:+}" for atom in self._atoms]
        bonds = self.orbitals.bonds
        self._neighbours = [
            [(site // 2, order) for site, order in bonds[2 * node].items() if site % 2 == 0]
            for node in range(len(self._atoms))
        ]
        self._trees = self._tree_features()

    def site_features(self, site: int) -> list[int]:
        node, atom, orbitals = site // 2, self._atoms[site // 2], self.orbitals
        crowding = sum(len(self._neighbours[other]) for other, _ in self._neighbours[node])
        physical = [
            *(f"{column}={atom[column]}" for column in _LOCAL),
            *(f"{column}>{level}" for column in _GRADED for level in range(1, atom[column], 2)),
            *(f"steric>{level}" for level in range(min(crowding, _MOST_CROWDING))),
            *(f"filled {self._bond_orders(chain)}" for chain in orbitals.filled(site)),
            *(f"unfilled {self._bond_orders(chain)}" for chain in orbitals.unfilled(site)),
        ]
        names = {*physical, *self._paths((node,), self._labels[node], True), *self._trees[node]}
        return [crc32(name.encode(), site % 2) for name in names]

    def _bond_orders(self, chain: tuple[int, ...]) -> str:
        return " ".join(str(self.orbitals.bonds[a][b]) for a, b in pairwise(chain))

    def _is_plain(self, node: int) -> bool:
        return 2 * node in self.orbitals.plain

    def _paths(self, trail: tuple[int, ...], name: str, conjugated: bool) -> Iterator[str]:
        yield name
        for node, order in self._neighbours[trail[-1]]:
            onward = conjugated and not self._is_plain(node)
            if node not in trail and len(trail) <= (_CONJUGATED_DEPTH if onward else _DEPTH):
                yield from self._paths((*trail, node), f"{name} {order} {self._labels[node]}", onward)

    def _tree_features(self) -> list[list[str]]:
        trees = [[f"tree {label} {atom[2]}"] for label, atom in zip(self._labels, self._atoms, strict=True)]
        for depth in range(_CONJUGATED_DEPTH):
            for tree, neighbours in zip(trees, self._neighbours, strict=True):
                branches = [(o, trees[n][depth]) for n, o in neighbours if depth < _DEPTH or not self._is_plain(n)]
                tree.append(str(_hashed(tree[depth], sorted(branches))))
        return trees

    def move(self, pairing: Pairing) -> Move | None:
        route = [self._places[site][0][0] for site in pairing.path.sites]
        with suppress(ArrowError):
            return Move.along(self.mol, route, pairing.path.kind.breaks_first, radical=False)
        return None

    def reaction_features(self, pairing: Pairing, move: Move) -> list[int]:
        """The orbitals and the net change. The ranker adds the source's and the sink's own features."""
        kinds = [self._bond_orders(chain) if chain else "none" for chain in pairing]
        atoms = [["H" if site % 2 else self._labels[site // 2] for site in chain] for chain in pairing]
        apart = min(self.orbitals.distance(pairing.source, pairing.sink), _FURTHEST_APART)
        orbital = [(0, kinds[0]), (1, kinds[1]), kinds, (0, kinds[0], atoms[0]), (1, kinds[1], atoms[1])]
        orbital += [(kinds, apart), ("apart", apart), [chain[:1] for chain in atoms], [chain[-1:] for chain in atoms]]
        # What ends the chains takes the charges, so their acidity and basicity say how far downhill the step runs.
        for end, site in enumerate((pairing.path.sites[0], pairing.path.sites[-1])):
            orbital += [(end, site % 2, column, value) for column, value in enumerate(self._atoms[site // 2])]
        Chem.FastFindRings(move.reactants)
        before, after = (
            _MORGAN.GetSparseCountFingerprint(side, fromAtoms=move.atoms()).GetNonzeroElements()
            for side in (move.reactants, move.products)
        )
        made = [2 * bit % 2**32 for bit, count in after.items() if count > before.get(bit, 0)]
        lost = [(2 * bit + 1) % 2**32 for bit, count in before.items() if count > after.get(bit, 0)]
        return list({*map(_hashed, orbital), *made, *lost})


class StepFeatures(NamedTuple):
    """The sites are one of each class, spectators' too. The first reaction is the recorded one, if pairing finds it."""

    sites: NDArray[np.uint32]
    site_lengths: NDArray[np.int32]
    labelled: NDArray[np.int32]  # the source's and the sink's place among the sites
    reactions: NDArray[np.uint32]
    reaction_lengths: NDArray[np.int32]
    reaction_sites: NDArray[np.int32]  # reactions × (source, sink)


def paired_step(text: str) -> StepFeatures:
    step, labels = read_labelled(text)
    mixture, classes = MixtureFeatures(read_smiles(step.plain_reactants)), site_classes(step.reactant_mol)
    orbitals = mixture.orbitals
    sites = orbitals.distinct_sites()
    place = {orbitals.classes[site]: i for i, site in enumerate(sites)}
    labelled = [classes[site] for site in labelled_sites(step, labels)]
    reactions = _recorded_and_rivals(mixture, step, *labelled) if labelled else []
    ends = [[place[orbitals.classes[site]] for site in (pairing.source, pairing.sink)] for pairing, _ in reactions]
    return StepFeatures(
        *flattened([mixture.site_features(site) for site in sites]),
        np.array([place[site_class] for site_class in labelled], np.int32),
        *flattened([mixture.reaction_features(*reaction) for reaction in reactions]),
        np.array(ends, np.int32).reshape(-1, 2),
    )


def flattened(rows: list[list[int]]) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    return np.array([value for row in rows for value in row], np.uint32), np.array(list(map(len, rows)), np.int32)


def _recorded_and_rivals(mixture: MixtureFeatures, step: Step, source: int, sink: int) -> list[tuple[Pairing, Move]]:
    """The rivals pair the labelled source with other sinks, and other sources with the labelled sink."""
    orbitals, rng = mixture.orbitals, random.Random(step.plain_reactants)
    own = [(p, move) for p in orbitals.among({source}, {sink}) if (move := mixture.move(p))]
    right = [plain_smiles(move.products) == step.plain_products for _, move in own]
    if not any(right):
        return []
    reactions = [own[right.index(True)], *(reaction for reaction, same in zip(own, right, strict=True) if not same)]
    others = set(orbitals.classes)
    rivals = [
        *orbitals.among({source}, others - {sink}),
        *orbitals.among(others - {source}, {sink}),
    ]

    def random_rank(pairing: Pairing) -> float:
        """The many pairings that leave a charge on a plain carbon teach little, and tend to come late."""
        sites = pairing.path.sites
        plain_ends = sum(site in orbitals.plain for site in (sites[0], sites[-1]))
        return rng.expovariate(1) * len(sites) ** 2 * _PLAIN_END_HANDICAP**plain_ends

    reactions = reactions[: 1 + _NEGATIVES // 2]
    for pairing in nsmallest(2 * _NEGATIVES, rivals, key=random_rank):
        if len(reactions) <= _NEGATIVES and (move := mixture.move(pairing)):
            reactions.append((pairing, move))
    return reactions
