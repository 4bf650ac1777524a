"""A search as the user asks for it: plain values, which a background job can store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...curate.errors import CurlyarrowError, InvalidError
from ...curate.vocabulary import Mode
from ..presets import DEFAULT_KIND

if TYPE_CHECKING:
    from .targets import Target

_MAX_TARGETS = 2_000
_SEARCH_COLUMNS = {  # each with its headers, best first
    "id": "id name",
    "reactants": "reactants reactant starting_materials smiles",
    "target": "target targets product products",
    "formula": "formula formulas",
    "mass": "mass masses neutral_mass",
    "mz": "peaks peak",  # after any header that says m/z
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
    depth: int = 15
    seconds: float = 25
    equivalents: int = 0  # extra ones of each reactant
    model: str = DEFAULT_KIND
    mode: Mode | None = None
    id: str = ""
    then: Sequence[str] = ()  # later additions, each made once the flask has come to rest

    def read(self) -> tuple[list[str], list["Target"]]:
        """What is added at each stage, and the targets. Raises `CurlyarrowError` if any is faulty."""
        from ...curate.reagents.typed import read_flask
        from ...curate.steps.step import reactants_of
        from ..prediction import read_mixture
        from .targets import read_targets

        if not all(limit > 0 for limit in (self.branching, self.depth, self.seconds, self.equivalents + 1)):
            raise InvalidError("The branching, depth and seconds must be above 0, and the equivalents 0 or more.")
        targets = read_targets(self.structures, self.formulas, self.mzs, self.masses, self.tolerance, self.adducts)
        if len(targets) > _MAX_TARGETS:
            raise InvalidError(
                f"There are {len(targets):,} targets, and the limit is {_MAX_TARGETS:,}: drop weak peaks."
            )
        stages = [read_flask(stage).smiles for stage in (self.reactants, *self.then)]
        return [read_mixture(reactants_of(stage)) for stage in stages], targets


def questions_in(file: str, data: bytes, shared: Question) -> dict[int, Question]:
    """By line. A cell may hold several targets, separated by spaces; those of `shared` join every row."""
    from ...curate.formats.input_file import InputFile
    from ...curate.formats.lists import named_rows, readings

    opened = InputFile(file, data)
    if (rows := named_rows(opened, readings(opened), _search_columns)) is None:
        raise InvalidError(f"{file} has no column named reactants: add a header row.")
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
        for line, row in rows
    }


def _search_columns(cells: Sequence[str]) -> dict[str, int]:
    from ...curate.formats.cells import plain_name
    from ...curate.formats.peaks import mz_column

    names, columns = list(map(plain_name, cells)), {}
    for name, headers in _SEARCH_COLUMNS.items():
        if found := [names.index(header) for header in headers.split() if header in names]:
            columns[name] = found[0]
    return columns | mz_column(cells) if "reactants" in columns else {}


def peaks_in(file: str, data: bytes) -> list[str]:
    """The m/z values of a peak list."""
    from ...curate.formats.input_file import InputFile
    from ...curate.formats.peaks import read_peaks
    from .targets import Mass

    peaks = read_peaks(InputFile(file, data))
    for line, value in peaks:
        try:
            Mass.read(value, None, ())
        except CurlyarrowError as error:
            raise InvalidError(f"{file}:{line}: {error}") from None
    return [value for _, value in peaks]
