"""The DuckDB file, which one process at a time may open, and the turnstile that shares it out fairly."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock, Timeout

from ..curate.errors import CurlyarrowError
from .migrations import migrate

if TYPE_CHECKING:
    import polars as pl

Connection = duckdb.DuckDBPyConnection

_PATIENCE = 300  # seconds
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "memory_limit": "1GB",
}
# A row group is compressed in one go once it fills. At the default size that holds a reviewer up for seconds.
_FILE_OPTIONS = "TYPE duckdb, STORAGE_VERSION 'v2.0.0', ROW_GROUP_SIZE 8192"


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._migrated = False
        self._engine: Connection | None = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Whoever holds the gate is next, so a busy importer cannot take the lock twice while a reviewer waits."""
        gate, lock = (FileLock(self.path.with_suffix(suffix), _PATIENCE) for suffix in (".gate", ".lock"))
        try:
            with gate.acquire(poll_interval=0.005):
                lock.acquire(poll_interval=0.005)
        except Timeout:
            raise CurlyarrowError(f"Another process has held {self.path} for minutes: end it and try again.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def turn(self) -> Iterator[Connection]:
        """One transaction. Keep it short, and do chemistry outside it."""
        with self.locked(), self.opened() as connection:
            connection.begin()
            yield connection
            connection.commit()

    @contextmanager
    def opened(self) -> Iterator[Connection]:
        """Only under the lock."""
        # Starting DuckDB costs ten times as much as attaching a file, so one engine serves every turn.
        self._engine = self._engine or duckdb.connect(config=_CONFIG)
        path = str(self.path.resolve()).replace("'", "''")
        try:
            self._engine.execute(f"ATTACH '{path}' AS store ({_FILE_OPTIONS})")
            try:
                with self._engine.cursor() as connection:
                    connection.execute("USE store")
                    if not self._migrated:
                        migrate(connection)
                        self._migrated = True
                    yield connection
            finally:
                self._release_file()
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            cause = str(error).splitlines()[0]
            advice = "check the disk's free space and that no other program has the file open"
            raise CurlyarrowError(
                f"Cannot use {self.path}, so the last change was not saved: {advice} ({cause})."
            ) from None

    def _release_file(self) -> None:
        """What was committed is safe in the log even if merging it fails, so that is not the caller's failure."""
        assert self._engine
        try:
            self._engine.execute("DETACH store")
        except duckdb.Error:
            self._engine.close()
            self._engine = None

    def frame(self, sql: str, parameters: Any = None) -> "pl.DataFrame":
        with self.turn() as connection:
            frame: pl.DataFrame = connection.sql(sql, params=parameters).pl()
        return frame

    def rows(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        with self.turn() as connection:
            return fetch_rows(connection, sql, parameters)


def fetch_rows(connection: Connection, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
    cursor = connection.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def fetch_value(connection: Connection, sql: str, parameters: Any = None) -> Any:
    return connection.execute(sql, parameters).fetchall()[0][0]
