"""Counts over the whole store. No chemistry is loaded, so they come at once."""

from typing import Any

from .migrations import schema_version
from .project import Project
from .store import fetch_value

ACTIVE_STATUSES = ("pending", "accepted")
STATUSES = (*ACTIVE_STATUSES, "rejected", "merged", "removed")
ACTIVE = f"status IN {ACTIVE_STATUSES}"
# An accepted step comes back only if a newer check finds an error in it.
FLAGGED = "(severity = 'error' OR severity = 'warning' AND status = 'pending')"

_ATOM = r"\[\d*([A-Z][a-z]?|se|as|[a-z])[^\]]*\]|(Cl|Br|[BCNOPSFIbcnops])"
_REACTANTS = "split_part(split_part(step, ' ', 1), '>>', 1)"  # all of an overall reaction that has reagents
HAS_ELEMENT = f"""list_distinct(list_transform(
    regexp_extract_all(regexp_replace({_REACTANTS}, '{_ATOM}', ' \\1\\2 ', 'g'), '[A-Za-z]+'),
    lambda symbol: upper(symbol[1]) || symbol[2:]))"""

_TALLIES = {
    "by_status": ("status", "status != 'removed'"),
    "by_mode": ("mode", ACTIVE),
    "flagged": ("severity", f"{ACTIVE} AND {FLAGGED}"),
    "by_finding": ("unnest(list_distinct(codes))", f"{ACTIVE} AND {FLAGGED}"),
}
_COVERAGE = {
    "by_orbital_pair": ("orbital_pair", ACTIVE),
    "by_reaction_type": ("reaction_type", ACTIVE),
    "by_element": (f"nullif(unnest({HAS_ELEMENT}), 'H')", ACTIVE),  # most hydrogens are not written
}


def overview(project: Project, coverage: bool = False) -> dict[str, Any]:
    with project.store.turn() as connection:
        counts: dict[str, Any] = {
            name: dict(
                connection.execute(f"""
                    SELECT value, count(*) FROM (SELECT {value} AS value FROM steps WHERE {condition})
                    WHERE value IS NOT NULL GROUP BY value ORDER BY 2 DESC, 1""").fetchall()
            )
            for name, (value, condition) in (_TALLIES | (_COVERAGE if coverage else {})).items()
        }
        surplus = f"""
            SELECT coalesce(sum(surplus), 0) FROM (
                SELECT count(*) - 1 AS surplus FROM steps WHERE {ACTIVE} AND key IS NOT NULL GROUP BY key
                HAVING NOT bool_and(list_contains(kept_distinct, 'exact')))"""
        return {
            "steps": sum(counts["by_status"].get(status, 0) for status in ACTIVE_STATUSES),
            **counts,
            "exact_duplicates": fetch_value(connection, surplus),
            "schema_version": schema_version(connection),
        }


def open_findings(project: Project) -> list[str]:
    sql = f"SELECT DISTINCT unnest(codes) AS code FROM steps WHERE {ACTIVE} AND {FLAGGED}"
    return [row["code"] for row in project.store.rows(sql)]


def latest_change(project: Project) -> tuple[int, int]:
    """Moves on whenever a step is added or revised, so it can key a cache."""
    sql = "SELECT (SELECT count(*) FROM changes) AS changes, (SELECT count(*) FROM steps) AS steps"
    row = project.store.rows(sql)[0]
    return row["changes"], row["steps"]


def first_file(project: Project) -> str | None:
    return next((row["file"] for row in project.store.rows("SELECT file FROM steps WHERE id = 1")), None)
