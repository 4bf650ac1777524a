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

_BATCH = 32  # mixtures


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
        for rows in examples.sizes.argsort().split(_BATCH):
            batch = examples.batch(rows)
            scores = cast(SiteReader, self.networks[0]).logits(batch).sigmoid()
            sites = (batch.classes >= 0).nonzero(as_tuple=True)
            owners = rows[batch.membership.argmax(0)[sites[0]].cpu()]
            site_classes, pairs = batch.classes[sites].tolist(), scores[sites].tolist()
            for row, site_class, pair in zip(owners.tolist(), site_classes, pairs, strict=True):
                for role, score in zip(found[row], pair, strict=True):
                    role[site_class] = max(score, role.get(site_class, 0))
        return found

    def propose(self, mixtures: Sequence[str], top: int) -> list[list[Proposal]]:
        results = []
        for mixture, mol, scores in zip(mixtures, read_all(mixtures), self.score_sites(mixtures), strict=True):
            paths = [(pairing.path, weight) for pairing, weight in self.pairings(Orbitals(mol), scores)]
            results.append(ranked(pooled(mixture, paths, top).proposals, top))
        return results


MODEL = LstmModel
