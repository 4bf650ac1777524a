"""Records from any file that a chemist brings. Each type of file has one reader, listed here by its endings."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path

from ..errors import CurlyarrowError, InvalidError, StorageError
from ..limits import MAX_FILE_BYTES
from ..record import Record
from ..vocabulary import DRAWING_FILES
from .cells import holds_step
from .columns import ColumnChoice
from .input_file import Announce, InputFile, log_remark
from .levels import at_level
from .mdl import mdl_records
from .ord import ord_binary_records, ord_text_records
from .spreadsheets import SPREADSHEETS, spreadsheet_records
from .synepd import is_synepd, synepd_records
from .text import SMILES_FILES, is_text_of_steps, text_records
from .tokens import token_records
from .typed_tables import json_records, parquet_records, sqlite_records
lazy from .drawings.records import drawing_records

Reader = Callable[[InputFile], Iterator[Record]]
ReadAgain = Callable[[], Iterator[Record]]  # gives a file's records afresh each time


def _drawing_records(file: InputFile) -> Iterator[Record]:
    return drawing_records(file)


_TEXT = (".txt", ".csv", ".tsv", ".tab", ".mechsmiles", *SMILES_FILES)
READERS: dict[str, Reader] = {
    **dict.fromkeys(_TEXT, text_records),
    **dict.fromkeys(SPREADSHEETS, spreadsheet_records),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), json_records),
    **dict.fromkeys((".sqlite", ".db"), sqlite_records),
    **dict.fromkeys((".rxn", ".rdf"), mdl_records),
    **dict.fromkeys(DRAWING_FILES, _drawing_records),
    **dict.fromkeys((".pbtxt", ".txtpb"), ord_text_records),
    **dict.fromkeys((".pb", ".binpb"), ord_binary_records),
    ".parquet": parquet_records,
}
# How files begin that are often piped, or saved as `.txt`.
_SIGNATURES: dict[bytes, Reader] = {
    rb"\$RXN|\$RDFILE": mdl_records,
    rb'\[\s*[{"]|\{\s*"': json_records,
    rb"(?s)(<[?!][^>]*>\s*)*<(CDXML|cml.*<MDocument)": _drawing_records,
    rb"PK\x03\x04": spreadsheet_records,
}
_SIGNATURE_BYTES = 1000
_MARKUP = re.compile(r"\s*(<[?!A-Za-z]|\{\\rtf|%PDF)")


def read_file(path: Path, choice: ColumnChoice | None = None, announce: Announce = log_remark) -> Iterator[Record]:
    return file_reader(path, choice, announce)()


def file_reader(path: Path, choice: ColumnChoice | None = None, announce: Announce = log_remark) -> ReadAgain:
    """Reads the bytes once, as a pipe demands, and their records as often as it is called."""
    if path.suffix == ".src":
        sources, targets = map(read_text, (path, path.with_suffix(".tgt")))
        level = choice.level if choice else None
        return lambda: _not_empty(path.name, at_level(token_records(path.name, sources, targets), level))
    return bytes_reader(path.name, contents_of(path), choice, announce)


def read_bytes(
    file: str, data: bytes, choice: ColumnChoice | None = None, announce: Announce = log_remark
) -> Iterator[Record]:
    """A file that cannot be used at all raises here, before any record."""
    return bytes_reader(file, data, choice, announce)()


def bytes_reader(
    file: str, data: bytes, choice: ColumnChoice | None = None, announce: Announce = log_remark
) -> ReadAgain:
    """However often the records are read, each remark about the file is announced once."""
    announced: set[str] = set()

    def announce_once(remark: str) -> None:
        if remark not in announced:
            announced.add(remark)
            announce(remark)

    drawn: list[Record] = []  # a drawing's few records are slow to make, so they are kept

    def read() -> Iterator[Record]:
        opened = InputFile(file, _unpacked(file, data), choice or ColumnChoice(), announce_once)
        if (reader := _reader_for(opened)) is not _drawing_records:
            return _not_empty(file, at_level(reader(opened), opened.choice.level))
        if not drawn:
            drawn.extend(list(reader(opened)))  # all or none
        return _not_empty(file, iter(drawn))

    return read


def _unpacked(file: str, data: bytes) -> bytes:
    if file.lower().endswith(".gz"):
        try:
            data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_FILE_BYTES + 1)
        except OSError, EOFError, zlib.error:
            raise InvalidError(f"{file} is not a whole gzip file: fetch or compress it again.") from None
    if len(data) > MAX_FILE_BYTES:
        raise _too_large(file)
    return data


def _reader_for(file: InputFile) -> Reader:
    """By its ending. A file with no known ending, such as a pipe, must show by its content what it is."""
    if is_synepd(file):
        return synepd_records
    ending = Path(file.name.lower().removesuffix(".gz")).suffix
    if (reader := READERS.get(ending)) and reader is not text_records:
        return reader
    start = file.start(_SIGNATURE_BYTES)
    if reader or ending in ("", ".xml", ".cml"):
        for signature, signed in _SIGNATURES.items():
            if re.match(signature, start):
                return signed
    try:
        if not _MARKUP.match(file.text) and (reader or not ending or is_text_of_steps(file)):
            return text_records
    except CurlyarrowError:
        if reader:
            raise
    raise InvalidError(
        f"{file.name} is of a type that cannot be read: save the steps as text, CSV, xlsx, JSON, RDF, CDXML or MRV."
    )


def _not_empty(file: str, records: Iterator[Record]) -> Iterator[Record]:
    if (first := next(records, None)) is None:
        raise _no_steps(file)
    return chain([first], records)


def records_to_import(read: ReadAgain) -> tuple[Iterator[Record], int]:
    """The records and their number, after a first pass that turns up any fault of the file as a whole.

    A bad row is kept for mending, but a file with nothing like a step in it is the wrong file.
    """
    count, plausible = 0, False
    for record in read():
        count, plausible = count + 1, plausible or holds_step(record.text) or "$RXN" in record.text
    if not plausible:
        raise _no_steps(record.file)

    def again() -> Iterator[Record]:
        """The file is not opened until its turn comes, so that only one of many is in memory."""
        yield from read()

    return again(), count


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    lines = InputFile(path.name, contents_of(path)).lines()
    return ((number, line.strip().strip('"')) for number, line in enumerate(lines, 1) if line.strip())


def read_text(path: Path) -> str:
    return InputFile(path.name, contents_of(path)).text


def contents_of(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(path.name)
        return path.read_bytes()
    except OSError as error:
        raise StorageError(f"Cannot read {path} ({error.strerror}): check the path.") from None


def _too_large(file: str) -> CurlyarrowError:
    return InvalidError(
        f"{file} holds more than the limit of {MAX_FILE_BYTES / 1e9:g} GB: split it into several files."
    )


def _no_steps(file: str) -> CurlyarrowError:
    return InvalidError(f"{file} holds no steps: write one a line, as reactants>>products and then the arrows.")
