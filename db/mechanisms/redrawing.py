"""Changing the chemistry of steps within a mechanism. A step that other mechanisms share stays as it is for them."""

from collections.abc import Sequence

lazy import polars as pl

from ...curate.assess import assess
from ...curate.errors import ConflictError, InvalidError
from ...curate.mechanisms.carry import carry_edit
from ...curate.mechanisms.checks import Member
from ...curate.mechanisms.numbering import counted_from_one, unused_name
from ...curate.spectators.edit import molecule_named
from ...curate.steps.step import Step
from ..editing import Chemistry, insert_variants, redrawn
from ..project import Project
from ..records import Mechanism, Outcome
from ..spectators import nothing_changed, spectator_change, with_spectator
from ..store import among, fetch_frame, fetch_rows
from ..tables import LIVE_MECHANISMS, MECHANISMS, SOURCES, STEPS
from ..writer import Change, Writer
from .arranging import add_mechanism, mechanism_transaction, require_position, set_steps
from .reading import mechanism_names, mechanisms_of_steps


def edit_step(project: Project, who: str, mechanism: Mechanism, position: int, new: Chemistry, carry: bool) -> Outcome:
    """With `carry`, the later steps are redrawn on the molecules that this one now makes."""
    require_position(position, len(mechanism.members))
    member, *later = mechanism.members[position - 1 :]
    edits = {position: new}
    if carry and later:
        before, after, *steps = map(_sound_step, (member.step, new.text, *(other.step for other in later)))
        for offset, (old, step) in enumerate(zip(steps, carry_edit(before, after, steps), strict=True), 1):
            if step is not old:
                edits[position + offset] = Chemistry(str(step))
    revised = {n: redrawn(project, _seen([mechanism.members[n - 1]]), [chemistry]) for n, chemistry in edits.items()}
    with mechanism_transaction(project, mechanism, who, "edit") as writer:
        _apply(writer, mechanism, revised)
    return writer.outcome()


def _sound_step(text: str) -> Step:
    result = assess(text)
    if not result.step or not result.key:
        raise ConflictError("An edit can be carried only through steps whose arrows can be read: mend them first.")
    return Step.parse(result.step)


def carry_spectator(
    project: Project, who: str, mechanism: Mechanism, start: int, molecule: str, remove: bool
) -> Outcome:
    """From the step at `start` to the last, or up to one in which the molecule reacts."""
    require_position(start, len(mechanism.members))
    parts, revised = set(molecule_named(molecule).split(".")), {}
    for position, member in enumerate(mechanism.members[start - 1 :], start):
        if position > start and not parts.isdisjoint(member.sides.reactants):
            break
        if remove or parts.isdisjoint((*member.sides.reactants, *member.sides.products)):
            revised[position] = with_spectator(project, _seen([member]), molecule, remove)
    if not any(map(len, revised.values())):
        raise nothing_changed(molecule, remove)
    change = spectator_change(who, molecule, remove)
    with mechanism_transaction(
        project, mechanism, who, change.action, f"{change.why}, through {mechanism.name}"
    ) as writer:
        _apply(writer, mechanism, revised)
    return writer.outcome()


def _seen(members: Sequence[Member]) -> dict[int, int]:
    return {member.id: member.revision for member in members}


def _apply(writer: Writer, mechanism: Mechanism, revised: dict[int, pl.DataFrame]) -> None:
    """`revised` has, by position, a step's new revision, or no row if it stays as it is."""
    steps = [member.id for member in mechanism.members]
    places = mechanisms_of_steps(writer.connection, steps)
    for position, row in revised.items():
        step = steps[position - 1]
        if not len(row):
            continue
        if len(places[step]) == 1 and steps.count(step) == 1:
            writer.revise(STEPS, row)
            continue
        writer.require_unchanged(STEPS, row)
        (steps[position - 1],) = insert_variants(writer, row, mechanism.id)
        if step not in steps:
            _release_sources(writer, step, mechanism.id)
    if steps != [member.id for member in mechanism.members]:
        set_steps(writer, mechanism, steps, renumber=False)


def _release_sources(writer: Writer, step: int, mechanism: int) -> None:
    """The copies of sources that a variant was given go with its step. What a file really said stays."""
    sql = """
        SELECT id, revision, true AS removed FROM sources
        WHERE NOT sources.removed AND step_id = $step AND mechanism_id = $mechanism AND fingerprint IS NULL
          AND EXISTS (FROM sources AS other WHERE NOT other.removed AND other.step_id = $step
                      AND other.mechanism_id IS DISTINCT FROM $mechanism)"""
    writer.revise(SOURCES, fetch_frame(writer.connection, sql, {"step": step, "mechanism": mechanism}))


def split_step(project: Project, who: str, step: int, revision: int, texts: Sequence[str]) -> Outcome:
    """The step becomes the first of the texts, and the rest follow it in its mechanisms, or in a new one."""
    parts = [redrawn(project, {step: revision}, [Chemistry(text)]) for text in texts]
    if len(parts) < 2 or not all(map(len, parts)):
        raise InvalidError("A step is split into two or more others, each different from it.")
    with Writer(project, Change(who, "split step", f"into {len(parts)}")).transaction() as writer:
        writer.standing_steps({step: revision}, "it was not split")
        writer.revise(STEPS, parts[0])
        run = [step, *insert_variants(writer, pl.concat(parts[1:]))]
        own = among(writer.connection, "id", mechanisms_of_steps(writer.connection, [step]).get(step, ()))
        mechanisms = fetch_rows(writer.connection, f"SELECT id, revision, step_ids FROM {LIVE_MECHANISMS} WHERE {own}")
        for mechanism in mechanisms:
            steps: list[int] = []
            for member in mechanism["step_ids"]:
                steps += run if member == step else [member]
            mechanism |= {"step_ids": steps, "numbers": counted_from_one(len(steps))}
        writer.revise(MECHANISMS, mechanisms)
        if not mechanisms:
            add_mechanism(writer, run, {"name": unused_name(f"From step {step}", mechanism_names(writer.connection))})
    return writer.outcome()
