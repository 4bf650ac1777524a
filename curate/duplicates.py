"""The ways in which steps can be duplicates, or related. Each is a hash that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .errors import InvalidError


@dataclass(frozen=True)
class Relation:
    name: str
    shared: str  # the column, or SQL, that a group's steps have in common
    differing: str  # the column in which they must differ, or they belong to a closer relation
    reason: str
    is_duplicate: bool = True


RELATIONS = (
    Relation("exact", "key", "id", "The same step, however it is numbered or spelled."),
    Relation("spectators", "core_key", "key", "The same step with other spectators."),
    Relation("arrows", "transformation_key", "core_key", "The same transformation drawn with other arrows."),
    Relation("resonance", "resonance_key", "transformation_key", "The same transformation in other resonance forms."),
    Relation(
        "reverse",
        "least(transformation_key, reverse_key)",
        "transformation_key",
        "One step is the reverse of another.",
        False,
    ),
    Relation("competing", "reactants_key", "transformation_key", "The same reactants with another outcome.", False),
    Relation("near", "centre_key", "family_key", "The same arrows, and the same atoms for three bonds around.", False),
)


def relations_named(names: Iterable[str]) -> tuple[Relation, ...]:
    """All of them, if none is named."""
    wanted, known = set(names), [relation.name for relation in RELATIONS]
    if unknown := wanted.difference(known):
        raise InvalidError(f"'{min(unknown)}' is not a kind of duplicate: choose from {', '.join(known)}.")
    return tuple(relation for relation in RELATIONS if not wanted or relation.name in wanted)


@dataclass(frozen=True)
class DuplicateGroup:
    relation: Relation
    ids: tuple[int, ...]  # the best first

    @property
    def keeper(self) -> int | None:
        return self.ids[0] if self.relation.is_duplicate else None

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.relation.name, "reason": self.relation.reason, "keeper": self.keeper, "steps": self.ids}
