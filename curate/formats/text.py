"""Text files: one step a line, or a table with any usual separator."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice

from ..limits import MAX_RECORD_LENGTH
from ..record import Record
from .cells import ARROW_CODE, STEP, holds_step, is_header
from .columns import SAMPLE_ROWS, ColumnChoice, Row, table_records

DELIMITERS = ("\t", ",", ";", "|")
_QUOTED = re.compile(r'"([^"]*)"([\s,;]*|[ \t]+[^"]*)')
_JOINED = re.compile(rf"([^\s,;]+>[^\s,;]+)[,;] ?({ARROW_CODE.pattern})")  # two columns, the second not quoted


def text_records(file: str, text: str, choice: ColumnChoice) -> Iterator[Record]:
    lines = re.split(r"\r\n|\r|\n", text)
    if delimiter := _find_delimiter(lines):
        return table_records(file, delimited_rows(lines, delimiter), choice, delimiter)
    return _plain_records(file, lines)


def _is_remark(line: str) -> bool:
    """A comment, or Excel's hint at the separator. A header or a row may start with `#` too, as in `#12`."""
    if not line.startswith(("#", "sep=")):
        return False
    is_head = any(is_header(line.split(delimiter)[1:]) for delimiter in DELIMITERS)
    return not is_head and (line.startswith("# ") or not holds_step(line))


def _unquoted(line: str) -> str:
    """The line as a step, if that is all that it holds."""
    quoted = _QUOTED.fullmatch(line.strip())
    line = (quoted[1] + quoted[2] if quoted else line).strip()
    joined = _JOINED.fullmatch(line)
    return f"{joined[1]} {joined[2]}" if joined else line


def _plain_records(file: str, lines: list[str]) -> Iterator[Record]:
    """With no header to mark the start, a first line that is not a step is a bad record and not a title."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip(' \t,;"') and not _is_remark(line))
    start = 0
    for number, line in enumerate(lines[:SAMPLE_ROWS], 1):
        if holds_step(line):
            break
        if is_header([line]):
            start = number
    for number, written in numbered:
        if number > start:
            line = _unquoted(written)
            yield Record(line if " " in line or "\t" in line else line.rstrip(",;"), file, number)


def _find_delimiter(lines: list[str]) -> str | None:
    """The separator that leaves the most steps and arrow codes whole, or None if the lines are steps as they are."""
    sample = list(islice((line for line in lines if line.strip() and len(line) < MAX_RECORD_LENGTH), SAMPLE_ROWS))

    def wholeness(rows: list[list[str]]) -> int:
        cells = (cell.strip() for row in rows for cell in row)
        return sum(len(re.sub(r"[\s,;]", "", c)) for c in cells if STEP.fullmatch(c) or ARROW_CODE.fullmatch(c))

    best, best_score = None, wholeness([[_unquoted(line).rstrip(",;")] for line in sample])
    for delimiter in DELIMITERS:
        rows = [list(row.cells) for row in delimited_rows(sample, delimiter)]
        for row in rows:
            if any(map(holds_step, row)):
                break
            if sum(map(bool, row)) > 1 and is_header(row):
                return delimiter
        if (score := wholeness(rows)) > best_score:
            best, best_score = delimiter, score
    return best


def delimited_rows(lines: list[str], delimiter: str, is_remark: Callable[[str], bool] = _is_remark) -> Iterator[Row]:
    """A quoted cell may span lines, but a stray quote must not swallow the steps after it."""
    start = 0
    while start < len(lines):
        reader = csv.reader(
            (lines[i] + "\n" for i in range(start, len(lines))), delimiter=delimiter, strict=True, skipinitialspace=True
        )
        first = start
        try:
            for cells in reader:
                end = first + reader.line_num
                if any(holds_step(line) for line in lines[start + 1 : end]) and any(
                    holds_step(cell.partition("\n")[2]) for cell in cells
                ):
                    raise csv.Error
                if not is_remark(lines[start]):
                    yield Row(start + 1, cells)
                start = end
        except csv.Error:
            too_long = len(lines[start]) > MAX_RECORD_LENGTH
            problem = f"is over {MAX_RECORD_LENGTH:,} characters long" if too_long else "has a stray quotation mark"
            if not is_remark(lines[start]):
                yield Row(start + 1, [lines[start]], f"The row {problem}.")
            start += 1
