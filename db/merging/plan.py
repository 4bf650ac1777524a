"""Working out what another project has that this one lacks.

Rows are matched by `uid`, and refer to one another by it too. Their lineages tell which side has moved on.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

lazy import polars as pl

from ...curate.describe.identity import digest
from ...curate.mechanisms.numbering import unused_name
from ...curate.rows import Row
from ..mechanisms.reading import mechanism_names
from ..store import Connection, among, fetch_frame, fetch_rows
from ..tables import (
    CHEMISTRY_COLUMNS,
    LIVE_MECHANISMS,
    MECHANISMS,
    SOURCE_FIELD_COLUMNS,
    SOURCES,
    STEPS,
    TABLES,
    TAGS,
    Table,
)

REFERENCES = {"merged_into": STEPS, "step_id": STEPS, "step_ids": STEPS, "mechanism_id": MECHANISMS}
# Columns that only make sense together are merged as one.
_UNITS = (CHEMISTRY_COLUMNS, ("step_ids", "numbers"))


@dataclass
class Plan:
    new: dict[Table, list[Row]] = field(default_factory=lambda: defaultdict(list))
    revised: dict[Table, list[Row]] = field(default_factory=lambda: defaultdict(list))  # with our `id` and `revision`
    edited: Counter[Table] = field(default_factory=Counter)
    rival_steps: list[int] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)

    def changing(self, table: Table, columns: Sequence[str]) -> set[str]:
        """The uids of our rows in which the merge will change one of these columns."""
        return {row["uid"] for row in self.revised[table] if any(row[c] != row["before"][c] for c in columns)}


class MergeSide:
    """One project's rows, with each reference as a uid."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.uids = {
            table: dict(connection.execute(f"SELECT id, uid FROM {table.name}").fetchall())
            for table in (STEPS, MECHANISMS)
        }

    def lineages(self, table: Table) -> pl.DataFrame:
        return fetch_frame(self.connection, f"SELECT uid, lineage FROM {table.name}")

    def rows(self, table: Table, uids: list[str], past: bool = False) -> list[Row]:
        rows, columns = table.all_revisions if past else table.name, table.revision_columns
        if table is STEPS and not past:
            columns += ", status, fingerprint, origin, conditions"
        sql = f"SELECT {columns} FROM {rows} WHERE {among(self.connection, 'uid', uids)} ORDER BY id, revision"
        return [translated(row, self.uids) for row in fetch_frame(self.connection, sql).to_dicts()]


def translated(row: Row, names: dict[Table, dict[Any, Any]]) -> Row:
    """With its references turned from ids into uids, or back."""
    for column in REFERENCES.keys() & row.keys():
        known, value = names[REFERENCES[column]], row[column]
        row[column] = [known[each] for each in value] if isinstance(value, list) else value and known[value]
    return row


def plan_merge(ours: MergeSide, theirs: MergeSide) -> Plan:
    plan = Plan()
    _plan_table(plan, STEPS, ours, theirs, {})
    twin_steps = _find_twin_steps(plan, ours)
    keepers = _standing_keepers(plan, ours) | twin_steps
    for table in TABLES:
        if table is not STEPS:
            _plan_table(plan, table, ours, theirs, keepers)
    _find_twin_mechanisms(plan, ours, twin_steps)
    _keep_names_apart(plan, ours)
    return plan


def _plan_table(plan: Plan, table: Table, ours: MergeSide, theirs: MergeSide, keepers: dict[str, str]) -> None:
    both = theirs.lineages(table).join(ours.lineages(table), "uid", "left", suffix="_ours")
    unseen = pl.col("lineage").list.set_difference("lineage_ours").list.len() > 0
    uids = both.filter(pl.col("lineage_ours").is_null() | unseen)["uid"].to_list()
    own, past = {row["uid"]: row for row in ours.rows(table, uids)}, defaultdict(list)
    for row in (*ours.rows(table, list(own), past=True), *theirs.rows(table, list(own), past=True)):
        past[row["uid"]].append(row)
    for row in theirs.rows(table, uids):
        if row["uid"] in own:
            _reconcile(plan, table, own[row["uid"]], row, past[row["uid"]], keepers)
        elif table.supplied or not row["removed"]:
            plan.new[table].append(row)


def _standing_keepers(plan: Plan, ours: MergeSide) -> dict[str, str]:
    """The step into which each of ours is merged, unless the other project has undone that."""
    sql = "SELECT twin.uid, steps.uid FROM steps AS twin JOIN steps ON steps.id = twin.merged_into"
    undone = plan.changing(STEPS, ["merged_into"])
    return {step: keeper for step, keeper in ours.connection.execute(sql).fetchall() if step not in undone}


def _comparable(row: Row, column: str, keepers: dict[str, str]) -> object:
    """Each project keeps its own of two twin steps, so a reference to either is the same reference."""
    if column == "step_ids":
        return [keepers.get(step, step) for step in row[column]]
    return keepers.get(row[column], row[column]) if column == "step_id" else row[column]


