"""A trained `lstm` model. It finds sources and sinks; steps come from pairing their orbitals."""

from collections.abc import Sequence
from typing import Any, Self, cast

import torch
from torch import nn

from ..mechanistic.model import pooled, ranked, read_all
from ..mechanistic.orbitals import Orbitals
from ..mechanistic.pairing import PairingModel
from ..mechanistic.sites import SiteScores
from ..model import Proposal, TrainingSet
from .features import Characters, characters, step_characters
from .network import Mixtures, SiteReader


class LstmModel(PairingModel):
    @classmethod
    def train(cls, data: TrainingSet) -> Self | None:
        trained, stopping = (
            [step for step in data.features(Characters, step_characters, data.labelled(steps)) if len(step.labelled)]
            for steps in (data.steps, data.stopping)
        )
        if not trained:
            return None
        networks = data.fitter.fit("lstm", SiteReader, Mixtures(trained + stopping, data.fitter.device), len(stopping))
        model = cls(data.mode, {}, nn.ModuleList(networks))
        data.count_unlearnable(len(data.steps) - len(trained))
        model.tune_threshold(data.stopping)
        return model

    @classmethod
    def blank_networks(cls, architecture: dict[str, Any]) -> list[nn.Module]:
        return [SiteReader()]

    @torch.inference_mode()
    def score_sites(self, mixtures: Sequence[str]) -> list[SiteScores]:
        found = [SiteScores({}, {}) for _ in mixtures]
        if not mixtures:
            return found
        examples = Mixtures(list(map(characters, mixtures)), self.device)
        for rows in examples.sizes.argsort().split(32):
            batch = examples.batch(rows)
            scores = cast(SiteReader, self.networks[0]).logits(batch).sigmoid()
            sites = (batch.classes >= 0).nonzero(as_tuple=True)
            owners = rows[batch.membership.argmax(0)[sites[0]].cpu()]
            for row, kind, pair in zip(
                *(v.tolist() for v in (owners, batch.classes[sites], scores[sites])), strict=True
            ):
                for role, score in zip(found[row], pair, strict=True):
                    role[kind] = max(score, role.get(kind, 0))
        return found

    def propose(self, mixtures: Sequence[str], top: int) -> list[list[Proposal]]:
        results = []
        for mixture, mol, scores in zip(mixtures, read_all(mixtures), self.score_sites(mixtures), strict=True):
            paths = [(pairing.path, weight) for pairing, weight in self.pairings(Orbitals(mol), scores)]
            results.append(ranked(pooled(mixture, paths, top).proposals, top))
        return results


MODEL = LstmModel
