"""Tables that hold no steps, such as peak lists and searches to run."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..errors import InvalidError
from .input_file import InputFile
from .spreadsheets import SPREADSHEETS
from .table import SAMPLE_ROWS, TableRow
from .text import DELIMITERS, delimited_rows
from .workbooks import read_sheets

_MAX_ROWS = 10_000
_GAPS = (r"\s{2,}|\t", r"\s+(?![\s(\[])")  # between aligned columns; and between words, but not before a unit

FindColumns = Callable[[Sequence[str]], dict[str, int]]  # a row's columns by name; none if it is not the header


def is_spreadsheet(file: InputFile) -> bool:
    return file.name.lower().endswith(SPREADSHEETS)


class Reading(NamedTuple):
    rows: list[TableRow]  # those that are filled
    is_spaced: bool = False  # split at spaces, which also cut up headers such as `Peak no.`


def readings(file: InputFile) -> list[Reading]:
    """Each sheet that is not hidden, or the text under each separator."""
    if is_spreadsheet(file):
        return [Reading(_filled(sheet.rows())) for sheet in read_sheets(file) if not sheet.is_hidden]
    lines = file.lines()
    delimited = [Reading(_filled(delimited_rows(lines, delimiter, _is_comment))) for delimiter in DELIMITERS]
    spaced = [Reading(_filled(_spaced_rows(lines, gap)), True) for gap in _GAPS]
    # Spaces separate nothing if only the header has them.
    return delimited + [
        each for each in spaced if len(each.rows) == 1 or sum(len(row.cells) > 1 for row in each.rows) > 1
    ]


def _filled(rows: Iterator[TableRow]) -> list[TableRow]:
    return [row for row in rows if "".join(row.cells).strip()]


def _is_comment(line: str) -> bool:
    return line.startswith(("# ", "```"))


def _spaced_rows(lines: list[str], gap: str) -> Iterator[TableRow]:
    return (TableRow(n, re.split(gap, line.strip())) for n, line in enumerate(lines, 1) if not _is_comment(line))


def named_rows(
    file: InputFile, tables: list[Reading], find_columns: FindColumns
) -> list[tuple[int, dict[str, str]]] | None:
    """Each row below the header, with its line, in the reading that fits best. None if there is no header."""
    candidates = [
        _Candidate(row, columns, table.rows[i + 1 :], table.is_spaced)
        for table in tables
        for i, row in enumerate(table.rows[:SAMPLE_ROWS])
        if (columns := find_columns(row.cells))
    ]
    if not candidates:
        return None
    best = max(candidates, key=lambda candidate: candidate.merit(find_columns))
    refuse_too_many(file, len(best.rows))
    if not best.rows:
        raise InvalidError(f"{file.name} has no rows below its header.")
    named = []
    for row in best.rows:
        if not is_spreadsheet(file) and (problem := best.misfit(row)):
            raise InvalidError(f"{file.name}:{row.line}: {problem}")
        if list(row.cells) != list(best.header.cells) and (cells := best.cells_of(row)):
            named.append((row.line, cells))
    return named


class _Candidate(NamedTuple):
    header: TableRow
    columns: dict[str, int]
    rows: list[TableRow]
    is_spaced: bool

    def cells_of(self, row: TableRow) -> dict[str, str]:
        cells = {name: row.cells[column].strip() for name, column in self.columns.items() if column < len(row.cells)}
        return {name: cell for name, cell in cells.items() if cell}

    def misfit(self, row: TableRow) -> str | None:
        if "".join(row.cells[len(self.header.cells) :]).strip():
            return row.problem or "The row has more cells than the header."
        if self.is_spaced and len(row.cells) < len(self.header.cells) and any(self.columns.values()):
            return "The row has fewer cells than the header has words: separate the columns with tabs or commas."
        return row.problem

    def merit(self, find_columns: FindColumns) -> tuple[int, ...]:
        """A title can name a column too, but the rows below it do not fit, or start with the real header."""
        below = self.rows[:SAMPLE_ROWS]
        fits = 2 * sum(not self.misfit(row) and bool(self.cells_of(row)) for row in below) > len(below)
        is_last = not (below and find_columns(below[0].cells))
        return fits, is_last, not self.is_spaced, len(self.columns), len(self.header.cells)


def refuse_too_many(file: InputFile, rows: int) -> None:
    if rows > _MAX_ROWS:
        raise InvalidError(f"{file.name} has over {_MAX_ROWS:,} rows: split it into several files.")
