"""Carrying an edit of one step through the later steps of its mechanism."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rdkit import Chem
from rdkit.Chem import rdFMCS

from ..errors import InvalidError, UnreadableError
from ..molecules.elements import HYDROGEN
from ..molecules.smiles import mapped_atoms, molecules_of, plain_smiles, read_smiles, remapped, write_smiles
from ..steps.engine import ArrowError
from ..steps.step import Step
from .flow import Sides
from .species import heavy_atoms, other_drawings

_MATCHING_SECONDS = 2
_MOST_PLACEMENTS = 200


def carry_edit(before: Step, after: Step, later: Sequence[Step]) -> list[Step]:
    """The later steps, with their own arrows, on the molecules that the edited step now makes."""
    replacements, carried = _replacements(before, after), []
    for number, step in enumerate(later, 1):
        redrawn = _redrawn(step, replacements)
        if redrawn is None:
            raise InvalidError(
                f"Nothing was saved: the arrows of the step {number} further on do not fit the new molecules. "
                "Save this step alone, and redraw that one."
            )
        replacements |= _replacements(step, redrawn)
        carried.append(redrawn)
    return carried


def _replacements(before: Step, after: Step) -> dict[str, str]:
    """Each product that is no longer made, with the most alike of those that are made instead."""
    old, new = (list(Sides.of(step.plain_reactants, step.plain_products).products) for step in (before, after))
    gone, come = [m for m in old if m not in new], [m for m in new if m not in old]
    pairs: dict[str, str] = {}
    for _, was, now in sorted((_distance(was, now), was, now) for was in gone for now in come):
        if was not in pairs and now not in pairs.values():
            pairs[was] = now
    return pairs


def _distance(first: str, second: str) -> int:
    a, b = heavy_atoms(first), heavy_atoms(second)
    return (a - b).total() + (b - a).total()


def _redrawn(step: Step, replacements: dict[str, str]) -> Step | None:
    choices: list[list[str]] = []
    changed = False
    for molecule, _ in molecules_of(step.reactant_mol):
        plain = plain_smiles(molecule)
        was = plain if plain in replacements else next(iter(other_drawings(plain, replacements)), None)
        changed |= was is not None
        choices.append(list(_with_maps(replacements[was], molecule, step.touched)) if was else [write_smiles(molecule)])
    if not changed:
        return step
    for attempt in range(max(map(len, choices)) if all(choices) else 0):
        with suppress(ArrowError, UnreadableError):
            return Step.from_arrows(".".join(own[min(attempt, len(own) - 1)] for own in choices), step.arrows)
    return None


def _with_maps(smiles: str, old: Chem.Mol, touched: set[int]) -> Iterator[str]:
    """The new molecule with the old one's reacting atoms marked, in each way that their common skeleton allows."""
    reacting = [atom for atom in mapped_atoms(old) if atom.GetAtomMapNum() in touched]
    if not reacting:
        yield smiles
        return
    heavy = read_smiles(smiles)
    new = Chem.AddHs(heavy)  # the heavy atoms keep their indices
    common = rdFMCS.FindMCS([old, heavy], timeout=_MATCHING_SECONDS, ringMatchesRingOnly=False).queryMol
    if common is None:
        return
    placements = (
        _placed(reacting, dict(zip(ours, theirs, strict=True)), new)
        for ours in old.GetSubstructMatches(common, uniquify=False, maxMatches=_MOST_PLACEMENTS)
        for theirs in heavy.GetSubstructMatches(common, uniquify=False, maxMatches=_MOST_PLACEMENTS)
    )
    yield from dict.fromkeys(write_smiles(remapped(new, maps)) for maps in placements if maps)


def _placed(reacting: Sequence[Chem.Atom], pairing: dict[int, int], new: Chem.Mol) -> dict[int, int] | None:
    """Map numbers by the new molecule's atom indices, or None if a reacting atom has no counterpart."""
    maps: dict[int, int] = {}
    for atom in reacting:
        index = pairing.get(atom.GetIdx())
        if index is None and atom.GetAtomicNum() == HYDROGEN and atom.GetDegree() == 1:
            parent = pairing.get(atom.GetNeighbors()[0].GetIdx())
            around = () if parent is None else new.GetAtomWithIdx(parent).GetNeighbors()
            index = next((a.GetIdx() for a in around if a.GetAtomicNum() == HYDROGEN and a.GetIdx() not in maps), None)
        if index is None or new.GetAtomWithIdx(index).GetFormalCharge() != atom.GetFormalCharge():
            return None
        maps[index] = atom.GetAtomMapNum()
    return maps
