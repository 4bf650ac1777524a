"""A flask as a chemist types it: SMILES, names and formulas, joined by dots, commas or plus signs."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from ..checks.valence import impossible_atom
from ..errors import UnreadableError
from ..limits import MAX_RECORD_LENGTH
from ..molecules.smiles import plain_smiles, read_smiles
from ..steps.notation import split_notation
from .formulas import formula_smiles
from .table import Role, name_of, near_names, reagent_named

# The commas of 1,4-dioxane and N,N'-dimethylurea.
LOCANTS = r"(?<![\w)\]])(?:\d{1,2}['′’]?(?:,\d{1,2}['′’]?)+|N(?:,[NO]['′’]?)+)-"
_WORD = re.compile(
    rf"""(?:{LOCANTS}
    | \[[^\[\]]*\] | \([^()]*\)
    | (?<![\w)\]])\d+\.\d+ | \b(?:aq|cat|conc|dil|sat|anh|eq|equiv)\.(?=\s)
    | (?<=[^\s.,;+])\+(?=\s*(?:$|[.,;+]))  # a charge, as in H3O+
    | [^.,;+\n]
    )+""",
    re.VERBOSE,
)
_ARROW = re.compile(r"(?<!-)>|>(?=>)")  # `->` is a dative bond, but OH->> ends in a charge
_WRITTEN_ARROW = re.compile(r"→|⟶|(?<=\s)-{1,2}>(?=\s)")
_SMILES_SIGNS = re.compile(r"(?:[BCNOPSFIbcnops*\d@\-=#$:/\\%()<>]++|(?<=C)l|(?<=B)r|\[[^\[\]\s]*\])++")
_LONGEST_LOOKALIKE = 12  # characters of a formula that is all SMILES signs, as SOCl2 and BnBr are
_LONGEST_NAME = 200  # characters, with room for an amount and a long SMILES
_ADDUCT_SIGN = re.compile(r"[·•∙⋅]")
_SLASH = re.compile(r"/(?!C$)")  # but not that of Pd/C
_AMOUNT = r"\d+(?:\.\d+)?\s*(?:equiv\.?|eq\.?|mol\s?%|%|mmol|mol|m?[gL]|atm|bar|[MN])"
_QUALITY = r"(?:aq|cat|conc|dil|sat|anh)\.?|aqueous|anhydrous|dry|excess"
_BRACKETED = rf"\((?:(?:{_AMOUNT}|{_QUALITY})(?: in [^()]+)?|\d+(?::\d+)+)\)"  # (2 equiv), (1 M in THF), (4:1)
_QUALIFIER = re.compile(rf"^(?:{_AMOUNT}|{_QUALITY})\s+|\s(?:{_AMOUNT}|{_QUALITY})$|\s?{_BRACKETED}$")
_JOINING_WORD = re.compile(r"\s(?:and|in|with)\s(?![^()]*\))")
_COUNT = re.compile(r"([2-9])(\s*)(\S.*)")
_CONDITION = re.compile(r"rt|RT|reflux|heat|Δ|h[vν]|[-−]?\d+\s*(?:[°º]\s?C|(?<=\s)C|h|min)")


class Ingredient(NamedTuple):
    typed: str
    smiles: str  # empty for what is left out
    remark: str | None = None  # on a reading that the user may not expect


class TypedFlask(NamedTuple):
    smiles: str  # SMILES that was typed without names stays as it was, with any block or arrows after it
    sides: Sequence[Sequence[Ingredient]]  # one, or a reaction's reactants, agents and products

    @property
    def ingredients(self) -> list[Ingredient]:
        return [each for side in self.sides for each in side]

    @property
    def contents(self) -> list[Ingredient]:
        """Without a reaction's products."""
        return [each for side in self.sides[:2] for each in side]

    @property
    def names(self) -> list[Ingredient]:
        """What was not typed as SMILES."""
        return [each for each in self.ingredients if each.smiles and each.smiles != each.typed]

    @property
    def remarks(self) -> list[str]:
        return list(dict.fromkeys(each.remark for each in self.ingredients if each.remark))


def read_flask(text: str) -> TypedFlask:
    """Of a flask, or of each side of a reaction. Text that is both a name and a SMILES is SMILES."""
    if len(text) > MAX_RECORD_LENGTH:
        raise UnreadableError(f"The text has {len(text):,} characters; the limit is {MAX_RECORD_LENGTH:,}.")
    text = _WRITTEN_ARROW.sub(">>", text)
    if words_by_side := _smiles_in(text):
        return TypedFlask(text, [list(map(_as_smiles, words)) for words in words_by_side])
    try:
        sides = [_read_side(side) for side in _ARROW.split(text.strip())]
    except UnreadableError:
        if _is_smiles(text.strip()):  # with a ring that closes across a dot
            return TypedFlask(text, [[Ingredient(text, text)]])
        raise
    mixtures = [".".join(each.smiles for each in side if each.smiles) for side in sides]
    if not mixtures[0]:
        raise UnreadableError(f"'{_shortened(text)}' names no reactant.")
    return TypedFlask(">".join(mixtures), sides)


def is_reaction(text: str) -> bool:
    """Whether it has an arrow, be it `>>`, `→` or ` -> `."""
    return bool(_ARROW.search(text) or _WRITTEN_ARROW.search(text))


