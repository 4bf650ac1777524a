"""From weighted electron paths to ranked products."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from rdkit import Chem

from ...curate.errors import UnreadableError
from ...curate.molecules.smiles import plain_smiles, read_smiles, remapped, write_smiles
from ...curate.steps.arrows import Arrow
from ...curate.steps.engine import ArrowError
from ...curate.steps.moves import Move, Place
from ...curate.steps.paths import ElectronPath
from ...curate.steps.step import Step
from ..model import Model, Proposal
from .graph import PathKind, SitePath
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

    def pooled(
        self, mol: Chem.Mol, paths: Iterable[tuple[SitePath, float]], top: int, floor: float = 0
    ) -> list[Proposal]:
        """Paths come best first. Those with the same products pool their weights, and the best supplies the arrows.

        Those under `floor` times the best are left out.
        """
        choices, unchanged = places(mol), write_smiles(mol)
        symmetry = list(Chem.CanonicalRankAtoms(mol, breakTies=False))
        outcomes: dict[object, Proposal | None] = {}
        found: dict[str, Proposal] = {}
        for path, weight in paths:
            if floor and found and weight < floor * max(proposal.probability for proposal in found.values()):
                break
            distinct = list(dict.fromkeys(path.sites))
            for choice in product(*(choices[site] for site in distinct)):
                route = [choice[distinct.index(site)][0] for site in path.sites]
                # Mirror images of one path have like atoms and the same weight: the engine need run only once.
                twin = (*((symmetry[p.atom], p.hydrogen) for p in route), path.kind, f"{weight:.4e}")
                if twin not in outcomes and len(found) < max(top, _ALWAYS_WEIGHED):
                    outcomes[twin] = None
                    try:
                        move = _move(mol, route, path.kind)
                    except ArrowError:
                        continue
                    if (smiles := products_of(move)) and smiles != unchanged:
                        outcomes[twin] = found.setdefault(smiles, Proposal(smiles, 0, move))
                if proposal := outcomes.get(twin):
                    proposal.probability += weight * prod(share for _, share in choice)
        return list(found.values())


def _move(mol: Chem.Mol, route: Sequence[Place], kind: PathKind) -> Move:
    if kind < PathKind.TRANSFER_FIRST:
        return Move.along(mol, route, kind.breaks_first, kind.is_radical)
    if any(place.hydrogen for place in route):
        raise ArrowError("arrow-jumps", "A bound hydrogen takes no part in an electron transfer.", ())
    atoms = tuple(place.atom for place in route)
    (donor, acceptor), others = (atoms[:2], atoms[1:]) if kind == PathKind.TRANSFER_FIRST else (atoms[-2:], atoms[:-1])
    following = ElectronPath(others, breaks_first=True, radical=True).arrows() if len(others) > 1 else ()
    return Move.by(mol, (Arrow((donor,), (acceptor,), electrons=1), *following))


def products_of(move: Move) -> str | None:
    """None for the odd rings, such as a pyridine dication, that RDKit writes as aromatic and then cannot read."""
    smiles = plain_smiles(move.products)
    try:
        return smiles if not _ODD_AROMATIC_ATOM.search(smiles) or read_smiles(smiles) else None
    except UnreadableError:
        return None


def ranked(proposals: list[Proposal], top: int, share: float = 1) -> list[Proposal]:
    """Weights become probabilities, which add up to `share`."""
    total = sum(proposal.probability for proposal in proposals)
    for proposal in proposals:
        proposal.probability *= share / (total or 1)
    return sorted(proposals, key=lambda proposal: -proposal.probability)[:top]


def read_all(mixtures: Sequence[str]) -> list[Chem.Mol]:
    return [remapped(read_smiles(mixture), {}) for mixture in mixtures]
