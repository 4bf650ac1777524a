"""A step being drawn: reactants, and arrows pushed by clicking on atoms and bonds."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from rdkit import Chem

from ..errors import InvalidError
from ..limits import MAX_ARROWS
from ..molecules.smiles import (
    flat_spelling,
    mapped_atoms,
    molecules_of,
    plain_smiles,
    read_smiles,
    remapped,
    write_smiles,
)
from ..molecules.stereo import has_stereo
from .arrows import Arrow, Arrows, Site, touched_atoms
from .step import Step

_Molecule = tuple[Chem.Mol, list[int]]  # with its atoms' indices in the mixture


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

    @property
    def plain_reactants(self) -> str:
        return plain_smiles(self._mol)

    def carried_to(self, other: Draft) -> Draft:
        """Its reactants with these arrows, if it still has the molecules that they touch; otherwise as it is."""
        used = touched_atoms(self.arrows)
        numbers: dict[int, int] = {}
        molecules = [
            (mol, atoms) for mol, atoms in molecules_of(self._mol) if any(self.numbers[i] in used for i in atoms)
        ]
        candidates = molecules_of(other._mol)
        for mol, atoms in molecules:
            if not (found := _take_twin(mol, candidates)):
                return other
            (_, twin_atoms), partner = found
            numbers |= {self.numbers[atoms[i]]: other.numbers[twin_atoms[j]] for i, j in partner.items()}
        return Draft(other.reactants, tuple(arrow.renumbered(numbers) for arrow in self.arrows))

    def clicked(self, site: Site, electrons: int, transfer: bool = False) -> Draft:
        """A source and a sink make an arrow. From a bond to an outside atom, a third click says which end attacks.

        In a `transfer`, an electron goes from atom to atom without making a bond.
        """
        if site in self.selected:
            return replace(self, selected=())
        match (*self.selected, site):
            case [(a,), (b,)] if transfer:
                return self._with(Arrow((a,), (b,), 1))
            case [(a,), (b,)]:
                return self._with(Arrow((a,), (a, b), electrons))
            case [source, target] if set(source) & set(target):
                return self._with(Arrow(source, target, electrons))
            case [bond, (outside,), (end,)] if end in bond:
                return self._with(Arrow(bond, (end, outside), electrons))
            case [(_, _), (_,)]:
                return replace(self, selected=(*self.selected, site))
        return replace(self, selected=(site,))

    def _with(self, arrow: Arrow) -> Draft:
        if len(self.arrows) == MAX_ARROWS:
            raise InvalidError(f"A step can have {MAX_ARROWS} arrows at most.")
        return Draft(self.reactants, (*self.arrows, arrow))

    def step(self) -> Step:
        """Raises `ArrowError` while the arrows are unfinished or impossible."""
        used = touched_atoms(self.arrows)
        maps = {index: number for index, number in enumerate(self.numbers) if number in used}
        return Step.from_arrows(write_smiles(remapped(self._mol, maps)), self.arrows)


def with_recorded_stereo(drawn: Step, recorded: Step) -> Step:
    """Arrows often leave a configuration open. Each product that was recorded with one takes it again."""
    candidates = [each for each in molecules_of(Chem.AddHs(recorded.product_mol)) if has_stereo(each[0])]
    if not candidates:
        return replace(drawn, stereo_groups=recorded.stereo_groups)
    products = []
    for mol, _ in molecules_of(Chem.AddHs(drawn.product_mol)):
        maps = {atom.GetIdx(): atom.GetAtomMapNum() for atom in mapped_atoms(mol)}
        # A spectator is as the reactants have it.
        if maps and (found := _take_twin(mol, candidates)):
            (twin, _), partner = found
            products.append(remapped(twin, {partner[index]: number for index, number in maps.items()}))
        else:
            products.append(remapped(mol, maps))
    return replace(drawn, products=".".join(map(write_smiles, products)), stereo_groups=recorded.stereo_groups)


def _take_twin(mol: Chem.Mol, candidates: list[_Molecule]) -> tuple[_Molecule, dict[int, int]] | None:
    """The first that differs in stereo and maps at most, which leaves the list; and its index for each atom."""
    spelling, order = _unmapped_spelling(mol)
    for place, (candidate, _) in enumerate(candidates):
        other_spelling, other_order = _unmapped_spelling(candidate)
        if other_spelling == spelling:
            return candidates.pop(place), dict(zip(order, other_order, strict=True))
    return None


def _unmapped_spelling(mol: Chem.Mol) -> tuple[str, list[int]]:
    copy = Chem.Mol(mol)
    for atom in copy.GetAtoms():
        atom.SetAtomMapNum(0)
    return flat_spelling(copy)


def _foldable(atom: Chem.Atom) -> bool:
    plain_hydrogen = atom.GetAtomicNum() == 1 and not atom.GetIsotope() and atom.GetDegree() == 1
    return plain_hydrogen and atom.GetNeighbors()[0].GetAtomicNum() > 1
