"""Building and serving the read-only site."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.plugins import pm

from ..serving import Access, Gate
from ..workbench import Snapshot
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
        "select mechanism, position, id, step, source, sink, reaction_type, split from mechanism_steps "
        "join steps on id = step_id where mechanism like '%' || :name || '%' order by mechanism, position limit 200",
    ),
}


def serve(database: Path, snapshot: Snapshot, access: Access, announce: Callable[[], None]) -> None:
    pm.register(plugin, "curlyarrow")
    settings = {
        "default_page_size": 25,
        "sql_time_limit_ms": 10_000,
        "suggest_facets": False,
        "facet_time_limit_ms": 2_000,
    }
    site = Datasette([], metadata=_metadata(snapshot), settings=settings)
    site.remove_database("_memory")  # which stands in where it is given no file
    site.add_database(plugin.ChemistryDatabase(site, str(database), is_mutable=False))
    announce()
    uvicorn.run(Gate(site.app(), access), host=access.host, port=access.port, log_level="warning")


def _metadata(snapshot: Snapshot) -> dict[str, Any]:
    licences = sorted({source["licence"] or "not stated" for source in snapshot.manifest["sources"]})
    return {
        "title": f"curlyarrow snapshot {snapshot.name}",
        "description": f"{snapshot.manifest['message']} Content hash: {snapshot.hash}",
        "license": "; ".join(licences),
        "databases": {
            "data": {
                "tables": {
                    "steps": {"facets": _FACETS},
                    "sources": {"facets": ["licence", "file"]},
                    "structures": {"hidden": True},
                },
                "queries": {name: {"title": title, "sql": sql} for name, (title, sql) in _QUERIES.items()},
            }
        },
    }
