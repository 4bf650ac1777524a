"""Making, describing and rearranging mechanisms, and voting on them as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ...curate.errors import ConflictError, InvalidError
from ...curate.mechanisms.checks import stated_sides
from ...curate.mechanisms.numbering import counted_from_one
from ...curate.rows import AssessedRow, to_frame
from ...curate.vocabulary import Status, Verdict
from ..importing import Importer
from ..project import Project
from ..records import Mechanism, Outcome
from ..steps import read_seen, refuse_gone
from ..store import among, fetch_frame
from ..tables import MECHANISMS, SOURCES, TAGS
from ..votes import cast_votes
from ..writer import Change, Writer
from .reading import mechanism_names, mechanisms_of_steps

NewOrStored = AssessedRow | int  # an assessed record, or a stored step's number


@contextmanager
def mechanism_transaction(
    project: Project, mechanism: Mechanism, who: str, action: str, why: str = ""
) -> Iterator[Writer]:
    """A change that is refused if the mechanism is no longer as it was seen."""
    with Writer(project, Change(who, action, why or mechanism.name)).transaction() as writer:
        writer.require_unchanged(MECHANISMS, to_frame([{"id": mechanism.id, "revision": mechanism.revision}]))
        if mechanism.id not in mechanism_names(writer.connection).values():
            raise ConflictError(f"The mechanism '{mechanism.name}' has been removed, so nothing was saved.")
        yield writer


def set_steps(writer: Writer, mechanism: Mechanism, steps: Sequence[int], renumber: bool = True) -> None:
    numbers = counted_from_one(len(steps)) if renumber else [member.number for member in mechanism.members]
    row = {"id": mechanism.id, "revision": mechanism.revision, "step_ids": list(steps), "numbers": numbers}
    writer.revise(MECHANISMS, [row])


def require_position(position: int, last: int) -> None:
    if not isinstance(position, int) or not 1 <= position <= last:
        raise InvalidError(f"There is no position {position} in the mechanism: choose one from 1 to {last}.")


def create(project: Project, who: str, steps: Sequence[NewOrStored], about: Mapping[str, str | None]) -> Outcome:
    """`about` has the `name`, and may have the `overall` reaction, `conditions` and a `citation`."""
    if not steps:
        raise InvalidError("A mechanism needs at least one step.")
    with Writer(project, Change(who, "make mechanism", str(about["name"]))).transaction() as writer:
        add_mechanism(writer, _stored(writer, steps, writer.next_id(MECHANISMS)), about)
    return writer.outcome()


def add_mechanism(writer: Writer, steps: Sequence[int], about: Mapping[str, str | None]) -> int:
    number = writer.next_id(MECHANISMS)
    row = {"id": number, "step_ids": list(steps), "numbers": counted_from_one(len(steps))}
    writer.insert(MECHANISMS, [row | _checked(writer, about, number)])
    writer.insert(SOURCES, [{"mechanism_id": number, "file": "workbench", "line": 0}])  # which keeps it standing
    return number


def _checked(writer: Writer, about: Mapping[str, str | None], mechanism: int) -> dict[str, str | None]:
    values = {name: value if value and value.strip() else None for name, value in about.items()}
    if "name" in values:
        if not (name := (values["name"] or "").strip()):
            raise InvalidError("A mechanism needs a name.")
        if mechanism_names(writer.connection).get(name, mechanism) != mechanism:
            raise ConflictError(f"There is already a mechanism '{name}': choose another name.")
        values["name"] = name
    if overall := values.get("overall"):
        stated_sides(overall)
    return values


def _stored(writer: Writer, steps: Sequence[NewOrStored], mechanism: int) -> list[int]:
    known = read_seen(writer.connection, {step: 0 for step in steps if isinstance(step, int)}, ["status"])
    refuse_gone(known, "it cannot join a mechanism")
    records = [step for step in steps if not isinstance(step, int)]
    imported = iter(Importer(writer, drawn=True).store(records, mechanism) if records else ())
    return [step if isinstance(step, int) else next(imported).id for step in steps]


def describe(project: Project, who: str, mechanism: Mechanism, about: Mapping[str, str | None]) -> Outcome:
    before = {"name": mechanism.name, "overall": mechanism.overall}
    before |= {"conditions": mechanism.stated_conditions, "citation": mechanism.stated_citation}
    changed = {name: value for name, value in about.items() if (value or None) != before[name]}
    with mechanism_transaction(
        project, mechanism, who, "rename mechanism" if "name" in changed else "describe mechanism"
    ) as writer:
        if changed:
            row = {"id": mechanism.id, "revision": mechanism.revision}
            writer.revise(MECHANISMS, [row | _checked(writer, changed, mechanism.id)])
    return writer.outcome()


def reorder(project: Project, who: str, mechanism: Mechanism, positions: Sequence[int]) -> Outcome:
    if sorted(positions) != list(range(1, len(mechanism.members) + 1)):
        raise InvalidError(f"The new order must list each position from 1 to {len(mechanism.members)} once.")
    with mechanism_transaction(project, mechanism, who, "reorder mechanism") as writer:
        set_steps(writer, mechanism, [mechanism.members[position - 1].id for position in positions])
    return writer.outcome()


def insert_step(project: Project, who: str, mechanism: Mechanism, position: int, step: NewOrStored) -> Outcome:
    steps = [member.id for member in mechanism.members]
    require_position(position, len(steps) + 1)
    with mechanism_transaction(project, mechanism, who, "insert step") as writer:
        steps[position - 1 : position - 1] = _stored(writer, [step], mechanism.id)
        set_steps(writer, mechanism, steps)
    return writer.outcome()


def remove_step(project: Project, who: str, mechanism: Mechanism, position: int) -> Outcome:
    """The step stays in the project."""
    require_position(position, len(mechanism.members))
    if len(mechanism.members) == 1:
        raise ConflictError(f"That is the only step of '{mechanism.name}': delete the mechanism instead.")
    with mechanism_transaction(project, mechanism, who, "remove step") as writer:
        set_steps(writer, mechanism, [member.id for n, member in enumerate(mechanism.members, 1) if n != position])
    return writer.outcome()


def delete(project: Project, who: str, mechanism: Mechanism) -> Outcome:
    """Its steps stay in the project, with their sources."""
    with mechanism_transaction(project, mechanism, who, "delete mechanism") as writer:
        writer.revise(MECHANISMS, [{"id": mechanism.id, "revision": mechanism.revision, "removed": True}])
    return writer.outcome()


def copy(project: Project, who: str, mechanism: Mechanism, name: str) -> Outcome:
    """The copy shares the steps, until they are edited within it."""
    about = {"name": name, "overall": mechanism.overall}
    about |= {"conditions": mechanism.stated_conditions, "citation": mechanism.stated_citation}
    steps = [member.id for member in mechanism.members]
    with mechanism_transaction(project, mechanism, who, "copy mechanism", f"{mechanism.name} as {name}") as writer:
        number = add_mechanism(writer, steps, about)
        sql = f"""
            SELECT DISTINCT {", ".join(SOURCES.columns)} FROM sources
            WHERE NOT removed AND mechanism_id = {mechanism.id} AND {among(writer.connection, "step_id", steps)}"""
        sources = fetch_frame(writer.connection, sql).drop("fingerprint").sort("line")
        writer.insert(SOURCES, sources.with_columns(mechanism_id=number))
        writer.insert(TAGS, [{"mechanism_id": number, "tag": tag} for tag in mechanism.tags])
    return writer.outcome()


def vote_on_all(project: Project, who: str, mechanism: Mechanism, verdict: Verdict, reason: str) -> Outcome:
    """A rejection spares the steps that other mechanisms have too, as it would leave holes in those."""
    with mechanism_transaction(project, mechanism, who, verdict.value, reason) as writer:
        seen = {member.id: member.revision for member in mechanism.members}
        if verdict == Verdict.REJECT:
            places = mechanisms_of_steps(writer.connection, list(seen))
            live = {member.id for member in mechanism.members if member.status != Status.REMOVED}
            seen = {step: revision for step, revision in seen.items() if len(places[step]) == 1 and step in live}
        if not seen:
            raise ConflictError(
                f"Every step of '{mechanism.name}' is in another mechanism too, so none was rejected: "
                "delete the mechanism, or reject its steps one by one."
            )
        cast_votes(writer, seen, verdict, reason)
    return writer.outcome()
