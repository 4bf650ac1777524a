"""The one way to write to the store. A change says who, when and why, and replaces stated revisions of its rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from secrets import token_hex
from typing import NamedTuple

import polars as pl

from ..curate.errors import InvalidError
from ..curate.rows import ASSESSED_COLUMNS, Row, to_frame
from ..curate.vocabulary import Status
from .derived import derive
from .project import Project
from .rechecking import recheck
from .records import Outcome, StaleError
from .store import Connection, among, fetch_rows, fetch_value
from .tables import MECHANISMS, STEPS, Table

Rows = pl.DataFrame | Sequence[Row]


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
        self._derived = pl.DataFrame()

    @contextmanager
    def transaction(self) -> Iterator["Writer"]:
        self._steps, self._mechanisms, self._derived = set(), set(), pl.DataFrame()
        with self.project.store.transaction() as self.connection:
            yield self
            self.derive()
        if len(self._derived) and (self._derived["checked_with"] == "").any():
            recheck(self.project)

    def derive(self) -> None:
        """Brings the statuses up to date. It is the last thing that a transaction does, if it is not called before."""
        if len(self._steps) > len(self._derived):
            self._derived = derive(self.connection, self._steps)

    def outcome(self) -> Outcome:
        """Of the latest transaction."""
        steps = self._derived.select("id", "status", "status_before").sort("id").rows() if len(self._derived) else []
        decided = (Status.ACCEPTED, Status.REJECTED)
        return Outcome(
            self.number,
            {number: Status(status) for number, status, _ in steps},
            tuple(number for number, status, before in steps if before in decided and status == Status.PENDING),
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
        self._note(table, frame)

    def revise(self, table: Table, rows: Rows) -> None:
        """The rows have `id`, the `revision` that they replace, and the columns that change. All or none."""
        if not len(rows):
            return
        frame, name = _as_frame(rows), table.name
        self.require_unchanged(table, frame)
        number, own = self.record(), among(self.connection, f"{name}.id", frame["id"].to_list())
        if "step_id" in table.columns:  # a row that moves also bears on the step that it leaves
            self._note(table, self.connection.sql(f"FROM {name} WHERE {own}").pl())
        self.connection.execute(
            f"INSERT INTO {name}_history BY NAME SELECT {table.revision_columns} FROM {name} WHERE {own}"
        )
        settable = (*table.columns, "author", "lineage", *(ASSESSED_COLUMNS if table is STEPS else ()))
        values = {"author": "$who", "lineage": f"list_append({name}.lineage, '{self.uid}')"}
        values |= {column: f"revised.{column}" for column in frame.columns if column in settable}
        values |= {"revision": f"{name}.revision + 1", "change": str(number)}
        assignments = ", ".join(f"{column} = {sql}" for column, sql in values.items())
        self.connection.execute(
            f"UPDATE {name} SET {assignments} FROM revised WHERE {name}.id = revised.id AND {own}",
            self._parameters(frame),
        )
        self._note(table, frame)

    def require_unchanged(self, table: Table, seen: pl.DataFrame) -> None:
        """`seen` has each row's `id` and the `revision` that the user saw."""
        self.connection.register("revised", seen)
        stale = f"""
            SELECT now.id, who, action FROM revised JOIN {table.name} AS now USING (id)
            JOIN changes ON changes.id = now.change WHERE now.revision != revised.revision LIMIT 1"""
        for latest in fetch_rows(self.connection, stale):
            raise self.stale_error(table, latest["id"], latest["who"], latest["action"])

    def stale_error(self, table: Table, number: int, who: str, action: str) -> StaleError:
        """In terms of the step or mechanism that the row belongs to."""
        (row,) = fetch_rows(self.connection, f"SELECT {table.revision_columns} FROM {table.name} WHERE id = {number}")
        if step := number if table is STEPS else row.get("step_id"):
            return StaleError(f"Step {step}", who, action, step)
        if table is MECHANISMS:
            return StaleError(f"The mechanism '{row['name']}'", who, action)
        return StaleError(f"A {table.noun.lower()}", who, action)

    def _parameters(self, frame: pl.DataFrame) -> dict[str, str]:
        return {} if "author" in frame.columns else {"who": self.change.who}

    def _note(self, table: Table, frame: pl.DataFrame) -> None:
        for own, column, touched in ((STEPS, "step_id", self._steps), (MECHANISMS, "mechanism_id", self._mechanisms)):
            if (column := "id" if table is own else column) in frame.columns:
                touched.update(frame[column].drop_nulls().to_list())


def _as_frame(rows: Rows) -> pl.DataFrame:
    return rows if isinstance(rows, pl.DataFrame) else to_frame(list(rows))
