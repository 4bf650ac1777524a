"""The m/z values of a peak list, and their intensities."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from statistics import median_low
from typing import NamedTuple
from unicodedata import normalize

from ..errors import InvalidError
from .cells import plain_name
from .input_file import InputFile
from .lists import Reading, is_spreadsheet, named_rows, readings, refuse_too_many

_MZ = r"m_?z|m_[eq]|m_?over_?z|mass_(?:to_|over_)?charge(?:_ratio)?"
# Best first. Instruments say `mass` for m/z too, but beside an m/z it is the neutral mass; `peak` often only counts.
_OTHER_HEADERS = ("mass|masses", "peaks?")
_OBSERVED = "obs|observed|meas|measured|exp|expt|experimental|found|row|precursor|average|avg|mean|med|centroid|apex"
_BESIDE = rf"(?:{_OBSERVED}|base|peaks?|ion|exact|accurate|monoisotopic|parent|values?|in|da|th|u|amu)"
_NOT_MEASURED = r"calc|theo|pred|expected|ref|lib|err|delta|δ|diff|dev|ppm|mda|tol|min|max|start|end|range|width"
_NUMBER = re.compile(r"\d+(?:[.,](\d*))?")
_NO_VALUE = re.compile(r"(?i)[-–—]*|n/?a|nan|[(\[]?(da|th|u|amu|m/z)[)\]]?")  # a blank, or a row of units
_MOST_RESTORED = 4  # decimals; beyond these the tolerance is 10 ppm anyway
_INTENSITY_HEADERS = (r"intens|abund|height|(^|_)(i|int|abs|cps|counts?)($|_)", "area")  # best first


class Peak(NamedTuple):
    line: int
    mz: str  # as text, since its digits set the tolerance
    intensity: float | None = None


def read_peaks(file: InputFile) -> list[Peak]:
    """Rows with no m/z are passed over."""
    tables = readings(file)
    rows = named_rows(file, tables, mz_column)
    if rows is None:
        rows = _loosely_named(file, tables)
    for core in _OTHER_HEADERS:
        if rows is None:
            rows = named_rows(file, tables, partial(mz_column, core=core))
    if rows is None:
        peaks = _without_header(file, tables)
    else:
        intensities = _intensities(file, tables, rows)
        peaks = [
            Peak(line, _ungrouped(row["mz"]), intensities.get(line))
            for line, row in rows
            if not _NO_VALUE.fullmatch(row["mz"])
        ]
    if not peaks:
        raise InvalidError(f"{file.name} has no rows with an m/z below its header.")
    return _with_zeros_restored(peaks, is_spreadsheet(file))


def mz_column(cells: Sequence[str], core: str = _MZ) -> dict[str, int]:
    """The observed m/z among a header's cells, and never a calculated one or an error."""
    pattern = re.compile(rf"(?:{_BESIDE}_?){{0,4}}(?:{core})(?:_?{_BESIDE}){{0,4}}")
    found = [column for column, cell in enumerate(cells) if pattern.fullmatch(plain_name(cell)) and "#" not in cell[1:]]
    observed = [column for column in found if re.search(_OBSERVED, cells[column].lower())]
    return {"mz": (observed or found)[0]} if found else {}


def _loosely_named(file: InputFile, tables: list[Reading]) -> list[tuple[int, dict[str, str]]] | None:
    """Under any other header that says m/z, such as `m/z (ESI−)`. A title can say so too, but has no numbers below."""

    def find(cells: Sequence[str]) -> dict[str, int]:
        names = enumerate(map(plain_name, cells))
        found = [
            i for i, name in names if re.search(rf"(^|_)({_MZ})(_|$)", name) and not re.search(_NOT_MEASURED, name)
        ]
        return {"mz": found[0]} if found else {}

    with suppress(InvalidError):
        rows = named_rows(file, tables, find)
        return rows if rows and _NUMBER.fullmatch(rows[0][1]["mz"]) else None
    return None


