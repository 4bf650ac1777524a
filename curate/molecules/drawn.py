"""A molecule as a drawing program saved it, made into one that SMILES can hold without loss."""

import re

from rdkit import Chem, rdBase

from ..errors import UnreadableError
from .abbreviations import group_smiles, is_generic
from .smiles import separate_dative_bonds
from .stereo_groups import from_rdkit_groups

_LABELS = ("molFileAlias", "atomLabel", "dummyLabel")  # where RDKit's readers put an atom's text
_ELEMENT_LOOKALIKES = {"Ac", "Ar", "Pr", "Ts", "Y"}  # on a bond: acetyl, aryl, propyl, tosyl and any group
ELEMENTS = {Chem.GetPeriodicTable().GetElementSymbol(number): number for number in range(1, 119)}
_UNKNOWN = "curlyarrow_unknown_label"
_REPEATING = {"SRU", "COP", "CRO", "GRA", "MOD", "MER", "ANY"}  # MDL's kinds of polymer bracket
_BOND_TYPES = {Chem.BondType.values[order] for order in (1, 2, 3, 4)} | {Chem.BondType.AROMATIC, Chem.BondType.DATIVE}


def as_drawn(mol: Chem.Mol, keep_unknown_labels: bool = False) -> Chem.Mol:
    """Of an unsanitised molecule. Its atoms keep their indices, and those that labels stand for come after them.

    A label that cannot be expanded is refused, or else kept as a generic group, which `unknown_labels` then names.
    """
    drawn = Chem.RWMol(mol)
    try:
        with rdBase.BlockLogs():
            _resolve(drawn, keep_unknown_labels)
            for atom in drawn.GetAtoms():
                atom.GetTotalValence()  # it fails here for a valence that RDKit could not store, and not when written
    except RuntimeError, ValueError:  # RDKit's own range checks
        raise UnreadableError("A structure has an impossible charge or number of bonds.") from None
    return drawn.GetMol()


def _resolve(drawn: Chem.RWMol, keep_unknown_labels: bool) -> None:
    labels = _labels(drawn)
    _refuse_patterns(drawn, labels)
    for bond in list(drawn.GetBonds()):
        if bond.GetBondType() == Chem.BondType.HYDROGEN:
            drawn.RemoveBond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())
    drawn.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(drawn)
    if drawn.GetNumConformers():
        Chem.SetDoubleBondNeighborDirections(drawn, drawn.GetConformer())
    elif any(bond.GetStereo() > Chem.BondStereo.STEREOANY for bond in drawn.GetBonds()):
        Chem.SetDoubleBondNeighborDirections(drawn)
    from_rdkit_groups(drawn)
    for index, label in labels.items():
        if _expand(drawn, index, label):
            continue
        if not keep_unknown_labels:
            message = f"The label '{label[:40]}' is not an abbreviation that can be expanded: draw its atoms."
            raise UnreadableError(message)
        _expand(drawn, index, "*")
        drawn.GetAtomWithIdx(index).SetProp(_UNKNOWN, label)
    drawn.UpdatePropertyCache(strict=False)
    separate_dative_bonds(drawn)
    Chem.AssignRadicals(drawn)
    Chem.GetSymmSSSR(drawn)
    Chem.AssignStereochemistry(drawn, cleanIt=True, force=True)


def unknown_labels(mol: Chem.Mol) -> list[str]:
    return [atom.GetProp(_UNKNOWN) for atom in mol.GetAtoms() if atom.HasProp(_UNKNOWN)]


def _labels(mol: Chem.Mol) -> dict[int, str]:
    labels = {}
    for atom in mol.GetAtoms():
        label = next((text for name in _LABELS if atom.HasProp(name) and (text := atom.GetProp(name).strip())), "")
        if not label and atom.GetSymbol() in _ELEMENT_LOOKALIKES and atom.GetDegree() == 1:
            label = atom.GetSymbol()
        if label:
            labels[atom.GetIdx()] = label.removesuffix("_p")  # CXSMILES's mark for a pseudo-atom
    for group in Chem.GetMolSubstanceGroups(mol):
        # A superatom holds its own atoms, unless it is only a label on one placeholder.
        if group.GetProp("TYPE") == "SUP" and group.HasProp("LABEL") and len(atoms := group.GetAtoms()) == 1:
            labels[atoms[0]] = group.GetProp("LABEL")
    return labels


