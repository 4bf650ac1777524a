"""Sources, mechanisms, votes, tags and locks become tables of their own, all with the same kind of history."""

from itertools import groupby
from operator import itemgetter

lazy from duckdb import DuckDBPyConnection

from ...curate.rows import Row, to_frame
from ..store import fetch_frame
from .replay import Replay

_VERSIONED = """
    id BIGINT, uid VARCHAR, revision BIGINT, change BIGINT, author VARCHAR, lineage VARCHAR[], removed BOOLEAN"""
_CURATED = {
    "steps": """text VARCHAR, given_source VARCHAR, given_sink VARCHAR, problem VARCHAR, kept_distinct VARCHAR[],
                merged_into BIGINT, rival VARCHAR""",
    "sources": """step_id BIGINT, mechanism_id BIGINT, file VARCHAR, line BIGINT, split VARCHAR, origin VARCHAR,
                  licence VARCHAR, citation VARCHAR, conditions VARCHAR, notes VARCHAR, details VARCHAR,
                  fingerprint VARCHAR""",
    "mechanisms": """name VARCHAR, step_ids BIGINT[], numbers VARCHAR[], overall VARCHAR, conditions VARCHAR,
                     citation VARCHAR""",
    "votes": """step_id BIGINT, chemistry VARCHAR, reviewer VARCHAR, verdict VARCHAR, reason VARCHAR, settles BOOLEAN,
                codes VARCHAR[], cast_at TIMESTAMP""",
    "tags": "step_id BIGINT, mechanism_id BIGINT, tag VARCHAR",
    "locks": "name VARCHAR, text VARCHAR",
}
_DERIVED = {
    "steps": """,
        -- from the step's sources and votes
        status VARCHAR, doubted BOOLEAN, origin VARCHAR, conditions VARCHAR, given_split VARCHAR,
        -- from its chemistry
        checked_with VARCHAR, fingerprint VARCHAR, step VARCHAR, inferred BOOLEAN, findings VARCHAR, codes VARCHAR[],
        severity VARCHAR, key VARCHAR, core_key VARCHAR, spectators VARCHAR[], mode VARCHAR, source VARCHAR,
        sink VARCHAR, orbital_pair VARCHAR, reaction_type VARCHAR, plain_reactants VARCHAR, plain_products VARCHAR,
        transformation_key VARCHAR, reverse_key VARCHAR, resonance_key VARCHAR, family_key VARCHAR,
        reactants_key VARCHAR, centre_key VARCHAR, reactant_mol BLOB, product_mol BLOB, reactant_bits BLOB,
        centre_bits BLOB""",
    "locks": ", family_key VARCHAR, checked_with VARCHAR",
}
_BEFORE = """
    CREATE TEMP TABLE old_revisions AS
        SELECT revisions.*, now.codes, who, action, why, made_at,
               md5(concat((FROM project), changes.id, made_at))[:16] AS change_uid
        FROM (FROM history UNION ALL BY NAME
              SELECT id, revision, change, status, kept_distinct, text, file, line, given_source, given_sink,
                     given_split, metadata, problem FROM steps) AS revisions
        JOIN changes ON changes.id = revisions.change JOIN steps AS now ON now.id = revisions.id;
    DROP TABLE history;
    DROP TABLE steps;
"""
_AFTER = """
    CREATE TEMP TABLE old_changes AS FROM changes;
    DROP TABLE changes;
    CREATE TABLE changes (
        id BIGINT PRIMARY KEY, uid VARCHAR, made_at TIMESTAMP, who VARCHAR, action VARCHAR, why VARCHAR, undoes BIGINT
    );
    INSERT INTO changes BY NAME SELECT *, md5(concat((FROM project), id, made_at))[:16] AS uid FROM old_changes;
    -- Locks were made outside the history, so they belong to no change.
    INSERT INTO locks BY NAME
        SELECT row_number() OVER (ORDER BY name, text) AS id, md5(name || text) AS uid, 1 AS revision, 0 AS change,
               '' AS author, ['locked'] AS lineage, false AS removed, name, text
        FROM (SELECT DISTINCT name, step AS text FROM benchmark_families);
    DROP TABLE benchmark_families;
    -- The split that each step got in the first snapshot of that scheme to hold it, and the snapshots counted so far.
    CREATE TABLE frozen_splits AS SELECT uid, scheme, split FROM splits JOIN steps USING (id);
    CREATE TABLE frozen_snapshots (seal VARCHAR);
    DROP TABLE splits;
    -- The number of votes that the steps' statuses were worked out for: none yet.
    CREATE TABLE policy AS SELECT 0 AS votes_needed;
    DROP TABLE old_revisions;
    DROP TABLE old_changes;
"""
_CHUNK = 20_000  # steps replayed between writes, which bounds the memory


def migrate(connection: DuckDBPyConnection) -> None:
    """The steps' statuses, findings and keys are left to be worked out afresh, as they are after any new check."""
    connection.execute(_BEFORE)
    for table, columns in _CURATED.items():
        connection.execute(f"CREATE TABLE {table} ({_VERSIONED}, {columns} {_DERIVED.get(table, '')})")
        connection.execute(f"CREATE TABLE {table}_history ({_VERSIONED}, {columns})")
    merges = "FROM old_revisions WHERE action = 'merge' ORDER BY change, id"
    replay = Replay(fetch_frame(connection, merges).to_dicts())
    (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM old_revisions").fetchall()[0]
    for start in range(0, last, _CHUNK):
        for _, revisions in groupby(_old_revisions(connection, start), itemgetter("id")):
            replay.step(list(revisions))
        _write(connection, replay)
    replay.finish()
    _write(connection, replay)
    connection.execute(_AFTER)


def _old_revisions(connection: DuckDBPyConnection, after: int) -> list[Row]:
    sql = "FROM old_revisions WHERE id > ? AND id <= ? ORDER BY id, revision"
    return fetch_frame(connection, sql, [after, after + _CHUNK]).to_dicts()


def _write(connection: DuckDBPyConnection, replay: Replay) -> None:
    for table, rows in replay.take_rows().items():
        connection.register("replayed", to_frame(rows))
        connection.execute(f"INSERT INTO {table} BY NAME FROM replayed")