def read_molecule(text: str) -> str:
    """One SMILES, name or formula. A catalyst keeps its ligands."""
    text = text.strip()
    if _is_smiles(text):
        return text
    if reagent := reagent_named(text):
        return reagent.smiles
    if smiles := formula_smiles(text):
        return smiles
    raise _unknown(text)


def _smiles_in(text: str) -> list[list[str]] | None:
    """By side, the molecules of a text that has no names."""
    if ">" not in text and all(map(_passes_for_smiles, words := text.split("."))):
        return [words]
    notation = split_notation(text)
    sides = [[word for word in side.split(".") if word] for side in _ARROW.split(notation.smiles)]
    has_stray_text = notation.rest and not notation.block and ">" not in notation.smiles
    return sides if not has_stray_text and all(map(_passes_for_smiles, chain(*sides))) else None


def _read_side(text: str) -> list[Ingredient]:
    words = [word.strip() for word in _WORD.findall(text) if word.strip()]
    ingredients = [each for word in words for each in _read_word(word)]
    roles = [reagent.role if (reagent := reagent_named(each.typed)) else None for each in ingredients]
    if Role.CATALYST not in roles:
        return ingredients
    return [
        Ingredient(each.typed, "", f"{each.typed} is left out: mechanisms are drawn on the bare metal.")
        if role == Role.LIGAND
        else each
        for each, role in zip(ingredients, roles, strict=True)
    ]


def _read_word(word: str) -> Iterator[Ingredient]:
    if _is_smiles(word):
        yield _as_smiles(word)
    elif len(word) > _LONGEST_NAME:
        raise _unknown(word)
    elif named := _as_name(word):
        yield named
    elif _CONDITION.fullmatch(word):
        yield Ingredient(word, "", f"'{word}' is not used: the models know no conditions.")
    elif qualifier := _QUALIFIER.search(word):
        yield from _read_word(word.replace(qualifier[0], "", 1))
        yield _as_qualifier(qualifier[0].strip(" ()"))
    elif len(parts := _JOINING_WORD.split(word)) > 1 or len(parts := _ADDUCT_SIGN.split(word)) > 1:
        for part in filter(None, parts):
            yield from _read_word(part.strip())
    elif molecules := _as_several(word):
        yield from molecules
    elif all(names := [_as_name(part.strip()) for part in _SLASH.split(word)]):
        yield from filter(None, names)
    else:
        raise _unknown(word)


@lru_cache(maxsize=4096)
def _as_short_smiles(word: str) -> Ingredient:
    reagent = reagent_named(word)
    if not reagent or word not in reagent.names:
        return Ingredient(word, word)
    mol = read_smiles(word)
    if (smiles := plain_smiles(mol)) == reagent.canonical_smiles:
        return Ingredient(word, word)
    meaning = name_of(smiles) or CalcMolFormula(mol)
    advice = f"For {reagent.name}, write that"
    if reagent_named(word.lower()):
        advice += f" or {word.lower()}"
    return Ingredient(word, word, f"{word} is read as SMILES, for {meaning}. {advice}.")


def _as_smiles(word: str) -> Ingredient:
    return Ingredient(word, word) if len(word) > _LONGEST_LOOKALIKE else _as_short_smiles(word)


def _as_name(word: str) -> Ingredient | None:
    if not (reagent := reagent_named(word)):
        smiles = formula_smiles(word)
        return Ingredient(word, smiles) if smiles else None
    if reagent.acts_as:
        remark = f"{word} acts as {reagent.acts_as}: mechanisms are drawn on the active metal, without its ligands."
        return Ingredient(word, reagent.acts_as, remark)
    return Ingredient(word, reagent.smiles)


def _as_several(word: str) -> list[Ingredient]:
    """For `2 MeI` or `3H2O`. SMILES needs the space, as `2CC` is likelier to be a slip."""
    if not (match := _COUNT.fullmatch(word)):
        return []
    count, space, rest = match.groups()
    if _is_smiles(rest):
        return [_as_smiles(rest)] * int(count) if space else []
    return [named] * int(count) if (named := _as_name(rest)) else []


def _as_qualifier(word: str) -> Ingredient:
    if word.startswith("aq"):
        return Ingredient(word, "O")
    return Ingredient(word, "", f"'{word}' is not used: the models know no amounts or grades.")


def _passes_for_smiles(word: str) -> bool:
    """Without the cost of reading a long one, which whoever uses it will do."""
    return bool(_SMILES_SIGNS.fullmatch(word)) and (len(word) > _LONGEST_LOOKALIKE or _is_smiles(word))


@lru_cache(maxsize=4096)  # solvents and reagents come again and again
def _is_smiles(word: str) -> bool:
    try:
        mol = read_smiles(word)
    except UnreadableError:
        return False
    return not (reagent_named(word) and impossible_atom(mol))  # NFSI would have a fluorine with two bonds


def _unknown(word: str) -> UnreadableError:
    problem = f"'{_shortened(word)}' is neither valid SMILES nor a known name."
    if _SMILES_SIGNS.fullmatch(word):
        try:
            read_smiles(word)
        except UnreadableError as error:
            problem = str(error)
    if " then " in word:
        return UnreadableError(f"{problem} Give what follows 'then' apart, as a later addition.")
    if near := near_names(word):
        return UnreadableError(f"{problem} Did you mean {' or '.join(near)}?")
    if " " in word:
        return UnreadableError(f"{problem} Join molecules with '.', ',' or '+', and leave out other text.")
    return UnreadableError(problem)


def _shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."
