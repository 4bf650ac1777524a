"""A trained `chain` model: from reactants to ranked steps."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import product
from typing import Any, Self, cast

import numpy as np
import torch
from rdkit import Chem
from torch import nn

from ...curate.molecules.smiles import remapped
from ...curate.steps.step import Step
from ..evaluation.matching import is_recorded_outcome
from ..mechanistic.features import bare_step_graph, featurise, step_graph
from ..mechanistic.graph import Graph, unpacked
from ..mechanistic.model import MechanisticModel, ranked, read_all
from ..model import Proposal, TrainingSet
from .batches import GraphSet
from .beam import search
from .intermediates import Intermediates, Links, step_links
from .network import ChainNetwork, Shape

_PAIRS_PER_BATCH = 20_000  # attention grows with the square of a mixture's size, and larger batches pad more
_MIN_BEAM = 32
_TEMPERATURES = np.arange(0.8, 2.5, 0.05)
_BOOSTS = (1, 1.5, 2, 3, 4, 6, 8)


class ChainModel(MechanisticModel):
    @classmethod
    def train(cls, data: TrainingSet) -> Self | None:
        graphs = data.features(Graph, step_graph, data.steps)
        graphs += data.features(Graph, bare_step_graph, data.also_bare)
        stopping = data.features(Graph, step_graph, data.stopping)
        links = np.concatenate([links.pairs for links in data.features(Links, step_links, data.steps)])
        graphs, stopping = ([graph for graph in part if len(graph.paths)] for part in (graphs, stopping))
        if not graphs:
            return None
        examples, shape = GraphSet(graphs + stopping, data.fitter.device), Shape()
        networks = data.fitter.fit("chain", partial(ChainNetwork, shape), examples, len(stopping))
        longest = max(graph.paths.shape[1] - 1 for graph in graphs)
        architecture = {"shape": asdict(shape), "members": len(networks), "longest_path": longest}
        model = cls(data.mode, architecture, nn.ModuleList(networks), {"links": torch.as_tensor(links)})
        if stopping:
            architecture |= model._calibration(list(map(Step.parse, data.stopping)))
        return model

    @classmethod
    def blank_networks(cls, architecture: dict[str, Any]) -> list[nn.Module]:
        return [ChainNetwork(Shape(**architecture["shape"])) for _ in range(architecture["members"])]

    def propose(self, mixtures: Sequence[str], top: int) -> list[list[Proposal]]:
        mols = read_all(mixtures)
        found = self._weighed(mols, list(map(featurise, mols)), top)
        return [ranked(self._calibrated(*pair), top) for pair in zip(mixtures, found, strict=True)]

    def reconsider(self, steps: Sequence[str], mixtures: Sequence[str]) -> list[list[Proposal]]:
        graphs = list(map(step_graph, steps))
        graphs = [graph if len(graph.paths) else graph._replace(paths=np.zeros((1, 2), np.int16)) for graph in graphs]
        mols = [remapped(Step.parse(step).reactant_mol, {}) for step in steps]
        found = self._weighed(mols, [graph._replace(paths=graph.paths[:1]) for graph in graphs], 10, also_recorded=True)
        return [ranked(self._calibrated(*pair), len(pair[1])) for pair in zip(mixtures, found, strict=True)]

    def _weighed(
        self, mols: Sequence[Chem.Mol], graphs: Sequence[Graph], top: int, also_recorded: bool = False
    ) -> list[list[Proposal]]:
        results: list[list[Proposal]] = [[] for _ in mols]
        if not mols:
            return results
        networks, examples = cast(list[ChainNetwork], list(self.networks)), GraphSet(graphs, self.device)
        width, longest = max(_MIN_BEAM, 3 * top), self.architecture["longest_path"]
        for rows in _like_sized(examples.sizes.tolist()):
            found = search(networks, examples.batch(torch.tensor(rows)), width, longest, also_recorded)
            for row, packed in zip(rows, found, strict=True):
                paths = [(unpacked(path), probability) for path, probability in packed]
                if also_recorded:  # however unlikely it is, the engine must reach it
                    paths.sort(key=lambda entry: entry[0] != unpacked(graphs[row].paths[0].tolist()))
                results[row] = self.pooled(mols[row], paths, top)
        return results

    @cached_property
    def _intermediates(self) -> Intermediates:
        return Intermediates(self.tables["links"].tolist() if "links" in self.tables else ())

    def _calibrated(self, mixture: str, proposals: list[Proposal]) -> list[Proposal]:
        temperature, boost = (self.architecture.get(name, 1) for name in ("temperature", "intermediate_boost"))
        for proposal in proposals:
            known = boost > 1 and self._intermediates.carry_on(mixture, proposal.products)
            proposal.probability = proposal.probability ** (1 / temperature) * boost**known
        return proposals

    def _calibration(self, steps: Sequence[Step]) -> dict[str, float]:
        """The two numbers under which these steps are likeliest."""
        mols = read_all([step.plain_reactants for step in steps])
        found = self._weighed(mols, list(map(featurise, mols)), 10)
        weights, known, right = np.zeros((3, len(steps), max(map(len, found))))
        for i, (step, proposals) in enumerate(zip(steps, found, strict=True)):
            for j, proposal in enumerate(proposals):
                weights[i, j], right[i, j] = proposal.probability, is_recorded_outcome(step, proposal.products)
                known[i, j] = self._intermediates.carry_on(step.plain_reactants, proposal.products)

        def likelihood(setting: tuple[float, float]) -> float:
            adjusted = weights ** (1 / setting[0]) * setting[1] ** known
            # The floor is for steps whose products were not found at all.
            return float(np.log((adjusted * right).sum(1) / (adjusted.sum(1) + 1e-30) + 1e-5).sum())

        temperature, boost = max(product(_TEMPERATURES.tolist(), _BOOSTS), key=likelihood)
        return {"temperature": round(temperature, 2), "intermediate_boost": boost}


def _like_sized(sizes: list[int]) -> Iterator[list[int]]:
    rows: list[int] = []
    for row in sorted(range(len(sizes)), key=sizes.__getitem__):
        if rows and (len(rows) + 1) * max(sizes[row], 20) ** 2 > _PAIRS_PER_BATCH:
            yield rows
            rows = []
        rows.append(row)
    yield rows


MODEL = ChainModel
