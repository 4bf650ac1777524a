"""Models that score sources and sinks first, and then pair those that pass a threshold."""

from abc import abstractmethod
from collections.abc import Sequence
from heapq import nlargest

import numpy as np

from ...curate.steps.step import Step
from ..model import Proposal
from .model import MechanisticModel
from .orbitals import Orbitals, Pairing
from .sites import SiteScores, labelled_sites, site_classes

_RECALL = 0.98  # of the early-stopping steps, which the default threshold lets through
_MOST_SITES = 8  # of each role, however low the threshold


class PairingModel(MechanisticModel):
    listed = 100  # pairings that are put to the engine, at most

    @abstractmethod
    def score_sites(self, mixtures: Sequence[str]) -> list[SiteScores]: ...

    def sites(self, mixtures: Sequence[str], proposals: Sequence[Sequence[Proposal]]) -> list[SiteScores]:
        return self.score_sites(mixtures)

    def pairings(self, orbitals: Orbitals, scores: SiteScores) -> list[tuple[Pairing, float]]:
        """Of the sites that pass the threshold, with a first guess at each one's weight, best first."""
        best = (sorted(role.items(), key=lambda entry: -entry[1])[:_MOST_SITES] for role in scores)
        sources, sinks = ({site for site, score in role if score >= self.architecture["threshold"]} for role in best)
        weighed = (
            (p, scores.source[orbitals.classes[p.source]] * scores.sink[orbitals.classes[p.sink]] / orbitals.doubt(p))
            for p in orbitals.among(sources, sinks)
        )
        return nlargest(self.listed, weighed, key=lambda entry: entry[1])

    def tune_threshold(self, stopping: Sequence[str]) -> None:
        steps = list(map(Step.parse, stopping))
        weaker = []
        for step, scores in zip(steps, self.score_sites([step.plain_reactants for step in steps]), strict=True):
            classes = site_classes(step.reactant_mol)
            if sites := labelled_sites(step):
                weaker.append(min(role[classes[site]] for role, site in zip(scores, sites, strict=True)))
        self.architecture["threshold"] = round(float(np.quantile(weaker, 1 - _RECALL)), 4) if weaker else 0.01
