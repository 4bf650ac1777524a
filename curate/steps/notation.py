"""The parts of a reaction's text: its SMILES, a CXSMILES block, and whatever follows."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from rdkit import Chem, rdBase

from ..errors import UnreadableError
from ..molecules.drawn import as_drawn
from ..molecules.smiles import read_smiles, written_order
from ..molecules.stereo_groups import groups_of, members
from ..molecules.tokens import ATOM

_SIDES = re.compile(r"(?<!-)>")  # `->` is a dative bond
# A space ends the SMILES, unless it is beside a sign that joins molecules or sides.
_SMILES = re.compile(r"(?:\S+|\s+(?=[+.>])|(?<=[+.>])\s+(?![\s\d|]|overall\b))*")
_PLUS = re.compile(r"\+(?=[^\[\]]*\[|[^\[\]]+$)")  # outside brackets
_BLOCK = re.compile(r"\|[^|]*\|")
# The CXSMILES fields that say what the molecules are: stereo groups, labels, radicals, bond kinds and repeating units.
_STRUCTURAL = re.compile(r"[|,](?:[&o^]\d+:|\$|(?:C|H|c|t|ctu|m|Sg|LN):)")


class Notation(NamedTuple):
    smiles: str  # without spaces, and with `.` for each `+` between molecules
    block: str  # CXSMILES, with its bars
    rest: str


class WrittenSide(NamedTuple):
    smiles: str
    groups: dict[int, str]  # enhanced stereo, by the atom's place in the SMILES


def split_notation(text: str) -> Notation:
    text = text.strip()
    written = _SMILES.match(text)
    assert written
    rest = text[written.end() :].lstrip()
    block = match[0] if (match := _BLOCK.match(rest)) else ""
    return Notation(_PLUS.sub(".", "".join(written[0].split())), block, rest[len(block) :].lstrip())


def read_sides(notation: Notation) -> list[WrittenSide]:
    """What stands between the `>` signs, with the CXSMILES block applied."""
    sides = _SIDES.split(notation.smiles)
    if not _STRUCTURAL.search(notation.block):
        return [WrittenSide(smiles, {}) for smiles in sides]
    for smiles in filter(None, sides):
        read_smiles(smiles)  # for its messages and limits
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(f"{'.'.join(filter(None, sides))} {notation.block}", sanitize=False)
    if mol is None:
        raise UnreadableError(f"The CXSMILES block '{notation.block[:40]}' does not fit the SMILES before it.")
    mol.RemoveAllConformers()  # coordinates would give an open double bond a geometry
    for atom in mol.GetAtoms():
        if atom.GetAtomicNum():
            atom.ClearProp("atomLabel")  # on a real atom it is only a name
    first_atoms: list[tuple[int, ...]] = []
    parts = Chem.GetMolFrags(as_drawn(mol), asMols=True, sanitizeFrags=False, fragsMolAtomMapping=first_atoms)
    ends = list(accumulate(len(ATOM.findall(smiles)) for smiles in sides))
    return [
        side_of(part for part, atoms in zip(parts, first_atoms, strict=True) if start <= atoms[0] < end)
        for start, end in zip([0, *ends], ends, strict=False)
    ]


def side_of(molecules: Iterable[Chem.Mol]) -> WrittenSide:
    """Of molecules that `as_drawn` gave."""
    texts, groups, offset = [], dict[int, str](), 0
    for mol in molecules:
        texts.append(Chem.MolToSmiles(mol, canonical=False))
        own = groups_of(mol)
        groups |= {offset + place: own[atom] for place, atom in enumerate(written_order(mol)) if atom in own}
        offset += mol.GetNumAtoms()
    return WrittenSide(".".join(texts), groups)


def joined_sides(sides: Sequence[WrittenSide]) -> WrittenSide:
    """As one mixture, in which no two of them share a stereo group."""
    groups, offset = dict[int, str](), 0
    for side in sides:
        groups |= {offset + place: f"{group} of {side.smiles} at {offset}" for place, group in side.groups.items()}
        offset += len(ATOM.findall(side.smiles))
    return WrittenSide(".".join(side.smiles for side in sides if side.smiles), groups)


def drawn_reaction(*sides: Sequence[Chem.Mol]) -> str:
    """Reaction SMILES for the reactants, agents and products of a drawing, whose molecules each number their groups."""
    return format_sides([joined_sides([side_of([mol]) for mol in side]) for side in sides])


def format_sides(sides: Sequence[WrittenSide]) -> str:
    """Reactants, agents and products as reaction SMILES, with a block for any stereo groups."""
    smiles = ">".join(side.smiles for side in sides)
    if not any(side.groups for side in sides):
        return smiles
    offsets = accumulate((len(ATOM.findall(side.smiles)) for side in sides), initial=0)
    groups = {
        offset + place: group
        for side, offset in zip(sides, offsets, strict=False)
        for place, group in side.groups.items()
    }
    fields = (
        f"{group[0]}{n}:{','.join(map(str, atoms))}" for n, (group, atoms) in enumerate(members(groups).items(), 1)
    )
    return f"{smiles} |{','.join(fields)}|"
