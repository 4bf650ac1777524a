"""Differences between versions, and going back to one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from ...curate.errors import CurlyarrowError
from ..history import ALL_REVISIONS, Change, return_to
from ..project import Project
from .create import Selection, current_contents
from .snapshot import CONTENT_COLUMNS, Snapshot
from .splits import Scheme

_COMPARED = (*CONTENT_COLUMNS, "status")


@dataclass(frozen=True)
class Diff:
    added: pl.DataFrame
    removed: pl.DataFrame
    changed: pl.DataFrame  # each compared column, and the same with `_after`

    def entries(self) -> Iterator[dict[str, Any]]:
        for row in self.changed.iter_rows(named=True):
            yield {"change": "changed", "id": row["id"], "step": row["step_after"], "fields": _changed_fields(row)}
        for change, steps in (("added", self.added), ("removed", self.removed)):
            yield from ({"change": change, **row} for row in steps.select("id", "step").iter_rows(named=True))


def _changed_fields(row: dict[str, Any]) -> dict[str, dict[str, Any]]:
    before, after = (
        json.loads(row[f"metadata{suffix}"]) | {name: row[name + suffix] for name in _COMPARED if name != "metadata"}
        for suffix in ("", "_after")
    )
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return {name: {"before": before.get(name), "after": after.get(name)} for name in names}


def diff(project: Project, old: Snapshot, new: Snapshot | None) -> Diff:
    """Against the live data, under the old snapshot's filter, if `new` is None."""
    selection = Selection(**old.manifest["filter"] | {"scheme": Scheme(old.manifest["filter"]["scheme"])})
    before = old.steps().select("id", *_COMPARED)
    after = (new.steps() if new else current_contents(project, selection).steps).select("id", *_COMPARED)
    same_store = old.manifest["store"]["project"] == (new.manifest["store"]["project"] if new else _project_id(project))
    by = "id" if same_store else "step"  # another project's step numbers mean nothing here
    both = before.join(after, by, suffix="_after", coalesce=False)
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_after")) for name in _COMPARED)
    added, removed = after.join(before, by, how="anti"), before.join(after, by, how="anti")
    return Diff(added.sort("id"), removed.sort("id"), both.filter(differs).sort("id"))


def _project_id(project: Project) -> str:
    return str(project.store.rows("FROM project")[0]["id"])


def restore(project: Project, snapshot: Snapshot, who: str) -> int:
    """Put every step back as it was at the snapshot, those that it left out too. Returns how many changed."""
    point = snapshot.manifest["store"]
    if point["project"] != _project_id(project):
        raise CurlyarrowError(f"{snapshot.name} was made in another project: export it and import that file instead.")
    plan = f"""
        SELECT id, max(revision) AS revision, coalesce(max(revision) FILTER (change <= ? AND id <= ?), 0) AS wanted
        FROM {ALL_REVISIONS} GROUP BY id HAVING wanted != max(revision)"""
    return return_to(project, plan, [point["change"], point["step"]], Change(who, "restore", snapshot.name))
