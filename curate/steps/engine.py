"""The arrow engine, the only code that makes products. Bonds, charges and radicals follow from moving electrons."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rdkit import Chem

from ..errors import CurlyarrowError
from ..molecules.electrons import atom_name, free_electrons, shell_capacity, shell_electrons
from ..molecules.kekule import kekule_forms
from ..molecules.smiles import perceive, set_charge
from ..molecules.stereo import forget_stereo, has_stereo
from .arrows import Arrow, Arrows, Site, touched_atoms
from .stereospecific import with_stereo_outcome

_BOND_TYPES = Chem.BondType.values  # by order


class ArrowError(CurlyarrowError):
    """Arrows that cannot be applied. `code` is a finding code and `atoms` are reactant indices."""

    def __init__(self, code: str, message: str, atoms: Site) -> None:
        super().__init__(message)
        self.code = code
        self.atoms = atoms


def push(reactants: Chem.Mol, arrows: Arrows) -> Chem.Mol:
    """Apply arrows given by atom index. The products keep the reactants' atom order and maps."""
    return next(push_each_way(reactants, arrows))


def push_each_way(reactants: Chem.Mol, arrows: Arrows) -> Iterator[Chem.Mol]:
    """Products for every reading of the arrows, the usual one first.

    There are several only on aromatic rings, where an arrow normally moves the π pair but may mean the σ bond.
    """
    tally, errors, worked = _tally(arrows), [], False
    if jump := tally.jump:
        message = f"An arrow jumps from {_name(reactants, jump.source)} to {_name(reactants, jump.target)}"
        raise ArrowError("arrow-jumps", f"{message}, which share no atom.", jump.source + jump.target)
    for form in kekule_forms(reactants, _wanted_double_bonds(reactants, tally.gained)):
        try:
            _require_electrons(form, tally.given)
            products = _move_electrons(form, arrows, tally.gained)
        except ArrowError as error:
            errors.append(error)
        else:
            worked = True
            yield products
    if not worked:
        raise errors.pop(0)  # were it still in the list, its traceback would keep the molecules alive


def kekule_form_for(reactants: Chem.Mol, arrows: Arrows) -> Chem.Mol:
    """The Kekulé form in which the arrows are read, and so should be drawn."""
    return next(kekule_forms(reactants, _wanted_double_bonds(reactants, _tally(arrows).gained)))


class _Tally(NamedTuple):
    """What the arrows ask of each atom and bond, in electrons."""

    given: dict[Site, int]
    gained: dict[Site, int]  # net
    jump: Arrow | None  # the first whose ends share no atom


def _tally(arrows: Arrows) -> _Tally:
    given: dict[Site, int] = {}
    gained: dict[Site, int] = {}
    jump = None
    for arrow in map(Arrow.ordered, arrows):
        source, target, electrons = arrow
        given[source] = given.get(source, 0) + electrons
        gained[source] = gained.get(source, 0) - electrons
        gained[target] = gained.get(target, 0) + electrons
        if len(source) + len(target) == 2:
            if any(other.target == source and other.electrons == 1 for other in arrows):
                given[source] -= 1  # an electron that a bond hands to an atom may be transferred on
        elif source[0] not in target and source[-1] not in target:
            jump = jump or arrow
    return _Tally(given, gained, jump)


def bond_order(mol: Chem.Mol, site: Site) -> float:
    """0 if the atoms are not bonded, 1.5 if the bond is aromatic."""
    bond = mol.GetBondBetweenAtoms(*site)
    return bond.GetBondTypeAsDouble() if bond else 0


def _name(mol: Chem.Mol, site: Site) -> str:
    return "–".join(atom_name(mol.GetAtomWithIdx(atom)) for atom in site)


def _wanted_double_bonds(mol: Chem.Mol, gained: Mapping[Site, int]) -> dict[Site, bool]:
    aromatic = {site: n for site, n in gained.items() if len(site) == 2 and bond_order(mol, site) == 1.5}
    giving = {atom for site, n in aromatic.items() if n < 0 for atom in site}
    # A ring bond that gains a pair while no π bond beside it moves away becomes an aryne's triple bond.
    return {site: n < 0 or giving.isdisjoint(site) for site, n in aromatic.items()}


def _require_electrons(mol: Chem.Mol, given: Mapping[Site, int]) -> None:
    for site, count in given.items():
        held = free_electrons(mol.GetAtomWithIdx(site[0])) if len(site) == 1 else int(2 * bond_order(mol, site))
        if held < count:
            name = _name(mol, site)
            if len(site) == 2 and not held:
                message = f"An arrow starts at the bond {name}, but these atoms are not bonded."
            else:
                kind = "free electrons" if len(site) == 1 else "electrons"
                message = f"The arrows take {count} {kind} from {name}, which has {max(held, 0) or 'none'}."
            raise ArrowError("no-electrons", message.replace(" 1 free electrons", " a free electron"), site)


def _move_electrons(mol: Chem.RWMol, arrows: Arrows, gained: Mapping[Site, int]) -> Chem.Mol:
    touched = touched_atoms(arrows)
    owned = dict.fromkeys(touched, 0)
    orders: dict[Site, tuple[int, int]] = {}
    for site, count in gained.items():
        if len(site) == 2:
            before = int(bond_order(mol, site))
            orders[site] = before, before + count // 2
            if count % 2:
                raise ArrowError("half-bond", f"The arrows leave one odd electron in {_name(mol, site)}.", site)
            if orders[site][1] > 3:
                raise ArrowError("octet", f"The arrows make {_name(mol, site)} more than a triple bond.", site)
        for index in site:
            owned[index] += count // len(site)

    reactants = Chem.Mol(mol) if has_stereo(mol) else None
    if reactants:
        forget_stereo(mol, touched)
    atoms = {index: mol.GetAtomWithIdx(index) for index in sorted(touched)}
    for index, atom in atoms.items():
        set_charge(atom, atom.GetFormalCharge() - owned[index])
    for (a, b), (before, after) in orders.items():
        if before and after:
            mol.GetBondBetweenAtoms(a, b).SetBondType(_BOND_TYPES[after])
        elif after:
            mol.AddBond(a, b, _BOND_TYPES[after])
        elif before:
            mol.RemoveBond(a, b)
    for index, atom in atoms.items():
        atom.UpdatePropertyCache(False)
        if (shell := shell_electrons(atom)) > (room := shell_capacity(atom.GetAtomicNum())):
            message = f"The arrows put {shell} electrons around {atom_name(atom)}, which can hold {room}."
            raise ArrowError("octet", message, (index,))
    products = perceive(mol)
    return with_stereo_outcome(reactants, arrows, products) if reactants else products
