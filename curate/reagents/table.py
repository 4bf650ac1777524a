"""The one table of reagents and solvents: from a name to a structure, and back."""

import re
import tomllib
from collections import Counter
from difflib import get_close_matches
from enum import StrEnum, auto
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from unicodedata import normalize

from ..molecules.smiles import plain_smiles, read_smiles

_PUNCTUATION = str.maketrans("−–‐⊖⊕′’", "----+''")
_ELEMENTS_AND_COUNTS = re.compile(r"(?:[A-Z][a-z]?|[\d()])+")
_SHORTEST_IN_ANY_CASE = 3  # `co` and `no` could be several things
_NEAR_NAMES, _LEAST_LIKENESS = 3, 0.75


class Role(StrEnum):
    SOLVENT = auto()
    CATION = auto()
    ANION = auto()
    BASE = auto()
    ACID = auto()
    SALT = auto()
    REDUCTANT = auto()
    OXIDANT = auto()
    HALOGENATING = auto()
    COUPLING = auto()
    ELECTROPHILE = auto()
    ORGANOMETALLIC = auto()
    NUCLEOPHILE = auto()
    RADICAL = auto()
    ATMOSPHERE = auto()
    CATALYST = auto()
    LIGAND = auto()


class Reagent(NamedTuple):
    names: tuple[str, ...]
    role: Role
    smiles: str  # as the table spells it
    acts_as: str | None = None  # what stands for a catalyst in a flask

    @property
    def name(self) -> str:
        """The usual one, which is never also a SMILES."""
        return self.names[0]

    @property
    def canonical_smiles(self) -> str:
        return plain_smiles(read_smiles(self.smiles))


@cache
def reagents() -> tuple[Reagent, ...]:
    table = tomllib.loads(files(__package__).joinpath("reagents.toml").read_text("utf-8"))
    return tuple(
        Reagent(tuple(names.split(" | ")), Role(role), **({"smiles": entry} if isinstance(entry, str) else entry))
        for role, entries in table.items()
        for names, entry in entries.items()
    )


def reagent_named(name: str) -> Reagent | None:
    """Subscripts and hyphens are ignored. So is case, except in a formula: CoCl2 is not COCl2."""
    key = name_key(name)
    is_formula = _ELEMENTS_AND_COUNTS.fullmatch(key) and not key.isupper()
    if key in _by_name() or is_formula or len(key) < _SHORTEST_IN_ANY_CASE:
        return _by_name().get(key)
    spelling = _spellings().get(key.casefold())
    return _by_name()[name_key(spelling)] if spelling else None


def near_names(name: str) -> list[str]:
    """Names in the table that it may be a slip for, each of another reagent."""
    keys = get_close_matches(name_key(name).casefold(), _spellings(), _NEAR_NAMES, _LEAST_LIKENESS)
    by_reagent: dict[Reagent | None, str] = {}
    for key in keys:
        by_reagent.setdefault(reagent_named(_spellings()[key]), _spellings()[key])
    return list(by_reagent.values())


def name_of(smiles: str) -> str | None:
    """The usual name of a molecule or a whole salt, given as `plain_smiles` writes it."""
    reagent = _by_structure().get(smiles)
    return reagent.name if reagent else None


def names_in(mixture: str) -> list[str]:
    """For canonical SMILES, each reagent's name, with a salt's ions taken together; and other molecules as they are."""
    left, names = Counter(mixture.split(".")), []
    for smiles in sorted(_by_structure(), key=lambda smiles: -smiles.count(".")):
        while (parts := Counter(smiles.split("."))) <= left:
            left -= parts
            names.append(_by_structure()[smiles].name)
    return [*left.elements(), *names]


def is_solvent(smiles: str) -> bool:
    """For a molecule as `plain_smiles` writes it."""
    return smiles in molecules_with_role(Role.SOLVENT)


@cache
def molecules_with_role(role: Role) -> dict[str, str]:
    """Names by canonical SMILES, in the table's order."""
    return {reagent.canonical_smiles: reagent.name for reagent in reagents() if reagent.role == role}


def name_key(name: str) -> str:
    """Equal for `t-BuOK`, `tert-BuOK` and `tBuOK`, and for `K₂CO₃` and `K2CO3`."""
    name = " ".join(normalize("NFKC", name).translate(_PUNCTUATION).split())
    name = re.sub(r"(tert|sec|iso)-?(?=[Bb]u|Pr)", lambda match: match[1][0], name)
    return re.sub(r"(?<=.)-(?=.)", "", name)  # a hyphen at the end is a charge


@cache
def _by_name() -> dict[str, Reagent]:
    return {name_key(name): reagent for reagent in reagents() for name in reagent.names}


@cache
def _spellings() -> dict[str, str]:
    """Each name as the table writes it, by its key in lower case."""
    return {name_key(name).casefold(): name for reagent in reagents() for name in reagent.names}


@cache
def _by_structure() -> dict[str, Reagent]:
    return {reagent.canonical_smiles: reagent for reagent in reversed(reagents())}  # the first entry wins
