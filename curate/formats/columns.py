"""Turning a table's rows into records. Columns are found by name or content, or named by the user."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from ..errors import CurlyarrowError
from ..record import Record
from ..vocabulary import Level, Split
from .cells import ARROW_CODE, STEP, column_name, holds_step, is_header, plain_name, unguarded

SAMPLE_ROWS = 200

_SPLITS = {"training": "train", "valid": "val", "validation": "val", "dev": "val"} | {split: split for split in Split}
# Columns of curlyarrow's own exports that are worked out afresh on import.
_DERIVED = {"id", "key", "core_key", "family_key", "mode", "orbital_pair", "reaction_type", "status", "inferred"}


class Row(NamedTuple):
    line: int
    cells: Sequence[str]
    problem: str | None = None  # set if the line could not be split into cells


@dataclass(frozen=True)
class ColumnChoice:
    """What the user says of a file. A column is named by its header or its number from 1."""

    reaction: str | None = None
    arrows: str | None = None
    level: Level | None = None


@dataclass
class Layout:
    names: list[str]
    roles: dict[str, int] = field(default_factory=dict)  # the columns that are not metadata

    def record(self, file: str, row: Row, delimiter: str) -> Record:
        cells = self._fitted([(unguarded(c) if delimiter else c).strip() for c in row.cells], delimiter)
        if row.problem or cells is None:
            problem = row.problem or f"The row has more cells than the table's {len(self.names)} columns."
            return Record((delimiter or "\t").join(row.cells), file, row.line, problem=problem)
        value = {role: cells[column] for role, column in self.roles.items()}
        reaction = value["reaction"] if "reaction" in value else f"{value['reactants']}>>{value['products']}"
        arrows = value.get("arrows", "")
        if "".join(reaction.split()).endswith("".join(arrows.split())):  # given in both columns
            arrows = ""
        metadata = {
            name: cell
            for column, (name, cell) in enumerate(zip(self.names, cells, strict=True))
            if cell and name and column not in self.roles.values()
        }
        metadata |= _json_fields(metadata.pop("metadata")) if "metadata" in metadata else {}
        given = value.get("split", "")
        split = _SPLITS.get(plain_name(given))  # a wrong guess could put a held-out step into training
        mistyped = f"The split '{given[:40]}' is not train, val or test." if given and not split else None
        source, sink = value.get("source") or None, value.get("sink") or None
        text = f"{reaction} {arrows}".strip()
        return Record(text, file, row.line, source, sink, Split(split) if split else None, metadata, mistyped)

    def _fitted(self, cells: list[str], delimiter: str) -> list[str] | None:
        """Pad a short row. In a long one, an unquoted arrow code was probably cut at its own commas or semicolons."""
        width = len(self.names)
        column = self.roles.get("arrows", self.roles.get("reaction", 0))
        pattern = ARROW_CODE if "arrows" in self.roles else STEP
        for extra in range(min(len(cells) - width, 200), 0, -1) if delimiter in (",", ";") else ():
            joined = delimiter.join(cells[column : column + extra + 1])
            if cells[column + extra] and pattern.fullmatch(joined):
                cells = [*cells[:column], joined, *cells[column + extra + 1 :]]
                break
        return None if any(cells[width:]) else (cells + [""] * width)[:width]


def _json_fields(text: str) -> dict[str, str]:
    try:
        return {str(name): str(value) for name, value in json.loads(text).items()}
    except (ValueError, AttributeError):
        return {"metadata": text}


def table_records(file: str, rows: Iterable[Row], choice: ColumnChoice, delimiter: str = "") -> Iterator[Record]:
    """Rows above the header are a title. Empty rows, and repeats of the header, are passed over."""
    filled = (row for row in rows if any(cell.strip() for cell in row.cells))
    sample = list(islice(filled, SAMPLE_ROWS))
    start = next((i for i, row in enumerate(sample) if any(map(holds_step, row.cells))), len(sample))
    header = _find_header(sample, start)
    data = sample if header is None else sample[header + 1 :]
    if not data:
        return
    titles = [] if header is None else list(sample[header].cells)
    layout = _layout(file, titles, [[cell.strip() for cell in row.cells] for row in data if not row.problem], choice)
    for row in chain(data, filled):
        if list(row.cells) != titles:
            yield layout.record(file, row, delimiter)


def _find_header(sample: list[Row], start: int) -> int | None:
    def filled(i: int) -> int:
        return sum(bool(cell.strip()) for cell in sample[i].cells)

    named = [i for i in range(start) if is_header(sample[i].cells) and not sample[i].problem]
    if named or not start:
        return max(reversed(named), key=filled, default=None)
    widest = max(range(start), key=filled)
    if any(">" in cell or ":1" in cell for cell in sample[widest].cells):  # a damaged first step is no header
        return None
    return widest if filled(widest) > 1 or len(sample[widest].cells) == 1 else None


def _layout(file: str, titles: list[str], data: list[list[str]], choice: ColumnChoice) -> Layout:
    width = len(titles) or max(map(len, data), default=1)
    headers = titles or [""] * width
    names: list[str] = []
    for column, header in enumerate(headers):
        name = column_name(header)
        names.append(name if name and name not in names else f"{plain_name(header) or 'column'}_{column + 1}")

    def mostly(test: Callable[[str], object], rows: list[list[str]] = data) -> list[int]:
        columns = [[row[column] for row in rows if column < len(row) and row[column]] for column in range(width)]
        return [i for i, cells in enumerate(columns) if cells and 2 * sum(map(bool, map(test, cells))) >= len(cells)]

    def chosen(name: str) -> int:
        found = [i for i, header in enumerate(headers) if name == str(i + 1) or plain_name(name) == plain_name(header)]
        if not found:
            raise CurlyarrowError(f"{file} has no column '{name}': choose one of {_listing(headers, range(width))}.")
        return found[0]

    roles = {}
    reactions = [chosen(choice.reaction)] if choice.reaction else mostly(holds_step)
    if len(reactions) > 1:
        with_arrows = [i for i in reactions if i in mostly(lambda cell: " " in cell or "|" in cell)]
        reactions = with_arrows or [i for i in reactions if column_name(headers[i]) == "reaction"] or reactions
    if len(reactions) > 1:
        listing = _listing(headers, reactions)
        raise CurlyarrowError(f"{file} has reactions in columns {listing}: choose one with --reaction-column.")
    if not reactions and {"reactants", "products"} <= set(names):
        roles = {role: names.index(role) for role in ("reactants", "products")}
    elif reactions or "reaction" in names:
        roles["reaction"] = reactions[0] if reactions else names.index("reaction")
    else:
        raise CurlyarrowError(
            f"{file} has no column of reactions (reactants>>products): name it with --reaction-column."
        )

    fitting = [row for row in data if not any(row[width:])]
    coded = mostly(lambda cell: ARROW_CODE.fullmatch(cell) and ("=" in cell or ";" in cell), fitting)
    if arrows := [chosen(choice.arrows)] if choice.arrows else [names.index("arrows")] if "arrows" in names else coded:
        roles["arrows"] = arrows[0]
    if "split" in names and names.index("split") in mostly(lambda cell: plain_name(cell) in _SPLITS):
        roles["split"] = names.index("split")
    marked = [] if titles else mostly(lambda cell: ":1]" in cell and not holds_step(cell))
    if {"source", "sink"} <= set(names):  # alone, "source" more likely says where a step came from
        roles |= {role: names.index(role) for role in ("source", "sink")}
    elif len(marked) == 2:
        roles |= {"source": marked[0], "sink": marked[1]}

    for column, name in enumerate(names):
        if column_name(headers[column]) == "reaction" and column not in roles.values():
            names[column] = "step_number" if plain_name(headers[column]) == "step" else plain_name(headers[column])
        if "core_key" in map(plain_name, headers) and name in _DERIVED:
            names[column] = ""
    return Layout(names, roles)


def _listing(headers: list[str], columns: Iterable[int]) -> str:
    return ", ".join(f"'{headers[column]}'" if headers[column] else str(column + 1) for column in columns)
