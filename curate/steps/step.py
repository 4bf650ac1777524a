"""The two kinds of chemistry on record: an elementary step, which has arrows, and an overall reaction."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

from rdkit import Chem

from ..errors import UnreadableError
from ..limits import MAX_RECORD_LENGTH
from ..molecules.smiles import mapped_atoms, plain_smiles, read_smiles, remapped, write_smiles
from ..molecules.stereo_groups import GroupedMolecule, apply_groups, grouped_molecules, groups_of
from ..vocabulary import Mode
from .arrows import Arrows, format_arrows, parse_arrows, touched_atoms
from .engine import push
from .notation import WrittenSide, format_sides, read_sides, split_notation
from .paths import ElectronPath, trace_paths
lazy from ..draw.picture import draw_step


def reactants_of(text: str) -> str:
    """The reactants and agents of a step or reaction, or the mixture itself, as one SMILES."""
    return ".".join(filter(None, split_mixture(text)))


def split_mixture(text: str) -> tuple[str, str]:
    """The reactants and the agents of a reaction, or of the start of one. Molecules are joined by `.` or `+`."""
    notation = split_notation(text)
    reactants, *others = (side.smiles for side in read_sides(notation))
    if notation.rest and len(others) < 2:  # only a whole reaction has arrows after it
        raise UnreadableError(
            f"'{notation.rest[:40]}' follows the SMILES: join molecules with '.' or '+', and leave out other text."
        )
    return reactants, others[0] if others else ""


class StereoGroups(NamedTuple):
    """Enhanced stereo. It names molecules and not places, so it still holds for a step that is mapped or edited."""

    given: tuple[GroupedMolecule, ...]  # of the reactants, then of any reagents
    made: tuple[GroupedMolecule, ...]


@dataclass(frozen=True)
class Reaction(ABC):
    """Two sides as they were written. Their molecules are read once, when first needed, and must not be edited."""

    reactants: str
    products: str
    stereo_groups: StereoGroups | None = field(default=None, kw_only=True)

    def __str__(self) -> str:
        return f"{self.smiles} {self.code}".rstrip()

    def __getstate__(self) -> dict[str, object]:
        """Only the text goes to another process: RDKit cannot pickle the cached atoms."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    @abstractmethod
    def smiles(self) -> str:
        """Reaction SMILES, with a CXSMILES block if there is enhanced stereo."""

    @property
    @abstractmethod
    def code(self) -> str:
        """What follows the SMILES in its text."""

    @property
    @abstractmethod
    def mixture(self) -> str:
        """What a model is given."""

    def _repr_svg_(self) -> str:
        """How a notebook shows it."""
        return draw_step(self)

    @cached_property
    def reactant_mol(self) -> Chem.Mol:
        mol = read_smiles(self.reactants)
        if self.stereo_groups:
            apply_groups(mol, self.stereo_groups.given)
        return mol

    @cached_property
    def product_mol(self) -> Chem.Mol:
        mol = read_smiles(self.products)
        if self.stereo_groups:
            apply_groups(mol, self.stereo_groups.made)
        return mol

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
    def parse(text: str) -> Step:
        """As `parse_reaction`, where only an elementary step will do."""
        step = parse_reaction(text)
        if not isinstance(step, Step):
            raise UnreadableError("This is an overall reaction, and an elementary step is needed.")
        return step

    @classmethod
    def from_arrows(cls, reactants: str, arrows: Arrows) -> Step:
        """The step that the engine makes from mapped reactants."""
        draft = cls(reactants, "", arrows)
        if missing := draft.touched - draft.reactant_atoms.keys():
            raise UnreadableError(f"An arrow uses map {min(missing)}, which no reactant atom has.")
        return cls(reactants, write_smiles(draft.outcome), arrows)

    @property
    def smiles(self) -> str:
        if not self.stereo_groups:
            return f"{self.reactants}>>{self.products}"
        return _with_groups((self.reactants, "", self.products), (self.reactant_mol, Chem.Mol(), self.product_mol))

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

    @property
    def smiles(self) -> str:
        sides = self.reactants, self.reagents, self.products
        if not self.stereo_groups:
            return ">".join(sides)
        return _with_groups(sides, (self.reactant_mol, self.reagent_mol, self.product_mol))

    @property
    def code(self) -> str:
        return Mode.OVERALL

    @property
    def mixture(self) -> str:
        return f"{self.plain_reactants}>{self.plain_reagents}"

    @cached_property
    def reagent_mol(self) -> Chem.Mol:
        mol = read_smiles(self.reagents) if self.reagents else Chem.Mol()
        if self.stereo_groups:
            apply_groups(mol, apply_groups(read_smiles(self.reactants), self.stereo_groups.given))
        return mol

    @cached_property
    def plain_reagents(self) -> str:
        return plain_smiles(self.reagent_mol)


def parse_reaction(text: str) -> Step | OverallReaction:
    """Read `reactants>>products arrows`. Agents between the two `>` become spectators on both sides.

    With the word `overall` in place of the arrows, it is an overall reaction and they are its reagents.
    """
    if len(text) > MAX_RECORD_LENGTH:
        raise UnreadableError(f"The record has {len(text):,} characters; the limit is {MAX_RECORD_LENGTH:,}.")
    notation = split_notation(text)
    sides = read_sides(notation)
    if len(sides) != 3 or not sides[0].smiles or not sides[2].smiles:
        raise UnreadableError("This is not a reaction: write reactants>>products, a space, then the arrows.")
    reactants, agents, products = sides
    if notation.rest.lower() == Mode.OVERALL:
        groups = _stereo_groups([reactants, agents], [products])
        reaction = OverallReaction(reactants.smiles, products.smiles, agents.smiles, stereo_groups=groups)
        _ = reaction.reactant_mol, reaction.product_mol, reaction.reagent_mol
        return reaction
    before, after = (".".join(filter(None, (side.smiles, agents.smiles))) for side in (reactants, products))
    groups = _stereo_groups([reactants, agents], [products, agents])
    step = Step(before, after, parse_arrows(notation.rest), stereo_groups=groups)
    _ = step.reactant_mol, step.product_mol
    return step


def _stereo_groups(given: list[WrittenSide], made: list[WrittenSide]) -> StereoGroups | None:
    def molecules(sides: list[WrittenSide]) -> tuple[GroupedMolecule, ...]:
        mols = ((read_smiles(side.smiles), side.groups) for side in sides if side.smiles)
        return tuple(molecule for mol, groups in mols for molecule in grouped_molecules(mol, groups))

    if not any(side.groups for side in given + made):
        return None
    return StereoGroups(molecules(given), molecules(made))


def _with_groups(sides: tuple[str, ...], mols: tuple[Chem.Mol, ...]) -> str:
    return format_sides([WrittenSide(smiles, groups_of(mol)) for smiles, mol in zip(sides, mols, strict=True)])
