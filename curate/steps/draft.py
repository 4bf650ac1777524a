"""A step being drawn: reactants, and arrows pushed by clicking on atoms and bonds."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from rdkit import Chem

from ..errors import CurlyarrowError
from ..limits import MAX_ARROWS
from ..molecules.smiles import read_smiles, remapped, write_smiles
from .arrows import Arrow, Arrows, Site, touched_atoms
from .step import Step


@dataclass(frozen=True)
class Draft:
    reactants: str
    arrows: Arrows = ()
    selected: tuple[Site, ...] = ()  # the clicks of an arrow that is not finished

    @cached_property
    def _mol(self) -> Chem.Mol:
        return Chem.AddHs(read_smiles(self.reactants))

    @cached_property
    def numbers(self) -> list[int]:
        """A map number for every atom, hydrogens too. Those that were written are kept."""
        written = [atom.GetAtomMapNum() for atom in self._mol.GetAtoms()]
        times = Counter(written)
        fresh = (number for number in count(1) if number not in times)
        return [number if number and times[number] == 1 else next(fresh) for number in written]

    def shown(self, hydrogens: bool) -> Chem.Mol:
        """The molecules to click on, with all hydrogens or only those in use."""
        used = touched_atoms(self.arrows).union(*self.selected)
        maps = {
            atom.GetIdx(): number
            for atom, number in zip(self._mol.GetAtoms(), self.numbers, strict=True)
            if hydrogens or number in used or not _foldable(atom)
        }
        return remapped(self._mol, maps)

    def clicked(self, site: Site, electrons: int) -> "Draft":
        """A source and a sink make an arrow. From a bond to an outside atom, a third click says which end attacks."""
        if site in self.selected:
            return replace(self, selected=())
        match (*self.selected, site):
            case [(a,), (b,)]:
                return self._with(Arrow((a,), (a, b), electrons))
            case [source, target] if set(source) & set(target):
                return self._with(Arrow(source, target, electrons))
            case [bond, (outside,), (end,)] if end in bond:
                return self._with(Arrow(bond, (end, outside), electrons))
            case [(_, _), (_,)]:
                return replace(self, selected=(*self.selected, site))
        return replace(self, selected=(site,))

    def _with(self, arrow: Arrow) -> "Draft":
        if len(self.arrows) == MAX_ARROWS:
            raise CurlyarrowError(f"A step can have {MAX_ARROWS} arrows at most.")
        return Draft(self.reactants, (*self.arrows, arrow))

    def step(self) -> Step:
        """Raises `ArrowError` while the arrows are unfinished or impossible."""
        used = touched_atoms(self.arrows)
        maps = {index: number for index, number in enumerate(self.numbers) if number in used}
        return Step.from_arrows(write_smiles(remapped(self._mol, maps)), self.arrows)


def _foldable(atom: Chem.Atom) -> bool:
    plain_hydrogen = atom.GetAtomicNum() == 1 and not atom.GetIsotope() and atom.GetDegree() == 1
    return plain_hydrogen and atom.GetNeighbors()[0].GetAtomicNum() > 1
