"""From weighted electron paths to ranked products."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import inf, isclose, prod
from typing import NamedTuple

from rdkit import Chem

from ...curate.molecules.smiles import read_smiles, remapped
from ...curate.steps.step import Step
from ..model import Model, Proposal
from .graph import SitePath
from .outcomes import Mixture
from .sites import SiteScores, labelled_sites, site_classes

_ALWAYS_WEIGHED = 10  # products, so that asking for fewer changes no probability
_ROUNDING = 1e-4  # by how much of itself a weight may differ between two ways of adding it up


class MechanisticModel(Model):
    def sites(self, mixtures: Sequence[str], proposals: Sequence[Sequence[Proposal]]) -> list[SiteScores]:
        """Unless a model scores sites itself, each proposal lends its probability to its own source and sink."""
        found = []
        for proposed in proposals:
            found.append(SiteScores({}, {}))
            for proposal in proposed:
                step = Step.parse(proposal.step)
                classes = site_classes(step.reactant_mol)
                for scores, site in zip(found[-1], labelled_sites(step), strict=False):
                    scores[classes[site]] = scores.get(classes[site], 0) + proposal.probability
        return found


class Pooled(NamedTuple):
    proposals: list[Proposal]
    unchanged: float  # the weight of the paths that give the reactants back


def pooled(smiles: str, paths: Iterable[tuple[SitePath, float]], top: int, floor: float = 0) -> Pooled:
    """Paths come best first. Those with the same products pool their weights, and the best supplies the arrows.

    Those under `floor` times the best are left out.
    """
    mixture, unchanged, wanted = Mixture(smiles), Proposal(smiles, 0, ""), max(top, _ALWAYS_WEIGHED)
    twins: dict[object, tuple[float, Proposal | None]] = {}
    found: dict[str, Proposal] = {}
    lightest = inf  # of the paths that were followed
    for path, weight in paths:
        if len(found) >= wanted and weight < (1 - _ROUNDING) * lightest:  # not even a mirror image is left
            break
        if floor and found and weight < floor * max(proposal.probability for proposal in found.values()):
            break
        distinct = list(dict.fromkeys(path.sites))
        for chosen in product(*map(mixture.choices, distinct)):
            route = [chosen[distinct.index(site)] for site in path.sites]
            # Mirror images of one path have like atoms and the same weight: the engine need run only once.
            shape = (*[choice.symmetry_class for choice in route], path.kind)
            twin_weight, proposal = twins.get(shape, (0, None))
            if not isclose(weight, twin_weight, rel_tol=_ROUNDING):
                if len(found) >= wanted:
                    continue
                if not (step := mixture.follow(route, path.kind)):
                    proposal = None
                elif step.changes_nothing:
                    proposal = unchanged
                else:
                    proposal = found.setdefault(products := step.products, Proposal(products, 0, step))
                twins[shape], lightest = (weight, proposal), min(lightest, weight)
            if proposal:
                proposal.probability += weight * prod(choice.share for choice in chosen)
    return Pooled(list(found.values()), unchanged.probability)


def ranked(proposals: list[Proposal], top: int, share: float = 1) -> list[Proposal]:
    """Weights become probabilities, which add up to `share`."""
    total = sum(proposal.probability for proposal in proposals)
    for proposal in proposals:
        proposal.probability *= share / (total or 1)
    return sorted(proposals, key=lambda proposal: -proposal.probability)[:top]


def read_all(mixtures: Sequence[str]) -> list[Chem.Mol]:
    return [remapped(read_smiles(mixture), {}) for mixture in mixtures]
