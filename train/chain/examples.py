"""What `chain` learns from: a whole flask, with every move that is right for it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem

from ...curate.molecules.smiles import flat_spelling
from ...curate.steps.step import Step
from ..mechanistic.features import featurise_molecules, node_count
from ..mechanistic.graph import Graph, PathKind, SitePath, packed
from ..mechanistic.sites import heavy_skeleton, labelled_sites, read_labelled, recorded_paths
from ..model import AT_REST

Molecules = tuple[str, ...]  # its molecules, as sorted canonical SMILES without stereo


class RightMove(NamedTuple):
    """It fits any flask that holds its reactants. Sites count through those, in order."""

    reactants: Molecules
    paths: tuple[SitePath, ...]  # its spellings
    labels: tuple[int, ...]  # the source and the sink, if it has any


class Example(NamedTuple):
    flask: Molecules
    moves: tuple[RightMove, ...] = ()
    endings: tuple[str, ...] = ()

    @classmethod
    def of(cls, step: Step, labelled_maps: tuple[int, int] | None = None) -> Example:
        """It has no move if the arrows form no path. `labelled_maps` are a curator's source and sink."""
        skeleton = heavy_skeleton(step.reactant_mol)
        smiles, order = flat_spelling(skeleton)
        sizes = _sizes(skeleton, order)
        nodes = [order[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]
        molecules = sorted(zip(smiles.split("."), nodes, strict=True))
        flask = tuple(molecule for molecule, _ in molecules)
        if not (paths := recorded_paths(step)):
            return cls(flask)
        labels = labelled_sites(step, labelled_maps)
        touched = {site // 2 for site in (*paths[0].sites, *labels)}
        reacting = [(molecule, own) for molecule, own in molecules if not touched.isdisjoint(own)]
        place = {node: i for i, node in enumerate(node for _, own in reacting for node in own)}

        def moved(sites: Sequence[int]) -> tuple[int, ...]:
            return tuple(2 * place[site // 2] + site % 2 for site in sites)

        spellings = tuple(SitePath(moved(path.sites), path.kind) for path in paths)
        return cls(flask, (RightMove(tuple(molecule for molecule, _ in reacting), spellings, moved(labels)),))

    @classmethod
    def from_json(cls, values: list[Any]) -> Example:
        flask, moves, endings = values
        typed = (
            RightMove(tuple(reactants), tuple(SitePath(tuple(s), PathKind(kind)) for s, kind in paths), tuple(labels))
            for reactants, paths, labels in moves
        )
        return cls(tuple(flask), tuple(typed), tuple(endings))

    def beside(self, molecules: Sequence[str]) -> Example:
        return self._replace(flask=tuple(sorted((*self.flask, *molecules))))

    def graph(self, endings: Sequence[str] = (AT_REST,)) -> Graph:
        """`endings` are those that the network knows. Any other counts as being at rest."""
        paths, labels = [], []
        for move in self.moves:
            sites = self._sites_of(move.reactants)
            paths += [SitePath(tuple(sites[site] for site in path.sites), path.kind) for path in move.paths]
            labels += [[sites[site] for site in move.labels] or [-1, -1]] * len(move.paths)
        numbers = [endings.index(ending if ending in endings else AT_REST) for ending in self.endings]
        labels += [[-1, -1]] * len(numbers)
        rows = np.array(labels, np.int16).reshape(-1, 2)
        return featurise_molecules(self.flask)._replace(paths=packed(paths, numbers), labels=rows)

    def _sites_of(self, reactants: Molecules) -> list[int]:
        starts = [0, *accumulate(2 * node_count(molecule) for molecule in self.flask)]
        sites: list[int] = []
        free: list[str | None] = list(self.flask)
        for molecule in reactants:
            index = free.index(molecule)
            free[index] = None
            sites += range(starts[index], starts[index + 1])
        return sites


def step_graph(text: str) -> Graph:
    """Of a step as `with_labels` writes it. It has no path if it cannot be learnt."""
    return Example.of(*read_labelled(text)).graph()


def bare_step_graph(text: str) -> Graph:
    """The same without the spectators."""
    example = Example.of(*read_labelled(text))
    return next((Example(move.reactants, (move,)) for move in example.moves), example).graph()


def _sizes(mol: Chem.Mol, order: list[int]) -> list[int]:
    """Of the molecules, in the order in which their atoms come."""
    size_with = {atom: len(atoms) for atoms in Chem.GetMolFrags(mol) for atom in atoms}
    sizes: list[int] = []
    while sum(sizes) < len(order):
        sizes.append(size_with[order[sum(sizes)]])
    return sizes
