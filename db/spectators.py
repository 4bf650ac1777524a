"""Adding and removing stored steps' spectators, and suggesting some from the steps around."""

from dataclasses import dataclass

lazy import polars as pl

from ..curate.assess import Assessment
from ..curate.errors import ConflictError
from ..curate.rows import assessment_fields
from ..curate.spectators.edit import add_spectator, molecule_named, remove_spectator
from ..curate.spectators.suggest import Suggestion, suggest_spectators
from ..curate.steps.step import Step, parse_reaction
from ..curate.vocabulary import ACTIVE_STATUSES, Mode, Status
from .derived import SOUND
from .editing import Chemistry, redrawn
from .project import Project
from .records import Outcome, Seen, StoredStep
from .steps import read_seen
from .store import among, fetch_rows
from .tables import STEPS
from .writer import Change, Writer

_PREVIEWED = 5
_MOST_SIMILAR, _MOST_NEIGHBOURS = 200, 10  # steps that suggestions are drawn from; a common one is in many mechanisms


@dataclass(frozen=True)
class SpectatorPreview:
    steps: int  # that would change
    flagged: int  # of those, how many would gain a finding
    reopened: int  # and how many have been decided, and would be pending again
    examples: tuple[Assessment, ...]  # as they would be, the newly flagged first


def with_spectator(project: Project, seen: Seen, molecule: str, remove: bool) -> pl.DataFrame:
    """The new revisions. A step that has the molecule already, or lacks it, is left out, as is one not in use."""
    parts, operation = set(molecule_named(molecule).split(".")), remove_spectator if remove else add_spectator
    with project.store.transaction() as connection:
        columns = ["text", "given_source", "given_sink", "step", "spectators", "key", "inferred", "status"]
        steps = read_seen(connection, seen, columns).drop_nulls("key")
    chemistry = {
        row["id"]: Chemistry(
            str(operation(parse_reaction(row["text" if row["inferred"] else "step"]), molecule)),
            row["given_source"],
            row["given_sink"],
        )
        for row in steps.iter_rows(named=True)
        if row["status"] in ACTIVE_STATUSES and (parts <= set(row["spectators"])) == remove
    }
    return redrawn(project, {step: seen[step] for step in chemistry}, list(chemistry.values()))


def preview_spectator(project: Project, seen: Seen, molecule: str, remove: bool) -> SpectatorPreview:
    if not len(new := with_spectator(project, seen, molecule, remove)):
        return SpectatorPreview(0, 0, 0, ())
    with project.store.transaction() as connection:
        old = read_seen(connection, {step: seen[step] for step in new["id"]}, ["codes", "status"])
    new = new.with_columns(gains=new["codes"].list.set_difference(old["codes"]).list.len() > 0)
    examples = new.sort("gains", descending=True, maintain_order=True).head(_PREVIEWED).to_dicts()
    return SpectatorPreview(
        len(new),
        int(new["gains"].sum()),
        int((old["status"] == Status.ACCEPTED.value).sum()),
        tuple(Assessment(**assessment_fields(row)) for row in examples),
    )


def change_spectator(project: Project, seen: Seen, molecule: str, remove: bool, who: str) -> Outcome:
    if not len(revised := with_spectator(project, seen, molecule, remove)):
        raise nothing_changed(molecule, remove)
    with Writer(project, spectator_change(who, molecule, remove)).transaction() as writer:
        writer.revise(STEPS, revised)
    return writer.outcome()


def spectator_change(who: str, molecule: str, remove: bool) -> Change:
    return Change(who, "remove spectator" if remove else "add spectator", molecule_named(molecule))


def nothing_changed(molecule: str, remove: bool) -> ConflictError:
    why = "is not a spectator there" if remove else "is there already"
    return ConflictError(f"Nothing was changed: {molecule} {why}, or the step is rejected, merged or unreadable.")


def spectator_suggestions(project: Project, step: StoredStep) -> list[Suggestion]:
    if step.mode == Mode.OVERALL or not step.step or not step.relatives:
        return []
    earlier = [place.previous for place in step.mechanisms if place.previous]
    later = [place.next for place in step.mechanisms if place.next]
    similar = f"""
        SELECT spectators, centre_key = $centre AS close FROM steps
        WHERE {SOUND} AND spectators != [] AND mode != 'overall' AND id != $id
          AND (centre_key = $centre OR reaction_type = $type AND orbital_pair = $pair)
        ORDER BY close DESC, id LIMIT {_MOST_SIMILAR}"""
    about = {"id": step.id, "centre": step.relatives.centre_key, "type": step.reaction_type, "pair": step.orbital_pair}
    with project.store.transaction() as connection:
        around = among(connection, "id", earlier + later)
        sql = f"SELECT id, step FROM steps WHERE {SOUND} AND mode != 'overall' AND {around} ORDER BY id"
        neighbours = dict(connection.execute(sql).fetchmany(_MOST_NEIGHBOURS))
        alike = fetch_rows(connection, similar, about)
    return suggest_spectators(
        Step.parse(step.step),
        earlier=[Step.parse(text) for number, text in neighbours.items() if number in earlier],
        later=[Step.parse(text) for number, text in neighbours.items() if number in later],
        alongside_similar=[other["spectators"] for other in alike if other["close"] == alike[0]["close"]],
        rules=project.rules,
    )