def _refuse_patterns(mol: Chem.Mol, labels: dict[int, str]) -> None:
    if mol.HasProp("_molLinkNodes") or any(g.GetProp("TYPE") in _REPEATING for g in Chem.GetMolSubstanceGroups(mol)):
        raise UnreadableError("The reaction has a polymer or a repeating unit: draw particular molecules instead.")
    is_query = (atom.HasQuery() and atom.GetIdx() not in labels and not _is_star(atom) for atom in mol.GetAtoms())
    if any(is_query) or any(bond.HasQuery() for bond in mol.GetBonds()):
        raise UnreadableError("The reaction has query atoms or bonds: draw particular molecules instead.")
    for bond in mol.GetBonds():
        if bond.HasProp("_MolFileBondEndPts"):
            raise UnreadableError("A bond ends at several atoms at once: draw it to particular atoms.")
        if bond.GetBondType() not in _BOND_TYPES and bond.GetBondType() != Chem.BondType.HYDROGEN:
            ends = f"{bond.GetBeginAtom().GetSymbol()}–{bond.GetEndAtom().GetSymbol()}"
            raise UnreadableError(f"The bond {ends} has no order: draw it as a single or dative bond, or leave it out.")


def _is_star(atom: Chem.Atom) -> bool:
    return bool(atom.DescribeQuery().strip() == "AtomNull")


def _expand(mol: Chem.RWMol, index: int, label: str) -> bool:
    """Whether the label was understood."""
    old = mol.GetAtomWithIdx(index)
    if label in ("*", "R#") or is_generic(label):
        generic = Chem.Atom(0)
        number = re.fullmatch(r"R(\d+)", label)  # R1 and R2 stay different groups
        generic.SetIsotope(int(number[1]) if number else old.GetIsotope())
        generic.SetFormalCharge(old.GetFormalCharge())
        _replace(mol, index, generic)
        return True
    if label in ELEMENTS and label not in _ELEMENT_LOOKALIKES:
        old.SetAtomicNum(ELEMENTS[label])
        return True
    sign = "" if label.strip("+-") != label else {1: "+", -1: "-"}.get(old.GetFormalCharge(), "")
    bonds = int(sum(bond.GetValenceContrib(old) for bond in old.GetBonds()))
    smiles = group_smiles(label + sign, bonds, _is_left_of_its_bond(old)) or (sign and group_smiles(label, bonds))
    if not smiles:
        return False
    group = _with_hydrogens_folded(smiles)
    places = [index, *(mol.AddAtom(atom) for atom in list(group.GetAtoms())[1:])]
    _replace(mol, index, group.GetAtomWithIdx(0))
    for bond in group.GetBonds():
        mol.AddBond(places[bond.GetBeginAtomIdx()], places[bond.GetEndAtomIdx()], bond.GetBondType())
    if mol.GetNumConformers():
        for place in places[1:]:
            mol.GetConformer().SetAtomPosition(place, mol.GetConformer().GetAtomPosition(index))
    return True


def _with_hydrogens_folded(smiles: str) -> Chem.Mol:
    group = Chem.RWMol(Chem.MolFromSmiles(smiles, sanitize=False))
    for atom in reversed(list(group.GetAtoms())[1:]):
        if atom.GetAtomicNum() == 1 and not atom.GetIsotope() and atom.GetDegree() == 1:
            holder = atom.GetNeighbors()[0]
            holder.SetNumExplicitHs(holder.GetNumExplicitHs() + 1)
            group.RemoveAtom(atom.GetIdx())
    return group


def _replace(mol: Chem.RWMol, index: int, atom: Chem.Atom) -> None:
    atom.SetAtomMapNum(mol.GetAtomWithIdx(index).GetAtomMapNum())
    mol.ReplaceAtom(index, atom)


def _is_left_of_its_bond(atom: Chem.Atom) -> bool:
    if atom.GetDegree() != 1 or not atom.GetOwningMol().GetNumConformers():
        return False
    position = atom.GetOwningMol().GetConformer().GetAtomPosition
    bond = position(atom.GetNeighbors()[0].GetIdx()) - position(atom.GetIdx())
    return bool(bond.x > abs(bond.y) / 10)
