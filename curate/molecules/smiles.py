"""Reading and writing molecules without RDKit's valence rules, which reject real ate complexes."""

import re
from collections.abc import Container, Mapping
from functools import cache
from typing import Any

from rdkit import Chem, rdBase
from rdkit.Chem import rdqueries

from ..errors import UnreadableError
from ..limits import MAX_ATOMS, MAX_RECORD_LENGTH
from .cages import idle_cage_centres
from .kekule import kekule_forms
from .stereo import defined_centres, has_stereo, perceive_stereo, without_stereo_at
from .tokens import ATOM

_FLAGS = Chem.SanitizeFlags
_SANITIZE = (
    _FLAGS.SANITIZE_SYMMRINGS
    | _FLAGS.SANITIZE_KEKULIZE
    | _FLAGS.SANITIZE_FINDRADICALS
    | _FLAGS.SANITIZE_SETAROMATICITY
    | _FLAGS.SANITIZE_SETCONJUGATION
    | _FLAGS.SANITIZE_SETHYBRIDIZATION
    | _FLAGS.SANITIZE_ADJUSTHS
)
_IS_MAPPED = rdqueries.HasPropQueryAtom("molAtomMapNumber")
_IS_HYDROGEN = rdqueries.AtomNumEqualsQueryAtom(1)
_NUMBER = re.compile(r"\d+")
_HALOGEN_CATION = re.compile(r"\[\d*(?:Cl|Br|I)\+")
_SMILES_CHARACTERS = re.compile(r"[A-Za-z0-9@+\-\[\]()=#$:/\\.%*<>]+")


@cache
def smarts(pattern: str) -> Chem.Mol:
    return Chem.MolFromSmarts(pattern)


def atoms_matching(mol: Chem.Mol, query: Chem.QueryAtom) -> list[Chem.Atom]:
    found = mol.GetAtomsMatchingQuery(query)
    return [found[i] for i in range(len(found))]  # iterating ends on a C++ exception, which costs more than the search


def mapped_atoms(mol: Chem.Mol) -> list[Chem.Atom]:
    return [atom for atom in atoms_matching(mol, _IS_MAPPED) if atom.GetAtomMapNum()]


def molecules_of(mol: Chem.Mol) -> list[tuple[Chem.Mol, list[int]]]:
    """Each molecule of a mixture, with its atoms' indices in the mixture."""
    members: list[tuple[int, ...]] = []
    parts = Chem.GetMolFrags(mol, asMols=True, sanitizeFrags=False, fragsMolAtomMapping=members)
    for part in parts:
        Chem.GetSymmSSSR(part)
    return [(part, list(atoms)) for part, atoms in zip(parts, members, strict=True)]


def same_molecule(mol: Chem.Mol, a: int, b: int) -> bool:
    return a == b or bool(Chem.GetShortestPath(mol, a, b))


def read_smiles(text: str) -> Chem.Mol:
    """A molecule or mixture with its atoms in the order written, hydrogens included."""
    if len(text) > MAX_RECORD_LENGTH:
        raise UnreadableError(f"The SMILES has {len(text):,} characters; the limit is {MAX_RECORD_LENGTH:,}.")
    shown = text if len(text) <= 60 else text[:57] + "..."
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(text, sanitize=False) if _SMILES_CHARACTERS.fullmatch(text) else None
        if mol is None:
            raise UnreadableError(f"'{shown}' is not valid SMILES{_syntax_hint(text)}.")
        if mol.GetNumAtoms() > MAX_ATOMS:
            raise UnreadableError(f"'{shown}' has {mol.GetNumAtoms():,} atoms; the limit is {MAX_ATOMS}.")
        try:
            mol.UpdatePropertyCache(strict=False)
            if "HH" in text:  # dihydrogen, which is [H][H] everywhere else
                mol = Chem.AddHs(mol, onlyOnAtoms=[atom.GetIdx() for atom in atoms_matching(mol, _IS_HYDROGEN)])
            if "<" in text or ">" in text:
                separate_dative_bonds(mol)
            _separate_five_bonded_nitrogen(mol)
            if _HALOGEN_CATION.search(text):  # as RDKit writes chlorite, perchlorate and periodate
                join_oxide_charges(mol, "Cl,Br,I", keep_mapped_centres=True)
            mol = perceive(mol)
        except Chem.MolSanitizeException:
            raise UnreadableError(
                f"'{shown}' has an aromatic ring that cannot exist: look for a missing [nH] or charge."
            ) from None
        except RuntimeError:  # RDKit's own range checks
            raise UnreadableError(f"'{shown}' has an impossible charge or number of bonds.") from None
    return _with_real_stereo(mol) if any(mark in text for mark in "@/\\") else mol


