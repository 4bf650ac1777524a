"""A flask while a template runs: the molecules that have reacted, those that stand by, and the steps so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rdkit import Chem

from ..errors import CurlyarrowError
from ..molecules.elements import HYDROGEN
from ..molecules.smiles import plain_smiles
from ..molecules.stereo import has_stereo, perceive_stereo
from ..steps.arrows import Arrows
from ..steps.engine import bond_order
from ..steps.moves import Move, expose_hydrogen
from ..steps.step import Step
from .explanation import Explanation, HeldBack
from .species import Species, species


class DoesNotRunError(CurlyarrowError):
    """The flask cannot do what the template asks."""


def _opens_aromatic_ring(move: Move) -> bool:
    """Where no Kekulé form has a π bond for an arrow, the engine takes the σ bond, which few templates mean."""
    bonds = (arrow.source for arrow in move.arrows if len(arrow.source) == 2)
    return any(bond_order(move.reactants, bond) == 1.5 and not bond_order(move.products, bond) for bond in bonds)


def _is_exchange(move: Move) -> bool:
    """Whether a proton only passes between a molecule and its own conjugate base, as from water to hydroxide."""
    elements = [move.reactants.GetAtomWithIdx(index).GetAtomicNum() for index in move.atoms()]
    if len(elements) != 3 or elements[1] != 1 or elements[0] != elements[2]:
        return False
    return plain_smiles(move.reactants) == plain_smiles(move.products)


@dataclass(eq=False)
class Portion:
    """One molecule."""

    kind: Species
    enters: int | None = 0  # the first step that has it in the flask; None while it is held back
    reserved: bool = False  # for a part in the template, so it is not spent as an acid or a base
    reacts: int | None = None  # the first step that has it among the reacting atoms
    indices: Sequence[int] = ()  # from then on, its atoms' indices there

    @property
    def is_spare(self) -> bool:
        return self.reacts is None and not self.reserved


class Flask:
    def __init__(self, recorded: Sequence[Species]) -> None:
        self.recorded = recorded
        self.portions = [Portion(kind) for kind in recorded]
        self.mol = Chem.Mol()  # only what has reacted, so that solvents cost nothing
        self.moves: list[Move] = []
        self.workup_from: int | None = None
        self.is_lit = False
        self.may_open_rings = False  # aromatic ones
        self.salts: dict[Species, str] = {}  # each added reagent, with its counter-ions

    def portion_of(self, kind: Species, at_workup: bool = False) -> Portion:
        """One that stands by, or else a further equivalent, or else an added reagent."""
        for portion in self.portions:
            if portion.kind == kind and portion.is_spare:
                return portion
        is_first = all(portion.kind != kind for portion in self.portions)
        from_start = is_first and not at_workup and not self.in_workup
        self.portions.append(Portion(kind, enters=0 if from_start else None))
        return self.portions[-1]

    def supply(self, salt: str, at_workup: bool = False) -> Species:
        """Note an added reagent, which is the first molecule of the SMILES, and bring in its counter-ions."""
        reagent, *counter_ions = map(species, salt.split("."))
        if reagent not in self.salts and reagent not in self.recorded:
            self.salts[reagent] = salt
            if not at_workup and not self.in_workup:
                self.portions += [Portion(ion) for ion in counter_ions]
        return reagent

    def atom(self, portion: Portion, index: int) -> int:
        """The index in `mol` of an atom of the portion, which now takes part if it did not before."""
        if portion.reacts is None:
            start = self.mol.GetNumAtoms()
            portion.reacts, portion.indices = len(self.moves), range(start, start + portion.kind.mol.GetNumAtoms())
            if portion.enters is None:
                portion.enters = len(self.moves)
            stereo = has_stereo(self.mol) or has_stereo(portion.kind.mol)
            self.mol = Chem.CombineMols(self.mol, portion.kind.mol)
            self.mol.UpdatePropertyCache(strict=False)
            Chem.GetSymmSSSR(self.mol)
            if stereo:
                perceive_stereo(self.mol)
        return portion.indices[index]

    def hydrogen_on(self, carrier: int, besides: Sequence[int] = ()) -> int:
        atom = self.mol.GetAtomWithIdx(carrier)
        for neighbour in atom.GetNeighbors():
            if neighbour.GetAtomicNum() == HYDROGEN and neighbour.GetIdx() not in besides:
                return int(neighbour.GetIdx())
        if not atom.GetTotalNumHs():
            raise DoesNotRunError(f"{atom.GetSymbol()} has no hydrogen to give.")
        editable = Chem.RWMol(self.mol)
        hydrogen = expose_hydrogen(editable, carrier)
        Chem.GetSymmSSSR(editable)
        self.mol = editable
        return hydrogen

    def push(self, arrows: Arrows) -> None:
        move = Move.by(self.mol, arrows)
        if not self.may_open_rings and _opens_aromatic_ring(move):
            raise DoesNotRunError("The electrons cannot pass through the ring that way.")
        if not _is_exchange(move):
            self.moves.append(move)
        self.mol = move.products

    @property
    def in_workup(self) -> bool:
        return self.workup_from is not None

    def begin_workup(self) -> None:
        if self.workup_from is None:
            self.workup_from = len(self.moves)

    def explanation(self, template: str, product: str) -> Explanation:
        held = (HeldBack(p.kind.smiles, p.enters) for p in self.portions[: len(self.recorded)] if p.enters != 0)
        return Explanation(
            steps=tuple(self._steps()),
            added=tuple(self.salts.values()),
            template=template,
            product=product,
            workup_from=len(self.moves) if self.workup_from is None else self.workup_from,
            held_back=tuple(held),
            conditions="hν" if self.is_lit else "",
        )

    def _steps(self) -> Iterator[Step]:
        for number, move in enumerate(self.moves):
            present = (p for p in self.portions if p.enters is not None and p.enters <= number)
            idle = "".join(f".{p.kind.smiles}" for p in present if p.reacts is None or p.reacts > number)
            step = move.step()
            yield Step(step.reactants + idle, step.products + idle, step.arrows)
