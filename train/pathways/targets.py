"""What a search looks for: structures, formulas and masses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from rdkit import Chem

from ...curate.describe.structures import molecule_bits, tanimoto
from ...curate.errors import InvalidError
from ...curate.molecules.likeness import species_key, stereo_agreement
from ...curate.molecules.masses import ADDUCTS, AS_IT_IS, Formula, formula_of, monoisotopic_mass, peaks_of, read_formula
from ...curate.molecules.smiles import read_smiles
from ..prediction import read_mixture

_LEAST_PPM = 10


@dataclass(frozen=True)
class Species:
    """One molecule that a search has met."""

    smiles: str

    @cached_property
    def mol(self) -> Chem.Mol:
        return read_smiles(self.smiles)

    @cached_property
    def key(self) -> str:
        return species_key(self.smiles)

    @cached_property
    def formula(self) -> Formula:
        return formula_of(self.mol)

    @cached_property
    def peaks(self) -> dict[str, float]:
        return peaks_of(self.mol)


class Match(NamedTuple):
    structure: str
    adduct: str | None = None
    error_ppm: float | None = None
    error_da: float | None = None
    stereo_open: bool = False  # the target defines a centre that the route does not


@dataclass(frozen=True)
class Structure:
    """Of several molecules, such as a salt's, the largest is sought and the others must be beside it."""

    text: str
    main: Species
    beside: frozenset[str]

    @classmethod
    def read(cls, text: str) -> "Structure":
        main, *others = sorted(map(Species, read_mixture(text).split(".")), key=lambda s: -s.mol.GetNumAtoms())
        return cls(text, main, frozenset(other.key for other in others))

    def match(self, species: Species) -> Match | None:
        if species.key != self.main.key or (verdict := stereo_agreement(species.smiles, self.main.smiles)) == "differs":
            return None
        return Match(species.smiles, stereo_open=verdict == "open")

    def distance(self, species: Species) -> float:
        ours, theirs = (molecule_bits(each.mol) for each in (self.main, species))
        return 1 - float(tanimoto(ours, [theirs])[0])


@dataclass(frozen=True)
class Composition:
    text: str
    formula: Formula
    beside: frozenset[str] = frozenset()

    def match(self, species: Species) -> Match | None:
        return Match(species.smiles) if species.formula == self.formula else None

    def distance(self, species: Species) -> float:
        ours, theirs = dict(self.formula[0]), dict(species.formula[0])
        return sum(abs(ours.get(element, 0) - theirs.get(element, 0)) for element in ours | theirs)


@dataclass(frozen=True)
class Mass:
    text: str
    value: float
    tolerance: float  # Da
    adducts: Sequence[str]  # none for a neutral mass
    beside: frozenset[str] = frozenset()

    @classmethod
    def read(cls, text: str, tolerance: str | None, adducts: Sequence[str]) -> "Mass":
        """By default the last digit typed may be one out, or a whole number half a unit; but never under 10 ppm."""
        value, decimals = _number(text, "a mass")
        allowed = max(10.0**-decimals if decimals else 0.5, value * _LEAST_PPM / 1e6)
        if tolerance:
            if not (given := re.fullmatch(r"±?\s*(.*?)\s*(ppm|mda|da)", tolerance.strip().lower())):
                raise InvalidError(f"The tolerance '{tolerance[:20]}' has no unit: write one like 5ppm or 0.01Da.")
            allowed = _number(given[1], "a tolerance")[0] * {"ppm": value / 1e6, "mda": 1e-3, "da": 1}[given[2]]
        return cls(f"{'m/z' if adducts else 'mass'} {text.strip()}", value, allowed, adducts)

    def _errors(self, species: Species) -> list[tuple[float, str]]:
        if not self.adducts:
            return [] if species.formula[1] else [(self.value - monoisotopic_mass(species.mol), "M")]
        return [(self.value - peak, adduct) for adduct, peak in species.peaks.items() if adduct in self.adducts]

    def match(self, species: Species) -> Match | None:
        if self.distance(species) > self.tolerance:
            return None
        error, adduct = min(self._errors(species), key=lambda entry: abs(entry[0]))
        return Match(species.smiles, adduct, round(1e6 * error / self.value, 1), round(error, 5))

    def distance(self, species: Species) -> float:
        return min((abs(error) for error, _ in self._errors(species)), default=1e9)


Target = Structure | Composition | Mass


def read_targets(
    structures: Iterable[str],
    formulas: Iterable[str],
    mzs: Iterable[str],
    masses: Iterable[str],
    tolerance: str | None,
    adducts: Sequence[str],
) -> list[Target]:
    ions = list(map(_adduct, adducts)) or [*ADDUCTS, AS_IT_IS]
    return [
        *map(Structure.read, dict.fromkeys(structures)),
        *(Composition(text, read_formula(text)) for text in dict.fromkeys(formulas)),
        *(Mass.read(text, tolerance, ions) for text in dict.fromkeys(mzs)),
        *(Mass.read(text, tolerance, ()) for text in dict.fromkeys(masses)),
    ]


def _adduct(text: str) -> str:
    def bare(name: str) -> str:
        return re.sub(r"[\[\]\s]", "", name.replace("−", "-")).lower().rstrip("+-").removeprefix("m").lstrip("+")

    if not (found := {bare(name): name for name in (*ADDUCTS, AS_IT_IS)}.get(bare(text))):
        raise InvalidError(f"'{text[:20]}' is not an adduct: choose from {', '.join(ADDUCTS)} and {AS_IT_IS}.")
    return found


def _number(text: str, what: str) -> tuple[float, int]:
    """The value, and how many decimals were typed."""
    if re.fullmatch(r"[1-9],[0-9]{3}", text := text.strip()):
        raise InvalidError(f"The comma in '{text}' could mark thousands or decimals: leave it out, or use a point.")
    written = re.fullmatch(r"([0-9]{1,6}[.,]?[0-9]{0,20}|[.,][0-9]{1,20})([eE][+-]?0?[0-9])?", text)
    if not written or not (value := Decimal(text.replace(",", "."))):
        raise InvalidError(f"'{text[:20]}' is not {what}: write a positive number, such as 231.0742.")
    return float(value), max(0, -int(value.as_tuple().exponent))
