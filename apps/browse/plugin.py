"""Datasette hooks: pictures in the cells, and chemistry in SQL."""

import asyncio
import sqlite3
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from datasette import Response, hookimpl
from markupsafe import Markup

from ...curate.describe.structures import has_substructure, molecule_bits, read_pattern, tanimoto
from ...curate.errors import CurlyarrowError
from ...curate.molecules.smiles import read_smiles
from ..pictures import row_picture

_pattern = lru_cache(64)(read_pattern)


@lru_cache(64)
def _bits(smiles: str) -> bytes:
    return molecule_bits(read_smiles(smiles))


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    """The functions take a step's id, not its binary molecule: RDKit must never unpickle bytes that a visitor wrote."""

    def stored(column: str, step: int) -> bytes:
        return bytes(conn.execute(f"SELECT {column} FROM structures WHERE id = ?", [step]).fetchone()[0])

    for side in ("reactants", "products"):
        conn.create_function(
            f"{side}_contain", 2, lambda n, text, side=side: has_substructure(stored(side, n), _pattern(text))
        )
    conn.create_function("similarity", 2, lambda n, text: float(tanimoto(_bits(text), [stored("fingerprint", n)])[0]))


@hookimpl
def render_cell(row: sqlite3.Row, value: Any, column: str) -> Markup | None:
    if column != "step" or not isinstance(value, str) or ">>" not in value:
        return None
    labels: dict[str, str] = {name: row[name] for name in ("source", "sink") if name in row.keys() and row[name]}  # noqa: SIM118
    address = "/-/step.svg?" + urlencode({"step": value, **labels})
    picture = '<img loading="lazy" src="{}" alt="The step, drawn" style="max-width:640px;max-height:220px">'
    return Markup(picture + "<details><summary>text</summary>{}</details>").format(address, value)


async def _picture(request: Any) -> Any:
    try:
        svg = await asyncio.to_thread(
            row_picture, {name: request.args.get(name, "") for name in ("step", "source", "sink")}, (), False
        )
    except CurlyarrowError as error:
        return Response.text(str(error), 400)
    return Response(svg, content_type="image/svg+xml", headers={"Cache-Control": "private, max-age=86400"})


@hookimpl
def register_routes() -> list[tuple[str, Any]]:
    return [(r"^/-/step\.svg$", _picture)]
