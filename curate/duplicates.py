"""Grouping duplicate and related steps by their hashes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from .rows import Row, origin_mark, to_frame
from .vocabulary import GENERATED


@dataclass(frozen=True)
class Relation:
    name: str
    shared: str  # the column that a group's steps have in common
    differing: str  # the column in which they must differ, or they belong to a closer relation
    reason: str
    is_duplicate: bool = True


RELATIONS = (
    Relation("exact", "key", "id", "The same step, however it is numbered or spelled."),
    Relation("spectators", "core_key", "key", "The same step with other spectators."),
    Relation("arrows", "transformation_key", "core_key", "The same transformation drawn with other arrows."),
    Relation("resonance", "resonance_key", "transformation_key", "The same transformation in other resonance forms."),
    Relation("reverse", "pair_key", "transformation_key", "One step is the reverse of another.", False),
    Relation("competing", "reactants_key", "transformation_key", "The same reactants with another outcome.", False),
    Relation("near", "centre_key", "family_key", "The same arrows, and the same atoms for three bonds around.", False),
)

# What `find_groups` reads.
GROUPING_COLUMNS = (
    *("id", "status", "kept_distinct", "metadata", "step", "severity", "inferred", "spectators", "key", "core_key"),
    *("transformation_key", "reverse_key", "resonance_key", "family_key", "reactants_key", "centre_key"),
)


@dataclass(frozen=True)
class Group:
    relation: Relation
    ids: tuple[int, ...]  # the best first

    @property
    def keeper(self) -> int | None:
        return self.ids[0] if self.relation.is_duplicate else None

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.relation.name, "reason": self.relation.reason, "keeper": self.keeper, "steps": self.ids}


def best_first(steps: pl.DataFrame) -> pl.DataFrame:
    """Sound before flawed, real before generated, accepted before unread, drawn before inferred.

    Then the better described. The text settles a tie, so that the order of import does not.
    """
    preference = [
        pl.col("severity").eq_missing("error"),
        pl.col("metadata").str.contains(origin_mark(GENERATED), literal=True),
        pl.col("status") != "accepted",
        pl.col("severity").is_not_null(),
        pl.col("inferred"),
        -pl.col("spectators").list.len().cast(pl.Int32),
        -pl.col("metadata").str.len_chars().cast(pl.Int32),
    ]
    return steps.sort([*preference, "step", "metadata", "id"])


def find_groups(steps: pl.DataFrame, relations: tuple[Relation, ...] = RELATIONS) -> Iterator[Group]:
    """Groups of each relation in turn, less those whose steps have all been kept as distinct in that relation."""
    steps = steps.filter(pl.col("key").is_not_null()).with_columns(
        pair_key=pl.min_horizontal("transformation_key", "reverse_key")
    )
    for relation in relations:
        varied = pl.col(relation.differing).n_unique().over(relation.shared) > 1
        settled = pl.col("kept_distinct").list.contains(relation.name).all().over(relation.shared)
        related = steps.filter(pl.col(relation.shared).is_duplicated()).filter(varied & ~settled)
        groups = best_first(related).group_by(relation.shared).agg("id").sort(pl.col("id").list.min())
        yield from (Group(relation, tuple(ids)) for ids in groups["id"].to_list())


def groups_in_rows(rows: Iterable[Row], relations: tuple[Relation, ...] = RELATIONS) -> list[Group]:
    """For steps that are not stored: the groups hold line numbers."""
    unstored: Iterable[Row] = (row | {"id": row["line"], "status": "pending", "kept_distinct": []} for row in rows)
    return list(find_groups(to_frame([{name: row[name] for name in GROUPING_COLUMNS} for row in unstored]), relations))
