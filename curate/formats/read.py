"""Records from any file that a chemist brings."""

import gzip
import json
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path

from bs4 import UnicodeDammit

from ..errors import CurlyarrowError
from ..limits import MAX_FILE_BYTES
from ..record import Record
from .cells import holds_step, is_header
from .columns import ColumnChoice, Row, table_records
from .levels import at_level
from .mdl import mdl_records
from .text import text_records
from .tokens import token_records

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_file(path: Path, choice: ColumnChoice | None = None) -> Iterator[Record]:
    return file_reader(path, choice)()


def file_reader(path: Path, choice: ColumnChoice | None = None) -> Callable[[], Iterator[Record]]:
    """Reads the bytes once, as a pipe demands, and their records as often as it is called."""
    if path.suffix == ".src":
        sources, targets = map(read_text, (path, path.with_suffix(".tgt")))
        level = choice.level if choice else None
        return lambda: _not_empty(path.name, at_level(token_records(path.name, sources, targets), level))
    return partial(read_bytes, path.name, contents_of(path), choice)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    lines = re.split(r"\r\n|\r|\n", read_text(path))
    return ((number, line.strip().strip('"')) for number, line in enumerate(lines, 1) if line.strip())


def read_text(path: Path) -> str:
    return text_of(path.name, contents_of(path))


def contents_of(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(path.name)
        return path.read_bytes()
    except OSError as error:
        raise CurlyarrowError(f"Cannot read {path} ({error.strerror}): check the path.") from None


def records_to_import(read: Callable[[], Iterator[Record]]) -> tuple[Iterator[Record], int]:
    """The records and their number, after a first pass that turns up any fault of the file as a whole.

    A bad row is kept for mending, but a file with nothing like a step in it is the wrong file.
    """
    count, plausible = 0, False
    for record in read():
        count, plausible = count + 1, plausible or holds_step(record.text) or "$RXN" in record.text
    if not plausible:
        raise _no_steps(record.file)

    def again() -> Iterator[Record]:
        yield from read()

    return again(), count


def _too_large(file: str) -> CurlyarrowError:
    return CurlyarrowError(
        f"{file} holds more than the limit of {MAX_FILE_BYTES / 1e9:g} GB: split it into several files."
    )


def _no_steps(file: str) -> CurlyarrowError:
    return CurlyarrowError(f"{file} holds no steps: write one a line, as reactants>>products and then the arrows.")


def read_bytes(file: str, data: bytes, choice: ColumnChoice | None = None) -> Iterator[Record]:
    """The format goes by the name's ending. A file that cannot be used at all raises here, before any record."""
    name = file.lower()
    if name.endswith(".gz"):
        try:
            name, data = name.removesuffix(".gz"), gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise CurlyarrowError(f"{file} is not a whole gzip file: fetch or compress it again.") from None
    if len(data) > MAX_FILE_BYTES:
        raise _too_large(file)
    choice = choice or ColumnChoice()
    return _not_empty(file, at_level(_records(file, Path(name).suffix, data, choice), choice.level))


def _not_empty(file: str, records: Iterator[Record]) -> Iterator[Record]:
    if (first := next(records, None)) is None:
        raise _no_steps(file)
    return chain([first], records)


def _records(file: str, suffix: str, data: bytes, choice: ColumnChoice) -> Iterator[Record]:
    if suffix in SPREADSHEETS:
        return _spreadsheet_records(file, data, choice)
    if suffix == ".parquet":
        return table_records(file, _parquet_rows(file, data), choice)
    if suffix in (".sqlite", ".db"):
        return table_records(file, _sqlite_rows(file, data), choice)
    text = text_of(file, data)
    if suffix in (".rxn", ".rdf"):
        return mdl_records(file, text)
    if suffix in (".jsonl", ".ndjson"):
        return table_records(file, _json_rows(text), choice)
    return text_records(file, text, choice)


def text_of(file: str, data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup  # a byte-order mark comes first
    if text is None or "\0" in text:
        raise CurlyarrowError(f"{file} is not text: save it as UTF-8 text, CSV, xlsx, Parquet, JSON Lines, RXN or RDF.")
    return text


def sheet_rows(file: str, data: bytes) -> dict[str, list[Row]]:
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars().fill_null("").rows()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError:
        raise CurlyarrowError(f"{file} is not a readable spreadsheet: open it and save it again as xlsx.") from None
    return {name: [Row(line, row) for line, row in enumerate(rows, 1)] for name, rows in sheets.items()}


def _spreadsheet_records(file: str, data: bytes, choice: ColumnChoice) -> Iterator[Record]:
    sheets = sheet_rows(file, data)
    with_steps = [
        name for name, rows in sheets.items() if any(is_header(r.cells) or any(map(holds_step, r.cells)) for r in rows)
    ]
    for name in with_steps:
        label = f"{file} [{name}]" if len(with_steps) > 1 else file
        yield from table_records(label, sheets[name], choice)


def _parquet_rows(file: str, data: bytes) -> Iterator[Row]:
    import polars as pl

    try:
        table = pl.read_parquet(BytesIO(data))
    except pl.exceptions.PolarsError:
        raise CurlyarrowError(f"{file} is not a readable Parquet file: export it again.") from None
    yield Row(0, table.columns)
    yield from (Row(line, list(map(_as_text, row))) for line, row in enumerate(table.iter_rows(), 1))


def _sqlite_rows(file: str, data: bytes) -> Iterator[Row]:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data or b" ")
            cursor = database.execute("SELECT * FROM steps")
            yield Row(0, [column[0] for column in cursor.description])
            yield from (Row(line, list(map(_as_text, row))) for line, row in enumerate(cursor, 1))
    except sqlite3.Error:
        raise CurlyarrowError(f"{file} is not an SQLite file with a table named steps: export it again.") from None


def _json_rows(text: str) -> Iterator[Row]:
    def entries() -> Iterator[tuple[int, str, object]]:
        for line, written in enumerate(text.split("\n"), 1):
            try:
                yield line, written, json.loads(written)
            except (ValueError, RecursionError):
                yield line, written, None

    names = list(dict.fromkeys(name for _, _, entry in entries() if isinstance(entry, dict) for name in entry))
    yield Row(0, names)
    for line, written, entry in entries():
        if isinstance(entry, dict):
            yield Row(line, [_as_text(entry.get(name)) for name in names])
        else:
            yield Row(line, [written.strip()], "The line is not a JSON object.")


def _as_text(value: object) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
