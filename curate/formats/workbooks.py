"""The sheets of xlsx, xls and ods files.

Only filled cells are held, since the libraries that fill in a sheet's whole rectangle run out of memory on one stray
cell. They also drop the number formats.
"""

import posixpath
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO, StringIO
from string import ascii_uppercase, digits
from struct import error as StructError
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile

lazy import xlrd

from ..errors import InvalidError
from ..limits import MAX_FILE_BYTES
from .input_file import InputFile
from .number_formats import BUILT_IN, EPOCH_1900, EPOCH_1904, shown_number
from .table import TableRow
from .xml_files import attribute, closed_elements, read_xml

_MAX_CELLS = 50_000_000  # in a sheet, with the empty ones to the left of a filled one; a million rows of a wide table
_MAX_ODS_CELLS = _MAX_CELLS // 10  # filled ones, since a few bytes can repeat a cell that often
_MAX_SPACES = 1000  # in one run
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
# How xlsx writes a character that XML cannot hold, such as `_x000D_`. Those from D800 are only halves of one.
_ESCAPE = re.compile(r"_x([0-9A-CEFa-cef][0-9A-Fa-f]{3})_")


class _TooLargeError(Exception):
    pass


@dataclass(eq=False)
class Sheet:
    name: str
    is_hidden: bool
    cells: defaultdict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))  # by row, then column
    hidden_rows: set[int] = field(default_factory=set)

    def merge_down(self, row: int, last_row: int, column: int) -> None:
        """A cell that spans rows, such as a mechanism's name beside its steps, belongs to each of them."""
        if text := self.cells.get(row, {}).get(column):
            below: Sequence[int] = range(row + 1, last_row + 1)
            if len(below) > len(self.cells):  # a span may reach to the sheet's millionth row
                below = [line for line in self.cells if line in below]
            for other in below:
                if other in self.cells:
                    self.cells[other][column] = text

    def rows(self) -> Iterator[TableRow]:
        for line, filled in sorted(self.cells.items()):
            cells = [""] * (max(filled) + 1)
            for column, text in filled.items():
                cells[column] = text
            yield TableRow(line, cells)


def read_sheets(file: InputFile) -> list[Sheet]:
    """By content, since a workbook is often saved under another's ending."""
    try:
        sheets = list(_xls_sheets(file.data) if file.data.startswith(_XLS_SIGNATURE) else _zipped_sheets(file.data))
        if any(sum(map(max, sheet.cells.values())) > _MAX_CELLS for sheet in sheets):
            raise _TooLargeError
    except _TooLargeError:
        raise InvalidError(
            f"{file.name} is too large a spreadsheet: clear any cells far from the table, or save it as CSV."
        ) from None
    except BadZipFile, zlib.error, EOFError, ParseError, LookupError, ValueError, RuntimeError, StructError:
        raise InvalidError(
            f"{file.name} is not a readable spreadsheet: open it, and save it again as xlsx with no password."
        ) from None
    return sheets


