"""Checking a mechanism as a whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..checks.findings import Severity
from ..errors import UnreadableError
from ..molecules.electrons import NON_METALS
from ..molecules.smiles import plain_smiles, read_smiles
from ..steps.step import parse_reaction
from ..vocabulary import Mode, Status
from .flow import Sides, Use, trace
from .numbering import gaps, repeated
from .species import (
    heavy_atoms,
    is_fleeting,
    is_organic,
    is_radical,
    other_drawings,
    resembles,
    size,
    stereo_clashes,
    worked_up,
)

MECHANISM_CODES: dict[str, Severity] = {
    "step-rejected": "error",
    "step-error": "error",
    "step-removed": "error",
    "step-disputed": "warning",
    "number-repeated": "warning",
    "number-missing": "warning",
    "unsupplied-species": "warning",
    "stereo-between-steps": "warning",
    "overall-mismatch": "warning",
    "duplicate-mechanism": "warning",
}
_BY_STATUS = {
    Status.REJECTED: ("step-rejected", "is rejected"),
    Status.REMOVED: ("step-removed", "has been removed from the project"),
    Status.DISPUTED: ("step-disputed", "is disputed"),
}


@dataclass(frozen=True)
class Member:
    """A step in its place in a mechanism."""

    id: int
    revision: int
    number: str | None  # as it was given
    step: str  # mapped and with arrows; or as it was written, if that cannot be read
    status: Status
    severity: Severity | None
    key: str | None
    sides: Sides


@dataclass(frozen=True)
class MechanismFinding:
    code: str
    message: str
    position: int | None = None  # from 1: the step that it is about, or the joint before that step

    @property
    def severity(self) -> Severity:
        return MECHANISM_CODES[self.code]

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code, "severity": self.severity, "message": self.message, "position": self.position}


def check_mechanism(members: Sequence[Member], overall: str | None = None) -> list[MechanismFinding]:
    """In the order of the steps."""
    steps = [member.sides for member in members]
    findings = [*_check_members(members), *_check_numbers([member.number for member in members])]
    # A step that cannot be read makes and uses nothing that is known, so it would be blamed on its neighbours.
    if all(step.reactants or step.spectators for step in steps):
        uses = trace(steps)
        findings += _check_joints(steps, uses)
        if overall:
            findings += _check_ends(steps, uses, overall)
    return sorted(findings, key=lambda finding: finding.position or len(members) + 1)


def stated_sides(overall: str) -> tuple[list[str], list[str], list[str]]:
    """The reactants, reagents and products of `reactants>reagents>products`."""
    reaction = parse_reaction(f"{overall.strip().removesuffix(Mode.OVERALL).strip()} {Mode.OVERALL}")
    reagents = reaction.mixture.partition(">")[2]
    parts = reaction.plain_reactants, reagents and plain_smiles(read_smiles(reagents)), reaction.plain_products
    before, beside, after = (part.split(".") if part else [] for part in parts)
    return before, beside, after


def _check_members(members: Sequence[Member]) -> Iterator[MechanismFinding]:
    for position, member in enumerate(members, 1):
        if member.status in _BY_STATUS:
            code, state = _BY_STATUS[member.status]
            yield MechanismFinding(code, f"Step {position} of the mechanism {state}.", position)
        elif member.severity == "error":
            yield MechanismFinding("step-error", f"Step {position} of the mechanism has an error.", position)


def _check_numbers(numbers: Sequence[str | None]) -> Iterator[MechanismFinding]:
    for index in repeated(numbers):
        yield MechanismFinding("number-repeated", f"Two steps have the number {numbers[index]}.", index + 1)
    for index, missing in gaps(numbers):
        which = f"number {missing[0]}" if len(missing) == 1 else f"numbers {missing[0]} to {missing[-1]}"
        yield MechanismFinding("number-missing", f"No step has the {which}.", index + 1)


def _check_joints(steps: Sequence[Sides], uses: Sequence[Sequence[Use]]) -> Iterator[MechanismFinding]:
    """A new molecule is taken for a reagent that joins part-way, unless something says that it cannot be one."""
    branch = _branches(uses)
    used = {use.molecule for own in uses for use in own}
    for index in range(1, len(steps)):
        for use in uses[index]:
            if use.stereo_clash and use.made_by is not None:
                message = f"Step {use.made_by + 1} makes {use.molecule}, but step {index + 1} uses {use.drawn}."
                yield MechanismFinding("stereo-between-steps", f"A configuration changes. {message}", index + 1)
        new = sorted((use.drawn for use in uses[index] if use.is_new), key=size, reverse=True)
        stranded = _stranded(steps[index - 1], used)
        suspects = [molecule for molecule in new if is_fleeting(molecule)]
        if stranded and not _carries_on(uses[index], new):
            suspects += [molecule for molecule in new if resembles(molecule, stranded)]
        there = {molecule for step in steps[:index] for molecule in (*step.reactants, *step.spectators)}
        if branch[index] == index and not there.issuperset(steps[index].reactants):
            suspects += new or [max(steps[index].reactants, key=size, default="nothing")]
        suspects = [molecule for molecule in suspects if molecule not in steps[index - 1].spectators]
        if suspects:
            message = f"Step {index + 1} uses {suspects[0]}, which no earlier step makes."
            if stranded:
                message += f" Step {index} ends at {stranded}, which no later step uses."
            yield MechanismFinding("unsupplied-species", message, index + 1)


def _stranded(step: Sides, used: set[str]) -> str | None:
    """The step's largest product, if that leads nowhere."""
    largest = max(step.products, key=size, default=None)
    return None if largest in used else largest


