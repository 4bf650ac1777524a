"""A move written as a step by adding maps to SMILES that are at hand: writing them afresh takes three times as long."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rdkit import Chem

from ...curate.molecules.smiles import write_smiles, written_order
from ...curate.molecules.stereo import has_stereo
from ...curate.molecules.tokens import ATOM
from ...curate.steps.moves import Move
from ...curate.steps.step import Step

_ATOM_AND_RINGS = re.compile(rf"(?:{ATOM.pattern})(?P<rings>(?:[-=#$:]?(?:%\(\d+\)|%\d\d|\d))*)")
_END_OF_CHAIN = ("", ".", ")")


class OrderedSmiles(NamedTuple):
    smiles: str
    order: list[int]  # the atoms' indices, as they are written

    @classmethod
    def of(cls, mol: Chem.Mol) -> OrderedSmiles:
        return cls(write_smiles(mol), written_order(mol))

    @classmethod
    def joined(cls, molecules: Iterable[OrderedSmiles]) -> OrderedSmiles:
        """Of a mixture whose atoms are those of these molecules in turn. They are sorted, as RDKit sorts them."""
        parts, atoms = [], 0
        for smiles, order in molecules:
            parts.append((smiles, [atoms + index for index in order]))
            atoms += len(order)
        parts.sort()
        return cls(".".join(smiles for smiles, _ in parts), [index for _, order in parts for index in order])


def spelled_step(move: Move, reactants: OrderedSmiles, products: OrderedSmiles) -> Step:
    """The spellings are of the move's two sides without maps. The atoms are numbered along the path."""
    if has_stereo(move.reactants):  # a mark's meaning depends on where a hydrogen is written
        return move.step()
    maps = move.maps()
    before, after = _with_maps(move.reactants, reactants, maps), _with_maps(move.products, products, maps)
    if not before or not after:
        return move.step()
    return Step(before, after, tuple(arrow.renumbered(maps) for arrow in move.arrows))


def _with_maps(mol: Chem.Mol, plain: OrderedSmiles, maps: Mapping[int, int]) -> str | None:
    """None if the hydrogens that the plain spelling leaves out are not the expected ones."""
    tokens, carriers = {}, {}
    for index, number in maps.items():
        atom = mol.GetAtomWithIdx(index)
        bare = atom.GetSmarts(False, True)[:-1].partition(":")[0]  # in brackets, with its hydrogens
        tokens[index] = f"{bare}:{number}]"
        if bare == "[H" and atom.GetDegree() == 1 and (carrier := atom.GetNeighbors()[0]).GetAtomicNum() > 1:
            carriers[index] = carrier.GetIdx()
    written = list(range(mol.GetNumAtoms()))
    for hydrogen in carriers:
        written.remove(hydrogen)
    if len(written) != len(plain.order) or not tokens.keys() >= set(carriers.values()):
        return None
    text, pieces, done = plain.smiles, [], 0
    for place, match in zip(plain.order, _ATOM_AND_RINGS.finditer(text), strict=True):
        if (index := written[place]) in tokens:
            hydrogens = [f"({tokens[hydrogen]})" for hydrogen, carrier in carriers.items() if carrier == index]
            if hydrogens and text[match.end() : match.end() + 1] in _END_OF_CHAIN:
                hydrogens[-1] = hydrogens[-1].strip("()")
            pieces += [text[done : match.start()], tokens[index], match["rings"], *hydrogens]
            done = match.end()
    return "".join(pieces) + text[done:]
