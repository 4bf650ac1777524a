"""Text files: one step a line, or a table with any usual separator."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice

from ..limits import MAX_FILE_BYTES, MAX_RECORD_LENGTH
from ..record import Record
from .cells import ARROW_CODE, holds_step, is_ranking, is_step, split_title
from .headers import is_header
from .input_file import InputFile
from .table import SAMPLE_ROWS, TableRow, table_records

DELIMITERS = ("\t", ",", ";", "|")
SMILES_FILES = (".smi", ".rsmi", ".smiles", ".smirks", ".cxsmiles")  # in which a tab may come before a name
_QUOTED = re.compile(r'"([^"]*)"([\s,;]*|[ \t]+[^"]*)')
_ARROW_LIKE_END = re.compile(r" \d[\d,;= -]{0,400}$")
_STEP_THEN_SPACE = re.compile(rf"\S+ {ARROW_CODE.pattern}(?<![ ,;])(?= )")
_JOINED = re.compile(rf"([^\s,;]+>[^\s,;]+)[,;] ?({ARROW_CODE.pattern})")  # two columns, the second not quoted

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))  # a note may be of any length


def text_records(file: InputFile) -> Iterator[Record]:
    lines = file.lines()
    if delimiter := _find_delimiter(lines, is_smiles_file=file.name.lower().removesuffix(".gz").endswith(SMILES_FILES)):
        return table_records(file, delimited_rows(lines, delimiter), delimiter)
    return _plain_records(file.name, lines)


def is_text_of_steps(file: InputFile) -> bool:
    """Whether most of the first records are plainly steps."""
    sample = [record.text for record in islice(text_records(file), SAMPLE_ROWS)]
    return 2 * sum(map(is_step, sample)) > len(sample)


def _is_remark(line: str) -> bool:
    """A comment, Excel's hint at the separator, or a Markdown fence. A header or row may start with `#`, as `#12`."""
    if not line.startswith(("#", "sep=", "```")):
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
    start = 0
    for number, line in enumerate(lines[:SAMPLE_ROWS], 1):
        if holds_step(line) and not _is_remark(line):
            break
        if is_header([line]):
            start = number
    for number, written in enumerate(lines, 1):
        if number > start and written.strip(' \t\r\n,;"') and not _is_remark(written):
            line = _unquoted(written)
            text, title = split_title(line if " " in line or "\t" in line else line.rstrip(",;"))
            yield Record(text, file, number, metadata={"notes": title} if title else {})


def _find_delimiter(lines: list[str], is_smiles_file: bool) -> str | None:
    """The separator of the header; else that which leaves most steps whole; None if the lines are steps as they are."""
    sample = list(islice((line for line in lines if line.strip() and len(line) < MAX_RECORD_LENGTH), SAMPLE_ROWS))

    best, best_score = None, sum(_wholeness_as_step(line, is_smiles_file) for line in sample)
    for delimiter in DELIMITERS:
        rows = [row.cells for row in delimited_rows(sample, delimiter)]
        for row in rows:
            if any(holds_step(cell) and not is_ranking(cell) for cell in row):
                break
            if sum(map(bool, row)) > 1 and is_header(row):
                return delimiter
        if (score := sum(_wholeness(cell.strip()) for row in rows for cell in row)) > best_score:
            best, best_score = delimiter, score
    return best


def _wholeness(cell: str) -> int:
    return _size(cell) if is_step(cell) or ARROW_CODE.fullmatch(cell) else 0


def _wholeness_as_step(line: str, is_smiles_file: bool) -> int:
    """Mistyped arrows count too, or the line would be cut at their commas into a step that looks sound."""
    line = _unquoted(line).rstrip(",;")
    if is_step(_ARROW_LIKE_END.sub("", line)):
        return _size(line)
    if (start := _STEP_THEN_SPACE.match(line)) and is_step(start[0]):
        return _size(start[0])
    return _wholeness(line if "\t" in line and not is_smiles_file else split_title(line)[0])


def _size(text: str) -> int:
    return len(re.sub(r"[\s,;]", "", text))


def delimited_rows(
    lines: list[str], delimiter: str, is_remark: Callable[[str], bool] = _is_remark
) -> Iterator[TableRow]:
    """Of lines that have their ends. A quoted cell may span lines, but a stray quote must not swallow other rows."""
    start = 0
    while start < len(lines):
        first, end = lines[start], start + 1
        if is_remark(first):
            start = end
            continue
        written = first.rstrip("\r\n")
        if '"' not in first:
            yield TableRow(end, written.split(delimiter), None, written)
        elif quoted := _quoted_row(lines, start, delimiter):
            cells, end = quoted
            yield TableRow(start + 1, cells, None, "".join(lines[start:end]).rstrip("\r\n"))
        else:
            cells = re.findall(rf' *"([^"]*)" *(?:[{delimiter}]|$)|([^{delimiter}]*)(?:[{delimiter}]|$)', written)[:-1]
            yield TableRow(end, ["".join(cell) for cell in cells], "The row has a stray quotation mark.", written)
        start = end


def _quoted_row(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int] | None:
    """The cells of the row that starts at this line, and where the next one starts."""
    reader = csv.reader(
        (lines[i] for i in range(start, len(lines))), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    try:
        cells = next(reader)
    except csv.Error:
        return None
    own = lines[start : start + reader.line_num]
    for line in (line for cell in cells if len(own) > 1 for line in cell.splitlines()[1:]):
        pieces = line.split(delimiter)
        if len(pieces) >= len(cells) and any(holds_step(piece) and not is_ranking(piece) for piece in pieces):
            return None
    # Spaces before a cell are its own, unless they stand before its quotes.
    exact = next(csv.reader(own, delimiter=delimiter))
    is_same = [cell.lstrip(" ") for cell in exact] == [cell.lstrip(" ") for cell in cells]
    return exact if is_same else cells, start + len(own)
