"""CSV and xlsx for people to read: arrows and the usual metadata have columns of their own."""

import json
import re
from io import BytesIO
from pathlib import Path
from traceback import clear_frames

lazy import polars as pl
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from ..errors import InvalidError
from .cells import SPREADSHEET_TRAP
from .headers import NAMED_METADATA

FACT_COLUMNS = ("source", "sink", "split", "mode", "orbital_pair", "reaction_type", "key", "core_key")
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767
# Text that would not come back from a cell as it is: blank, with control characters, in the form of xlsx's own escapes
# or markup, or with a later line that could pass for another row. It goes with the other metadata, as JSON.
_FRAGILE = re.compile(r"^\s*$|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]|_x[0-9a-fA-F]{4}_|^<r>|\n.*[>|]")


def write_csv(steps: pl.DataFrame, path: Path) -> None:
    guarded_table(_for_people(steps)).write_csv(path, include_bom=True)


def guarded_table(table: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe keeps a spreadsheet from running `=…` or making a date of `10-20`. Import takes it off again."""
    return table.with_columns(pl.col(pl.String).str.replace(f"^('*(?:{SPREADSHEET_TRAP}))", "'$1"))


def _for_people(steps: pl.DataFrame) -> pl.DataFrame:
    texts = steps["metadata"].unique()
    names = (*NAMED_METADATA, "others")
    spread = pl.DataFrame(list(map(_spread, texts)), dict.fromkeys(names, pl.String), orient="row").with_columns(texts)
    parts = pl.col("step").str.extract_groups(r"^(?<reaction>\S*(?: \|[^|]*\|)?) ?(?<arrows>.+)?$").struct.unnest()
    table = steps.select("id", parts, *FACT_COLUMNS, "status", "metadata")
    return table.join(spread, "metadata", maintain_order="left").drop("metadata").rename({"others": "metadata"})


def _spread(metadata: str) -> list[str | None]:
    """A cell for each of the usual fields, and one for the others."""
    fields = json.loads(metadata)
    named = [None if _FRAGILE.search(fields.get(name, "")) else fields.pop(name) for name in NAMED_METADATA]
    others = json.dumps(fields, ensure_ascii=False)
    if _FRAGILE.search(others):
        others = json.dumps(fields).replace("_x", r"\u005fx").replace("\x7f", r"\u007f")
    return [*named, others if fields else None]


def write_xlsx(steps: pl.DataFrame, path: Path) -> None:
    table = _for_people(steps)
    longest = table.select(pl.max_horizontal(pl.col(pl.String).str.len_chars().max())).item()
    if len(table) > _EXCEL_ROWS or longest > _EXCEL_CELL:
        raise InvalidError("The steps have more rows, or longer notes, than a spreadsheet holds: export CSV instead.")
    # It is zipped in memory: an archive that is abandoned tries to finish itself, and on a full disk fails aloud.
    book = Workbook(zipped := BytesIO(), {"constant_memory": True, "tmpdir": path.parent})
    sheet = book.add_worksheet("steps")
    sheet.freeze_panes(1, 0)
    sheet.set_column(1, len(table.columns), 18, book.add_format({"num_format": "@"}))
    sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
    for line, row in enumerate(table.iter_rows(), 1):
        for column, value in enumerate(row):
            if value is not None:
                (sheet.write_string if isinstance(value, str) else sheet.write_number)(line, column, value)
    try:
        book.close()
    except FileCreateError as error:
        cause: OSError = error.args[0]
        clear_frames(cause.__traceback__)  # so that it finishes now, while its memory is still open
        raise cause from None
    path.write_bytes(zipped.getbuffer())
