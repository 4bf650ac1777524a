"""Tables of values by SMARTS pattern: the built-in rows, after any that a project adds."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from rdkit import Chem, rdBase

from ..errors import InvalidError
from .smiles import smarts

# What a query may ask of an atom for the answer to depend on `_atom_type` alone.
_ASKS_ONLY_TYPE = {
    *("AtomAnd", "AtomOr", "AtomNull", "AtomType", "AtomAtomicNum", "AtomFormalCharge"),
    *("AtomIsAromatic", "AtomIsAliphatic", "AtomTotalDegree", "AtomHCount"),
}
_LEADING_CONDITION = re.compile(r"\[([^\[\]$]+)[;\]]")
_MAX_MATCHES = 100_000  # RDKit's default of 1,000 could miss the atom asked about in a large molecule


class TableEntry(NamedTuple):
    smarts: str
    value: float
    name: str


class PatternTable:
    def __init__(self, rows: tuple[TableEntry, ...]) -> None:
        self._rows = rows
        self.lowest = min(row.value for row in rows)
        self._by_atom_type: dict[tuple[int, ...], list[tuple[Chem.Mol, TableEntry]]] = {}

    def at(self, mol: Chem.Mol, index: int) -> TableEntry | None:
        """The first row whose pattern starts at this atom."""
        for pattern, row in self._candidates(mol.GetAtomWithIdx(index)):
            if starts_at(mol, pattern, index):
                return row
        return None

    def highest_at(self, mol: Chem.Mol, index: int) -> float:
        """A bound on the atom's value that needs no matching."""
        return max((row.value for _, row in self._candidates(mol.GetAtomWithIdx(index))), default=-math.inf)

    def between(self, mol: Chem.Mol, a: int, b: int) -> TableEntry | None:
        """The first row whose pattern starts with this bond, in either direction."""
        possible = {row for end in (a, b) for _, row in self._candidates(mol.GetAtomWithIdx(end))}
        for row in filter(possible.__contains__, self._rows):
            for match in mol.GetSubstructMatches(smarts(row.smarts), uniquify=False, maxMatches=_MAX_MATCHES):
                if match[:2] in ((a, b), (b, a)):
                    return row
        return None

    def _candidates(self, atom: Chem.Atom) -> list[tuple[Chem.Mol, TableEntry]]:
        kind = _atom_type(atom)
        if kind not in self._by_atom_type:
            rows = (row for row in self._rows if _may_start_at(row.smarts, atom))
            self._by_atom_type[kind] = [(smarts(row.smarts), row) for row in rows]
        return self._by_atom_type[kind]


def starts_at(mol: Chem.Mol, pattern: Chem.Mol, index: int) -> bool:
    matches = mol.GetSubstructMatches(pattern, False, False, False, _MAX_MATCHES)  # keywords would double the cost
    return bool(matches) and any(match[0] == index for match in matches)


def _atom_type(atom: Chem.Atom) -> tuple[int, ...]:
    hydrogens = atom.GetTotalNumHs(True)
    return atom.GetAtomicNum(), atom.GetFormalCharge(), atom.GetIsAromatic(), atom.GetTotalDegree(), hydrogens


def _may_start_at(pattern: str, atom: Chem.Atom) -> bool:
    """False only if no atom of this type can be the pattern's first."""
    first = _query_on_type(pattern)
    return first is None or bool(first.Match(atom))


@cache
def _query_on_type(pattern: str) -> Chem.Atom | None:
    first = smarts(leading_condition(pattern) or pattern).GetAtomWithIdx(0)
    asks = {line.split()[0] for line in first.DescribeQuery().splitlines()}
    return first if asks <= _ASKS_ONLY_TYPE else None


def leading_condition(pattern: str) -> str | None:
    """What the first atom must be whatever is around it, as `[CX4;!H0]` in `[CX4;!H0;$(*C=O)]O`."""
    leading = _LEADING_CONDITION.match(pattern)
    if not leading:
        return None
    return leading[0] if leading[0].endswith("]") else f"{leading[0]}*]"  # `[H]` would not mean what `[H;...]` does


@dataclass(frozen=True)
class Tables:
    acids: PatternTable
    bonds: PatternTable
    sites: PatternTable
    cations: PatternTable
    four_electron_rings: PatternTable


TABLE_NAMES = tuple(field.name for field in fields(Tables))
ProjectRows = tuple[tuple[str, TableEntry], ...]  # each with the name of its table


@cache
def tables_with(project_rows: ProjectRows) -> Tables:
    built_in = tomllib.loads(files(__package__).joinpath("tables.toml").read_text("utf-8"))

    def table(name: str) -> PatternTable:
        own = [row for table_name, row in project_rows if table_name == name]
        rest = [TableEntry(pattern.format(**built_in["groups"]), *others) for pattern, *others in built_in[name]]
        return PatternTable((*own, *rest))

    return Tables(*map(table, TABLE_NAMES))


def read_project_rows(settings: Mapping[str, Any]) -> ProjectRows:
    """The rows that a `[checks]` table adds."""
    rows = []
    for name in TABLE_NAMES:
        entries = settings.get(name, [])
        if not isinstance(entries, list):
            entries = [entries]
        rows += [(name, _read_row(name, entry)) for entry in entries]
    return tuple(rows)


def _read_row(table: str, entry: object) -> TableEntry:
    match entry:
        case [str(pattern), int(value) | float(value), str(name)] if math.isfinite(value):
            with rdBase.BlockLogs():
                query = smarts(pattern)
            if query is None or not query.GetNumAtoms():
                raise InvalidError(f"In [checks] {table}, '{pattern}' is not valid SMARTS.")
            if table == "bonds" and (query.GetNumAtoms() < 2 or not query.GetBondBetweenAtoms(0, 1)):
                raise InvalidError(f"In [checks] bonds, '{pattern}' must start with the two atoms of the bond.")
            return TableEntry(pattern, value, name)
    raise InvalidError(f'Write [checks] {table} as a list of rows like ["SMARTS", 12, "a name"], not {entry!r}.')