def _intensities(
    file: InputFile, tables: list[Reading], peaks: list[tuple[int, dict[str, str]]]
) -> dict[int, float | None]:
    """By line. The peaks are of use without them, so a column that cannot be told apart is no error."""

    def find(cells: Sequence[str]) -> dict[str, int]:
        names = list(map(plain_name, cells))
        found = [i for header in _INTENSITY_HEADERS for i, name in enumerate(names) if re.search(header, name)]
        return {"intensity": found[0]} if found and len(cells) > 1 else {}

    # Of a workbook's sheets, only the one that the peaks came from.
    own = [table for table in tables if _holds(table, *peaks[0])] if peaks else []
    has_decimal_commas = any(re.search(r",\d+$", row["mz"]) for _, row in peaks)
    with suppress(InvalidError):
        rows = named_rows(file, own, find) or []
        return {line: _intensity(row["intensity"], has_decimal_commas) for line, row in rows}
    return {}


def _holds(table: Reading, line: int, peak: dict[str, str]) -> bool:
    return any(row.line == line and peak["mz"] in map(str.strip, row.cells) for row in table.rows)


def _intensity(text: str, has_decimal_comma: bool) -> float | None:
    """None for a word, such as `saturated`."""
    thousands, decimal = ".," if has_decimal_comma else ",."
    plain = re.sub(rf"[{thousands}' ](?=\d{{3}}(?!\d))", "", normalize("NFKC", text).rstrip("% ")).replace(decimal, ".")
    return float(plain) if re.fullmatch(r"\d+(\.\d*)?([eE][+-]?\d\d?)?", plain) else None


def _without_header(file: InputFile, tables: list[Reading]) -> list[Peak]:
    """Numbers alone: a column of m/z with perhaps intensities after it, or one line of m/z."""
    for table in tables:
        rows = [(row.line, [cell.strip() for cell in row.cells if cell.strip()]) for row in table.rows]
        numbers = [cell for _, cells in rows for cell in cells]
        if not numbers or not all(re.fullmatch(r"\d+([.,]\d*)?([eE][+-]?\d+)?", cell) for cell in numbers):
            continue
        refuse_too_many(file, len(rows))
        line, first = rows[0]
        if len(rows) == 1 and (len(first) > 2 or len(set(map(_decimals, first))) == 1):
            return [Peak(line, cell) for cell in first]
        is_numbered = [cells[0] for _, cells in rows] == [str(n) for n in range(1, len(rows) + 1)]
        is_ambiguous = len(first) == 1 and "," in first[0]  # a decimal comma, or an intensity after a whole number
        if max(len(cells) for _, cells in rows) <= 2 and not is_numbered and not is_ambiguous:
            return [Peak(line, mz, _intensity("".join(rest), "," in mz)) for line, (mz, *rest) in rows]
    raise InvalidError(f"{file.name} has no column named m/z or mass: add a header row.")


def _ungrouped(value: str) -> str:
    """Without a separator of thousands, where a decimal mark after it shows that it is one."""
    return re.sub(r"^(\d{1,3})(?:,(?=\d{3}\.)|\.(?=\d{3},)|[ '](?=\d{3}[.,]))", r"\1", normalize("NFKC", value))


def _decimals(value: str) -> int:
    return len(match[1] or "") if (match := _NUMBER.fullmatch(value)) else 0


def _with_zeros_restored(peaks: list[Peak], is_from_sheet: bool) -> list[Peak]:
    """Among values of four decimals, 59.1 is 59.1000 after a program has dropped its zeros.

    A spreadsheet always drops them. In text it is believed only if most values are longer, as some may be typed short.
    """
    counts = [_decimals(peak.mz) for peak in peaks]
    usual = min(_MOST_RESTORED, max(counts) if is_from_sheet else median_low(counts))
    restored = []
    for (line, value, intensity), count in zip(peaks, counts, strict=True):
        if count < usual and _NUMBER.fullmatch(value) and not re.fullmatch(r"\d,\d{3}", value):
            value = (value if re.search("[.,]", value) else f"{value}.") + "0" * (usual - count)
        restored.append(Peak(line, value, intensity))
    return restored
