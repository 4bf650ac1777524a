"""Steps from a workbook: a table on each sheet that holds any."""

from collections.abc import Iterator
from dataclasses import replace

from ..record import Record
from ..wording import counted
from .cells import holds_step, is_ranking, is_step, split_title
from .headers import is_header, known_names
from .input_file import InputFile
from .table import SAMPLE_ROWS, table_records
from .workbooks import Sheet, read_sheets

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


def spreadsheet_records(file: InputFile) -> Iterator[Record]:
    sheets = read_sheets(file)
    # Beside a sheet of real steps, one that only has a word such as `step` or a `>` is a page of notes.
    tables = [sheet for sheet in sheets if _has_steps(sheet)] or [sheet for sheet in sheets if _may_have_steps(sheet)]
    for sheet in sheets:
        if sheet.is_hidden and sheet in tables:
            file.announce(f"{file.name}: left out the hidden sheet '{sheet.name}'. Unhide it to have it read.")
        elif tables and sheet not in tables and _may_have_steps(sheet):
            file.announce(f"{file.name}: left out the sheet '{sheet.name}', in which no step was found.")
    shown = [sheet for sheet in tables if not sheet.is_hidden]
    for sheet in shown:
        name = f"{file.name} [{sheet.name}]" if len(shown) > 1 else file.name
        if hidden := sheet.hidden_rows & sheet.cells.keys():
            file.announce(f"{name}: also read {counted(len(hidden), 'row')} that the sheet hides or filters out.")
        yield from table_records(replace(file, name=name), sheet.rows())


def _has_steps(sheet: Sheet) -> bool:
    rows = [row.values() for row in sheet.cells.values()]
    names = [known_names(row) for row in rows[:SAMPLE_ROWS]]
    if any({"reactants", "products"} <= own for own in names):
        return True
    is_named = any("reaction" in own for own in names)
    return any(is_step(split_title(cell)[0]) and (is_named or not is_ranking(cell)) for row in rows for cell in row)


def _may_have_steps(sheet: Sheet) -> bool:
    return any(is_header(row.values()) or any(map(holds_step, row.values())) for row in sheet.cells.values())
