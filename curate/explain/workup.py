"""From where a template ends to the recorded product: charges are quenched, and a proton may have to move."""

from collections.abc import Iterable, Iterator

from rdkit import Chem

from ..molecules.elements import CARBON, HYDROGEN
from ..molecules.smiles import (
    flat_spelling,
    molecules_of,
    perceive,
    plain_smiles,
    remapped,
    set_charge,
    smarts,
    traced,
    write_smiles,
)
from ..molecules.stereo import has_stereo
from ..steps.engine import ArrowError
from ..steps.moves import Move, Place
from .conjugation import alternating
from .flask import DoesNotRunError, Portion
from .protons import Protons
from .species import Connectivity, Species, species

_ION = (
    "[$([+;!H0;!#6;!$(*~[-])]),$([#7+;H0;$(*=,:[#6]~[#7;!H0])]),"
    "$([-;#6,#7,#8,#16;!$(*~[+]);!$(OC=C)]),$([#6][Li,Mg,Zn]),$(C=C[O-]),$(C=[N+]([O-])[O-])]"
)
_MOBILE_PROTON = "[$([#7,#8,#16;!H0]~[#6,#7;X3,X2]),$([CX4;!H0][#6]=[O,N])]"
_MOST_IONS = 6


def neutral_spelling(mol: Chem.Mol) -> str:
    """The same for a compound in any state of protonation, and whatever its stereochemistry."""
    plain = remapped(mol, {})
    for (index,) in plain.GetSubstructMatches(smarts("[$([+;!H0;!#6]),$([-;#6,#7,#8,#16]);!$([-]~[+]);!$([+]~[-])]")):
        atom = plain.GetAtomWithIdx(index)
        charge = atom.GetFormalCharge()
        set_charge(atom, 0)
        atom.SetNumExplicitHs(atom.GetNumExplicitHs() - charge)
        atom.UpdatePropertyCache(strict=False)
    return flat_spelling(perceive(plain))[0]


def work_up(protons: Protons, product: Species) -> None:
    """Raises `DoesNotRunError` unless the flask ends with the product."""
    flask, wanted = protons.flask, neutral_spelling(product.mol)
    for _ in range(_MOST_IONS):
        mol, members = _molecule_like(flask.mol, product.skeleton, wanted)
        plain = remapped(mol, {})
        ions = [members[index] for (index,) in mol.GetSubstructMatches(smarts(_ION))]
        if flat_spelling(plain)[0] == product.flat or (not ions and neutral_spelling(mol) == wanted):
            if _has_other_stereo(plain, product.mol):
                raise DoesNotRunError("The mechanism gives another stereoisomer.")
            return
        before = len(flask.moves)
        for ion in ions[:1]:
            protons.neutralise(ion, by_solvent=True)
            if len(flask.moves) == before:
                flask.begin_workup()
                protons.neutralise(ion)
        if not ions:
            for donor, acceptor in _tautomerisations(mol, wanted):
                protons.tautomerise(members[donor], members[acceptor])
                break
        if len(flask.moves) == before:
            break
    raise DoesNotRunError("The mechanism gives another product.")


def has_skeletons_of(mixture: Chem.Mol, products: Iterable[Species]) -> bool:
    return all(
        any(species(plain_smiles(mol)).shape == product.shape for mol, _ in molecules_of(mixture))
        for product in products
    )


def intermediate_in(protons: Protons, skeleton: Connectivity) -> Portion:
    """The molecule with this skeleton, ready for another template to act on."""
    mol, members = _molecule_like(protons.flask.mol, skeleton)
    for (index,) in mol.GetSubstructMatches(smarts(_ION)):
        protons.neutralise(members[index], by_solvent=True)
    mol, members = _molecule_like(protons.flask.mol, skeleton)
    plain, origin = traced(mol, {})
    kind = species(write_smiles(plain))
    indices = [members[origin[index]] for index in plain.GetSubstructMatch(kind.mol)]
    if not indices:
        raise DoesNotRunError("The intermediate is not read as it was written.")
    return Portion(kind, reacts=0, indices=indices)


def _molecule_like(mixture: Chem.Mol, skeleton: Connectivity, wanted: str = "") -> tuple[Chem.Mol, list[int]]:
    """Metals that skeletons leave out may make it a little larger."""
    size = len(skeleton.atoms)
    sized = [(mol, atoms) for mol, atoms in molecules_of(mixture) if 0 <= mol.GetNumHeavyAtoms() - size <= 2]
    if len(sized) > 1:
        sized = [(mol, atoms) for mol, atoms in sized if species(plain_smiles(mol)).shape == skeleton.shape()]
        sized.sort(key=lambda molecule: neutral_spelling(molecule[0]) != wanted)
    if not sized:
        raise DoesNotRunError("The mechanism gives another skeleton.")
    return sized[0]


def _has_other_stereo(made: Chem.Mol, recorded: Chem.Mol) -> bool:
    """What either leaves unspecified is no conflict."""
    if not has_stereo(made) or not has_stereo(recorded) or not made.HasSubstructMatch(recorded):
        return False
    return not recorded.HasSubstructMatch(made, useChirality=True) and not made.HasSubstructMatch(
        recorded, useChirality=True
    )


def _tautomerisations(mol: Chem.Mol, wanted: str) -> Iterator[tuple[int, int]]:
    """Moves of one proton, to or from a heteroatom, that give the product."""
    for (donor,) in mol.GetSubstructMatches(smarts(_MOBILE_PROTON)):
        for path in alternating(mol, donor, False, ()):
            elements = {mol.GetAtomWithIdx(end).GetAtomicNum() for end in (donor, path[-1])}
            if len(path) % 2 and len(path) > 1 and elements != {CARBON}:
                explicit = [
                    n.GetIdx() for n in mol.GetAtomWithIdx(donor).GetNeighbors() if n.GetAtomicNum() == HYDROGEN
                ]
                proton = Place(explicit[0]) if explicit else Place(donor, hydrogen=True)
                try:
                    moved = Move.along(mol, [proton, *map(Place, path), proton], True, False)
                except ArrowError:
                    continue
                if neutral_spelling(moved.products) == wanted:
                    yield donor, path[-1]
