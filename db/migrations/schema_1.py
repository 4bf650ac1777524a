"""The first schema: steps, each with one status and one JSON string of metadata."""

lazy from duckdb import DuckDBPyConnection

_TABLES = """
    CREATE TABLE project AS SELECT uuid()::VARCHAR AS id;
    CREATE TABLE changes (
        id BIGINT PRIMARY KEY, made_at TIMESTAMP, who VARCHAR, action VARCHAR, why VARCHAR, undoes BIGINT
    );
    CREATE TABLE steps (
        id BIGINT PRIMARY KEY, revision BIGINT, change BIGINT, fingerprint VARCHAR,
        -- as imported or curated
        status VARCHAR, kept_distinct VARCHAR[], text VARCHAR, file VARCHAR, line BIGINT, given_source VARCHAR,
        given_sink VARCHAR, given_split VARCHAR, metadata VARCHAR, problem VARCHAR,
        -- worked out from those
        checked_with VARCHAR, step VARCHAR, inferred BOOLEAN, findings VARCHAR, codes VARCHAR[], severity VARCHAR,
        key VARCHAR, core_key VARCHAR, spectators VARCHAR[], mode VARCHAR, source VARCHAR, sink VARCHAR,
        orbital_pair VARCHAR, reaction_type VARCHAR, transformation_key VARCHAR, reverse_key VARCHAR,
        resonance_key VARCHAR, family_key VARCHAR, reactants_key VARCHAR, centre_key VARCHAR,
        reactant_mol BLOB, product_mol BLOB, reactant_bits BLOB, centre_bits BLOB
    );
    -- Every revision that has been replaced. Rows are only ever added.
    CREATE TABLE history AS
        SELECT id, revision, change, status, kept_distinct, text, file, line, given_source, given_sink,
               given_split, metadata, problem
        FROM steps;
    -- The split that each step got in the first snapshot of that scheme to hold it.
    CREATE TABLE splits (id BIGINT, scheme VARCHAR, split VARCHAR);
    CREATE TABLE benchmark_families (name VARCHAR, family_key VARCHAR, step VARCHAR, checked_with VARCHAR);
"""


def migrate(connection: DuckDBPyConnection) -> None:
    connection.execute(_TABLES)
