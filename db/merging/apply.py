"""Saving a planned merge as one change."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ...curate.errors import InvalidError, NotFoundError
from ...curate.rows import Row, to_frame
from ...curate.vocabulary import Status
from ..duplicates import redirect_to_keepers
from ..project import Project
from ..rechecking import ASSESSED_FROM, reassessed, recheck
from ..store import fetch_rows
from ..tables import CHEMISTRY, CHEMISTRY_COLUMNS, MECHANISMS, SOURCES, STEPS, TABLES, VOTES, Table, chemistry_of
from ..undoing import MERGE_PROJECT
from ..writer import Change, Writer
from .plan import MergeSide, Plan, plan_merge, translated


@dataclass(frozen=True)
class MergeReport:
    new: dict[str, int]  # by kind of record: steps, mechanisms, sources, votes, tags and locks
    edited: dict[str, int]  # the same, for records that the other project has changed and this one has not
    rival_edits: tuple[int, ...]  # steps that both have edited, which are now disputed
    renamed: dict[str, str]  # mechanisms that arrive under another name, as one here has theirs
    authors: tuple[str, ...]
    disputed: tuple[int, ...] = ()  # every step that the merge has left disputed
    change: int | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.new or self.edited or self.rival_edits)


def merge_project(project: Project, folder: Path, who: str, preview: bool) -> MergeReport:
    """The other project is only read, even if it is of an older schema. A preview merges into a scratch copy."""
    if folder.resolve() == project.folder.resolve():
        raise InvalidError("That is this project itself: name the other one's folder.")
    if not Project.exists(folder):
        raise NotFoundError(f"There is no project in {folder.resolve()} to merge.")
    with Project(folder).scratch_copy() as other:
        recheck(other)
        if not preview:
            return _merge(project, other, Change(who, MERGE_PROJECT, folder.resolve().name))
        with project.scratch_copy() as trial:
            return replace(_merge(trial, other, Change(who or "preview", MERGE_PROJECT)), change=None)


def _merge(project: Project, other: Project, change: Change) -> MergeReport:
    writer = Writer(project, change)
    with other.store.transaction() as theirs, project.store.transaction() as ours:
        plan = plan_merge(MergeSide(ours), MergeSide(theirs))
    assessed = _assessments(project, plan)
    with writer.transaction():
        _save(writer, plan, assessed)
    statuses = writer.outcome().statuses
    new = {table.name: sum(map(_is_visible, plan.new[table])) for table in TABLES}
    arrived = (row for table in TABLES for row in (*plan.new[table], *plan.revised[table]))
    return MergeReport(
        {name: number for name, number in new.items() if number},
        {table.name: number for table, number in plan.edited.items() if number},
        tuple(plan.rival_steps),
        plan.renamed,
        tuple(sorted({row["author"] for row in arrived} - {""})),
        tuple(step for step, status in statuses.items() if status == Status.DISPUTED),
        writer.number,
    )


def _is_visible(row: Row) -> bool:
    return not row["removed"] and not row.get("merged_into") and row.get("status") != Status.REMOVED


def _assessments(project: Project, plan: Plan) -> dict[str, Row]:
    """By uid, for the steps that are new or redrawn. The other project's checks may not be ours."""
    changing = plan.changing(STEPS, CHEMISTRY_COLUMNS)
    redrawn = (row for row in plan.revised[STEPS] if row["uid"] in changing)
    rows = [{name: row[name] for name in ("uid", *ASSESSED_FROM)} for row in (*plan.new[STEPS], *redrawn)]
    return {row["uid"]: row for row in reassessed(project, to_frame(rows)).to_dicts()} if rows else {}


def _save(writer: Writer, plan: Plan, assessed: dict[str, Row]) -> None:
    ids = {
        table: {uid: number for number, uid in uids.items()}
        for table, uids in MergeSide(writer.connection).uids.items()
    }
    for table, known in ids.items():
        if any(row["uid"] in known for row in plan.new[table]):
            raise InvalidError("Someone added the same records meanwhile, so nothing was saved: merge again.")
        known |= zip((row["uid"] for row in plan.new[table]), count(writer.next_id(table)), strict=False)
    for table in TABLES:
        new = [_columns(table, row, ids) | {"uid": row["uid"]} for row in plan.new[table]]
        if table in ids:
            new = [row | assessed.get(row["uid"], {}) | {"id": ids[table][row["uid"]]} for row in new]
        if table is VOTES:
            _move_votes_of_twins(writer, new)
        writer.insert(table, new)
        plain, redrawn = list[Row](), list[Row]()
        for row in plan.revised[table]:
            revised = _columns(table, row, ids) | {"id": row["id"], "revision": row["revision"]}
            (redrawn if row["uid"] in assessed else plain).append(revised | assessed.get(row["uid"], {}))
        writer.revise(table, plain)
        writer.revise(table, redrawn)
    sourceless = [
        ids[MECHANISMS][row["uid"]]
        for row in (*plan.new[MECHANISMS], *plan.revised[MECHANISMS])
        if row.get("needs_source")
    ]
    writer.insert(SOURCES, [{"mechanism_id": number, "file": writer.change.why, "line": 0} for number in sourceless])
    redirect_to_keepers(writer, _keepers(writer))


def _columns(table: Table, row: Row, ids: dict[Table, dict[str, int]]) -> Row:
    return translated({name: row[name] for name in (*table.columns, "author", "lineage")}, ids)


def _keepers(writer: Writer) -> dict[int, int]:
    """For each merged step, the one that stands for it. If each side merged into the other's, the older stands."""
    sql = "SELECT id, revision, merged_into FROM steps WHERE merged_into IS NOT NULL ORDER BY id"
    merged = {row["id"]: row for row in fetch_rows(writer.connection, sql)}
    keepers = {}
    for step in list(merged):
        chain = [step]
        while chain[-1] in merged and merged[chain[-1]]["merged_into"] not in chain:
            chain.append(merged[chain[-1]]["merged_into"])
        if chain[-1] in merged and merged[chain[-1]]["merged_into"] == step:
            writer.revise(STEPS, [merged.pop(step) | {"merged_into": None}])
    for step in merged:
        keepers[step] = step
        while keepers[step] in merged:
            keepers[step] = merged[keepers[step]]["merged_into"]
    return keepers


def _move_votes_of_twins(writer: Writer, votes: list[Row]) -> None:
    """A vote on a step that is merged here goes to its keeper, if the two have exactly the same chemistry."""
    sql = f"""
        SELECT twin.id, {", ".join(f"twin.{name}" for name in CHEMISTRY_COLUMNS)},
               steps.id AS step_id, {CHEMISTRY} AS chemistry
        FROM steps AS twin JOIN steps ON steps.id = twin.merged_into AND steps.key = twin.key"""
    twins = {(row["id"], chemistry_of(row)): row for row in fetch_rows(writer.connection, sql)}
    for vote in votes:
        if keeper := twins.get((vote["step_id"], vote["chemistry"])):
            vote |= {"step_id": keeper["step_id"], "chemistry": keeper["chemistry"]}
