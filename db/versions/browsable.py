"""A snapshot as the SQLite file that Datasette serves."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from ...curate.describe.structures import structures_from_text
from ...curate.formats.atomic import atomic_write
from ...curate.formats.write import write_sqlite
from ...curate.metadata import SOURCE_FIELDS
from ...curate.parallel import map_items
from ..tables import source_columns
from .snapshot import Snapshot

_LAYOUT = 2  # in the cached file's name, so raise it when the tables change
_TABLES = f"""
    CREATE TABLE whole_mechanisms (
        name TEXT PRIMARY KEY, steps INTEGER, overall TEXT, conditions TEXT, citation TEXT, tags TEXT);
    CREATE TABLE mechanism_steps (
        mechanism TEXT REFERENCES whole_mechanisms (name), position INTEGER, step_number TEXT,
        step_id INTEGER REFERENCES steps (id), PRIMARY KEY (mechanism, position));
    CREATE TABLE sources (
        step_id INTEGER REFERENCES steps (id), file TEXT, line INTEGER,
        {" TEXT, ".join(SOURCE_FIELDS)} TEXT, details TEXT);
    CREATE INDEX sources_by_step ON sources (step_id);
    CREATE TABLE structures (id INTEGER PRIMARY KEY, reactants BLOB, products BLOB, fingerprint BLOB);
    CREATE VIRTUAL TABLE steps_fts USING fts5(reaction_type, metadata, content="steps");
    INSERT INTO steps_fts (rowid, reaction_type, metadata) SELECT id, reaction_type, metadata FROM steps;
"""


def browsable(snapshot: Snapshot, cache: Path) -> Path:
    """It is built once for each snapshot."""
    path = cache / f"browse-{_LAYOUT}-{snapshot.manifest['seal'][:16]}" / "data.sqlite"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    steps = snapshot.steps()
    with atomic_write(path, overwrite=True) as draft:
        write_sqlite(steps, draft)
        with closing(sqlite3.connect(draft)) as database, database:
            database.executescript(_TABLES)
            structures = zip(steps["id"], map_items(structures_from_text, steps["step"]), strict=True)
            database.executemany(
                "INSERT INTO structures VALUES (?, ?, ?, ?)", ((n, *found[:3]) for n, found in structures)
            )
            sources = (
                (*place, *source_columns(json.loads(fields)).values())
                for *place, fields in snapshot.sources().iter_rows()
            )
            database.executemany("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", sources)
            others = steps.select("id", "other_places").drop_nulls().explode("other_places")
            database.executemany("INSERT INTO steps_fts (rowid, metadata) VALUES (?, ?)", others.iter_rows())
            _add_mechanisms(database, snapshot)
    return path


def _add_mechanisms(database: sqlite3.Connection, snapshot: Snapshot) -> None:
    for mechanism in snapshot.mechanisms():
        about, rows = mechanism.about, list(map(json.loads, mechanism.rows))
        conditions, citation = (
            "\n".join(dict.fromkeys(filter(None, (getattr(about, name), *(row.get(name) for row in rows)))))
            for name in ("conditions", "citation")
        )
        values = about.name, len(rows), about.overall, conditions, citation, ", ".join(about.tags)
        database.execute("INSERT INTO whole_mechanisms VALUES (?, ?, ?, ?, ?, ?)", values)
        members = enumerate(zip(mechanism.numbers, mechanism.steps, strict=True), 1)
        places = ((about.name, position, number, step) for position, (number, step) in members)
        database.executemany("INSERT INTO mechanism_steps VALUES (?, ?, ?, ?)", places)
