"""Trying an electron path on unmapped molecules, as models and arrow inference do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rdkit import Chem

from ..molecules.smiles import pin_hydrogens, remapped, write_smiles
from .arrows import Arrows
from .engine import bond_order, push
from .paths import ElectronPath
from .step import Step


class Place(NamedTuple):
    """An atom by index or, with `hydrogen`, one of its implicit hydrogens."""

    atom: int
    hydrogen: bool = False


@dataclass(frozen=True)
class Move:
    reactants: Chem.Mol  # with the hydrogens on the path made explicit
    arrows: Arrows  # by atom index, in the order in which the electrons flow
    products: Chem.Mol

    @classmethod
    def along(cls, mol: Chem.Mol, places: Sequence[Place], breaks_first: bool, radical: bool) -> Move:
        """Raises `ArrowError` if the electrons cannot go that way."""
        reactants = Chem.RWMol(mol)
        index = {p: expose_hydrogen(reactants, p.atom) if p.hydrogen else p.atom for p in dict.fromkeys(places)}
        return cls.by(reactants, ElectronPath(tuple(index[p] for p in places), breaks_first, radical).arrows())

    @classmethod
    def by(cls, mol: Chem.Mol, arrows: Arrows) -> Move:
        return cls(mol, arrows, push(mol, arrows))

    def atoms(self) -> list[int]:
        return list(dict.fromkeys(atom for arrow in self.arrows for atom in arrow.source + arrow.target))

    def maps(self) -> dict[int, int]:
        """By atom index, numbers along the path."""
        return {index: number for number, index in enumerate(self.atoms(), 1)}

    @property
    def sigma_changes(self) -> int:
        """How many σ bonds are made or broken."""
        bonds = {
            tuple(sorted(site)) for arrow in self.arrows for site in (arrow.source, arrow.target) if len(site) == 2
        }
        return sum(not bond_order(side, bond) for bond in bonds for side in (self.reactants, self.products))

    def step(self, maps: Mapping[int, int] | None = None) -> Step:
        """The step with these maps by atom index, or else with its atoms numbered along the path."""
        maps = maps or self.maps()
        arrows = tuple(arrow.renumbered(maps) for arrow in self.arrows)
        reactants, products = (write_smiles(remapped(side, maps)) for side in (self.reactants, self.products))
        return Step(reactants, products, arrows)


def expose_hydrogen(mol: Chem.RWMol, carrier: int) -> int:
    atom = mol.GetAtomWithIdx(carrier)
    pin_hydrogens(atom)
    atom.SetNumExplicitHs(atom.GetNumExplicitHs() - 1)
    hydrogen = mol.AddAtom(Chem.Atom(1))
    mol.AddBond(carrier, hydrogen, Chem.BondType.SINGLE)
    atom.UpdatePropertyCache(False)
    mol.GetAtomWithIdx(hydrogen).UpdatePropertyCache(False)
    return int(hydrogen)
