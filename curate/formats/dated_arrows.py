"""An electron transfer such as `1-2`, after a spreadsheet has turned it into a date."""

import re

from ..errors import CurlyarrowError
from ..molecules.smiles import plain_smiles
from ..steps.step import Step
from .number_formats import MONTHS

_MONTH_NUMBERS = {month[:3].lower(): str(number) for number, month in enumerate(MONTHS, 1)}
_MONTH = f"(?:{'|'.join(_MONTH_NUMBERS)})[a-z]*"
_DATE = re.compile(rf"(?i)\d+\W+{_MONTH}(?:\W+\d+)?|{_MONTH}\W+\d+|\d+([-/.])\d+\1\d{{4}}|\d{{4}}-\d\d-\d\d")


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def arrows_behind_date(date: str, reaction: str) -> str | None:
    """Day and month come in either order, so only an arrow that gives the recorded products is believed."""
    words = [_MONTH_NUMBERS.get(word[:3].lower(), word) for word in re.split(r"\W+", date)]
    numbers = [int(word) for word in words if len(word) < 4][:2]
    if len(numbers) < 2:
        return None
    fitting = [code for code in ("{}-{}".format(*numbers), "{1}-{0}".format(*numbers)) if _fits(reaction, code)]
    return fitting[0] if len(fitting) == 1 else None


def _fits(reaction: str, code: str) -> bool:
    try:
        step = Step.parse(f"{reaction} {code}")
        return step.touched <= step.reactant_atoms.keys() and plain_smiles(step.outcome) == step.plain_products
    except CurlyarrowError:
        return False
