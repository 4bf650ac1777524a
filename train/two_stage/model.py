"""A trained `two-stage` model."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Self, cast

import torch
from torch import nn

from ...curate.molecules.smiles import read_smiles
from ..mechanistic.model import ranked
from ..mechanistic.outcomes import PathResult, PathStep, products_of
from ..mechanistic.pairing import PairingModel
from ..mechanistic.sites import SiteScores
from ..mechanistic.spelling import OrderedSmiles
from ..model import Proposal, TrainingSet
from .bags import Bags, FeatureSets
from .examples import PairExamples, ReactionInputs, SiteExamples, reaction_parts
from .features import MixtureFeatures, StepFeatures, flattened, paired_step
from .networks import Ranker, SiteFilter


class TwoStageModel(PairingModel):
    @classmethod
    def train(cls, data: TrainingSet) -> Self | None:
        parts = [
            data.features(StepFeatures, paired_step, data.labelled(steps)) for steps in (data.steps, data.stopping)
        ]
        labelled = [[step for step in part if len(step.labelled)] for part in parts]
        paired = [[step for step in part if len(step.reaction_lengths) > 1] for part in parts]
        if not paired[0]:
            return None
        networks, tables = [], {}
        stages = ("filter", SiteFilter, SiteExamples, labelled), ("ranker", Ranker, PairExamples, paired)
        for name, network, examples_of, (trained, stopping) in stages:
            torch.manual_seed(data.fitter.seed)  # features are chosen on a sample
            examples = examples_of(trained + stopping, len(stopping), data.fitter.device)
            networks += data.fitter.fit(name, partial(network, len(examples.chosen)), examples, len(stopping))
            tables[name] = examples.chosen
        model = cls(data.mode, {name: len(chosen) for name, chosen in tables.items()}, nn.ModuleList(networks), tables)
        data.count_unlearnable(len(data.steps) - len(labelled[0]))
        model.tune_threshold(data.stopping)
        data.notes["reachable by pairing"] = round(len(paired[0]) / len(parts[0]), 3)
        return model

    @classmethod
    def blank_networks(cls, architecture: dict[str, Any]) -> list[nn.Module]:
        return [SiteFilter(architecture["filter"]), Ranker(architecture["ranker"])]

    def score_sites(self, mixtures: Sequence[str]) -> list[SiteScores]:
        return [self._filter(MixtureFeatures(read_smiles(text)))[0] for text in mixtures]

    def propose(self, mixtures: Sequence[str], top: int) -> list[list[Proposal]]:
        return [ranked(self._rank(text), top) for text in mixtures]

    @torch.inference_mode()
    def _filter(self, mixture: MixtureFeatures) -> tuple[SiteScores, FeatureSets]:
        sites = mixture.orbitals.distinct_sites()
        features = flattened([mixture.site_features(site) for site in sites])
        bags = Bags(features, self.tables["filter"], self.device)
        logits = cast(SiteFilter, self.networks[0]).logits(bags.dense(bags.columns(torch.arange(len(sites)))))
        classes = [mixture.orbitals.classes[site] for site in sites]
        return SiteScores(*(dict(zip(classes, role, strict=True)) for role in logits.sigmoid().T.tolist())), features

    @torch.inference_mode()
    def _rank(self, text: str) -> list[Proposal]:
        mixture = MixtureFeatures(read_smiles(text))
        (scores, site_features), classes = self._filter(mixture), mixture.orbitals.classes
        pairings = self.pairings(mixture.orbitals, scores)
        if not (reactions := [(pairing, move) for pairing, _ in pairings if (move := mixture.move(pairing))]):
            return []
        place = {site_class: i for i, site_class in enumerate(scores.source)}
        ends = torch.tensor([[place[classes[site]] for site in (p.source, p.sink)] for p, _ in reactions])
        parts = reaction_parts(
            flattened([mixture.reaction_features(*reaction) for reaction in reactions]), site_features
        )
        inputs = ReactionInputs(parts, ends, self.tables["ranker"], self.device).dense(torch.arange(len(reactions)))
        favour = cast(Ranker, self.networks[1]).favourability(inputs)[:, 0]
        reactants = OrderedSmiles.of(mixture.mol)
        found: dict[str, Proposal] = {}
        for (pairing, move), score in zip(reactions, (favour - favour.max()).tolist(), strict=True):
            # The ranker only ever compared reactions that share a site, so the filter has a say too.
            weight = math.exp(score) * scores.source[classes[pairing.source]] * scores.sink[classes[pairing.sink]]
            if not (made := products_of(move)) or (products := made.smiles) == text:
                continue
            if products not in found or weight > found[products].probability:
                found[products] = Proposal(products, weight, PathStep(PathResult(move, reactants, made), ()))
        return list(found.values())


MODEL = TwoStageModel