def _carries_on(uses: Sequence[Use], new: Sequence[str]) -> bool:
    """Whether the step's main reactant, or a radical that carries a chain, is an earlier step's product."""
    made = [use.molecule for use in uses if use.made_by is not None]
    return any(is_radical(molecule) or not new or size(molecule) >= size(new[0]) for molecule in made)


def _branches(uses: Sequence[Sequence[Use]]) -> list[int]:
    """For each step, the first step that it is joined to by the molecules that they pass on."""
    first = list(range(len(uses)))

    def root(index: int) -> int:
        while first[index] != index:
            index = first[index]
        return index

    for index, own in enumerate(uses):
        for use in own:
            if use.made_by is not None:
                earlier, later = sorted((root(index), root(use.made_by)))
                first[later] = earlier
    return [root(index) for index in range(len(uses))]


def _check_ends(steps: Sequence[Sides], uses: Sequence[Sequence[Use]], overall: str) -> Iterator[MechanismFinding]:
    """Protons, salts and inorganic reagents are often left unsaid, so only organic molecules are compared."""
    try:
        reactants, reagents, products = stated_sides(overall)
    except UnreadableError as error:
        yield MechanismFinding("overall-mismatch", f"The stated overall reaction cannot be read. {error}")
        return
    last_used = {use.molecule: index for index, own in enumerate(uses) for use in own}
    left = [m for index, step in enumerate(steps) for m in step.products if last_used.get(m, -1) <= index]
    present = [molecule for step in steps for molecule in (*step.reactants, *step.spectators)]
    for stated, found, verb in ((reactants, present, "starts from"), (products, left, "ends at")):
        for molecule in stated:
            if _is_plain_organic(molecule) and not _among(molecule, found):
                message = f"The overall reaction {verb} {molecule}, but the steps do not."
                yield MechanismFinding("overall-mismatch", message)
    stated_start = [*reactants, *reagents]
    if not all(map(_is_plain_organic, filter(is_organic, stated_start))):
        return  # a salt that is written bonded may supply any of the ions
    for index, own in enumerate(uses):
        for use in own:
            given_back = use.molecule in left
            if use.is_new and is_organic(use.drawn) and not given_back and not _among(use.drawn, stated_start):
                message = f"Step {index + 1} uses {use.drawn}, which is not in the stated overall reaction."
                yield MechanismFinding("unsupplied-species", message, index + 1)


def _is_plain_organic(molecule: str) -> bool:
    return is_organic(molecule) and heavy_atoms(molecule).keys() <= NON_METALS


def _among(molecule: str, others: Sequence[str]) -> bool:
    """In any protonation state or resonance form."""
    neutral = worked_up(molecule)
    candidates = [worked_up(other) for other in others if heavy_atoms(other) == heavy_atoms(molecule)]
    return any(not stereo_clashes(other, neutral) for other in other_drawings(neutral, candidates))
