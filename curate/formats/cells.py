"""Telling what a cell holds: a step, an arrow code, a header, or text that a spreadsheet would misread."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from ..limits import MAX_RECORD_LENGTH

_ARROW = r"\d+(?: *, *\d+)? *[=-] *\d+(?: *, *\d+)?"
ARROW_CODE = re.compile(rf"(?:{_ARROW}(?:[ ,]*; *{_ARROW})*[ ,;]*|overall)")
_SMILES = r"[\w@+\-\[\]()=#$:/\\.%*<]"
_REACTION = rf"{_SMILES}+>{_SMILES}*>[\w@+\-\[\]()=#$:/\\.%*<>]+(?: \|[^|]*\|)?"
STEP = re.compile(rf"{_REACTION}(?:\s+{ARROW_CODE.pattern})?|{_SMILES}+\|\([\d(), ;]+\)", re.ASCII)

_ALIASES = {
    "reaction": "reaction rxn smirks reaction_smiles rxn_smiles smirks_and_arrow_codes mech_smi mechsmiles step smiles",
    "arrows": "arrows arrow arrow_code arrow_codes arrow_pushing",
    "reactants": "reactants reactant",
    "products": "products product",
    "source": "source electron_source",
    "sink": "sink electron_sink",
    "split": "split",
    "conditions": "conditions condition",
    "citation": "citation reference ref",
    "notes": "notes note comment comments",
    "mechanism": "mechanism mechanism_name",
    "licence": "licence license",
    "step_number": "step_number step_no step_index",
}
NAMED_METADATA = ("conditions", "citation", "notes", "mechanism", "step_number", "tags", "origin", "licence")
# The start of a cell that a spreadsheet would run as a formula or turn into a date. A negative number is harmless.
SPREADSHEET_TRAP = r"[=+@\t\r]|-[^\d]|-[\d.]+[^\d.]|\d+[-/]\d"
_GUARD = re.compile(f"^'('*(?:{SPREADSHEET_TRAP}))")
_CANONICAL = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}


def plain_name(header: str) -> str:
    return re.sub(r"\W+", "_", normalize("NFKC", header).lower()).strip("_")


def column_name(header: str) -> str:
    return _CANONICAL.get(plain_name(header), plain_name(header))


def is_header(cells: Iterable[str]) -> bool:
    names = {column_name(cell) for cell in cells}
    return "reaction" in names or {"reactants", "products"} <= names


def holds_step(text: str) -> bool:
    """Looser than `STEP`, so that a damaged step still marks its row as data."""
    return bool(re.search(r"[^\s>-]>\S*>[^\s>]|\]\S*\|\(", text[:MAX_RECORD_LENGTH]))


def unguarded(cell: str) -> str:
    """Without the apostrophe that export puts before a spreadsheet trap."""
    return _GUARD.sub(r"\1", cell)
