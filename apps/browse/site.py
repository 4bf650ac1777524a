"""Building and serving the read-only site."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.plugins import pm

from ...curate.describe.structures import structures_from_text
from ...curate.formats.atomic import atomic_write
from ...curate.formats.write import write_sqlite
from ...curate.parallel import map_items
from ...db.versions.snapshot import Snapshot
from ..serving import Access, Gate
from . import plugin

_FACETS = ["mode", "split", "reaction_type", "orbital_pair", "status"]
_LISTED = "select id, step, source, sink, reaction_type, split"
_QUERIES = {
    "substructure": (
        "Reactants that hold a substructure (SMILES or SMARTS)",
        f"{_LISTED} from steps where :pattern != '' and reactants_contain(id, :pattern) limit 200",
    ),
    "similar": (
        "Steps whose reactants are most like a SMILES",
        f"{_LISTED}, round(similarity(id, :smiles), 2) as similarity from steps "
        "where :smiles != '' order by similarity desc limit 30",
    ),
    "coverage": (
        "Steps by mode, reaction type and orbital pair",
        "select mode, reaction_type, orbital_pair, count(*) as steps from steps group by 1, 2, 3 order by steps desc",
    ),
    "leaks": (
        "Held-out steps with a relative in train",
        f"{_LISTED} from steps where split != 'train' "
        "and family_key in (select family_key from steps where split = 'train')",
    ),
    "mechanisms": (
        "The steps of a named mechanism",
        f"{_LISTED} from steps where metadata ->> 'mechanism' like '%' || :name || '%' "
        "order by metadata ->> 'mechanism', cast(metadata ->> 'step_number' as integer) limit 200",
    ),
}


def serve(snapshot: Snapshot, cache: Path, access: Access, announce: Callable[[], None]) -> None:
    pm.register(plugin, "curlyarrow")
    settings = {
        "default_page_size": 25,
        "sql_time_limit_ms": 10_000,
        "suggest_facets": False,
        "facet_time_limit_ms": 2_000,
    }
    site = Datasette([], immutables=[_database(snapshot, cache)], metadata=_metadata(snapshot), settings=settings)
    announce()
    uvicorn.run(Gate(site.app(), access), host=access.host, port=access.port, log_level="warning")


def _database(snapshot: Snapshot, cache: Path) -> Path:
    """The SQLite export, with binary molecules and a text index added. It is built once for each snapshot."""
    path = cache / f"browse-{snapshot.manifest['file_hash'][:16]}" / "data.sqlite"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    steps = snapshot.steps()
    with atomic_write(path, overwrite=True) as draft:
        write_sqlite(steps, draft)
        with closing(sqlite3.connect(draft)) as database, database:
            database.executescript("""
                CREATE TABLE structures (id INTEGER PRIMARY KEY, reactants BLOB, products BLOB, fingerprint BLOB);
                CREATE VIRTUAL TABLE steps_fts USING fts5(reaction_type, metadata, content="steps");
                INSERT INTO steps_fts (steps_fts) VALUES ('rebuild');
            """)
            structures = zip(steps["id"], map_items(structures_from_text, steps["step"]), strict=True)
            database.executemany(
                "INSERT INTO structures VALUES (?, ?, ?, ?)", ((n, *found[:3]) for n, found in structures)
            )
    return path


def _metadata(snapshot: Snapshot) -> dict[str, Any]:
    licences = sorted({source["licence"] or "not stated" for source in snapshot.manifest["sources"]})
    return {
        "title": f"curlyarrow snapshot {snapshot.name}",
        "description": f"{snapshot.manifest['message']} Content hash: {snapshot.hash}",
        "license": "; ".join(licences),
        "databases": {
            "data": {
                "tables": {"steps": {"facets": _FACETS}, "structures": {"hidden": True}},
                "queries": {name: {"title": title, "sql": sql} for name, (title, sql) in _QUERIES.items()},
            }
        },
    }
