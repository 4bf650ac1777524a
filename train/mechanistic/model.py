"""From weighted electron paths to ranked products."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from rdkit import Chem

from ...curate.errors import UnreadableError
from ...curate.molecules.smiles import plain_smiles, read_smiles, remapped, write_smiles
from ...curate.steps.engine import ArrowError
from ...curate.steps.moves import Move
from ...curate.steps.step import Step
from ...curate.vocabulary import Mode
from ..model import Model, Proposal
from .graph import SitePath
from .sites import SiteScores, labelled_sites, places, site_classes

_ODD_AROMATIC_ATOM = re.compile(r"\[(?!nH?\+?\]|[no]-\]|[os]\+\])\d*[a-z]")
_ALWAYS_WEIGHED = 10  # products, so that asking for fewer changes no probability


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

    def pooled(self, mol: Chem.Mol, paths: Iterable[tuple[SitePath, float]], top: int) -> list[Proposal]:
        """Paths come best first. Those with the same products pool their weights, and the best supplies the arrows."""
        choices, unchanged = places(mol), write_smiles(mol)
        symmetry = list(Chem.CanonicalRankAtoms(mol, breakTies=False))
        outcomes: dict[object, Proposal | None] = {}
        found: dict[str, Proposal] = {}
        for path, weight in paths:
            distinct = list(dict.fromkeys(path.sites))
            for choice in product(*(choices[site] for site in distinct)):
                route = [choice[distinct.index(site)][0] for site in path.sites]
                # Mirror images of one path have like atoms and the same weight: the engine need run only once.
                twin = (*((symmetry[p.atom], p.hydrogen) for p in route), path.breaks_first, f"{weight:.4e}")
                if twin not in outcomes and len(found) < max(top, _ALWAYS_WEIGHED):
                    outcomes[twin] = None
                    try:
                        move = Move.along(mol, route, path.breaks_first, self.mode == Mode.RADICAL)
                    except ArrowError:
                        continue
                    if (smiles := products_of(move)) and smiles != unchanged:
                        outcomes[twin] = found.setdefault(smiles, Proposal(smiles, 0, move))
                if proposal := outcomes.get(twin):
                    proposal.probability += weight * prod(share for _, share in choice)
        return list(found.values())


def products_of(move: Move) -> str | None:
    """None for the odd rings, such as a pyridine dication, that RDKit writes as aromatic and then cannot read."""
    smiles = plain_smiles(move.products)
    try:
        return smiles if not _ODD_AROMATIC_ATOM.search(smiles) or read_smiles(smiles) else None
    except UnreadableError:
        return None


def ranked(proposals: list[Proposal], top: int) -> list[Proposal]:
    """Weights become probabilities."""
    total = sum(proposal.probability for proposal in proposals)
    for proposal in proposals:
        proposal.probability /= total or 1
    return sorted(proposals, key=lambda proposal: -proposal.probability)[:top]


def read_all(mixtures: Sequence[str]) -> list[Chem.Mol]:
    return [remapped(read_smiles(mixture), {}) for mixture in mixtures]
