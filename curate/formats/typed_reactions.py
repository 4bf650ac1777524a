"""Text files of reactions that are typed with names, whose commas join molecules and not columns."""

from itertools import islice
from pathlib import Path

from ..errors import UnreadableError
from ..reagents.typed import read_flask
from ..record import Record
from .read import read_lines
from .table import SAMPLE_ROWS


def typed_reactions(path: Path) -> list[Record]:
    """One for each line that is not a comment, or none if the file is of any other kind."""
    if path.suffix.lower() not in (".txt", "") or not path.is_file():  # a pipe can be read only once
        return []
    records = [Record(text, path.name, line) for line, text in read_lines(path) if not text.startswith("#")]
    return records if any(_is_typed(record.text) for record in islice(records, SAMPLE_ROWS)) else []


def _is_typed(line: str) -> bool:
    flask, arrow, _ = line.partition(">")
    try:
        return bool(arrow) and "\t" not in line and read_flask(flask).smiles != flask
    except UnreadableError:
        return False
