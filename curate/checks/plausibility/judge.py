"""A step's plausibility: findings for curators and a penalty for searches, both from the same doubts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...steps.flow import Flow
from ...steps.moves import Move
from ...steps.step import Step
from ..findings import Finding
from ..species import Rule, Rules, default_rules
from .attack import unactivated_additions, unreactive_sites
from .case import WARNING_PENALTY, Case, Doubt
from .cations import unstable_cations
from .effort import effort
from .leaving import poor_leaving_groups
from .pericyclic import forbidden_rings
from .polarity import reduced_metals, unpushed_pairs
from .protons import uphill_proton_transfers
from .radicals import uphill_radical_steps

_POLAR_CHECKS = (
    uphill_proton_transfers,
    poor_leaving_groups,
    unreactive_sites,
    unactivated_additions,
    unpushed_pairs,
    reduced_metals,
    unstable_cations,
)
_SPECIES_PENALTY = 1.5 * WARNING_PENALTY
_LIGHT = re.compile(
    r"\b(h[νvn]|hnu|h\*nu|ℎ𝜈|uv[abc]?|(sun|day)?light|photo\w+|irradiat\w+|leds?|lamp|\d{3} ?nm)\b", re.IGNORECASE
)
_NOT_LIGHT = re.compile(
    r"\b(no|without|absence of|exclusion of|(protected|shielded|away) from) (\w+ )?(light|uv|h[νv]|irradiation)\b"
    r"|\b(microwave|mw|µw|ultraso\w+)[ -]irradiat\w+|\blight petroleum",
    re.IGNORECASE,
)


def mentions_light(conditions: str) -> bool:
    return bool(conditions and _LIGHT.search(_NOT_LIGHT.sub("", conditions)))


def check_plausibility(step: Step, rules: Rules, conditions: str = "") -> Iterator[Finding]:
    """For a step whose arrows can be applied."""
    move = _move_of(step)
    for doubt in _doubts(_case(move, rules, conditions, findings_only=True), move):
        if doubt.penalty >= WARNING_PENALTY:
            yield doubt.finding(map(move.reactants.GetAtomWithIdx, doubt.atoms))


class Judgement(NamedTuple):
    penalty: float
    doubts: tuple[Doubt, ...]  # those that are grave enough for a finding
    species_made: tuple[Rule, ...]

    @property
    def plausible(self) -> bool:
        """Nothing about it would be a finding."""
        return not self.doubts and not self.species_made

    def species_findings(self, step: Step) -> Iterator[Finding]:
        return filter(None, (rule.finding_in(step) for rule in self.species_made))


def implausibilities(step: Step, rules: Rules) -> tuple[Finding, ...]:
    """The warnings to show beside a step that the engine made: about the step, and about the species that it makes."""
    judgement = weigh(_move_of(step), rules)
    doubted = (doubt.finding(map(step.reactant_mol.GetAtomWithIdx, doubt.atoms)) for doubt in judgement.doubts)
    return *doubted, *judgement.species_findings(step)


def penalty(step: Step | Move, rules: Rules | None = None, conditions: str = "") -> float:
    """0 for an everyday step, a fraction for an unusual one, and at least `WARNING_PENALTY` for an implausible one.

    Penalties add up along a route. Raises `ArrowError` if a step's arrows cannot be applied.
    """
    return weigh(_move_of(step) if isinstance(step, Step) else step, rules or default_rules(), conditions).penalty


def weigh(move: Move, rules: Rules, conditions: str = "") -> Judgement:
    case = _case(move, rules, conditions, findings_only=False)
    doubts = [doubt for doubt in _doubts(case, move) if doubt.code not in rules.off]
    possible = rules.species_possible_in(move.products)
    made = tuple(
        rule for rule in possible if rule.code not in rules.off and rule.is_made(move.reactants, move.products)
    )
    total = effort(case) + sum(doubt.penalty for doubt in doubts) + len(made) * _SPECIES_PENALTY
    return Judgement(total, tuple(doubt for doubt in doubts if doubt.penalty >= WARNING_PENALTY), made)


def _move_of(step: Step) -> Move:
    return Move(step.reactant_mol, step.indexed_arrows, step.outcome)


def _case(move: Move, rules: Rules, conditions: str, findings_only: bool) -> Case:
    flow = Flow(move.reactants, move.arrows, move.products)
    return Case(move.reactants, move.products, flow, rules.tables, mentions_light(conditions), findings_only)


def _doubts(case: Case, move: Move) -> Iterator[Doubt]:
    if any(arrow.electrons == 1 for arrow in move.arrows):
        yield from uphill_radical_steps(case, move.arrows)
    elif case.flow.is_ring:
        yield from forbidden_rings(case)
    elif not case.flow.is_insertion:
        for check in _POLAR_CHECKS:
            yield from check(case)
