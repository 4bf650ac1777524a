"""MechSMILES: mapped reactants, a bar, and arrows as tuples. The products are implied."""

import re

from ..errors import UnreadableError
from ..molecules.smiles import plain_smiles
from ..steps.arrows import Arrow, far_end, parse_arrows
from ..steps.step import Step

_ARROW = re.compile(r"\((?:(\d+)|\((\d+),(\d+)\)),(\d+)\)")


def is_mechsmiles(text: str) -> bool:
    return "|" in text and bool(re.search(r"\S\|\s*\(", text))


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


def to_mechsmiles(step: Step) -> str | None:
    """None if it cannot be written: the notation has only pairs of electrons, and no stereo beyond the arrows'."""
    if {arrow.electrons for arrow in step.arrows} != {2} or plain_smiles(step.outcome) != step.plain_products:
        return None
    arrows = step.paths[0].arrows() if step.paths else step.arrows
    return f"{step.reactants}|{';'.join(map(_as_tuple, arrows))}"


def _as_tuple(arrow: Arrow) -> str:
    (pivot,) = set(arrow.source) & set(arrow.target)
    target = far_end(arrow.target, pivot)
    return str((pivot, target) if len(arrow.source) == 1 else ((far_end(arrow.source, pivot), pivot), target))
