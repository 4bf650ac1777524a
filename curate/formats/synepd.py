"""SynEPD's JSON: reactions with their arrows in sequence, read as mechanisms of one or more steps."""

import json
import re
from collections.abc import Iterator

from ..errors import InvalidError, UnreadableError
from ..inference.sequence import split_arrows
from ..record import Record
from ..steps.arrows import Arrow, format_arrows
from ..steps.step import Step
from .input_file import InputFile

CREDIT = "SynEPD, Leipzig (github.com/TieuLongPhan/SynEPD)"
LICENCE = "CC BY 4.0"
_SIGNATURE = re.compile(rb'"schema"\s*:\s*"synepd|"epd"\s*:\s*\[\s*\[\s*"(LP|Pi|Sigma)-/')
_LOOKED_AT = 20_000  # bytes: enough for the first record, where the file is a bare list of them


def is_synepd(file: InputFile) -> bool:
    start = file.start(_LOOKED_AT)
    return start[:1] in (b"{", b"[") and bool(_SIGNATURE.search(start))


def synepd_records(file: InputFile) -> Iterator[Record]:
    """A record's `line` is its entry's place in the file's list, from 1."""
    try:
        document = json.loads(file.text)
    except ValueError, RecursionError:
        raise InvalidError(f"{file.name} is not valid JSON: is it cut short?") from None
    entries = document.get("records", [document]) if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise InvalidError(f"{file.name} has no list of SynEPD records.")
    return (record for line, entry in enumerate(entries, 1) for record in _records(file.name, line, entry))


def _records(file: str, line: int, entry: object) -> Iterator[Record]:
    about = {"origin": CREDIT, "licence": LICENCE}
    try:
        text = _step_text(entry)
    except UnreadableError as error:
        yield Record(json.dumps(entry), file, line, metadata=about, problem=str(error))
        return
    assert isinstance(entry, dict)
    # Many entries share a reaction's name, and each is a mechanism of its own.
    about["mechanism"] = f"{entry.get('reaction_name', 'Mechanism')} (SynEPD {entry.get('id', line)})"
    about["citation"] = f"SynEPD {entry.get('entry_code', entry.get('id', line))}"
    for number, step in enumerate(_steps(text), 1):
        yield Record(step, file, line, metadata=about | {"step_number": str(number)})


def _step_text(entry: object) -> str:
    match entry:
        case {"rsmi": str(reaction), "epd": list(arrows)}:
            return f"{reaction} {format_arrows(map(_arrow, arrows))}"
    raise UnreadableError("A SynEPD record needs 'rsmi', the mapped reaction, and 'epd', a list of arrows.")


def _arrow(written: object) -> Arrow:
    match written:
        case [str(), [int()] | [int(), int()] as source, [int()] | [int(), int()] as target]:
            return Arrow(tuple(source), tuple(target))
    raise UnreadableError(f'{json.dumps(written)[:60]} is not an arrow like ["LP-/Sigma+", [1], [1, 4]].')


def _steps(text: str) -> list[str]:
    """Arrows that work in no order stay one record, for the checks to say why."""
    try:
        return [str(step) for step in split_arrows(Step.parse(text)) or ()] or [text]
    except UnreadableError:
        return [text]