def _syntax_hint(text: str) -> str:
    if stray := _SMILES_CHARACTERS.sub("", text):
        return f": it contains {stray[0]!r}"
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        return ": a bracket is not closed"
    rings = re.findall(r"%\d\d|\d", ATOM.sub(" ", text))
    return next((f": ring {ring} is not closed" for ring in rings if rings.count(ring) % 2), "")


def separate_dative_bonds(mol: Chem.Mol) -> None:
    """Respell them as the charge-separated single bonds that arrows work on."""
    for a, b, metal in mol.GetSubstructMatches(smarts("[#6]1=,#[#6]~*~1")):
        bond, *to_metal = (mol.GetBondBetweenAtoms(*ends) for ends in ((a, b), (a, metal), (b, metal)))
        if all(dative.GetBondType() == Chem.BondType.DATIVE for dative in to_metal):  # a π complex, as a metallacycle
            for dative in to_metal:
                pin_hydrogens(dative.GetBeginAtom())
                dative.SetBondType(Chem.BondType.SINGLE)
            bond.SetBondType(Chem.BondType.values[int(bond.GetBondTypeAsDouble()) - 1])
            mol.UpdatePropertyCache(strict=False)
    for bond in mol.GetBonds():
        if bond.GetBondType() == Chem.BondType.DATIVE:
            acceptor = bond.GetEndAtom()
            bond.SetBondType(Chem.BondType.SINGLE)
            set_charge(bond.GetBeginAtom(), bond.GetBeginAtom().GetFormalCharge() + 1)
            if acceptor.GetNoImplicit():
                set_charge(acceptor, acceptor.GetFormalCharge() - 1)
            else:  # RDKit counted the bond against its hydrogens, so they are counted again with the charge
                acceptor.SetFormalCharge(acceptor.GetFormalCharge() - 1)
            mol.UpdatePropertyCache(strict=False)


def _separate_five_bonded_nitrogen(mol: Chem.Mol) -> None:
    while pairs := mol.GetSubstructMatches(smarts("[#7v5+0]=,#[OX1+0,NX1+0]")):
        # Arrows name mapped atoms, so those keep their multiple bond.
        nitrogen, end = min(pairs, key=lambda pair: mol.GetAtomWithIdx(pair[1]).GetAtomMapNum() > 0)
        _shift_pair(mol, nitrogen, end, -1)


def join_oxide_charges(mol: Chem.Mol, centres: str, keep_mapped_centres: bool = False) -> None:
    """Respell X⁺–O⁻ as X=O, for the atoms X that this SMARTS matches. Arrows may need a mapped oxygen as it is."""
    for centre, oxygen in mol.GetSubstructMatches(smarts(f"[{centres};+{{1-}}]-[OX1-]")):
        atom = mol.GetAtomWithIdx(centre)
        is_kept = mol.GetAtomWithIdx(oxygen).GetAtomMapNum() or (keep_mapped_centres and atom.GetAtomMapNum())
        if atom.GetFormalCharge() > 0 and not is_kept:
            _shift_pair(mol, oxygen, centre, 1)


def _shift_pair(mol: Chem.Mol, giver: int, taker: int, order_change: int) -> None:
    for index, change in ((giver, 1), (taker, -1)):
        set_charge(mol.GetAtomWithIdx(index), mol.GetAtomWithIdx(index).GetFormalCharge() + change)
    bond = mol.GetBondBetweenAtoms(giver, taker)
    bond.SetBondType(Chem.BondType.values[int(bond.GetBondTypeAsDouble()) + order_change])
    mol.UpdatePropertyCache(strict=False)


def pin_hydrogens(atom: Chem.Atom) -> None:
    """Before an edit, after which RDKit would otherwise recount them."""
    atom.SetNumExplicitHs(atom.GetTotalNumHs())
    atom.SetNoImplicit(True)


def set_charge(atom: Chem.Atom, charge: int) -> None:
    """The atom's radicals are unknown until `perceive`."""
    pin_hydrogens(atom)
    atom.SetNumRadicalElectrons(0)
    atom.SetFormalCharge(charge)
    atom.UpdatePropertyCache(False)


def perceive(mol: Chem.Mol) -> Chem.Mol:
    """Find rings, radicals and aromaticity, including the rings whose Kekulé forms RDKit tells apart."""
    Chem.SanitizeMol(mol, _SANITIZE)
    if not mol.HasSubstructMatch(smarts("[CX2R]=*")):
        return mol
    for ring in mol.GetSubstructMatches(smarts("*1=[CX2+0]=[CX2+0]=*-*=,:*-1")):
        mol = _as_aryne(mol, ring)
    # RDKit finds an aryl anion aromatic but not the cation.
    if cations := [mol.GetAtomWithIdx(i) for (i,) in mol.GetSubstructMatches(smarts("[#6X2+R;$(*=,:*)]"))]:
        for atom in cations:
            atom.SetFormalCharge(-1)
        Chem.SanitizeMol(mol, _SANITIZE)
        for atom in cations:
            atom.SetFormalCharge(1)
    return mol


