"""Telling what a cell holds: a step, an arrow code, a split, or text that a spreadsheet would misread."""

import re
from functools import lru_cache
from unicodedata import normalize

from ..limits import MAX_RECORD_LENGTH
from ..molecules.tokens import ATOM
from ..steps.notation import split_notation
from ..vocabulary import Split

_ARROW = r"\d+(?: *, *\d+)? *[=-] *\d+(?: *, *\d+)?"
ARROW_CODE = re.compile(rf"(?:{_ARROW}(?:[ ,]*; *{_ARROW})*[ ,;]*|overall)")
_SMILES = rf"(?:{ATOM.pattern}|->|<-|[\d()=#$:/\\.%-])+"
_REACTION = re.compile(rf"{_SMILES}>(?:{_SMILES})?>{_SMILES}")
_MECHSMILES = re.compile(rf"{_SMILES}\|\([\dhv(), ;]+\)")
_LIKE_A_STEP = re.compile(r"[^\s>-]>\S*>[^\s>]|\S\s*>>\s*[^\s>]|\S\s+>\s*[^\s>][^>]*>\s+\S|\]\S*\|\(")
_MISTYPED_ARROWS = re.compile(r"\d\s*=\s*\w|=\d+\s*[,;]\s*\d|^(?!#?\d+$)[^A-Za-z]*$|^\d+,\d+-\d|^\d+-\d+,\d")
_SPACED_ARROW = re.compile(r"\d+\s*[,=]\s*\d+\s*($|[;=])")

_SPLIT_WORDS = {
    Split.TRAIN: "train training trained trn",
    Split.VAL: "val valid validation validate validating dev devel development",
    Split.TEST: "test testing tst holdout heldout",
}
_SPLITS = {word: split for split, words in _SPLIT_WORDS.items() for word in words.split()}

# The start of a cell that a spreadsheet would run as a formula or turn into a date. A negative number is harmless.
SPREADSHEET_TRAP = r"[=+@\t\r]|-[^0-9]|-[0-9.]+[^0-9.]|[0-9]+[-/][0-9]"
_GUARDED = re.compile(f"'+(?:{SPREADSHEET_TRAP})")


def plain_name(header: str) -> str:
    return re.sub(r"\W+", "_", normalize("NFKC", header).lower()).strip("_")


def is_step(text: str) -> bool:
    """Whether the text is a reaction in the letters of SMILES, with nothing after it but arrows."""
    if len(text) > MAX_RECORD_LENGTH or not holds_step(text):
        return False
    smiles, _, rest = split_notation(text)
    if _REACTION.fullmatch(smiles):
        return not rest or bool(ARROW_CODE.fullmatch(rest))
    return bool(_MECHSMILES.fullmatch(text.strip()))


def holds_step(text: str) -> bool:
    """Looser than `is_step`, so that a damaged step still marks its row as data."""
    return (">" in text or "|" in text) and bool(_LIKE_A_STEP.search(text[:MAX_RECORD_LENGTH]))


def is_ranking(text: str) -> bool:
    """Whether text that holds a step could as well be a remark such as `I>Br>Cl`."""
    return not any(mark in text for mark in (">>", "[", "=", ".", "("))


def split_title(text: str) -> tuple[str, str]:
    """A step, and the name that follows it as in a SMILES file. Mistyped arrows and stray molecules are no name."""
    smiles, _, rest = split_notation(text[:MAX_RECORD_LENGTH])
    if not rest or len(text) > MAX_RECORD_LENGTH or ARROW_CODE.fullmatch(rest) or not _REACTION.fullmatch(smiles):
        return text, ""
    arrows = re.match(rf"(?i:{ARROW_CODE.pattern})(?:(?<=\s)|\s+|$)", rest)
    title = rest[arrows.end() :] if arrows else rest
    first_word = "".join(title.split()[:1])
    is_molecule = re.fullmatch(_SMILES, title) and ATOM.search(title) and (len(title) < 3 or not title[-1].isdigit())
    if not title or is_molecule or _MISTYPED_ARROWS.search(first_word) or _SPACED_ARROW.match(title):
        return text, ""
    return text.rstrip().removesuffix(title).rstrip(), title


@lru_cache(64)  # a column holds few different words
def read_split(cell: str) -> Split | None:
    """None unless it is certain, since a wrong guess could put a held-out step into training."""
    return _SPLITS.get(re.sub(r"(data|dataset|set|split)$", "", plain_name(cell).replace("_", "")))


def unguarded(cell: str) -> str:
    """Without the apostrophe that export puts before a spreadsheet trap."""
    return cell[1:] if _GUARDED.match(cell) else cell
