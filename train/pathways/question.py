"""A search as the user asks for it: plain values, which a background job can store."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...curate.errors import CurlyarrowError, InvalidError
from ...curate.vocabulary import Mode
from ..presets import DEFAULT_KIND
lazy from ...curate.formats.cells import plain_name
lazy from ...curate.formats.input_file import InputFile
lazy from ...curate.formats.lists import named_rows, readings
lazy from ...curate.formats.peaks import Peak, mz_column, read_peaks
lazy from ...curate.molecules.adducts import read_adducts
lazy from ...curate.molecules.masses import read_formula
lazy from ...curate.reagents.typed import read_flask, read_molecule
lazy from ...curate.steps.step import reactants_of
lazy from ..prediction import read_mixture
lazy from .targets import Composition, Mass, Targets

_MAX_TARGETS = 2_000
_SEARCH_COLUMNS = {  # each with its headers, best first
    "id": "id name",
    "reactants": "reactants reactant starting_materials smiles",
    "target": "target targets product products",
    "formula": "formula formulas",
    "mass": "mass masses neutral_mass",
    "mz": "peaks peak",  # after any header that says m/z
}


class ReadQuestion(NamedTuple):
    """A question's text, as canonical SMILES and numbers."""

    stages: list[str]  # what goes in at each
    excess: list[str]
    targets: "Targets"  # noqa: UP037  # unquoted, it would load RDKit with this class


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
    depth: int = 15
    seconds: float = 25
    equivalents: int = 0  # extra ones of each reactant
    model: str = DEFAULT_KIND
    mode: Mode | None = None
    id: str = ""
    then: Sequence[str] = ()  # later additions, each made once the flask has come to rest
    excess: Sequence[str] = ()  # reagents of the flask that are never used up, as solvents are not
    work_up: bool = True  # products are neutral and free of salts
    impurities: bool = False  # with no target, traces are sought too
    intensities: Sequence[float | None] = ()  # of each of `mzs`, if any are known

    def read(self) -> ReadQuestion:
        """Raises `CurlyarrowError` if anything is faulty."""
        if min(self.branching, self.depth, self.seconds) <= 0 or self.equivalents < 0:
            raise InvalidError("The branching, depth and seconds must be above 0, and the equivalents 0 or more.")
        count = sum(len(set(texts)) for texts in (self.structures, self.formulas, self.mzs, self.masses))
        if count > _MAX_TARGETS:
            raise InvalidError(f"There are {count:,} targets, and the limit is {_MAX_TARGETS:,}: drop weak peaks.")
        targets = Targets(
            {text: read_mixture(read_molecule(text)) for text in self.structures},
            [Composition(text, read_formula(text)) for text in dict.fromkeys(self.formulas)],
            [Mass.read("m/z", text, self.tolerance, intensity) for text, intensity in self._peaks().items()],
            [Mass.read("mass", text, self.tolerance) for text in dict.fromkeys(self.masses)],
            read_adducts(self.adducts),
        )
        stages, excess = (
            [read_mixture(reactants_of(read_flask(text).smiles)) for text in texts]
            for texts in ((self.reactants, *self.then), self.excess)
        )
        return ReadQuestion(stages, excess, targets)

    def _peaks(self) -> dict[str, float | None]:
        """An m/z that is listed twice, as for two retention times, is one peak with the sum of the intensities."""
        if self.intensities and len(self.intensities) != len(self.mzs):
            raise InvalidError(f"There are {len(self.mzs):,} peaks but {len(self.intensities):,} intensities.")
        peaks: dict[str, float | None] = dict.fromkeys(self.mzs)
        for text, intensity in zip(self.mzs, self.intensities, strict=False):
            if intensity is not None:
                if not 0 <= intensity < math.inf:
                    raise InvalidError(f"The intensity at m/z {text[:20]} must be a number from 0.")
                peaks[text] = (peaks[text] or 0) + intensity
        return peaks

    def with_peaks(self, peaks: Sequence[Peak]) -> Question:
        """With those of a peak list after its own."""
        known = self.intensities or [None] * len(self.mzs)
        intensities = [*known, *(peak.intensity for peak in peaks)]
        return replace(
            self,
            mzs=[*self.mzs, *(peak.mz for peak in peaks)],
            intensities=intensities if any(value is not None for value in intensities) else (),
        )


def questions_in(file: str, data: bytes, shared: Question) -> dict[int, Question]:
    """By line. A cell may hold several targets, separated by spaces; those of `shared` join every row."""
    opened = InputFile(file, data)
    if (rows := named_rows(opened, readings(opened), _search_columns)) is None:
        raise InvalidError(f"{file} has no column named reactants: add a header row.")
    return {
        line: replace(
            shared.with_peaks([Peak(line, mz) for mz in row.get("mz", "").split()]),
            id=row.get("id", str(line)),
            reactants=row.get("reactants", ""),
            structures=[*shared.structures, *row.get("target", "").split()],
            formulas=[*shared.formulas, *row.get("formula", "").split()],
            masses=[*shared.masses, *row.get("mass", "").split()],
        )
        for line, row in rows
    }


def _search_columns(cells: Sequence[str]) -> dict[str, int]:
    names, columns = list(map(plain_name, cells)), {}
    for name, headers in _SEARCH_COLUMNS.items():
        if found := [names.index(header) for header in headers.split() if header in names]:
            columns[name] = found[0]
    return columns | mz_column(cells) if "reactants" in columns else {}


def peaks_in(file: str, data: bytes) -> list[Peak]:
    """Of a peak list, with every m/z checked."""
    peaks = read_peaks(InputFile(file, data))
    for peak in peaks:
        try:
            Mass.read("m/z", peak.mz)
        except CurlyarrowError as error:
            raise InvalidError(f"{file}:{peak.line}: {error}") from None
    return peaks