def _reconcile(plan: Plan, table: Table, ours: Row, theirs: Row, past: list[Row], keepers: dict[str, str]) -> None:
    """A three-way merge against the latest revision that both have seen. Where both changed a thing, both are kept."""
    shared = set(ours["lineage"]) & set(theirs["lineage"])
    base = max(
        (row for row in past if shared >= set(row["lineage"])), key=lambda row: len(row["lineage"]), default=ours
    )
    if shared == set(ours["lineage"]):
        base = ours
    merged, clashes = dict(ours), list[str]()
    for unit in _units(table):
        was, mine, other = ([_comparable(row, column, keepers) for column in unit] for row in (base, ours, theirs))
        if other in (was, mine):
            continue
        if mine == was:
            merged |= {column: theirs[column] for column in unit}
        else:
            clashes += unit
    if table is STEPS and "text" in clashes:
        merged["rival"] = json.dumps({name: theirs[name] for name in ("author", *CHEMISTRY_COLUMNS)})
        plan.rival_steps.append(ours["id"])
    elif (table is MECHANISMS and set(clashes) - {"name"}) or (
        table is SOURCES and set(clashes) & set(SOURCE_FIELD_COLUMNS)
    ):
        plan.new[table].append(theirs | {"uid": digest(theirs["uid"], *theirs["lineage"]), "needs_source": True})
    if table is MECHANISMS and ours["removed"] != theirs["removed"]:
        survivor = theirs if ours["removed"] else ours
        if _content(table, base) != _content(table, survivor):  # one side deleted what the other was working on
            merged |= {"removed": False, "needs_source": True}
    changed = any(merged[column] != ours[column] for column in table.columns)
    merged["lineage"] = list(dict.fromkeys(ours["lineage"] + theirs["lineage"]))
    merged["author"] = theirs["author"] if changed else ours["author"]
    merged["before"] = ours
    plan.revised[table].append(merged)
    plan.edited[table] += changed and not clashes


def _content(table: Table, row: Row) -> list[object]:
    return [row[column] for column in table.columns if column != "removed"]


def _units(table: Table) -> list[tuple[str, ...]]:
    grouped = [unit for unit in _UNITS if set(unit) <= set(table.columns)]
    return grouped + [(column,) for column in table.columns if not any(column in unit for unit in grouped)]


def _find_twin_steps(plan: Plan, ours: MergeSide) -> dict[str, str]:
    """A step that came to them in another form, such as from our export, is merged into ours as it arrives."""
    arriving = [row for row in plan.new[STEPS] if not row["merged_into"]]
    sql = f"""
        SELECT fingerprint, uid FROM steps WHERE status NOT IN ('merged', 'removed')
        AND {among(ours.connection, "fingerprint", [row["fingerprint"] for row in arriving])} ORDER BY id DESC"""
    redrawn = plan.changing(STEPS, CHEMISTRY_COLUMNS)
    stored = {row["fingerprint"]: row["uid"] for row in fetch_rows(ours.connection, sql) if row["uid"] not in redrawn}
    twins = {row["uid"]: stored[row["fingerprint"]] for row in arriving if row["fingerprint"] in stored}
    for row in arriving:
        row["merged_into"] = twins.get(row["uid"])
    return twins


def _find_twin_mechanisms(plan: Plan, ours: MergeSide, twin_steps: dict[str, str]) -> None:
    """One that we have under the same name with the same steps hands its sources and tags to ours."""
    rows = fetch_rows(ours.connection, f"SELECT uid, name, step_ids FROM {LIVE_MECHANISMS}")
    changing = plan.changing(MECHANISMS, ["name", "step_ids", "removed"])
    staying = (translated(row, ours.uids) for row in rows if row["uid"] not in changing)
    stored = {(row["name"], *row["step_ids"]): row["uid"] for row in staying}
    twins = {}
    for row in plan.new[MECHANISMS]:
        twin = stored.get((row["name"], *(twin_steps.get(step, step) for step in row["step_ids"])))
        if twin and not row.get("needs_source"):
            twins[row["uid"]], row["removed"] = twin, True
    for row in (*plan.new[SOURCES], *plan.new[TAGS]):
        row["mechanism_id"] = twins.get(row["mechanism_id"], row["mechanism_id"])


def _keep_names_apart(plan: Plan, ours: MergeSide) -> None:
    taken = set(mechanism_names(ours.connection))
    renamed = [
        row for row in plan.revised[MECHANISMS] if row["name"] != row["before"]["name"] or row["before"]["removed"]
    ]
    taken -= {row["before"]["name"] for row in renamed if not row["before"]["removed"]}
    for row in (*renamed, *plan.new[MECHANISMS]):
        if not row["removed"]:
            if (name := unused_name(row["name"], taken)) != row["name"]:
                plan.renamed[row["name"]] = name
                row["name"] = name
            taken.add(name)
