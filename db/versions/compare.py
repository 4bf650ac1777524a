"""Differences between versions."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from ...curate.metadata import unpack
from ...curate.vocabulary import SplitScheme
from ..project import Project
from .contents import SnapshotFilter, current_contents
from .create import freeze_splits
from .snapshot import CONTENT_COLUMNS, Snapshot, list_snapshots, mechanisms_in

_COMPARED = (*CONTENT_COLUMNS, "other_places", "status")


@dataclass(frozen=True)
class MechanismChange:
    change: str  # added, removed or changed
    name: str
    before: tuple[int, ...]  # its steps
    after: tuple[int, ...]


@dataclass(frozen=True)
class Diff:
    added: pl.DataFrame
    removed: pl.DataFrame
    changed: pl.DataFrame  # each compared column, and the same with `_after`
    mechanisms: tuple[MechanismChange, ...]

    def entries(self) -> Iterator[dict[str, Any]]:
        """The steps, as JSON."""
        for row in self.changed.iter_rows(named=True):
            yield {"change": "changed", "id": row["id"], "step": row["step_after"], "fields": _changed_fields(row)}
        for change, steps in (("added", self.added), ("removed", self.removed)):
            yield from ({"change": change, **row} for row in steps.select("id", "step").iter_rows(named=True))


def _changed_fields(row: dict[str, Any]) -> dict[str, dict[str, Any]]:
    before, after = (
        _said([row[f"metadata{suffix}"], *(row[f"other_places{suffix}"] or ())])
        | {name: row[name + suffix] for name in _COMPARED if name not in ("metadata", "other_places")}
        for suffix in ("", "_after")
    )
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return {name: {"before": before.get(name), "after": after.get(name)} for name in names}


def _said(rows: list[str]) -> dict[str, str]:
    """Each field's values over all of a step's sources and places in mechanisms, one a line."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for unpacked in (unpack(json.loads(row)) for row in rows):
        place = unpacked.place.fields() if unpacked.place else {}
        for fields in (*unpacked.sources, place, *({"tags": tag} for tag in unpacked.tags)):
            for name, value in fields.items():
                values[name][value] = None
    return {name: "\n".join(sorted(own)) for name, own in values.items()}


def selection_of(snapshot: Snapshot) -> SnapshotFilter:
    return SnapshotFilter(
        **snapshot.manifest["filter"] | {"scheme": SplitScheme(snapshot.manifest["filter"]["scheme"])}
    )


def diff(project: Project, old: Snapshot, new: Snapshot | None) -> Diff:
    """Against the live data, under the old snapshot's filter, if `new` is None."""
    if new:
        after, store = new.steps(["id", *_COMPARED]), new.manifest["store"]
    else:
        freeze_splits(project, list_snapshots(project.snapshots))
        contents = current_contents(project, selection_of(old))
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
    old, new = ({mechanism.about.name: mechanism for mechanism in mechanisms_in(steps)} for steps in (before, after))
    old_texts, new_texts = (
        dict(steps.filter(pl.col("id").is_in([n for m in own.values() for n in m.steps])).select("id", "step").rows())
        for steps, own in ((before, old), (after, new))
    )
    for name in old | new:
        if name not in old:
            yield MechanismChange("added", name, (), new[name].steps)
        elif name not in new:
            yield MechanismChange("removed", name, old[name].steps, ())
        elif old[name].about != new[name].about or [old_texts[n] for n in old[name].steps] != [
            new_texts[n] for n in new[name].steps
        ]:
            yield MechanismChange("changed", name, old[name].steps, new[name].steps)
