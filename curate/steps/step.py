"""The two kinds of chemistry on record: an elementary step, which has arrows, and an overall reaction."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from rdkit import Chem

from ..errors import UnreadableError
from ..limits import MAX_RECORD_LENGTH
from ..molecules.smiles import mapped_atoms, plain_smiles, read_smiles, remapped, write_smiles
from ..vocabulary import Mode
from .arrows import Arrows, format_arrows, parse_arrows, touched_atoms
from .engine import push
from .paths import ElectronPath, trace_paths

_LAYOUT = re.compile(r"(\S*)\s*(?:\|[^|]*\|)?(.*)", re.DOTALL)  # reaction, CXSMILES block, arrow code
_SIDES = re.compile(r"(?<!-)>")  # `->` is a dative bond


def reactants_of(text: str) -> str:
    """The reactants and agents of a step or reaction, or the SMILES itself. What follows a space is not SMILES."""
    return ".".join(filter(None, split_mixture(text)))


def split_mixture(text: str) -> tuple[str, str]:
    """The reactants and the agents of a reaction, or of the start of one."""
    reactants, agents, *_ = *_SIDES.split("".join(text.split()[:1])), ""
    return reactants, agents


@dataclass(frozen=True)
class Reaction(ABC):
    """Two sides as they were written. Their molecules are read once, when first needed, and must not be edited."""

    reactants: str
    products: str

    @property
    @abstractmethod
    def code(self) -> str:
        """What follows the SMILES in its text."""

    @property
    @abstractmethod
    def mixture(self) -> str:
        """What a model is given."""

    @cached_property
    def reactant_mol(self) -> Chem.Mol:
        return read_smiles(self.reactants)

    @cached_property
    def product_mol(self) -> Chem.Mol:
        return read_smiles(self.products)

    @cached_property
    def plain_reactant_mol(self) -> Chem.Mol:
        return remapped(self.reactant_mol, {})

    @cached_property
    def plain_reactants(self) -> str:
        return write_smiles(self.plain_reactant_mol)

    @cached_property
    def plain_products(self) -> str:
        return plain_smiles(self.product_mol)

    @cached_property
    def reactant_atoms(self) -> dict[int, Chem.Atom]:
        """By map number."""
        return {atom.GetAtomMapNum(): atom for atom in mapped_atoms(self.reactant_mol)}

    @cached_property
    def product_atoms(self) -> dict[int, Chem.Atom]:
        return {atom.GetAtomMapNum(): atom for atom in mapped_atoms(self.product_mol)}


@dataclass(frozen=True)
class Step(Reaction):
    """An elementary step: mapped reactants, mapped products and the arrows between them."""

    arrows: Arrows

    @staticmethod
    def parse(text: str) -> "Step":
        """As `parse_reaction`, where only an elementary step will do."""
        step = parse_reaction(text)
        if not isinstance(step, Step):
            raise UnreadableError("This is an overall reaction, and an elementary step is needed.")
        return step

    @classmethod
    def from_arrows(cls, reactants: str, arrows: Arrows) -> "Step":
        """The step that the engine makes from mapped reactants."""
        draft = cls(reactants, "", arrows)
        if missing := draft.touched - draft.reactant_atoms.keys():
            raise UnreadableError(f"An arrow uses map {min(missing)}, which no reactant atom has.")
        return cls(reactants, write_smiles(draft.outcome), arrows)

    def __str__(self) -> str:
        return f"{self.reactants}>>{self.products} {self.code}".rstrip()

    @property
    def code(self) -> str:
        return format_arrows(self.arrows)

    @property
    def mixture(self) -> str:
        return self.plain_reactants

    @cached_property
    def touched(self) -> set[int]:
        """The map numbers that the arrows use."""
        return touched_atoms(self.arrows)

    @cached_property
    def indexed_arrows(self) -> Arrows:
        """The arrows by reactant atom index, as the engine takes them."""
        indices = {number: self.reactant_atoms[number].GetIdx() for number in self.touched}
        return tuple(arrow.renumbered(indices) for arrow in self.arrows)

    @cached_property
    def paths(self) -> tuple[ElectronPath, ...]:
        return trace_paths(self.arrows)

    @cached_property
    def outcome(self) -> Chem.Mol:
        """What the arrows give, whatever products were recorded."""
        return push(self.reactant_mol, self.indexed_arrows)


@dataclass(frozen=True)
class OverallReaction(Reaction):
    """What went into a flask and what was isolated. It has no arrows, and need not balance."""

    reagents: str = ""

    def __str__(self) -> str:
        return f"{self.reactants}>{self.reagents}>{self.products} {self.code}"

    @property
    def code(self) -> str:
        return Mode.OVERALL

    @property
    def mixture(self) -> str:
        return f"{self.plain_reactants}>{self.plain_reagents}"

    @cached_property
    def reagent_mol(self) -> Chem.Mol:
        return read_smiles(self.reagents) if self.reagents else Chem.Mol()

    @cached_property
    def plain_reagents(self) -> str:
        return plain_smiles(self.reagent_mol)


def parse_reaction(text: str) -> Step | OverallReaction:
    """Read `reactants>>products arrows`. Agents between the two `>` become spectators on both sides.

    With the word `overall` in place of the arrows, it is an overall reaction and they are its reagents.
    """
    if len(text) > MAX_RECORD_LENGTH:
        raise UnreadableError(f"The record has {len(text):,} characters; the limit is {MAX_RECORD_LENGTH:,}.")
    layout = _LAYOUT.fullmatch(re.sub(r"(?<=\S)\s+>>\s+|(?<=\S)\s+>>|>>\s+(?!\d)", ">>", text.strip()))
    assert layout
    sides = _SIDES.split(layout[1])
    if len(sides) != 3 or not sides[0] or not sides[2]:
        raise UnreadableError("This is not a reaction: write reactants>>products, a space, then the arrows.")
    reactants, agents, products = sides
    if layout[2].strip().lower() == Mode.OVERALL:
        reaction = OverallReaction(reactants, products, agents)
        _ = reaction.reactant_mol, reaction.product_mol, reaction.reagent_mol
        return reaction
    if agents:
        reactants, products = f"{reactants}.{agents}", f"{products}.{agents}"
    step = Step(reactants, products, parse_arrows(layout[2]))
    _ = step.reactant_mol, step.product_mol
    return step
