"""Reading and setting one centre's or one double bond's configuration, in terms of named neighbours."""

from collections.abc import Container, Mapping, Sequence
from itertools import combinations

from rdkit import Chem

from ..molecules.stereo import forget_stereo, restore_stereo

IMPLICIT = -1  # stands for an implicit hydrogen or a lone pair
SMALLEST_TRANS_RING = 8
_CLOCKWISE, _ANTICLOCKWISE = Chem.ChiralType.CHI_TETRAHEDRAL_CW, Chem.ChiralType.CHI_TETRAHEDRAL_CCW
CIS = (Chem.BondStereo.STEREOZ, Chem.BondStereo.STEREOCIS)


def groups_on(mol: Chem.Mol, index: int, places: int = 4) -> list[int]:
    """The neighbours in the order to which RDKit's tag refers, made up to `places`."""
    neighbours = [bond.GetOtherAtomIdx(index) for bond in mol.GetAtomWithIdx(index).GetBonds()]
    return neighbours + [IMPLICIT] * (places - len(neighbours))


def _is_odd(mol: Chem.Mol, index: int, order: Sequence[int]) -> bool | None:
    own = groups_on(mol, index)
    if len(set(own)) != 4 or sorted(own) != sorted(order):
        return None
    return sum(own.index(a) > own.index(b) for a, b in combinations(order, 2)) % 2 == 1


def is_clockwise(mol: Chem.Mol, index: int, order: Sequence[int]) -> bool | None:
    """Whether the last three groups run clockwise as seen from the first. None if that is not given."""
    tag, odd = mol.GetAtomWithIdx(index).GetChiralTag(), _is_odd(mol, index, order)
    return None if odd is None or tag not in (_CLOCKWISE, _ANTICLOCKWISE) else (tag == _CLOCKWISE) != odd


def set_clockwise(mol: Chem.Mol, index: int, order: Sequence[int], clockwise: bool) -> None:
    if (odd := _is_odd(mol, index, order)) is not None:
        mol.GetAtomWithIdx(index).SetChiralTag(_CLOCKWISE if clockwise != odd else _ANTICLOCKWISE)


def written_cis(mol: Chem.Mol, first: int, a: int, b: int, last: int) -> bool | None:
    """Whether the groups `first`, on `a`, and `last`, on `b`, are on the same side of a=b."""
    bond = mol.GetBondBetweenAtoms(a, b)
    if bond.GetStereo() <= Chem.BondStereo.STEREOANY:
        return None
    on_a, on_b = bond.GetStereoAtoms() if bond.GetBeginAtomIdx() == a else reversed(list(bond.GetStereoAtoms()))
    return bool((bond.GetStereo() in CIS) == ((first == on_a) == (last == on_b)))


def ring_cis(mol: Chem.Mol, first: int, a: int, b: int, last: int) -> bool | None:
    """The same, where a small ring settles it."""
    rings = [ring for ring in mol.GetRingInfo().AtomRings() if a in ring and b in ring]
    ring = min(rings, key=len, default=())
    return (first in ring) == (last in ring) if 0 < len(ring) < SMALLEST_TRANS_RING else None


def set_cis(mol: Chem.Mol, first: int, a: int, b: int, last: int, cis: bool) -> None:
    """Between `forget_stereo` and `restore_stereo`. The two groups must be atoms."""
    bond = mol.GetBondBetweenAtoms(a, b)
    bond.SetStereoAtoms(*((first, last) if bond.GetBeginAtomIdx() == a else (last, first)))
    bond.SetStereo(Chem.BondStereo.STEREOCIS if cis else Chem.BondStereo.STEREOTRANS)


def with_cis_bond(mol: Chem.Mol, first: int, a: int, b: int, last: int) -> Chem.Mol:
    copy = Chem.Mol(mol)
    forget_stereo(copy, (a, b))
    set_cis(copy, first, a, b, last, cis=True)
    restore_stereo(copy)
    return copy


def with_stereo_of(mol: Chem.Mol, model: Chem.Mol, partner: Mapping[int, int], changing: Container[int]) -> Chem.Mol:
    """A copy in which open centres and double bonds, but for the `changing` atoms, are as their partners are."""
    copy = Chem.Mol(mol)
    forget_stereo(copy, ())
    for index, image in partner.items():
        if index not in changing and copy.GetAtomWithIdx(index).GetChiralTag() == Chem.ChiralType.CHI_UNSPECIFIED:
            order = groups_on(copy, index)
            clockwise = is_clockwise(model, image, [partner.get(group, IMPLICIT) for group in order])
            if clockwise is not None:
                set_clockwise(copy, index, order, clockwise)
    for bond in copy.GetBonds():
        a, b = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        is_open = bond.GetBondType() == Chem.BondType.DOUBLE and bond.GetStereo() <= Chem.BondStereo.STEREOANY
        if is_open and a not in changing and b not in changing:
            ends = [next((n for n in groups_on(copy, x) if n != y and n in partner), None) for x, y in ((a, b), (b, a))]
            if ends[0] is not None and ends[1] is not None:
                cis = written_cis(model, partner[ends[0]], partner[a], partner[b], partner[ends[1]])
                if cis is not None:
                    set_cis(copy, ends[0], a, b, ends[1], cis)
    restore_stereo(copy)
    return copy
