"""Turning a table's rows into records."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from ..record import Record
from ..vocabulary import HELD_OUT_FIRST
from ..wording import counted
from .cells import ARROW_CODE, holds_step, is_ranking, is_step, read_split, split_title, unguarded
from .columns import Columns, find_columns
from .dated_arrows import arrows_behind_date, is_date
from .headers import is_header, known_names
from .input_file import InputFile

SAMPLE_ROWS = 200
_MOST_PIECES = 200  # into which its own commas can cut an arrow code
_NAMES = ("mechanism", "step_number", "origin", "licence")  # a stray space would make another mechanism of one


class TableRow(NamedTuple):
    line: int
    cells: Sequence[str]
    problem: str | None = None  # set if the line could not be split into cells with certainty
    written: str = ""  # the line as it is in a text file


def table_records(file: InputFile, rows: Iterable[TableRow], delimiter: str = "") -> Iterator[Record]:
    """Rows above the header are a title. Empty rows, and repeats of the header, are passed over."""
    filled = (row for row in rows if "".join(row.cells).strip())
    sample = list(islice(filled, SAMPLE_ROWS))
    header = _find_header(sample)
    data = sample if header is None else sample[header + 1 :]
    if not data:
        return
    titles = [] if header is None else list(sample[header].cells)
    table, strays = StepTable.of(file, titles, data, delimiter), []
    for row in chain(data, filled):
        if not delimiter and not row.problem and not any(row.cells[: len(table.columns.names)]):
            strays.append(row.line)
        elif list(row.cells) != titles:
            yield table.record(row)
    if strays:
        file.announce(
            f"{file.name}: passed over {counted(len(strays), 'row')} with cells only to the right of the table, "
            f"from row {strays[0]:,}."
        )


def _find_header(sample: list[TableRow]) -> int | None:
    def filled(i: int) -> int:
        return sum(bool(cell.strip()) for cell in sample[i].cells)

    def merit(i: int) -> tuple[int, bool, int]:
        return len(known_names(sample[i].cells)), not any(map(holds_step, sample[i].cells)), filled(i)

    named = []
    for i, row in enumerate(sample):
        if any(is_step(cell) and not is_ranking(cell) for cell in row.cells):
            break
        if is_header(row.cells) and not row.problem:
            named.append(i)
    start = next((i for i, row in enumerate(sample) if any(map(holds_step, row.cells))), len(sample))
    # Below a row that holds a step, a lone cell that says `step` is only a note.
    named = [i for i in named if i <= start or not any(map(holds_step, sample[i].cells))]
    if named or not start:
        return max(reversed(named), key=merit, default=None)
    widest = max(range(start), key=filled)
    if any(">" in cell or ":1" in cell for cell in sample[widest].cells):  # a damaged first step is no header
        return None
    return widest if filled(widest) > 1 or len(sample[widest].cells) == 1 else None


@dataclass(frozen=True)
class StepTable:
    file: InputFile
    columns: Columns
    delimiter: str  # "" unless the table is a text file
    is_padded: bool  # the header has spaces around its cells, so those around the others are layout too

    @classmethod
    def of(cls, file: InputFile, titles: Sequence[str], sample: list[TableRow], delimiter: str = "") -> StepTable:
        rows = [[cell.strip() for cell in row.cells] for row in sample if not row.problem]
        is_padded = any(title != title.strip() for title in titles)
        return cls(file, find_columns(file.name, titles, rows, file.choice), delimiter, is_padded)

    def record(self, row: TableRow) -> Record:
        cells = list(row.cells)
        if self.delimiter:
            cells = self._with_arrows_rejoined([unguarded(cell) for cell in cells])
        if row.problem or (self.delimiter and self._surplus(cells)):
            return self._salvaged(row, cells)
        return self._record(row.line, cells)

    def _record(self, line: int, cells: list[str]) -> Record:
        cells = cells + [""] * (len(self.columns.names) - len(cells))
        given = {role: cells[column].strip() for role, column in self.columns.roles.items()}
        metadata = self._metadata(cells)
        reaction = given["reaction"] if "reaction" in given else f"{given['reactants']}>>{given['products']}"
        reaction, title = split_title(reaction)
        if title:
            metadata["title" if "notes" in metadata else "notes"] = title
        arrows, problem = given.get("arrows", ""), None
        if is_date(arrows):
            arrows, problem = self._undated(line, reaction, arrows)
        if "".join(reaction.split()).endswith("".join(arrows.split())):  # given in both columns
            arrows = ""
        split = read_split(given.get("split", ""))
        if given.get("split") and not split:
            problem = f"The split '{given['split'][:40]}' is not train, val or test."
        source, sink = given.get("source") or None, given.get("sink") or None
        return Record(f"{reaction} {arrows}".strip(), self.file.name, line, source, sink, split, metadata, problem)

    def _metadata(self, cells: list[str]) -> dict[str, str]:
        """Text is kept as it is, unless the spaces around the step's own cells show that the row is only laid out."""
        is_padded = self.is_padded or any(cells[i] != cells[i].strip() for i in self.columns.roles.values())
        names = chain(self.columns.names, (f"column_{i + 1}" for i in range(len(self.columns.names), len(cells))))
        metadata = {}
        for name, cell in zip(names, cells, strict=True):
            if name and cell.strip():
                is_trimmed = not self.columns.is_export and (is_padded or name in _NAMES)
                metadata[name] = cell.strip() if is_trimmed else cell
        if "metadata" in metadata:
            metadata |= _json_fields(metadata.pop("metadata"))
        return metadata

    def _undated(self, line: int, reaction: str, date: str) -> tuple[str, str | None]:
        if arrows := arrows_behind_date(date, reaction):
            self.file.announce(f"{self.file.name}:{line}: a spreadsheet made a date, {date}, of the arrow {arrows}.")
            return arrows, None
        return date, f"A spreadsheet has made a date, {date}, of the arrows: format the column as text and retype them."

    def _surplus(self, cells: list[str]) -> int:
        last = max((i for i, cell in enumerate(cells) if cell.strip()), default=0)
        return max(0, last + 1 - len(self.columns.names))

    def _with_arrows_rejoined(self, cells: list[str]) -> list[str]:
        """In a long row, an arrow code without quotes was probably cut at its own commas or semicolons."""
        if self.delimiter not in (",", ";"):
            return cells
        column = self.columns.roles.get("arrows", self.columns.roles.get("reaction", 0))
        is_whole = ARROW_CODE.fullmatch if "arrows" in self.columns.roles else is_step
        for extra in range(min(len(cells) - len(self.columns.names), _MOST_PIECES), 0, -1):
            joined = self._joined(cells, column, extra)
            if cells[column + extra].strip() and is_whole(joined[column].strip()):
                return joined
        return cells

    def _joined(self, cells: list[str], column: int, extra: int) -> list[str]:
        return [*cells[:column], self.delimiter.join(cells[column : column + extra + 1]), *cells[column + extra + 1 :]]

    def _salvaged(self, row: TableRow, cells: list[str]) -> Record:
        """A row that needs mending, with its likeliest fields, and the whole line as the field `row`."""
        problem = row.problem or f"The row has more cells than the table's {len(self.columns.names)} columns."
        if not self.delimiter or len(cells) == 1:
            return Record(row.written or "\t".join(cells), self.file.name, row.line, problem=problem)
        extra = self._surplus(cells)

        def merit(column: int) -> tuple[bool, bool, bool, int]:
            """Of the guess that this column's text held the stray separators."""
            guess = self._record(row.line, self._joined(cells, column, extra))
            is_prose = all(cell.startswith(" ") for cell in cells[column + 1 : column + extra + 1])
            return is_step(guess.text), not guess.problem, is_prose, column

        column = max((i for i, name in enumerate(self.columns.names) if name), key=merit, default=len(cells) - 1)
        record = self._record(row.line, self._joined(cells, column, extra)[: len(self.columns.names)])
        splits = set(map(read_split, cells[self.columns.roles.get("split", len(cells)) :]))
        split = min(filter(None, splits), key=HELD_OUT_FIRST.index, default=None)
        text = record.text if holds_step(record.text) else row.written
        return replace(record, text=text, split=split, metadata=record.metadata | {"row": row.written}, problem=problem)


def cell_text(value: object) -> str:
    """A typed value as a cell."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _json_fields(text: str) -> dict[str, str]:
    try:
        fields = {name: cell_text(value) for name, value in json.loads(text).items() if value is not None}
        "".join([*fields, *fields.values()]).encode()  # JSON can spell half a character, which nothing can store
    except ValueError, AttributeError, RecursionError:
        return {"metadata": text}
    return fields
