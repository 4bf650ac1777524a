"""Templates for elementary steps: a core with its arrows, substituents for its sites, and exclusions."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from ..describe.structures import read_pattern
from ..errors import CurlyarrowError, InvalidError
from ..molecules.smiles import mapped_atoms, read_smiles, remapped, smarts, write_smiles
from ..steps.arrows import Arrows, parse_arrows
from ..steps.step import Step
from .choices import Lists, filled, shuffled_choices, sites_in

_FIELDS = {"core", "arrows", "sites", "exclude"}


@dataclass(frozen=True)
class StepTemplate:
    name: str
    core: str
    arrows: Arrows
    sites: Lists
    exclude: tuple[str, ...]  # SMARTS

    def choices(self, rng: random.Random) -> Iterator[dict[str, str]]:
        return shuffled_choices(self.sites, rng)

    def make(self, choice: dict[str, str]) -> str:
        mol = read_smiles(filled(self.core, choice))
        for pattern in self.exclude:
            if mol.HasSubstructMatch(smarts(pattern)):
                raise InvalidError(f"It matches the exclusion {pattern}.")
        maps = {atom.GetIdx(): atom.GetAtomMapNum() for atom in mapped_atoms(mol)}
        return str(Step.from_arrows(write_smiles(remapped(mol, maps)), self.arrows))


@cache
def shared_lists() -> Lists:
    return tomllib.loads(files(__package__).joinpath("substituents.toml").read_text("utf-8"))


@cache
def built_in_texts() -> dict[str, str]:
    """By name, each as a file of its own would have it."""
    _, *blocks = files(__package__).joinpath("elementary.toml").read_text("utf-8").split("\n\n")
    return {next(iter(tomllib.loads(block))): block for block in blocks}


def built_in_templates() -> list[StepTemplate]:
    return read_templates("elementary.toml", "\n".join(built_in_texts().values()))


def read_templates(file: str, text: str) -> list[StepTemplate]:
    try:
        tables = tomllib.loads(text)
    except ValueError as error:
        raise InvalidError(f"{file} is not valid TOML: mend it ({error}).") from None
    if not tables:
        raise InvalidError(f"{file} holds no template: write [a name], and under it `core` and `arrows`.")
    templates = []
    for name, table in tables.items():
        try:
            templates.append(_template(name, table))
        except CurlyarrowError as error:
            line = next((n for n, written in enumerate(text.splitlines(), 1) if name in written.partition("=")[0]), 1)
            raise InvalidError(f"{file}:{line}: in the template '{name}': {error}") from None
    return templates


def _template(name: str, table: Any) -> StepTemplate:
    if not isinstance(table, dict) or not all(isinstance(table.get(field), str) for field in ("core", "arrows")):
        raise InvalidError("Write its name in square brackets, and under that `core` and `arrows` as text.")
    if unknown := table.keys() - _FIELDS:
        raise InvalidError(f"'{min(unknown)}' is not a field: use {', '.join(sorted(_FIELDS))}.")
    sites, exclude = table.get("sites", {}), table.get("exclude", [])
    if not isinstance(sites, dict) or not all(map(_is_list_of_text, [exclude, *sites.values()])):
        raise InvalidError('`exclude` and each site must be a list of text, such as ["C", "CC"].')
    for pattern in exclude:
        read_pattern(pattern)
    chosen = sites_in(table["core"], {**shared_lists(), **sites})
    first = {site: members[0] for site, members in chosen.items()}
    if sites:  # a mistyped member would otherwise just never appear
        for site, members in chosen.items():
            for member in members:
                read_smiles(filled(table["core"], first | {site: member}))
    return StepTemplate(name, table["core"], parse_arrows(table["arrows"]), chosen, tuple(exclude))


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, str) for entry in value)
