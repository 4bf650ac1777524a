"""Implausible species, from a table of rules that a project can extend or switch off."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from rdkit import Chem, rdBase

from ..errors import InvalidError
from ..molecules.smiles import same_molecule, smarts
from ..molecules.tables import TABLE_NAMES, ProjectRows, Tables, leading_condition, read_project_rows, tables_with
from ..steps.step import Step
from .findings import ERROR_CODES, WARNING_CODES, Finding, refs
from .valence import sides_of


@dataclass(frozen=True)
class Rule:
    code: str
    message: str
    smarts: str
    beside: str = ""
    side: str = ""
    hint: str = ""

    def atoms_in(self, mol: Chem.Mol) -> tuple[int, ...]:
        if not self.beside:
            return tuple(mol.GetSubstructMatch(smarts(self.smarts)))
        for first in mol.GetSubstructMatches(smarts(self.smarts)):
            for second in mol.GetSubstructMatches(smarts(self.beside)):
                if not same_molecule(mol, first[0], second[0]):
                    return (*first, *second)
        return ()

    def finding_in(self, step: Step) -> Finding | None:
        for side, mol in sides_of(step):
            if self.side in ("", side) and (atoms := self.atoms_in(mol)):
                return Finding(self.code, self.message, refs(side, map(mol.GetAtomWithIdx, atoms)))
        return None

    def may_clash_with(self, molecule: Chem.Mol) -> bool:
        """Whether the molecule is one half of a pair that the rule forbids."""
        if not self.beside:
            return False
        return any(molecule.HasSubstructMatch(smarts(half)) for half in (self.smarts, self.beside))

    def is_made(self, reactants: Chem.Mol, products: Chem.Mol) -> bool:
        if self.side == "reactants":
            return False
        if self.beside:
            return bool(self.atoms_in(products)) and not self.atoms_in(reactants)
        made = products.GetSubstructMatches(smarts(self.smarts))
        return bool(made) and len(made) > len(reactants.GetSubstructMatches(smarts(self.smarts)))


@dataclass(frozen=True)
class Rules:
    species: tuple[Rule, ...] = ()
    off: tuple[str, ...] = ()  # warning codes that are not reported
    rows: ProjectRows = ()  # added to the plausibility tables

    @property
    def tables(self) -> Tables:
        return tables_with(self.rows)

    def species_possible_in(self, *mols: Chem.Mol) -> list[Rule]:
        """Most molecules have no atom at which any rule could start, which one search shows."""
        screen, unscreened = _screen(self._patterns)
        if any(mol.HasSubstructMatch(screen) for mol in mols):
            return list(self.species)
        return [self.species[place] for place in unscreened]

    @cached_property
    def _patterns(self) -> tuple[str, ...]:
        return tuple(rule.smarts for rule in self.species)

    def extended(self, settings: Mapping[str, Any]) -> Rules:
        """Apply a `[checks]` table: rules to add or replace, codes to switch `off`, and rows for the tables."""
        if unknown := settings.keys() - {"rule", "off", *TABLE_NAMES}:
            known = ", ".join(("off", *TABLE_NAMES))
            raise InvalidError(f"[checks] has no setting '{min(unknown)}': it takes {known} and [[checks.rule]].")
        entries, off = settings.get("rule", []), settings.get("off", [])
        if not isinstance(entries, list) or not isinstance(off, list):
            raise InvalidError('Write off = ["code"] as a list, and each rule under [[checks.rule]].')
        species = {rule.code: rule for rule in (*self.species, *map(_read_rule, entries))}
        for code in map(str, off):
            if code not in species.keys() | WARNING_CODES:
                raise InvalidError(f"'{code}' cannot be switched off: it is not the code of a warning.")
        rows = (*read_project_rows(settings), *self.rows)
        return replace(self, species=tuple(species.values()), off=(*self.off, *off), rows=rows)


@cache
def _screen(patterns: tuple[str, ...]) -> tuple[Chem.Mol, list[int]]:
    """A query for any atom that could be the first of a pattern, and the places of the patterns that it leaves out."""
    screen, unscreened = Chem.MolFromSmarts("[!*]"), []
    for place, pattern in enumerate(patterns):
        if condition := leading_condition(pattern):
            first = smarts(condition).GetAtomWithIdx(0)
            screen.GetAtomWithIdx(0).ExpandQuery(first, Chem.CompositeQueryType.COMPOSITE_OR)
        else:
            unscreened.append(place)
    return screen, unscreened


def _read_rule(entry: Any) -> Rule:
    try:
        rule = Rule(**{name: str(value) for name, value in dict(entry).items()})
    except TypeError, ValueError:
        raise InvalidError(
            "A rule needs 'code', 'message' and 'smarts', and may also have 'beside' and 'side'."
        ) from None
    if rule.code in ERROR_CODES | WARNING_CODES:
        raise InvalidError(f"The rule '{rule.code}' has the code of a built-in check: choose another.")
    if rule.side not in ("", "reactants", "products"):
        raise InvalidError(f"The rule '{rule.code}' has the side '{rule.side}': write reactants or products.")
    with rdBase.BlockLogs():
        if not rule.smarts or any(smarts(pattern) is None for pattern in (rule.smarts, rule.beside)):
            raise InvalidError(f"The rule '{rule.code}' has a pattern that is not valid SMARTS.")
    return rule


@cache
def default_rules() -> Rules:
    return Rules().extended(tomllib.loads(files(__package__).joinpath("species.toml").read_text("utf-8")))


def check_species(step: Step, rules: Rules) -> Iterator[Finding]:
    for rule in rules.species_possible_in(step.reactant_mol, step.product_mol):
        is_hinted = rule.hint in step.plain_reactants or rule.hint in step.plain_products
        if is_hinted and (finding := rule.finding_in(step)):
            yield finding
