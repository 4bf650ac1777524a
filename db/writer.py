"""The one way to write to the store. A change says who, when and why, and replaces stated revisions of its rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from secrets import token_hex
from typing import NamedTuple

lazy import polars as pl

from ..curate.errors import InvalidError
from ..curate.rows import ASSESSED_COLUMNS, Row, to_frame
from ..curate.vocabulary import Status
from .derived import Derived, derive
from .project import Project
from .rechecking import recheck
from .records import Outcome, Seen, StaleError
from .steps import read_seen, refuse_gone
from .store import Connection, among, fetch_frame, fetch_rows, fetch_value
from .tables import MECHANISMS, STEPS, Table

type Rows = pl.DataFrame | Sequence[Row]


class Change(NamedTuple):
    who: str
    action: str
    why: str = ""
    undoes: int | None = None


def require_name(who: str) -> None:
    if not who.strip():
        raise InvalidError("Every change carries a reviewer's name: give yours.")


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Writer:
    """One change, which enters the history when it first writes. Only an import spreads it over many transactions."""

    connection: Connection  # during a transaction

    def __init__(self, project: Project, change: Change) -> None:
        require_name(change.who)
        project.require_writable()
        self.project, self.change, self.uid = project, change, token_hex(8)
        self.number: int | None = None
        self._steps: set[int] = set()
        self._mechanisms: set[int] = set()
        self._derived: list[Derived] = []

    @contextmanager
    def transaction(self) -> Iterator[Writer]:
        self._steps, self._mechanisms, self._derived = set(), set(), []
        with self.project.store.transaction() as self.connection:
            yield self
            self.derive()
        if any(step.outdated for step in self._derived):
            recheck(self.project)

    def derive(self) -> None:
        """Brings the statuses up to date. It is the last thing that a transaction does, if it is not called before."""
        if len(self._steps) > len(self._derived):
            self._derived = derive(self.connection, self._steps)

    def outcome(self) -> Outcome:
        """Of the latest transaction."""
        steps, decided = sorted(self._derived), (Status.ACCEPTED, Status.REJECTED)
        return Outcome(
            self.number,
            {step.id: Status(step.status) for step in steps},
            tuple(step.id for step in steps if step.status_before in decided and step.status == Status.PENDING),
            tuple(sorted(self._mechanisms)),
        )

    def record(self) -> int:
        """Enters the change in the history, if it is not there yet."""
        if self.number is None:
            self.number = int(fetch_value(self.connection, "SELECT coalesce(max(id), 0) + 1 FROM changes"))
            values = [self.number, self.uid, utc_now(), *self.change]
            self.connection.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        return self.number

    def next_id(self, table: Table) -> int:
        return int(fetch_value(self.connection, f"SELECT coalesce(max(id), 0) + 1 FROM {table.name}"))

    def insert(self, table: Table, rows: Rows) -> None:
        """Any bookkeeping column that the rows lack is filled in. Steps come with their assessment."""
        if not len(rows):
            return
        frame = _as_frame(rows)
        if "id" not in frame.columns:
            frame = frame.with_row_index("id", self.next_id(table))
        if table.supplied and "uid" in frame.columns:
            frame = self._with_unused_uids(table, frame)
        defaults = {
            "uid": f"'{self.uid}:' || id",
            "author": "$who",
            # Whoever imports the same step has made the same row, so its making is no part of its lineage.
            "lineage": "[]::VARCHAR[]" if table.supplied else f"['{self.uid}']",
            "removed": "false",
        }
        filled = "".join(f", {sql} AS {name}" for name, sql in defaults.items() if name not in frame.columns)
        self.connection.register("new_rows", frame)
        values = f"*, 1 AS revision, {self.record()} AS change {filled}"
        self.connection.execute(
            f"INSERT INTO {table.name} BY NAME SELECT {values} FROM new_rows", self._parameters(frame)
        )
        self._mark_touched(table, frame)

    def _with_unused_uids(self, table: Table, frame: pl.DataFrame) -> pl.DataFrame:
        """A uid that was made from a row's content may belong to one that has been edited or removed since."""
        sql = f"SELECT uid FROM {table.name} WHERE {among(self.connection, 'uid', frame['uid'].to_list())}"
        taken = pl.col("uid").is_in([uid for (uid,) in self.connection.execute(sql).fetchall()])
        own = pl.format(f"{self.uid}:{{}}", "id")
        return frame.with_columns(uid=pl.when(taken | ~pl.col("uid").is_first_distinct()).then(own).otherwise("uid"))

    def revise(self, table: Table, rows: Rows) -> None:
        """The rows have `id`, the `revision` that they replace, and the columns that change. All or none."""
        if not len(rows):
            return
        frame, name = _as_frame(rows), table.name
        self.require_unchanged(table, frame)
        number, own = self.record(), among(self.connection, f"{name}.id", frame["id"].to_list())
        if "step_id" in table.columns:  # a row that moves also bears on the step that it leaves
            self._mark_touched(table, fetch_frame(self.connection, f"SELECT step_id FROM {name} WHERE {own}"))
        self.connection.execute(
            f"INSERT INTO {name}_history BY NAME SELECT {table.revision_columns} FROM {name} WHERE {own}"
        )
        self.connection.register("revised", frame)
        settable = (*table.columns, "author", "lineage", *(ASSESSED_COLUMNS if table is STEPS else ()))
        values = {"author": "$who", "lineage": f"list_append({name}.lineage, '{self.uid}')"}
        values |= {column: f"revised.{column}" for column in frame.columns if column in settable}
        values |= {"revision": f"{name}.revision + 1", "change": str(number)}
        assignments = ", ".join(f"{column} = {sql}" for column, sql in values.items())
        self.connection.execute(
            f"UPDATE {name} SET {assignments} FROM revised WHERE {name}.id = revised.id AND {own}",
            self._parameters(frame),
        )
        self._mark_touched(table, frame)

    def require_unchanged(self, table: Table, seen: pl.DataFrame) -> None:
        """`seen` has each row's `id` and the `revision` that the user saw."""
        own = among(self.connection, "id", seen["id"].to_list())
        now = dict(self.connection.execute(f"SELECT id, revision FROM {table.name} WHERE {own}").fetchall())
        for number, revision in seen.select("id", "revision").iter_rows():
            if now[number] != revision:
                raise self._stale_error(table, number)

    def standing_steps(self, seen: Seen, consequence: str, columns: Sequence[str] = ()) -> pl.DataFrame:
        """The steps with their `status` and these columns. Refused if one has changed, or been merged or removed."""
        steps = read_seen(self.connection, seen, ["status", *columns])
        self.require_unchanged(STEPS, steps)
        refuse_gone(steps, consequence)
        return steps

    def _stale_error(self, table: Table, number: int) -> StaleError:
        """In terms of the step or mechanism that the row belongs to."""
        sql = f"""
            SELECT now.*, who, action FROM (SELECT {table.revision_columns} FROM {table.name} WHERE id = ?) AS now
            JOIN changes ON changes.id = now.change"""
        (row,) = fetch_rows(self.connection, sql, [number])
        step = number if table is STEPS else row.get("step_id")
        if step:
            return StaleError(f"Step {step}", row["who"], row["action"], step)
        what = f"The mechanism '{row['name']}'" if table is MECHANISMS else f"A {table.noun.lower()}"
        return StaleError(what, row["who"], row["action"])

    def _parameters(self, frame: pl.DataFrame) -> dict[str, str]:
        return {} if "author" in frame.columns else {"who": self.change.who}

    def _mark_touched(self, table: Table, frame: pl.DataFrame) -> None:
        """Remembers the steps and mechanisms that these rows are, or refer to."""
        step_column = "id" if table is STEPS else "step_id"
        mechanism_column = "id" if table is MECHANISMS else "mechanism_id"
        for column, touched in ((step_column, self._steps), (mechanism_column, self._mechanisms)):
            if column in frame.columns:
                touched.update(frame[column].drop_nulls().to_list())


def _as_frame(rows: Rows) -> pl.DataFrame:
    return rows if isinstance(rows, pl.DataFrame) else to_frame(list(rows))
