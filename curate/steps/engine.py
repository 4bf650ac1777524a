"""The arrow engine, the only code that makes products. Bonds, charges and radicals follow from moving electrons."""

from collections import Counter
from collections.abc import Iterator

from rdkit import Chem

from ..errors import CurlyarrowError
from ..molecules.electrons import atom_name, free_electrons, shell_capacity, shell_electrons
from ..molecules.kekule import kekule_forms
from ..molecules.smiles import perceive, set_charge
from ..molecules.stereo import forget_stereo, has_stereo
from .arrows import Arrow, Arrows, Site, touched_atoms
from .stereospecific import with_stereo_outcome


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
    given: Counter[Site] = Counter()
    for arrow in arrows:
        source, target, electrons = arrow.ordered()
        if not set(source) & set(target) and len(source) + len(target) > 2:
            message = f"An arrow jumps from {_name(reactants, source)} to {_name(reactants, target)}"
            raise ArrowError("arrow-jumps", f"{message}, which share no atom.", source + target)
        given[source] += electrons
    for source, target, _ in arrows:  # an electron that a bond hands to an atom may be transferred on
        if len(source + target) == 2 and any(a.target == source and a.electrons == 1 for a in arrows):
            given[source] -= 1

    gained, errors, worked = _gains(arrows), [], False
    for form in kekule_forms(reactants, _wanted_double_bonds(reactants, gained)):
        try:
            _require_electrons(form, given)
            products = _move_electrons(form, arrows, gained)
        except ArrowError as error:
            errors.append(error)
        else:
            worked = True
            yield products
    if not worked:
        raise errors[0]


def kekule_form_for(reactants: Chem.Mol, arrows: Arrows) -> Chem.Mol:
    """The Kekulé form in which the arrows are read, and so should be drawn."""
    return next(kekule_forms(reactants, _wanted_double_bonds(reactants, _gains(arrows))))


def _gains(arrows: Arrows) -> Counter[Site]:
    gained: Counter[Site] = Counter()
    for source, target, electrons in map(Arrow.ordered, arrows):
        gained[source] -= electrons
        gained[target] += electrons
    return gained


def bond_order(mol: Chem.Mol, site: Site) -> float:
    """0 if the atoms are not bonded, 1.5 if the bond is aromatic."""
    bond = mol.GetBondBetweenAtoms(*site)
    return bond.GetBondTypeAsDouble() if bond else 0


def _name(mol: Chem.Mol, site: Site) -> str:
    return "–".join(atom_name(mol.GetAtomWithIdx(atom)) for atom in site)


def _wanted_double_bonds(mol: Chem.Mol, gained: Counter[Site]) -> dict[Site, bool]:
    aromatic = {site: n for site, n in gained.items() if len(site) == 2 and bond_order(mol, site) == 1.5}
    giving = {atom for site, n in aromatic.items() if n < 0 for atom in site}
    # A ring bond that gains a pair while no π bond beside it moves away becomes an aryne's triple bond.
    return {site: n < 0 or giving.isdisjoint(site) for site, n in aromatic.items()}


def _require_electrons(mol: Chem.Mol, given: Counter[Site]) -> None:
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


def _move_electrons(mol: Chem.RWMol, arrows: Arrows, gained: Counter[Site]) -> Chem.Mol:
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
    for index, count in owned.items():
        atom = mol.GetAtomWithIdx(index)
        set_charge(atom, atom.GetFormalCharge() - count)
    for (a, b), (before, after) in orders.items():
        if before and after:
            mol.GetBondBetweenAtoms(a, b).SetBondType(Chem.BondType.values[after])
        elif after:
            mol.AddBond(a, b, Chem.BondType.values[after])
        elif before:
            mol.RemoveBond(a, b)
    for index in sorted(touched):
        atom = mol.GetAtomWithIdx(index)
        atom.UpdatePropertyCache(strict=False)
        if (shell := shell_electrons(atom)) > (room := shell_capacity(atom.GetAtomicNum())):
            message = f"The arrows put {shell} electrons around {atom_name(atom)}, which can hold {room}."
            raise ArrowError("octet", message, (index,))
    products = perceive(mol)
    return with_stereo_outcome(reactants, arrows, products) if reactants else products
