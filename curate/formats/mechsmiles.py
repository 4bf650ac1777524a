"""MechSMILES: mapped reactants, a bar, and arrows as tuples. The products are implied."""

import re

from ..chem.arrows import parse_arrows
from ..chem.step import Step
from ..errors import UnreadableError

_ARROW = re.compile(r"\((?:(\d+)|\((\d+),(\d+)\)),(\d+)\)")


def is_mechsmiles(text: str) -> bool:
    return bool(re.search(r"\S\|\s*\(", text))


def parse_mechsmiles(text: str) -> Step:
    reactants, _, arrows = "".join(text.split()).partition("|")
    return Step.from_arrows(reactants, parse_arrows(";".join(_code(arrow) for arrow in arrows.split(";") if arrow)))


def _code(arrow: str) -> str:
    match = _ARROW.fullmatch(arrow)
    if not match:
        raise UnreadableError(f"'{arrow[:40]}' is not a MechSMILES arrow: write one like (1, 2) or ((2, 3), 3).")
    atom, behind, pivot, target = match.groups()
    if atom:
        return f"{atom}={target}"
    return f"{behind},{pivot}={target if target in (behind, pivot) else f'{pivot},{target}'}"
