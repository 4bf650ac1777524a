"""Differences between versions."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

lazy import polars as pl

from ...curate.metadata import unpack
from ...curate.rows import Row
from ...curate.vocabulary import SplitScheme
from ..project import Project
from .contents import SnapshotFilter, current_contents
from .create import freeze_splits
from .snapshot import CONTENT_COLUMNS, Snapshot, SnapshotMechanism, list_snapshots, mechanisms_in

if TYPE_CHECKING:  # as the type of a field, a lazy import would load at once
    from polars import DataFrame

_COMPARED = (*CONTENT_COLUMNS, "other_places", "status")


ChangeType = Literal["added", "removed", "changed"]


class FieldChange(NamedTuple):
    before: str | None
    after: str | None


@dataclass(frozen=True)
class StepChange:
    change: ChangeType
    id: int
    step: str
    fields: dict[str, FieldChange] = field(default_factory=dict)  # of a changed step, those that differ


@dataclass(frozen=True)
class MechanismChange:
    change: ChangeType
    name: str
    before: tuple[int, ...]  # its steps
    after: tuple[int, ...]


@dataclass(frozen=True)
class Diff:
    added: DataFrame
    removed: DataFrame
    changed: DataFrame  # each compared column, and the same with `_after`
    mechanisms: tuple[MechanismChange, ...]

    def entries(self) -> Iterator[StepChange]:
        for row in self.changed.iter_rows(named=True):
            yield StepChange("changed", row["id"], row["step_after"], _changed_fields(row))
        yield from (StepChange("added", *step) for step in self.added.select("id", "step").iter_rows())
        yield from (StepChange("removed", *step) for step in self.removed.select("id", "step").iter_rows())


def _changed_fields(row: Row) -> dict[str, FieldChange]:
    before, after = (
        _field_values([row[f"metadata{suffix}"], *(row[f"other_places{suffix}"] or ())])
        | {name: row[name + suffix] for name in _COMPARED if name not in ("metadata", "other_places")}
        for suffix in ("", "_after")
    )
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return {name: FieldChange(before.get(name), after.get(name)) for name in names}


def _field_values(rows: list[str]) -> dict[str, str]:
    """Each field's values over all of a step's sources and places in mechanisms, one a line."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for unpacked in (unpack(json.loads(row)) for row in rows):
        place = unpacked.place.fields() if unpacked.place else {}
        for fields in (*unpacked.sources, place, *({"tags": tag} for tag in unpacked.tags)):
            for name, value in fields.items():
                values[name][value] = None
    return {name: "\n".join(sorted(own)) for name, own in values.items()}


def filter_of(snapshot: Snapshot) -> SnapshotFilter:
    stored = snapshot.manifest["filter"]
    return SnapshotFilter(stored["accepted_only"], SplitScheme(stored["scheme"]), stored["generated"])


def diff(project: Project, old: Snapshot, new: Snapshot | None) -> Diff:
    """Against the live data, under the old snapshot's filter, if `new` is None."""
    if new:
        after, store = new.steps(["id", *_COMPARED]), new.manifest["store"]
    else:
        freeze_splits(project, list_snapshots(project.snapshots))
        contents = current_contents(project, filter_of(old))
        after, store = contents.steps.select("id", *_COMPARED), contents.store
        del contents
    before = old.steps(["id", *_COMPARED])
    # Another project's step numbers mean nothing here.
    by = "id" if old.manifest["store"]["project"] == store["project"] else "step"
    both = before.join(after, by, suffix="_after", coalesce=False)
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_after")) for name in _COMPARED)
    added, removed = after.join(before, by, how="anti"), before.join(after, by, how="anti")
    changed = both.filter(differs).sort("id")
    return Diff(added.sort("id"), removed.sort("id"), changed, tuple(_mechanism_changes(before, after)))


def _mechanism_changes(before: pl.DataFrame, after: pl.DataFrame) -> Iterator[MechanismChange]:
    (old, old_texts), (new, new_texts) = _mechanisms_and_texts(before), _mechanisms_and_texts(after)
    for name in old | new:
        if name not in old:
            yield MechanismChange("added", name, (), new[name].steps)
        elif name not in new:
            yield MechanismChange("removed", name, old[name].steps, ())
        elif old[name].about != new[name].about or old_texts[name] != new_texts[name]:
            yield MechanismChange("changed", name, old[name].steps, new[name].steps)


def _mechanisms_and_texts(steps: pl.DataFrame) -> tuple[dict[str, SnapshotMechanism], dict[str, list[str]]]:
    """By name: each mechanism, and its steps as text."""
    mechanisms = {mechanism.about.name: mechanism for mechanism in mechanisms_in(steps)}
    members = [step for mechanism in mechanisms.values() for step in mechanism.steps]
    texts = dict(steps.filter(pl.col("id").is_in(members)).select("id", "step").rows())
    return mechanisms, {name: [texts[step] for step in mechanism.steps] for name, mechanism in mechanisms.items()}