def _as_aryne(mol: Chem.Mol, ring: tuple[int, ...]) -> Chem.Mol:
    far = tuple(sorted(ring[4:]))
    form = next(kekule_forms(mol, {far: True} if mol.GetBondBetweenAtoms(*far).GetIsAromatic() else {}))
    if form.GetBondBetweenAtoms(*far).GetBondType() != Chem.BondType.DOUBLE:
        return mol
    for a, b, order in zip(ring, ring[1:] + ring[:1], (1, 3, 1, 2, 1, 2), strict=True):
        form.GetBondBetweenAtoms(a, b).SetBondType(Chem.BondType.values[order])
    Chem.SanitizeMol(form, _SANITIZE)
    return form


def _with_real_stereo(mol: Chem.Mol) -> Chem.Mol:
    """Drop the centres that only map numbers or explicit hydrogens make look chiral."""
    perceive_stereo(mol)
    # RDKit would keep the hydrogen that seems to fix the geometry of a =CH2.
    if methylenes := {index for (index,) in mol.GetSubstructMatches(smarts("[*;H2;$(*=*);!$(*[2#1,3#1])]"))}:
        mol = without_stereo_at(mol, methylenes)
    plain, origin = traced(mol, {})
    false = defined_centres(mol) - {origin[index] for index in defined_centres(plain)}
    return without_stereo_at(mol, false) if false else mol


def remapped(mol: Chem.Mol, maps: Mapping[int, int]) -> Chem.Mol:
    """A copy with only these map numbers (by atom index), and with unmapped hydrogens folded into their atoms."""
    copy = Chem.Mol(mol)
    for atom in atoms_matching(copy, _IS_MAPPED):
        atom.SetAtomMapNum(0)
    for index, number in maps.items():
        copy.GetAtomWithIdx(index).SetAtomMapNum(number)
    if copy.GetNumHeavyAtoms() < copy.GetNumAtoms():
        copy = _fold_hydrogens(copy, keep=maps)
    if has_stereo(copy):
        perceive_stereo(copy)
        if idle := idle_cage_centres(copy):
            return without_stereo_at(copy, idle)
    return copy


def _fold_hydrogens(mol: Chem.Mol, keep: Container[int]) -> Chem.Mol:
    loose = [h for h in atoms_matching(mol, _IS_HYDROGEN) if h.GetIdx() not in keep and h.GetDegree() == 1]
    if not loose:
        return mol
    for hydrogen in loose:
        pin_hydrogens(hydrogen.GetNeighbors()[0])
    options: Any = Chem.RemoveHsParameters()  # RDKit's stubs mistype its fields
    options.removeMapped = False
    options.showWarnings = False
    folded = Chem.RemoveHs(mol, options, sanitize=False)
    folded.UpdatePropertyCache(strict=False)
    Chem.GetSymmSSSR(folded)
    return folded


def write_smiles(mol: Chem.Mol) -> str:
    """Canonical SMILES, with whatever maps and hydrogens the molecule has."""
    if not has_stereo(mol):
        mol.SetIntProp("_StereochemDone", 1)  # spares the writer a search for stereocentres
    return Chem.MolToSmiles(mol)


def plain_smiles(mol: Chem.Mol) -> str:
    """Canonical SMILES as a user would type it: no maps and no explicit hydrogens."""
    return write_smiles(remapped(mol, {}))


def flat_spelling(mol: Chem.Mol) -> tuple[str, list[int]]:
    """Canonical SMILES without stereo, and the atoms in its order: equal spellings pair off two molecules' atoms."""
    flat = Chem.Mol(mol)
    Chem.RemoveStereochemistry(flat)
    return write_smiles(flat), written_order(flat)


def written_order(mol: Chem.Mol) -> list[int]:
    """The atoms' indices, in the order of the SMILES last written for the molecule."""
    return list(map(int, _NUMBER.findall(mol.GetProp("_smilesAtomOutputOrder"))))


def traced(mol: Chem.Mol, maps: Mapping[int, int]) -> tuple[Chem.Mol, list[int]]:
    """`remapped`, and the index in `mol` of each atom that is left."""
    tagged = Chem.Mol(mol)
    for atom in tagged.GetAtoms():
        atom.SetIntProp("origin", atom.GetIdx())
    copy = remapped(tagged, maps)
    return copy, [atom.GetIntProp("origin") for atom in copy.GetAtoms()]
