"""The store's schema, as named migrations. A released migration is never edited: add another."""

from importlib import import_module

lazy from duckdb import DuckDBPyConnection

from ...curate.errors import ConflictError

# Each names a module of this package, which is loaded only if a store still needs it.
MIGRATIONS = {"0001-steps": "schema_1", "0002-records": "schema_2"}


def schema_version(connection: DuckDBPyConnection) -> int:
    if not connection.execute("FROM duckdb_tables() WHERE table_name = 'migrations'").fetchall():
        return 0
    return len(connection.execute("FROM migrations").fetchall())


def migrate(connection: DuckDBPyConnection) -> None:
    """Apply what is missing, each in its own transaction."""
    version = schema_version(connection)
    if version > len(MIGRATIONS):
        raise ConflictError("This project was saved by a newer curlyarrow and is untouched: upgrade to open it.")
    for name, module in list(MIGRATIONS.items())[version:]:
        connection.begin()
        connection.execute("CREATE TABLE IF NOT EXISTS migrations (name VARCHAR PRIMARY KEY)")
        import_module(f".{module}", __package__).migrate(connection)
        connection.execute("INSERT INTO migrations VALUES (?)", [name])
        connection.commit()
