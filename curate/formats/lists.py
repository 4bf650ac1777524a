"""Tables that hold no steps, such as peak lists and searches to run."""

import re
from collections.abc import Iterator, Mapping

from ..errors import CurlyarrowError
from .cells import plain_name
from .columns import SAMPLE_ROWS, Row
from .read import SPREADSHEETS, sheet_rows, text_of
from .text import DELIMITERS, delimited_rows

_MAX_ROWS = 10_000


def named_rows(
    file: str, data: bytes, aliases: Mapping[str, str], needed: set[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header, with its line. `aliases` has the other headers of each column, separated by spaces.

    The header is the first row that names one of the `needed` columns.
    """
    names = {alias: name for name, others in aliases.items() for alias in (name, *others.split())}
    best: tuple[int, list[str], list[Row]] = (0, [], [])
    for rows in _readings(file, data):
        for i, row in enumerate(rows[:SAMPLE_ROWS]):
            header = [names.get(plain_name(cell), "") for cell in row.cells]
            if needed.intersection(header) and (known := len(set(header) - {""})) > best[0]:
                best = known, header, rows[i + 1 :]
    if not best[0]:
        raise CurlyarrowError(f"{file} has no column named {' or '.join(sorted(needed))}: add a header row.")
    _, header, rows = best
    if len(filled := [row for row in rows if any(cell.strip() for cell in row.cells)]) > _MAX_ROWS:
        raise CurlyarrowError(f"{file} has over {_MAX_ROWS:,} rows: split it into several files.")
    if not filled:
        raise CurlyarrowError(f"{file} has no rows below its header.")
    for row in filled:
        if row.problem or any(cell.strip() for cell in row.cells[len(header) :]):
            raise CurlyarrowError(f"{file}:{row.line}: {row.problem or 'The row has more cells than the header.'}")
        pairs = reversed(list(zip(header, row.cells, strict=False)))
        yield row.line, {name: cell.strip() for name, cell in pairs if name and cell.strip()}


def _readings(file: str, data: bytes) -> list[list[Row]]:
    if file.lower().endswith(SPREADSHEETS):
        return list(sheet_rows(file, data).values())
    lines = re.split(r"\r\n|\r|\n", text_of(file, data))
    # A lone column of decimal commas is whole under a tab, which comes first.
    return [list(delimited_rows(lines, delimiter, lambda line: line.startswith("# "))) for delimiter in DELIMITERS]
