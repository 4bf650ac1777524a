"""Models that score sources and sinks first, and then pair those that pass a threshold."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ...curate.steps.step import Step
from ..model import Proposal
from .model import MechanisticModel
from .sites import SiteScores, labelled_sites, site_classes

_RECALL = 0.98  # of the carved steps, which the default threshold lets through
_MOST_SITES = 8  # of each role, however low the threshold


class PairingModel(MechanisticModel):
    listed = 1000  # all that pass the threshold

    @abstractmethod
    def score_sites(self, mixtures: Sequence[str]) -> list[SiteScores]: ...

    def sites(self, mixtures: Sequence[str], proposals: Sequence[Sequence[Proposal]]) -> list[SiteScores]:
        return self.score_sites(mixtures)

    def passing(self, scores: SiteScores) -> SiteScores:
        threshold = self.architecture["threshold"]
        best = (sorted(role.items(), key=lambda entry: -entry[1])[:_MOST_SITES] for role in scores)
        return SiteScores(*({site: score for site, score in role if score >= threshold} for role in best))

    def tune_threshold(self, carved: Sequence[str]) -> None:
        steps = list(map(Step.parse, carved))
        weaker = []
        for step, scores in zip(steps, self.score_sites([step.plain_reactants for step in steps]), strict=True):
            classes = site_classes(step.reactant_mol)
            if sites := labelled_sites(step):
                weaker.append(min(role[classes[site]] for role, site in zip(scores, sites, strict=True)))
        self.architecture["threshold"] = round(float(np.quantile(weaker, 1 - _RECALL)), 4) if weaker else 0.01
