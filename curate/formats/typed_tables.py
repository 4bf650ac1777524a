"""Tables whose cells have types: Parquet, SQLite and JSON."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO

lazy import polars as pl

from ..errors import InvalidError
from ..record import Record
from .headers import column_name
from .input_file import InputFile
from .ord import ord_binary_records
from .table import TableRow, cell_text, table_records

Entry = tuple[int, object]  # a line, or a place in a list from 1, and its value


def parquet_records(file: InputFile) -> Iterator[Record]:
    try:
        table = pl.read_parquet(BytesIO(file.data))
    except pl.exceptions.PolarsError:
        raise InvalidError(f"{file.name} is not a readable Parquet file: export it again.") from None
    if table.schema.get("reaction") == pl.Binary and "reaction_id" in table.columns:  # the Open Reaction Database's
        return ord_binary_records(file, table["reaction"].drop_nulls())
    return table_records(file, _rows(table.columns, table.iter_rows()))


def sqlite_records(file: InputFile) -> Iterator[Record]:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(file.data or b" ")
            cursor = database.execute("SELECT * FROM steps")
            yield from table_records(file, _rows([column[0] for column in cursor.description], cursor))
    except sqlite3.Error:
        raise InvalidError(f"{file.name} is not an SQLite file with a table named steps: export it again.") from None


def _rows(names: list[str], values: Iterator[tuple[object, ...]]) -> Iterator[TableRow]:
    yield TableRow(0, names)
    yield from (TableRow(line, list(map(field_text, names, row, strict=True))) for line, row in enumerate(values, 1))


def field_text(name: str, value: object) -> str:
    """A typed value as the cell of the column of that name."""
    if isinstance(value, list) and column_name(name) in ("tags", "arrows"):
        return ("; " if column_name(name) == "tags" else ";").join(map(cell_text, value))
    return cell_text(value)


def json_records(file: InputFile) -> Iterator[Record]:
    """One document that holds a list of records, or JSON Lines, under either ending."""
    try:
        document = json.loads(file.text)
    except (ValueError, RecursionError) as error:
        if not any(isinstance(entry, dict) for _, entry in _json_lines(file)) or file.text.lstrip().startswith("["):
            where = f" at line {error.lineno:,}" if isinstance(error, json.JSONDecodeError) else ""
            raise InvalidError(f"{file.name} is not valid JSON{where}: is it cut short?") from None
        return table_records(file, _json_rows(lambda: _json_lines(file)))
    return table_records(file, _json_rows(lambda: enumerate(_listed(document), 1)))


def _listed(document: object) -> list[object]:
    """The records of a list, of an object around a list, or of columns as pandas writes them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    step_fields = [value for name, value in document.items() if column_name(name) in ("reaction", "reactants")]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"] if isinstance(row, list)]
    if values and all(isinstance(value, dict) for value in values):
        if not step_fields:
            return values
        places = dict.fromkeys(place for column in values for place in column)
        return [{name: column.get(place) for name, column in document.items()} for place in places]
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1 and step_fields:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    is_single = any(isinstance(value, str) for value in step_fields)
    return [document] if is_single or not lists else max(lists, key=len)


class _Unparsed(str):
    """A line that is not JSON."""


def _json_lines(file: InputFile) -> Iterator[Entry]:
    for line, written in enumerate(file.text.split("\n"), 1):
        try:
            yield line, json.loads(written)
        except ValueError, RecursionError:
            yield line, _Unparsed(written.strip())


def _json_rows(entries: Callable[[], Iterator[Entry]]) -> Iterator[TableRow]:
    names = list(dict.fromkeys(name for _, entry in entries() if isinstance(entry, dict) for name in entry))
    yield TableRow(0, names or ["step"])
    for line, entry in entries():
        if isinstance(entry, dict):
            cells = [field_text(name, entry.get(name)) for name in names]
            yield TableRow(
                line, [cell.encode(errors="replace").decode() for cell in cells]
            )  # half a character becomes ?
        elif not names and isinstance(entry, str) and not isinstance(entry, _Unparsed):
            yield TableRow(line, [entry])
        else:
            yield TableRow(line, [cell_text(entry)], "The entry is not a JSON object.")
