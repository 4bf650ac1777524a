"""The DuckDB file, which one process at a time may open, and the turnstile that shares it out fairly."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from tempfile import gettempdir
from typing import Any

from filelock import FileLock, Timeout
lazy import duckdb
lazy import polars as pl

from ..curate.errors import StorageError
from .migrations import migrate
lazy from ..curate.rows import Row

type Connection = duckdb.DuckDBPyConnection

_LOCK_TIMEOUT = 300  # seconds
_POLL_SECONDS = 0.005  # the default would add 50 ms to every wait
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "memory_limit": "512MB",  # beyond which it spills to disk
}
# A row group is compressed in one go once it fills. At the default size that holds a reviewer up for seconds.
_FILE_OPTIONS = "TYPE duckdb, STORAGE_VERSION 'v2.0.0', ROW_GROUP_SIZE 8192"
# DuckDB has one class of error for all trouble with a file, so only its words tell damage from a full disk.
_SIGNS_OF_DAMAGE = ("not a valid DuckDB", "Could not read enough bytes", "Corrupt", "checksum")
_MOST_LISTED = 100  # numbers written into a query, which lets DuckDB skip the row groups that lack them


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._migrated = False
        self._engine: Connection | None = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Whoever holds the gate is next, so a busy importer cannot take the lock twice while a reviewer waits."""
        gate, lock = (FileLock(self.path.with_suffix(suffix), _LOCK_TIMEOUT) for suffix in (".gate", ".lock"))
        try:
            with gate.acquire(poll_interval=_POLL_SECONDS):
                lock.acquire(poll_interval=_POLL_SECONDS)
        except Timeout:
            raise StorageError(f"Another process has held {self.path} for minutes: end it and try again.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Everyone else waits for it, so keep it short, and do chemistry outside it."""
        with self.locked(), self.opened() as connection:
            connection.begin()
            yield connection
            connection.commit()

    @contextmanager
    def opened(self) -> Iterator[Connection]:
        """Only under the lock."""
        # Starting DuckDB costs ten times as much as attaching a file, so one engine serves every transaction.
        if self._engine is None:
            spill = Path(gettempdir(), f"curlyarrow-{token_hex(8)}")  # DuckDB makes and removes it as it needs to
            self._engine = duckdb.connect(config=_CONFIG | {"temp_directory": str(spill)})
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
        except (
            duckdb.IOException,
            duckdb.SerializationException,
            duckdb.TransactionException,
            duckdb.FatalException,
        ) as error:
            raise self._explained(error) from None

    def _explained(self, error: duckdb.Error) -> StorageError:
        cause = str(error).splitlines()[0]
        if isinstance(error, duckdb.SerializationException) or any(sign in cause for sign in _SIGNS_OF_DAMAGE):
            return StorageError(
                f"{self.path} is damaged ({cause}). Put back the same file from a backup, and restore the latest "
                "snapshot. With no backup, import that snapshot's steps.parquet into a new project."
            )
        advice = "check the disk's free space and that no other program has the file open"
        return StorageError(f"Cannot use {self.path}, so the last change was not saved: {advice} ({cause}).")

    def _release_file(self) -> None:
        """What was committed is safe in the log even if merging it fails, so that is not the caller's failure."""
        assert self._engine
        try:
            self._engine.execute("DETACH store")
        except duckdb.Error:
            self._engine.close()
            self._engine = None

    def copy_into(self, folder: Path) -> None:
        """The file with its log, if a killed process has left one. Only under the lock, or where nobody can write."""
        for path in (self.path, self.path.with_name(f"{self.path.name}.wal")):
            if path.exists():
                shutil.copyfile(path, folder / path.name)

    def frame(self, sql: str, parameters: Any = None) -> pl.DataFrame:
        with self.transaction() as connection:
            return fetch_frame(connection, sql, parameters)

    def rows(self, sql: str, parameters: Any = None) -> list[Row]:
        with self.transaction() as connection:
            return fetch_rows(connection, sql, parameters)

    def value(self, sql: str, parameters: Any = None) -> Any:
        with self.transaction() as connection:
            return fetch_value(connection, sql, parameters)


def fetch_frame(connection: Connection, sql: str, parameters: Any = None) -> pl.DataFrame:
    frame: pl.DataFrame = connection.sql(sql, params=parameters).pl()
    return frame


def fetch_rows(connection: Connection, sql: str, parameters: Any = None) -> list[Row]:
    cursor = connection.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def fetch_value(connection: Connection, sql: str, parameters: Any = None) -> Any:
    return connection.execute(sql, parameters).fetchall()[0][0]


def among(connection: Connection, column: str, values: Collection[int] | Collection[str] | None) -> str:
    """SQL for whether the column holds one of the values; for None, any. It lasts until the column is asked again."""
    if values is None:
        return "true"
    if not len(values):
        return "false"
    if len(values) <= _MOST_LISTED and all(isinstance(value, int) for value in values):
        return f"{column} IN ({', '.join(map(str, values))})"
    name = "wanted_" + "".join(filter(str.isalnum, column))
    connection.register(name, pl.DataFrame({"value": list(values)}))
    return f"{column} IN (FROM {name})"
