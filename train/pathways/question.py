"""A search as the user asks for it: plain values, which a background job can store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...curate.errors import CurlyarrowError
from ...curate.vocabulary import Mode
from ..presets import DEFAULT_KIND

if TYPE_CHECKING:
    from .targets import Target

_MAX_TARGETS = 2_000
_MZ = "m_z mz_value peak peaks moverz observed_m_z measured_m_z"
_SEARCH_COLUMNS = {
    "id": "name",
    "reactants": "reactant smiles starting_materials",
    "target": "targets product products",
    "formula": "formulas",
    "mz": _MZ,
    "mass": "masses neutral_mass",
}


@dataclass(frozen=True)
class Question:
    reactants: str
    structures: Sequence[str] = ()
    formulas: Sequence[str] = ()
    mzs: Sequence[str] = ()  # as typed, since the digits set the tolerance
    masses: Sequence[str] = ()
    tolerance: str | None = None
    adducts: Sequence[str] = ()  # by default all
    branching: int = 10
    depth: int = 8
    seconds: float = 25
    equivalents: int = 0  # extra ones of each reactant
    model: str = DEFAULT_KIND
    mode: Mode | None = None
    id: str = ""

    def read(self) -> tuple[str, list["Target"]]:
        """The starting mixture and the targets. Raises `CurlyarrowError` if any is faulty."""
        from ...curate.steps.step import reactants_of
        from ..prediction import read_mixture
        from .targets import read_targets

        if not all(limit > 0 for limit in (self.branching, self.depth, self.seconds, self.equivalents + 1)):
            raise CurlyarrowError("The branching, depth and seconds must be above 0, and the equivalents 0 or more.")
        targets = read_targets(self.structures, self.formulas, self.mzs, self.masses, self.tolerance, self.adducts)
        if len(targets) > _MAX_TARGETS:
            raise CurlyarrowError(
                f"There are {len(targets):,} targets, and the limit is {_MAX_TARGETS:,}: drop weak peaks."
            )
        return read_mixture(reactants_of(self.reactants)), targets


def questions_in(file: str, data: bytes, shared: Question) -> dict[int, Question]:
    """By line. A cell may hold several targets, separated by spaces; those of `shared` join every row."""
    from ...curate.formats.lists import named_rows

    return {
        line: replace(
            shared,
            id=row.get("id", str(line)),
            reactants=row.get("reactants", ""),
            structures=[*shared.structures, *row.get("target", "").split()],
            formulas=[*shared.formulas, *row.get("formula", "").split()],
            mzs=[*shared.mzs, *row.get("mz", "").split()],
            masses=[*shared.masses, *row.get("mass", "").split()],
        )
        for line, row in named_rows(file, data, _SEARCH_COLUMNS, {"reactants"})
    }


def peaks_in(file: str, data: bytes) -> list[str]:
    """The m/z values of a peak list. A column named `mass` holds them too, as instruments write it."""
    from ...curate.formats.lists import named_rows
    from .targets import Mass

    peaks = []
    for line, row in named_rows(file, data, {"mz": f"{_MZ} mass", "intensity": "int abundance area height"}, {"mz"}):
        try:
            Mass.read(row.get("mz", ""), None, ())
        except CurlyarrowError as error:
            raise CurlyarrowError(f"{file}:{line}: {error}") from None
        peaks.append(row["mz"])
    return peaks
