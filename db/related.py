"""Stored steps that bear on one another: duplicates, and the neighbours that suggest spectators."""

from typing import Any

from ..curate.duplicates import GROUPING_COLUMNS, RELATIONS, Group, Relation, find_groups
from ..curate.spectators.suggest import Suggestion, suggest_spectators
from ..curate.steps.step import Step
from ..curate.vocabulary import Mode
from .overview import ACTIVE
from .project import Project

_SOUND = f"{ACTIVE} AND severity IS DISTINCT FROM 'error'"


def _shared(relation: Relation) -> str:
    return "least(transformation_key, reverse_key)" if relation.shared == "pair_key" else relation.shared


def _open_hashes(relation: Relation) -> str:
    return f"""
        SELECT {_shared(relation)} FROM steps WHERE {ACTIVE} AND key IS NOT NULL GROUP BY ALL
        HAVING min({relation.differing}) != max({relation.differing})
           AND NOT bool_and(list_contains(kept_distinct, '{relation.name}'))"""


def duplicate_groups(project: Project, relations: tuple[Relation, ...] = RELATIONS) -> list[Group]:
    """Only the steps that share a hash leave the store."""
    groups: list[Group] = []
    for relation in relations:
        sql = f"""
            SELECT {", ".join(GROUPING_COLUMNS)} FROM steps
            WHERE {ACTIVE} AND {_shared(relation)} IN ({_open_hashes(relation)})"""
        groups += find_groups(project.store.frame(sql), (relation,))
    return groups


def group_counts(project: Project, relations: tuple[Relation, ...] = RELATIONS) -> dict[str, int]:
    counts = (f'(SELECT count(*) FROM ({_open_hashes(relation)})) AS "{relation.name}"' for relation in relations)
    return project.store.rows(f"SELECT {', '.join(counts)}")[0]


def spectator_suggestions(project: Project, row: dict[str, Any]) -> list[Suggestion]:
    if row["mode"] == Mode.OVERALL:
        return []
    neighbours = f"""
        WITH numbered AS (
            SELECT id, step, metadata ->> 'mechanism' AS mechanism, file,
                   coalesce(try_cast(metadata ->> 'step_number' AS BIGINT), id) AS place
            FROM steps WHERE {_SOUND} AND mode != 'overall' AND contains(metadata, '"mechanism"'))
        SELECT other.step, other.place - own.place AS offset
        FROM numbered AS own JOIN numbered AS other USING (mechanism)
        WHERE own.id = ? AND abs(other.place - own.place) = 1 ORDER BY other.id LIMIT 10"""
    similar = f"""
        SELECT spectators, centre_key = $centre AS close FROM steps
        WHERE {_SOUND} AND spectators != [] AND mode != 'overall' AND id != $id
          AND (centre_key = $centre OR reaction_type = $type AND orbital_pair = $pair)
        ORDER BY close DESC, id LIMIT 200"""
    around = project.store.rows(neighbours, [row["id"]])
    alike = project.store.rows(
        similar,
        {"id": row["id"], "centre": row["centre_key"], "type": row["reaction_type"], "pair": row["orbital_pair"]},
    )
    return suggest_spectators(
        Step.parse(row["step"]),
        earlier=[Step.parse(other["step"]) for other in around if other["offset"] < 0],
        later=[Step.parse(other["step"]) for other in around if other["offset"] > 0],
        alongside_similar=[other["spectators"] for other in alike if other["close"] == alike[0]["close"]],
        rules=project.rules,
    )
