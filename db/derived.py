"""What a step's sources and votes add up to: above all its status. It is stored, so that queries need no joins."""

from collections.abc import Collection
from typing import NamedTuple

from ..curate.vocabulary import ACTIVE_STATUSES, GENERATED, MODEL_MADE
from .store import Connection, among
from .tables import CHEMISTRY, differ

ACTIVE = f"status IN {tuple(map(str, ACTIVE_STATUSES))}"
# An accepted step comes back only if a newer check finds an error in it.
FLAGGED = "(severity = 'error' OR severity = 'warning' AND status = 'pending')"
SOUND = f"{ACTIVE} AND severity IS DISTINCT FROM 'error'"

_DERIVED = ("status", "doubted", "origin", "conditions", "given_split")


def why_not_curated(accepted_only: bool = False, generated: bool = False) -> str:
    """SQL for the reason that a step is not fit for a snapshot or to stand as a precedent, or null if it is."""
    return f"""CASE
        WHEN status IN ('removed', 'rejected', 'merged', 'disputed') THEN status
        WHEN severity = 'error' THEN 'errors'
        WHEN doubted THEN 'awaiting_a_vote'
        WHEN status != 'accepted' AND {accepted_only} THEN 'not_accepted'
        WHEN status != 'accepted' AND origin = '{MODEL_MADE}' THEN 'unreviewed_predictions'
        WHEN origin = '{GENERATED}' AND NOT {generated} THEN 'generated' END"""


def standing_votes(condition: str = "true") -> str:
    """SQL for each reviewer's latest vote, and the latest settlement, on each version of a step's chemistry."""
    return f"""(
        FROM votes WHERE NOT removed AND {condition}
        QUALIFY row_number() OVER (
            PARTITION BY step_id, chemistry, settles, if(settles, '', reviewer) ORDER BY cast_at DESC, id DESC) = 1)"""


class Derived(NamedTuple):
    id: int
    status: str
    status_before: str | None
    outdated: bool  # the checks read a step's origin and conditions, so they are due again if those have changed


def derive(connection: Connection, steps: Collection[int] | None) -> list[Derived]:
    """Bring these steps up to date and say what became of each; or, given None, all of them."""
    scope, of_scope = (among(connection, column, steps) for column in ("steps.id", "step_id"))
    sql = f"""
        CREATE OR REPLACE TEMP TABLE derived AS WITH counted AS (
            -- A settlement overrules the votes before it.
            SELECT step_id, chemistry, bool_or(verdict = 'accept') AS accepted, bool_or(verdict = 'reject') AS rejected,
                   bool_or(settles) OR count(*) >= (FROM policy) AS enough
            FROM (SELECT *, max(cast_at) FILTER (settles) OVER (PARTITION BY step_id, chemistry) AS settled_at
                  FROM {standing_votes(of_scope)})
            WHERE settled_at IS NULL OR cast_at >= settled_at
            GROUP BY step_id, chemistry
        ), supplied AS (
            SELECT step_id,
                   CASE WHEN bool_and(origin IS NOT DISTINCT FROM '{GENERATED}') THEN '{GENERATED}'
                        WHEN bool_and(coalesce(origin, '') IN ('{GENERATED}', '{MODEL_MADE}')) THEN '{MODEL_MADE}'
                   END AS origin,
                   array_to_string(list_sort(list(DISTINCT conditions) FILTER (conditions != '')), chr(10))
                       AS conditions,
                   CASE WHEN bool_or(split = 'test') THEN 'test' WHEN bool_or(split = 'val') THEN 'val'
                        ELSE min(split) END AS given_split
            FROM sources WHERE NOT removed AND {of_scope} GROUP BY step_id
        )
        SELECT steps.id, steps.status AS status_before,
               CASE WHEN merged_into IS NOT NULL THEN 'merged'
                    WHEN supplied.step_id IS NULL THEN 'removed'
                    WHEN rival IS NOT NULL OR accepted AND rejected THEN 'disputed'
                    WHEN enough THEN if(accepted, 'accepted', 'rejected')
                    ELSE 'pending' END AS status,
               coalesce(rejected AND NOT enough, false) AS doubted,
               if(supplied.step_id IS NULL, steps.origin, supplied.origin) AS origin,
               if(supplied.step_id IS NULL, steps.conditions, supplied.conditions) AS conditions,
               supplied.given_split,
               checked_with IS NULL OR supplied.step_id IS NOT NULL
                   AND {differ("steps", "supplied", ("origin", "conditions"))} AS outdated
        FROM steps LEFT JOIN supplied ON supplied.step_id = steps.id
        LEFT JOIN counted ON counted.step_id = steps.id AND counted.chemistry = {CHEMISTRY}
        WHERE {scope}"""
    connection.execute(sql)
    values = ", ".join(f"{name} = derived.{name}" for name in _DERIVED)
    connection.execute(f"""
        UPDATE steps SET {values}, checked_with = if(outdated, '', checked_with) FROM derived
        WHERE steps.id = derived.id AND {scope} AND {differ("steps", "derived", _DERIVED)}""")
    if steps is None:
        return []
    return [Derived(*row) for row in connection.execute(f"SELECT {', '.join(Derived._fields)} FROM derived").fetchall()]
