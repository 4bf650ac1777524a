"""From the two sides of a record to bare molecules, and from moves on those back to numbered steps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from rdkit import Chem

from ..molecules.smiles import flat_spelling, mapped_atoms, remapped, traced, write_smiles
from ..steps.moves import Move, expose_hydrogen
from ..steps.step import Step


def readings(reactants: Chem.Mol, products: Chem.Mol) -> Iterator[tuple[Chem.Mol, Chem.Mol]]:
    """The sides with the maps that both have, then, in case those are wrong, with none."""
    counts = [Counter(maps_of(side).values()) for side in (reactants, products)]
    shared = {number for number, times in counts[0].items() if times == counts[1][number] == 1}
    if shared:
        yield _with_only_maps(reactants, shared), _with_only_maps(products, shared)
    yield remapped(reactants, {}), remapped(products, {})


def _with_only_maps(mol: Chem.Mol, numbers: set[int]) -> Chem.Mol:
    return remapped(mol, {index: number for index, number in maps_of(mol).items() if number in numbers})


def maps_of(mol: Chem.Mol) -> dict[int, int]:
    return {atom.GetIdx(): atom.GetAtomMapNum() for atom in mapped_atoms(mol)}


def spelling(mol: Chem.Mol) -> str:
    """Canonical, with maps but without stereo."""
    return flat_spelling(remapped(mol, maps_of(mol)))[0]


def as_steps(moves: Sequence[Move], after: Chem.Mol) -> tuple[Step, ...]:
    """Number the atoms as the arrows reach them. The last step has the recorded products, with their own stereo."""
    given = maps_of(moves[-1].products)
    fresh = (number for number in count(1) if number not in given.values())
    reached = dict.fromkeys(index for move in moves for index in move.atoms() if index not in given)
    numbers = given | {index: next(fresh) for index in reached}
    *steps, last = (move.step(given | {index: numbers[index] for index in move.atoms()}) for move in moves)
    added = {index: numbers[index] for index in moves[-1].atoms() if index not in given}
    return (*steps, Step(last.reactants, write_smiles(_numbered(after, moves[-1].products, added)), last.arrows))


def partners(outcome: Chem.Mol, recorded: Chem.Mol) -> dict[int, int]:
    """The recorded atom for each of the outcome's, but for hydrogens that the record leaves implicit."""
    folded, origin = traced(outcome, maps_of(outcome))
    return {origin[a]: b for a, b in zip(flat_spelling(folded)[1], flat_spelling(recorded)[1], strict=True)}


def _numbered(recorded: Chem.Mol, outcome: Chem.Mol, numbers: dict[int, int]) -> Chem.Mol:
    partner, products = partners(outcome, recorded), Chem.RWMol(recorded)
    for index, number in numbers.items():
        if index not in partner:
            carrier = outcome.GetAtomWithIdx(index).GetNeighbors()[0].GetIdx()
            partner[index] = expose_hydrogen(products, partner[carrier])
        products.GetAtomWithIdx(partner[index]).SetAtomMapNum(number)
    return products
