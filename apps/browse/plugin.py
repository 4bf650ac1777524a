"""Datasette hooks: pictures in the cells, and chemistry in SQL."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from datasette import Response, hookimpl
from datasette.database import Database
from markupsafe import Markup

from ...curate.describe.labels import labelled_atom
from ...curate.describe.structures import has_substructure, molecule_bits, read_pattern, tanimoto
from ...curate.draw.picture import draw_step
from ...curate.errors import CurlyarrowError, NotFoundError
from ...curate.molecules.smiles import read_smiles
from ...curate.steps.step import parse_reaction

_pattern = lru_cache(64)(read_pattern)
_fault = threading.local()  # of the query that this thread is running


class ChemistryDatabase(Database):  # type: ignore[misc]
    """SQLite reports only that a function raised an exception. This says what was wrong."""

    async def execute_fn[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        def explained(connection: sqlite3.Connection) -> Result:
            _fault.message = None
            try:
                return work(connection)
            except sqlite3.OperationalError as error:
                raise sqlite3.OperationalError(_fault.message or error) from None

        result: Result = await super().execute_fn(explained)
        return result


@lru_cache(64)
def _bits(smiles: str) -> bytes:
    return molecule_bits(read_smiles(smiles))


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    """The functions take a step's id, not its binary molecule: RDKit must never unpickle bytes that a visitor wrote."""

    def add(name: str, column: str, compare: Callable[[bytes, str], float]) -> None:
        def function(step: object, text: object) -> float:
            try:
                if not (found := conn.execute(f"SELECT {column} FROM structures WHERE id = ?", [step]).fetchone()):
                    raise NotFoundError(f"{name} takes a step's id and a structure, and there is no step {step}.")
                return compare(bytes(found[0]), str(text))
            except CurlyarrowError as error:
                _fault.message = str(error)
                raise

        conn.create_function(name, 2, function)

    for side in ("reactants", "products"):
        add(f"{side}_contain", side, lambda mol, text: has_substructure(mol, _pattern(text)))
    add("similarity", "fingerprint", lambda bits, text: float(tanimoto(_bits(text), [bits])[0]))


@hookimpl
def render_cell(row: sqlite3.Row, value: Any, column: str) -> Markup | None:
    if column != "step" or not isinstance(value, str) or value.count(">") < 2:
        return None
    labels: dict[str, str] = {name: row[name] for name in ("source", "sink") if name in row.keys() and row[name]}  # noqa: SIM118
    address = "/-/step.svg?" + urlencode({"step": value, **labels})
    picture = '<a href="{0}"><img loading="lazy" src="{0}" alt="The step, drawn" style="max-width:640px"></a>'
    return Markup(picture + "<details><summary>text</summary>{1}</details>").format(address, value)


async def _picture(request: Any) -> Any:
    def draw() -> str:
        source, sink = (labelled_atom(request.args.get(name)) for name in ("source", "sink"))
        return draw_step(parse_reaction(request.args.get("step", "")), source, sink, numbers=False)

    try:
        svg = await asyncio.to_thread(draw)
    except CurlyarrowError as error:
        return Response.text(str(error), 400)
    return Response(svg, content_type="image/svg+xml", headers={"Cache-Control": "private, max-age=86400"})


@hookimpl
def register_routes() -> list[tuple[str, Any]]:
    return [(r"^/-/step\.svg$", _picture)]
