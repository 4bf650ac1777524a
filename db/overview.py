"""Counts over the whole store."""

from dataclasses import dataclass, field

from ..curate.duplicates import relations_named
from ..curate.molecules.tokens import ATOM
from ..curate.vocabulary import ACTIVE_STATUSES
from .derived import ACTIVE, FLAGGED, standing_votes
from .duplicates import open_groups
from .migrations import schema_version
from .project import Project
from .store import fetch_value
from .tables import CHEMISTRY_COLUMNS, LIVE_MECHANISMS, differ

_REACTANTS = "split_part(split_part(step, ' ', 1), '>>', 1)"  # all of an overall reaction that has reagents
REACTANT_ELEMENTS = f"""list_distinct(list_transform(
    regexp_extract_all(regexp_replace({_REACTANTS}, '{ATOM.pattern}', ' \\1\\2 ', 'g'), '[A-Za-z]+'),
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
    "by_element": (f"nullif(unnest({REACTANT_ELEMENTS}), 'H')", ACTIVE),  # most hydrogens are not written
}
_MENDED = f"""
    SELECT count(*) FROM steps AS now JOIN steps_history AS first ON first.id = now.id AND first.revision = 1
    WHERE status = 'pending' AND severity IS NULL AND {differ("first", "now", CHEMISTRY_COLUMNS)}"""
_BY_REVIEWER = f"""
    SELECT reviewer, count(DISTINCT step_id) FROM {standing_votes()} GROUP BY reviewer ORDER BY 2 DESC, 1"""


@dataclass(frozen=True)
class Overview:
    steps: int  # pending, accepted or disputed
    by_status: dict[str, int]
    by_mode: dict[str, int]
    flagged: dict[str, int]  # by severity
    by_finding: dict[str, int]
    exact_duplicates: int
    mechanisms: int
    mended: int  # pending steps that have been edited, and have no finding left
    by_reviewer: dict[str, int]  # steps voted on
    votes_needed: int
    schema_version: int
    # These three take longer, and are filled in only if coverage is asked for.
    by_orbital_pair: dict[str, int] = field(default_factory=dict)
    by_reaction_type: dict[str, int] = field(default_factory=dict)
    by_element: dict[str, int] = field(default_factory=dict)


def overview(project: Project, coverage: bool = False) -> Overview:
    with project.store.transaction() as connection:
        counts = {
            name: dict(
                connection.execute(f"""
                    SELECT value, count(*) FROM (SELECT {value} AS value FROM steps WHERE {condition})
                    WHERE value IS NOT NULL GROUP BY value ORDER BY 2 DESC, 1""").fetchall()
            )
            for name, (value, condition) in (_TALLIES | (_COVERAGE if coverage else {})).items()
        }
        (exact,) = relations_named(["exact"])
        return Overview(
            steps=sum(counts["by_status"].get(status, 0) for status in ACTIVE_STATUSES),
            exact_duplicates=fetch_value(connection, f"SELECT coalesce(sum(size - 1), 0) FROM ({open_groups(exact)})"),
            mechanisms=fetch_value(connection, f"SELECT count(*) FROM {LIVE_MECHANISMS}"),
            mended=fetch_value(connection, _MENDED),
            by_reviewer=dict(connection.execute(_BY_REVIEWER).fetchall()),
            votes_needed=fetch_value(connection, "FROM policy"),
            schema_version=schema_version(connection),
            **counts,
        )


def open_findings(project: Project) -> list[str]:
    sql = f"SELECT DISTINCT unnest(codes) AS code FROM steps WHERE {ACTIVE} AND {FLAGGED} ORDER BY code"
    return [row["code"] for row in project.store.rows(sql)]


def first_file(project: Project) -> str | None:
    return next((row["file"] for row in project.store.rows("SELECT file FROM sources WHERE id = 1")), None)
