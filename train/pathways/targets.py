"""What a search looks for: structures, formulas and masses."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from rdkit.Chem.SaltRemover import SaltRemover

from ...curate.describe.structures import molecule_bits, tanimoto
from ...curate.errors import InvalidError
from ...curate.molecules.likeness import stereo_agreement
from ...curate.molecules.masses import Formula
from .species import FlaskSpecies, neutral_key, species
from .workup import worked_up

_LEAST_PPM = 10


class StructureMatch(NamedTuple):
    structure: str
    is_exact: bool  # as opposed to a match once both are worked up
    stereo_open: bool  # the target defines a centre that the route does not


@dataclass(frozen=True)
class Structure:
    text: str
    forms: tuple[FlaskSpecies, ...]  # as it was written, and then worked up unless that is a starting material

    @classmethod
    def among(cls, text: str, molecules: Sequence[str], given: Collection[str]) -> Structure:
        """Of a salt's molecules, the largest that is no usual counter-ion. `given` has the flask's neutral keys."""

        def interest(smiles: str) -> tuple[bool, bool, int]:
            mol = species(smiles).mol
            return (
                mol.GetNumAtoms() > 1 and not _is_counter_ion(smiles),
                neutral_key(smiles) not in given,
                mol.GetNumAtoms(),
            )

        main = max(molecules, key=interest)
        forms = [main] if neutral_key(main) in given else [main, worked_up(main)]
        return cls(text, tuple(map(species, forms)))

    def match(self, smiles: str) -> StructureMatch | None:
        for is_exact, wanted in zip((True, False), self.forms, strict=False):
            found = smiles if is_exact else worked_up(smiles)
            if species(found).key == wanted.key and (verdict := stereo_agreement(found, wanted.smiles)) != "differs":
                return StructureMatch(found, is_exact, verdict == "open")
        return None

    def distance(self, other: FlaskSpecies) -> float:
        return 1 - float(tanimoto(molecule_bits(self.forms[0].mol), [molecule_bits(other.mol)])[0])


def _is_counter_ion(smiles: str) -> bool:
    return not _salts().StripMol(species(worked_up(smiles)).mol).GetNumAtoms()


_salts = cache(SaltRemover)


class Composition(NamedTuple):
    text: str
    formula: Formula


class Mass(NamedTuple):
    """An m/z, or the mass of a neutral molecule."""

    text: str
    value: float
    tolerance: float  # Da
    intensity: float | None = None

    @classmethod
    def read(cls, kind: str, text: str, tolerance: str | None = None, intensity: float | None = None) -> Mass:
        """By default the last digit typed may be one out, or a whole number half a unit; but never under 10 ppm."""
        value, decimals = _number(text, "a mass")
        allowed = max(10.0**-decimals if decimals else 0.5, value * _LEAST_PPM / 1e6)
        if tolerance:
            if not (given := re.fullmatch(r"±?\s*(.*?)\s*(ppm|mda|da)", tolerance.strip().lower())):
                raise InvalidError(f"The tolerance '{tolerance[:20]}' has no unit: write one like 5ppm or 0.01Da.")
            allowed = _number(given[1], "a tolerance")[0] * {"ppm": value / 1e6, "mda": 1e-3, "da": 1}[given[2]]
        return cls(f"{kind} {text.strip()}", value, allowed, intensity)


class Targets(NamedTuple):
    structures: dict[str, str]  # SMILES, by the text that was typed
    formulas: list[Composition]
    peaks: list[Mass]
    masses: list[Mass]
    adducts: frozenset[str]

    @property
    def traces(self) -> int:
        """How many are sought among all that the flask makes."""
        return len(self.formulas) + len(self.peaks) + len(self.masses)


def _number(text: str, what: str) -> tuple[float, int]:
    """The value, and how many decimals were typed."""
    if re.fullmatch(r"[1-9],[0-9]{3}", text := text.strip()):
        raise InvalidError(f"The comma in '{text}' could mark thousands or decimals: leave it out, or use a point.")
    written = re.fullmatch(r"([0-9]{1,6}[.,]?[0-9]{0,20}|[.,][0-9]{1,20})([eE][+-]?0?[0-9])?", text)
    if not written or not (value := Decimal(text.replace(",", "."))):
        raise InvalidError(f"'{text[:20]}' is not {what}: write a positive number, such as 231.0742.")
    return float(value), max(0, -int(value.as_tuple().exponent))
