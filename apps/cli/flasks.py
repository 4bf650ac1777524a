"""Telling the user how a typed flask was read."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

from typer import Option

from ...curate.errors import UnreadableError
lazy from ...curate.reagents.typed import read_flask

FLASK_HELP = "SMILES and names, joined by dots, commas or +"
Additions = Annotated[
    list[str] | None,
    Option("--then", metavar="FLASK", help="What is added once the flask is at rest; repeat it for more."),
]


class ReadBack:
    """Each reading and remark is given once, however many lines of a file it is about."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def lines(self, texts: Iterable[str]) -> list[str]:
        """Nothing for plain SMILES, or for text that cannot be read."""
        lines: list[str] = []
        for text in texts:
            with suppress(UnreadableError):
                flask = read_flask(text)
                lines += [*(f"{each.typed} = {each.smiles}" for each in flask.names), *flask.remarks]
        new = [line for line in dict.fromkeys(lines) if line not in self._given]
        self._given.update(new)
        return new
