"""A trained `chain` model: from reactants to ranked steps."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

import torch
from rdkit import Chem

from ...curate.molecules.smiles import plain_smiles, remapped, write_smiles
from ...curate.steps.engine import ArrowError
from ...curate.steps.moves import Move, Place
from ...curate.vocabulary import Mode
from ..fitting import fit
from ..model import Prediction
from ..presets import Schedule
from .batches import GraphSet
from .beam import search
from .features import bound_hydrogens, featurise, node_atoms
from .graph import Graph, SitePath
from .network import ChainNetwork, Shape

_PAIRS_PER_BATCH = 30_000  # attention's memory grows with the square of a mixture's size
_MIN_BEAM = 40


@dataclass(frozen=True)
class ChainModel:
    networks: Sequence[ChainNetwork]
    mode: Mode
    shape: Shape
    longest_path: int

    @classmethod
    def train(
        cls,
        graphs: Sequence[Graph],
        mode: Mode,
        schedule: Schedule,
        device: torch.device,
        seed: int,
        report: Callable[[float], None],
    ) -> "ChainModel":
        examples, shape = GraphSet(graphs, device), Shape()
        networks = fit(partial(ChainNetwork, shape), examples, schedule, seed, report)
        return cls(networks, mode, shape, examples.longest_path)

    @classmethod
    def from_weights(cls, weights: dict[str, torch.Tensor], architecture: dict[str, Any], mode: str) -> "ChainModel":
        shape = Shape(**architecture["shape"])
        networks = [ChainNetwork(shape).eval() for _ in range(architecture["members"])]
        torch.nn.ModuleList(networks).load_state_dict(weights)
        return cls(networks, Mode(mode), shape, architecture["longest_path"])

    def weights(self) -> dict[str, torch.Tensor]:
        return {name: tensor.cpu() for name, tensor in torch.nn.ModuleList(self.networks).state_dict().items()}

    def architecture(self) -> dict[str, Any]:
        return {"shape": asdict(self.shape), "members": len(self.networks), "longest_path": self.longest_path}

    def predict(self, reactants: Sequence[Chem.Mol], top: int) -> list[list[Prediction]]:
        mixtures = [remapped(mol, {}) for mol in reactants]
        results: list[list[Prediction]] = [[] for _ in mixtures]
        if not mixtures:
            return results
        graphs = GraphSet([featurise(mol) for mol in mixtures], self.networks[0].feature_offsets.device)
        for rows in _like_sized(graphs.sizes.tolist()):
            found = search(self.networks, graphs.batch(torch.tensor(rows)), max(_MIN_BEAM, 4 * top), self.longest_path)
            for row, paths in zip(rows, found, strict=True):
                results[row] = self._rank_products(mixtures[row], paths, top)
        return results

    def _rank_products(self, mol: Chem.Mol, paths: list[tuple[SitePath, float]], top: int) -> list[Prediction]:
        """Paths that give the same products pool their probability, and the likeliest one supplies the arrows."""
        places = _places(mol)
        symmetry = list(Chem.CanonicalRankAtoms(mol, breakTies=False))
        outcomes: dict[object, str | None] = {}
        moves: dict[str, Move] = {}
        totals: dict[str, float] = {}
        for path, probability in paths:
            distinct = list(dict.fromkeys(path.sites))
            for choice in product(*(places[site] for site in distinct)):
                route = [choice[distinct.index(site)][0] for site in path.sites]
                # Mirror images of one path have like atoms and the same probability: the engine need run only once.
                twin = (*((symmetry[p.atom], p.hydrogen) for p in route), path.breaks_first, f"{probability:.5e}")
                if twin not in outcomes:
                    try:
                        move = Move.along(mol, route, path.breaks_first, self.mode == Mode.RADICAL)
                    except ArrowError:
                        outcomes[twin] = None
                    else:
                        outcomes[twin] = smiles = plain_smiles(move.products)
                        moves.setdefault(smiles, move)
                if products := outcomes[twin]:
                    totals[products] = totals.get(products, 0) + probability * prod(share for _, share in choice)
        totals.pop(write_smiles(mol), None)
        best = sorted(totals, key=totals.__getitem__, reverse=True)[:top]
        return [Prediction(smiles, str(moves[smiles].step()), min(totals[smiles], 1.0)) for smiles in best]


def _places(mol: Chem.Mol) -> list[list[tuple[Place, float]]]:
    """What each site stands for, with shares: a hydrogen site may be H or D, which the networks do not tell apart."""
    isotopes = bound_hydrogens(mol)
    places = []
    for atom in node_atoms(mol):
        hydrogens = Counter(Place(index) for index, carrier in isotopes.items() if carrier == atom)
        hydrogens += Counter({Place(atom, hydrogen=True): mol.GetAtomWithIdx(atom).GetTotalNumHs()})
        places += [[(Place(atom), 1.0)], [(place, count / hydrogens.total()) for place, count in hydrogens.items()]]
    return places


def _like_sized(sizes: list[int]) -> Iterator[list[int]]:
    rows: list[int] = []
    for row in sorted(range(len(sizes)), key=sizes.__getitem__):
        if rows and (len(rows) + 1) * max(sizes[row], 20) ** 2 > _PAIRS_PER_BATCH:
            yield rows
            rows = []
        rows.append(row)
    yield rows