def _zipped_sheets(data: bytes) -> Iterator[Sheet]:
    with ZipFile(BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise _TooLargeError
        yield from _ods_sheets(archive) if "content.xml" in archive.namelist() else _xlsx_sheets(archive)


def _xlsx_sheets(archive: ZipFile) -> Iterator[Sheet]:
    links = read_xml(archive.open("xl/_rels/workbook.xml.rels"))
    parts = {link.attrib["Id"]: posixpath.join("xl", link.attrib["Target"]).lstrip("/") for link in links}
    kinds = {link.attrib["Type"].rpartition("/")[2]: parts[link.attrib["Id"]] for link in links}
    strings, formats = [], []
    if "sharedStrings" in kinds:
        strings = [
            _xlsx_string(item) for item in closed_elements(archive.open(kinds["sharedStrings"])) if item.tag == "si"
        ]
    if "styles" in kinds:
        styles = read_xml(archive.open(kinds["styles"]))
        codes = BUILT_IN | {int(f.attrib["numFmtId"]): f.get("formatCode", "") for f in styles.iterfind("numFmts/*")}
        formats = [codes.get(int(style.get("numFmtId", 0)), "") for style in styles.iterfind("cellXfs/*")]
    book = read_xml(archive.open("xl/workbook.xml"))
    epoch = EPOCH_1904 if any(e.get("date1904") in ("1", "true") for e in book.iter("workbookPr")) else EPOCH_1900

    def text_of(cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if kind == "inlineStr":
            return "".join(map(_xlsx_string, cell.iterfind("is")))
        if not value:
            return ""
        if kind == "n":
            return shown_number(float(value), formats[int(cell.get("s", 0))] if formats else "", epoch)
        if kind == "b":
            return "TRUE" if value == "1" else "FALSE"
        return strings[int(value)] if kind == "s" else value

    for entry in book.iterfind("sheets/sheet"):
        sheet, line = Sheet(entry.attrib["name"], entry.get("state", "visible") != "visible"), 0
        for element in closed_elements(archive.open(parts[attribute(entry, "id")])):
            if element.tag == "row":
                line, column = int(element.get("r", line + 1)), -1
                for cell in element.findall("c"):
                    column = _column_index(cell.attrib["r"]) if "r" in cell.attrib else column + 1
                    if text := text_of(cell):
                        sheet.cells[line][column] = text
                if element.get("hidden") in ("1", "true"):
                    sheet.hidden_rows.add(line)
                element.clear()
            elif element.tag == "mergeCell":
                first, _, last = element.attrib["ref"].partition(":")
                sheet.merge_down(_row_number(first), _row_number(last or first), _column_index(first))
        yield sheet


def _row_number(reference: str) -> int:
    """`C7` is in row 7."""
    return int(reference.lstrip(ascii_uppercase))


def _column_index(reference: str) -> int:
    """`C7` is in column 2."""
    return _index_of_letters(reference.rstrip(digits))


@lru_cache(1024)
def _index_of_letters(letters: str) -> int:
    if not re.fullmatch("[A-Z]+", letters):
        raise ValueError(letters)
    number = 0
    for letter in letters:
        number = len(ascii_uppercase) * number + ascii_uppercase.index(letter) + 1
    return number - 1


def _xlsx_string(item: Element) -> str:
    """Its runs of formatted text, joined."""
    text = "".join(run.findtext("t", "") if run.tag == "r" else run.text or "" for run in item if run.tag in ("t", "r"))
    item.clear()
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def _xls_sheets(data: bytes) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError from error
    epoch = EPOCH_1904 if book.datemode else EPOCH_1900
    for page in book.sheets():
        sheet = Sheet(page.name, bool(page.visibility))
        for line, row in enumerate(page.get_rows(), 1):
            for column, cell in enumerate(row):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    key = book.xf_list[cell.xf_index].format_key
                    code = BUILT_IN.get(key) or book.format_map[key].format_str or ""
                    sheet.cells[line][column] = shown_number(cell.value, code, epoch)
                elif cell.ctype == xlrd.XL_CELL_ERROR:
                    sheet.cells[line][column] = xlrd.error_text_from_code[cell.value]
                elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                    sheet.cells[line][column] = "TRUE" if cell.value else "FALSE"
                elif cell.value:
                    sheet.cells[line][column] = cell.value
        sheet.hidden_rows = {row + 1 for row, about in page.rowinfo_map.items() if about.hidden}
        for top, bottom, column, _ in page.merged_cells:
            sheet.merge_down(top + 1, bottom, column)
        yield sheet


def _ods_sheets(archive: ZipFile) -> Iterator[Sheet]:
    content = read_xml(archive.open("content.xml"))
    hidden_styles = {
        attribute(style, "name")
        for style in content.iter("style")
        if any(attribute(each, "display") == "false" for each in style.iter("table-properties"))
    }
    for table in content.iterfind("body/spreadsheet/table"):
        sheet = Sheet(attribute(table, "name"), attribute(table, "style-name") in hidden_styles)
        line, size, spans = 1, 0, []
        for row in table.iter("table-row"):
            column, repeats = 0, int(attribute(row, "number-rows-repeated", "1"))
            for cell in row:
                width = int(attribute(cell, "number-columns-repeated", "1"))
                if text := _ods_cell(cell):
                    if (size := size + width * repeats) > _MAX_ODS_CELLS:
                        raise _TooLargeError
                    for each in range(line, line + repeats):
                        sheet.cells[each] |= dict.fromkeys(range(column, column + width), text)
                    spans.append((line, line + int(attribute(cell, "number-rows-spanned", "1")) - 1, column))
                column += width
            if line in sheet.cells and attribute(row, "visibility", "visible") != "visible":
                sheet.hidden_rows.update(range(line, line + repeats))
            line += repeats
        for span in spans:
            sheet.merge_down(*span)
        yield sheet


def _ods_cell(cell: Element) -> str:
    """The file has the text as it is shown, which serves unless it rounds a number."""
    shown = "\n".join(map(_ods_text, cell.iterfind("p")))
    if attribute(cell, "value-type") != "float":
        return shown
    value = float(attribute(cell, "value"))
    if number := re.search(r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?", shown):
        is_exact = float(number[0].replace(",", ".")) == value
        is_grouped = re.sub(r"\D", "", shown) == f"{value:.0f}" != number[0]  # as 1,234 or 64-17-5
        if is_exact or is_grouped:
            return shown
    return shown_number(value, "")


def _ods_text(element: Element) -> str:
    if element.tag == "s":
        return " " * min(int(attribute(element, "c", "1")), _MAX_SPACES)
    own = {"tab": "\t", "line-break": "\n"}.get(element.tag, element.text or "")
    return own + "".join(_ods_text(child) + (child.tail or "") for child in element)
