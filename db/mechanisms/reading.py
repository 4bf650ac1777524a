"""Reading mechanisms with their steps, citations and findings."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from ...curate.errors import NotFoundError, Remedy, UnreadableError
from ...curate.mechanisms.checks import MechanismFinding, Member, check_mechanism
from ...curate.mechanisms.flow import Sides
from ...curate.rows import Row
from ...curate.steps.step import parse_reaction
from ...curate.vocabulary import Status
from ..project import Project
from ..records import Mechanism
from ..store import Connection, among, fetch_frame, fetch_rows
from ..tables import LIVE_MECHANISMS, PLACES

_NEAR_NAMES, _LEAST_LIKENESS = 3, 0.88  # for a name that is not found
_MATCHES_TEXT = """(
    contains(lower(concat_ws(' ', name, overall, conditions, citation)), lower($text))
    OR id IN (SELECT mechanism_id FROM tags WHERE NOT removed AND contains(lower(tag), lower($text)))
    OR id IN (SELECT mechanism_id FROM sources
              WHERE NOT removed
                AND contains(lower(concat_ws(' ', file, citation, conditions, notes)), lower($text))))"""
# Mechanisms are duplicates if they have the same steps, whatever the spectators.
_DUPLICATES = f"""
    SELECT list(id ORDER BY id) AS ids, list(name ORDER BY id) AS names FROM (
        SELECT mechanism_id AS id, name, list_sort(list(coalesce(core_key, fingerprint))) AS signature
        FROM {PLACES} JOIN steps ON steps.id = step_id GROUP BY mechanism_id, name)
    GROUP BY signature HAVING count(*) > 1"""


def find_mechanism(project: Project, wanted: int | str) -> Mechanism:
    """By number, or by name: as it is written, or else in any letter case."""
    if isinstance(wanted, int):
        found = _read(project, "id = $id", {"id": wanted})
    else:
        found = _read(project, "lower(name) = lower($name)", {"name": wanted.strip()})
        found = [mechanism for mechanism in found if mechanism.name == wanted.strip()] or found
    if not found:
        raise NotFoundError(f"There is no mechanism {wanted!r}.{_near_names(project, wanted)}", Remedy.LIST_MECHANISMS)
    return found[0]


def _near_names(project: Project, wanted: int | str) -> str:
    if isinstance(wanted, int):
        return ""
    sql = f"""
        SELECT name, jaro_winkler_similarity(lower(name), lower($name)) AS likeness FROM {LIVE_MECHANISMS}
        WHERE contains(lower(name), lower($name)) OR likeness > {_LEAST_LIKENESS}
        ORDER BY likeness DESC, id LIMIT {_NEAR_NAMES}"""
    with project.store.transaction() as connection:
        names = [repr(row["name"]) for row in fetch_rows(connection, sql, {"name": wanted.strip()})]
    return f" Did you mean {' or '.join(names)}?" if names else ""


def list_mechanisms(project: Project, text: str | None = None) -> list[Mechanism]:
    """The oldest first. `text` is looked for in names, citations, conditions and tags."""
    return _read(project, _MATCHES_TEXT, {"text": text}) if text else _read(project, "true", {})


def mechanism_names(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(f"SELECT name, id FROM {LIVE_MECHANISMS} ORDER BY id").fetchall())


def mechanisms_of_steps(connection: Connection, steps: Sequence[int]) -> dict[int, set[int]]:
    own = among(connection, "step_id", steps)
    sql = f"SELECT step_id, list(mechanism_id) FROM {PLACES} WHERE {own} GROUP BY step_id"
    return {step: set(mechanisms) for step, mechanisms in connection.execute(sql).fetchall()}


def _read(project: Project, condition: str, parameters: dict[str, object]) -> list[Mechanism]:
    with project.store.transaction() as connection:
        mechanisms = fetch_rows(connection, f"FROM {LIVE_MECHANISMS} WHERE {condition} ORDER BY id", parameters)
        ids = list({step for mechanism in mechanisms for step in mechanism["step_ids"]})
        sql = f"""
            SELECT id, revision, coalesce(step, text) AS step, status, severity, key, plain_reactants, plain_products
            FROM steps WHERE {among(connection, "id", ids)}"""
        steps = {row["id"]: row for row in fetch_frame(connection, sql).to_dicts()}
        sql = f"""
            SELECT step_id, mechanism_id, conditions, citation FROM sources
            WHERE NOT removed AND coalesce(conditions, citation) IS NOT NULL AND {among(connection, "step_id", ids)}
            ORDER BY id"""
        sources, places = fetch_frame(connection, sql).to_dicts(), mechanisms_of_steps(connection, ids)
        sql = "SELECT mechanism_id, list(tag ORDER BY id) FROM tags WHERE NOT removed AND mechanism_id > 0 GROUP BY 1"
        tags, twins = dict(connection.execute(sql).fetchall()), fetch_rows(connection, _DUPLICATES)
    sources_by_place: dict[tuple[int, int], list[Row]] = defaultdict(list)  # by mechanism and step
    for source in sources:
        speaks_for = places[source["step_id"]]
        if source["mechanism_id"] in speaks_for:
            speaks_for = {source["mechanism_id"]}
        for mechanism in speaks_for:
            sources_by_place[mechanism, source["step_id"]].append(source)
    twin_of: dict[int, str] = {}
    for group in twins:
        (oldest, *others), names = group["ids"], group["names"]
        twin_of |= {oldest: names[1]} | dict.fromkeys(others, names[0])
    off = project.rules.off
    return [
        _mechanism(row, steps, sources_by_place, tags.get(row["id"], ()), twin_of.get(row["id"]), off)
        for row in mechanisms
    ]


def _mechanism(
    row: Row,
    steps: dict[int, Row],
    sources_by_place: dict[tuple[int, int], list[Row]],
    tags: Sequence[str],
    twin: str | None,
    off: Sequence[str],
) -> Mechanism:
    members = tuple(_member(steps[step], number) for step, number in zip(row["step_ids"], row["numbers"], strict=True))
    findings = check_mechanism(members, row["overall"])
    if twin:
        findings.append(MechanismFinding("duplicate-mechanism", f"The mechanism '{twin}' has the same steps."))
    sources = [row, *(source for step in row["step_ids"] for source in sources_by_place.get((row["id"], step), ()))]
    conditions, citations = (
        tuple(dict.fromkeys(source[name] for source in sources if source[name])) for name in ("conditions", "citation")
    )
    return Mechanism(
        **{name: row[name] for name in ("id", "revision", "name")},
        members=members,
        overall=row["overall"],
        stated_conditions=row["conditions"],
        stated_citation=row["citation"],
        conditions=conditions,
        citations=citations,
        tags=tuple(dict.fromkeys(tags)),
        findings=tuple(finding for finding in findings if finding.code not in off or finding.severity == "error"),
    )


def _member(step: Row, number: str) -> Member:
    sides = Sides.of(step["plain_reactants"], step["plain_products"])
    if not step["plain_reactants"]:  # its arrows are at fault, but its two sides may still join up with the others
        with suppress(UnreadableError):
            reaction = parse_reaction(step["step"])
            sides = Sides.of(reaction.plain_reactants, reaction.plain_products)
    status = Status(step["status"])
    return Member(step["id"], step["revision"], number, step["step"], status, step["severity"], step["key"], sides)
