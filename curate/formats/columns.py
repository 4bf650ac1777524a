"""Which column of a table is which: as the user says, else as its header says, else by what it holds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ..errors import InvalidError, Remedy
from ..steps.notation import split_notation
from ..vocabulary import Level
from .cells import ARROW_CODE, holds_step, is_ranking, is_step, plain_name, read_split
from .headers import DERIVED, NAMED_METADATA, column_name

# Whatever these hold, it is not the step.
_FREE_TEXT = {*NAMED_METADATA, "metadata", "remark", "remarks", "description", "title", "observations"}
_REACTION_WORDS = {"reaction", "rxn", "smirks", "smiles"}
_MAY_BE_SPLITS = {"", "set", "subset", "dataset", "data_set", "partition", "fold", "usage", "use", "group", "type"}


@dataclass(frozen=True)
class ColumnChoice:
    """What the user says of a file. A column is named by its header or its number from 1."""

    reaction: str | None = None
    arrows: str | None = None
    level: Level | None = None


@dataclass(frozen=True)
class Columns:
    roles: dict[str, int]  # the columns that are not metadata
    names: list[str]  # each column's field in the metadata, or "" if it has none
    is_export: bool  # curlyarrow wrote the table


def find_columns(file: str, titles: Sequence[str], rows: list[list[str]], choice: ColumnChoice) -> Columns:
    """From the header, if there is one, and a sample of rows with their cells stripped."""
    sample = _Sample(file, list(titles) or [""] * max(map(len, rows), default=1), rows)
    roles = _reaction_columns(sample, choice.reaction)
    roles |= _arrows_column(sample, choice.arrows, roles)
    roles |= _split_column(sample)
    roles |= _label_columns(sample, has_header=bool(titles))
    is_export = "core_key" in sample.names
    return Columns(roles, _field_names(sample.headers, set(roles.values()), is_export), is_export)


class _Sample:
    def __init__(self, file: str, headers: list[str], rows: list[list[str]]) -> None:
        self.file, self.headers = file, headers
        self.names = list(map(column_name, headers))
        self.columns: list[list[str]] = [[] for _ in headers]  # the cells that are not empty
        for row in rows:
            for column, cell in zip(self.columns, row, strict=False):
                if cell:
                    column.append(cell)

    def named(self, name: str) -> list[int]:
        return [column for column, own in enumerate(self.names) if own == name]

    def count(self, column: int, test: Callable[[str], object]) -> int:
        return sum(bool(test(cell)) for cell in self.columns[column])

    def mostly(self, test: Callable[[str], object], among: Iterable[int] | None = None) -> list[int]:
        if among is None:
            among = (column for column, name in enumerate(self.names) if name not in _FREE_TEXT)
        return [i for i in among if self.columns[i] and 2 * self.count(i, test) >= len(self.columns[i])]

    def chosen(self, name: str) -> int:
        for column, header in enumerate(self.headers):
            if name == str(column + 1) or plain_name(name) == plain_name(header):
                return column
        listing = self.listing(range(len(self.headers)))
        raise InvalidError(f"{self.file} has no column '{name}': choose one of {listing}.")

    def listing(self, columns: Iterable[int]) -> str:
        return ", ".join(f"'{self.headers[i]}'" if self.headers[i] else str(i + 1) for i in columns)


def _reaction_columns(sample: _Sample, choice: str | None) -> dict[str, int]:
    if choice:
        return {"reaction": sample.chosen(choice)}
    # A column named `reaction` or `step` may hold only names or numbers.
    named = sample.named("reaction")
    found = sample.mostly(holds_step, named) or [column for column in named if sample.count(column, is_step)]
    if not found and sample.named("reactants") and sample.named("products") and not _has_whole_reactions(sample):
        return {side: sample.named(side)[0] for side in ("reactants", "products")}
    found = found or _fullest(sample, sample.mostly(holds_step)) or named[:1]
    if not found and (overall := sample.mostly(is_step, sample.named("overall"))):
        found = overall
    if len(found) > 1:
        found = sample.mostly(_has_arrows, found) or found
        found = [i for i in found if _REACTION_WORDS.intersection(plain_name(sample.headers[i]).split("_"))] or found
    if len(found) > 1:
        raise InvalidError(
            f"{sample.file} has reactions in columns {sample.listing(found)}: say which to read.", Remedy.NAME_COLUMN
        )
    if not found:
        raise InvalidError(f"{sample.file} has no column of reactions (reactants>>products).", Remedy.NAME_COLUMN)
    return {"reaction": found[0]}


def _has_whole_reactions(sample: _Sample) -> bool:
    """Whether some column has a real reaction wherever there are reactants, which may then be only names."""
    rows = len(sample.columns[sample.named("reactants")[0]])
    return any(
        sample.count(i, lambda cell: is_step(cell) and not is_ranking(cell)) >= rows for i in sample.mostly(is_step)
    )


def _fullest(sample: _Sample, columns: list[int]) -> list[int]:
    """Without the columns in which a remark such as `I>Br>Cl` only looks like a reaction."""
    for test in (is_step, lambda cell: holds_step(cell) and not is_ranking(cell)):
        counts = {column: sample.count(column, test) for column in columns}
        columns = [column for column in columns if 2 * counts[column] >= max(counts.values())]
    return columns


def _has_arrows(cell: str) -> bool:
    return "|(" in cell or bool(ARROW_CODE.fullmatch(split_notation(cell).rest))


def _arrows_column(sample: _Sample, choice: str | None, roles: dict[str, int]) -> dict[str, int]:
    found = [sample.chosen(choice)] if choice else sample.named("arrows")
    if not found and not sample.mostly(_has_arrows, roles.values()):
        found = sample.mostly(lambda cell: ARROW_CODE.fullmatch(cell) and ("=" in cell or ";" in cell))
    return {"arrows": found[0]} if found else {}


def _split_column(sample: _Sample) -> dict[str, int]:
    possible = (column for column, name in enumerate(sample.names) if name in _MAY_BE_SPLITS)
    found = sample.named("split") or sample.mostly(read_split, possible)
    return {"split": found[0]} if found else {}


def _label_columns(sample: _Sample, has_header: bool) -> dict[str, int]:
    found = sample.named("source")[:1] + sample.named("sink")[:1]
    if not has_header:
        found = sample.mostly(lambda cell: ":1]" in cell and not holds_step(cell))
    # Alone, "source" more likely says where a step came from.
    return {"source": found[0], "sink": found[1]} if len(found) == 2 else {}


def _field_names(headers: list[str], taken: set[int], is_export: bool) -> list[str]:
    names: list[str] = []
    for column, header in enumerate(headers):
        name = column_name(header)
        if name == "reaction":
            name = "step_number" if plain_name(header) == "step" else plain_name(header)
        if column in taken or (is_export and name in DERIVED):
            name = ""
        elif not name or name in names:
            name = f"{plain_name(header) or 'column'}_{column + 1}"
        names.append(name)
    return names
