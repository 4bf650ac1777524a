"""Keeping, dropping and inverting stereochemistry while a molecule is edited."""

from collections.abc import Container

from rdkit import Chem

_CIS_TRANS = {
    Chem.BondStereo.STEREOE: Chem.BondStereo.STEREOTRANS,
    Chem.BondStereo.STEREOZ: Chem.BondStereo.STEREOCIS,
}
_HAS_STEREO = "curlyarrow_stereo"


def has_stereo(mol: Chem.Mol) -> bool:
    """Whether the molecule was written with stereo marks. Most are not, and skip the slow paths here."""
    return bool(mol.HasProp(_HAS_STEREO))


def perceive_stereo(mol: Chem.Mol) -> None:
    mol.SetBoolProp(_HAS_STEREO, True)
    Chem.AssignStereochemistry(mol, cleanIt=True, force=True)


def defined_centres(mol: Chem.Mol) -> set[int]:
    """The atoms that are specified stereocentres or ends of a specified double bond."""
    if not has_stereo(mol):
        return set()
    centres = {atom.GetIdx() for atom in mol.GetAtoms() if atom.GetChiralTag() != Chem.ChiralType.CHI_UNSPECIFIED}
    for bond in mol.GetBonds():
        if bond.GetStereo() > Chem.BondStereo.STEREOANY:
            centres |= {bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()}
    return centres


def forget_stereo(mol: Chem.Mol, atoms: Container[int]) -> None:
    """Unspecify these atoms and their double bonds. Call `restore_stereo` once the molecule is edited."""
    for atom in mol.GetAtoms():
        if atom.GetIdx() in atoms:
            atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    for bond in mol.GetBonds():
        # Slashes are shared between neighbouring double bonds, so geometry is held as cis or trans meanwhile.
        bond.SetBondDir(Chem.BondDir.NONE)
        if bond.GetBeginAtomIdx() in atoms or bond.GetEndAtomIdx() in atoms:
            bond.SetStereo(Chem.BondStereo.STEREONONE)
        elif bond.GetStereo() in _CIS_TRANS:
            bond.SetStereo(_CIS_TRANS[bond.GetStereo()])


def restore_stereo(mol: Chem.Mol) -> None:
    Chem.SetDoubleBondNeighborDirections(mol)
    perceive_stereo(mol)


def without_stereo_at(mol: Chem.Mol, atoms: Container[int]) -> Chem.Mol:
    if not has_stereo(mol):
        return mol
    copy = Chem.Mol(mol)
    forget_stereo(copy, atoms)
    restore_stereo(copy)
    return copy


def with_open_bonds_crossed(mol: Chem.Mol) -> Chem.Mol:
    """For a file with coordinates, in which any other double bond has the geometry that it happens to be drawn with."""
    copy = Chem.Mol(mol)
    for found in Chem.FindPotentialStereo(Chem.Mol(mol)):
        is_open = found.type == Chem.StereoType.Bond_Double and found.specified != Chem.StereoSpecified.Specified
        if is_open and (bond := copy.GetBondWithIdx(found.centeredOn)).GetStereo() == Chem.BondStereo.STEREONONE:
            bond.SetStereo(Chem.BondStereo.STEREOANY)
            bond.SetBondDir(Chem.BondDir.EITHERDOUBLE)
    return copy
