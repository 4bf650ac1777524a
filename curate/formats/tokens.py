"""SMILES as the space-separated tokens that translation models read."""

from collections.abc import Iterator

from ..errors import InvalidError
from ..record import Record
from ..vocabulary import Mode


def token_records(file: str, sources: str, targets: str) -> Iterator[Record]:
    sides = [text.rstrip().splitlines() for text in (sources, targets)]
    if len(sides[0]) != len(sides[1]):
        raise InvalidError(f"{file} and its .tgt file have different numbers of lines: export them again.")
    for line, (reactants, products) in enumerate(zip(*sides, strict=True), 1):
        # Only an overall reaction's input has a `>`, before its reagents.
        is_overall = ">" in reactants.split()
        reaction = f"{reactants}{'>' if is_overall else '>>'}{products}".replace(" ", "")
        yield Record(f"{reaction} {Mode.OVERALL}" if is_overall else reaction, file, line)
