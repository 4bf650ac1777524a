"""What every reader is given."""

import logging
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

lazy from bs4 import UnicodeDammit

from ..errors import InvalidError
from .columns import ColumnChoice

Announce = Callable[[str], None]


def log_remark(remark: str) -> None:
    """Python shows it on standard error, unless the program has set up logging of its own."""
    logging.getLogger("curlyarrow").warning("%s", remark)


@dataclass(frozen=True)
class InputFile:
    name: str
    data: bytes = field(repr=False)
    choice: ColumnChoice = field(default_factory=ColumnChoice)
    announce: Announce = log_remark  # for what the user should know and no record says, such as a sheet left out

    @cached_property
    def text(self) -> str:
        # A byte-order mark comes first.
        text = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        if text is None or "\0" in text:
            raise InvalidError(f"{self.name} is not text: save it as UTF-8, or give it its own format's ending.")
        return text

    def start(self, size: int) -> bytes:
        """Up to so many of the first bytes, without a byte-order mark or white space before them."""
        return self.data[:size].removeprefix(BOM_UTF8).lstrip()

    def lines(self) -> list[str]:
        """With their ends. Unlike `str.splitlines`, it breaks at no form feed or Unicode separator in a note."""
        return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", self.text)
