"""Molecules and fingerprints kept beside each step, so that a search reads no SMILES."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, DataStructs, rdBase
from rdkit.Chem import rdFingerprintGenerator, rdqueries, rdSubstructLibrary

from ..errors import InvalidError
from ..molecules.smiles import remapped
from ..steps.step import Reaction, parse_reaction
from .identity import Identity, identify

Scope = Literal["reactants", "products", "centre"]

_BITS = 1024
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=_BITS)


class Structures(NamedTuple):
    reactant_mol: bytes  # only the atoms that arrows touch are mapped
    product_mol: bytes
    reactant_bits: bytes
    centre_bits: bytes


def structures_of(step: Reaction, identity: Identity) -> Structures:
    return Structures(
        identity.mol.ToBinary(),
        step.product_mol.ToBinary(),
        _bits(step.plain_reactant_mol),
        _bits(identity.mol, identity.centre),
    )


def structures_from_text(text: str) -> Structures:
    step = parse_reaction(text)
    return structures_of(step, identify(step))


def molecule_bits(mol: Chem.Mol) -> bytes:
    return _bits(remapped(mol, {}))


def _bits(mol: Chem.Mol, around: Sequence[int] = ()) -> bytes:
    return bytes(DataStructs.BitVectToBinaryText(_MORGAN.GetFingerprint(mol, fromAtoms=list(around))))


def tanimoto(query: bytes, others: Sequence[bytes]) -> NDArray[np.float64]:
    ours = np.frombuffer(query, np.uint64)
    theirs = np.frombuffer(b"".join(others), np.uint64).reshape(-1, len(ours))
    return np.bitwise_count(ours & theirs).sum(1) / np.maximum(np.bitwise_count(ours | theirs).sum(1), 1)


def read_pattern(text: str) -> Chem.Mol:
    """SMARTS, except that what a sketcher writes works too: rings in Kekulé form, and hydrogens as atoms."""
    spelled = Chem.SmilesParserParams()
    spelled.removeHs = False  # type: ignore[assignment]
    with rdBase.BlockLogs():
        pattern, mol = Chem.MolFromSmarts(text.strip()), Chem.MolFromSmiles(text.strip(), spelled)
        if pattern is None or not pattern.GetNumAtoms():
            raise InvalidError(f"'{text[:60]}' is neither SMILES nor SMARTS: try something like C(=O)Cl.")
        if mol and len(mol.GetAromaticAtoms()) > sum(atom.GetIsAromatic() for atom in pattern.GetAtoms()):
            pattern = Chem.MolFromSmarts(Chem.MolToSmiles(mol))
        return Chem.MergeQueryHs(pattern)


def has_substructure(binary: bytes, pattern: Chem.Mol) -> bool:
    return bool(Chem.Mol(binary).HasSubstructMatch(pattern))  # type: ignore[call-overload]


def matching(pattern: Chem.Mol, binaries: Sequence[bytes], at_centre: bool = False) -> list[int]:
    """The positions of the molecules that hold the pattern; `at_centre`, on at least one atom that an arrow touches."""
    holder = rdSubstructLibrary.CachedMolHolder()
    for binary in binaries:
        holder.AddBinary(binary)  # type: ignore[arg-type]
    query = _on_a_mapped_atom(pattern) if at_centre else pattern
    library = rdSubstructLibrary.SubstructLibrary(holder)
    return sorted(library.GetMatches(query, numThreads=0, maxResults=len(binaries))) if binaries else []


def _on_a_mapped_atom(pattern: Chem.Mol) -> Chem.MolBundle:
    """The pattern once for each different atom that could be the mapped one. That atom goes first, to fail early."""
    alternatives, size = Chem.MolBundle(), pattern.GetNumAtoms()
    for index in {Chem.MolToSmarts(pattern, rootedAtAtom=index): index for index in range(size)}.values():
        alternative = Chem.RenumberAtoms(pattern, [index, *(other for other in range(size) if other != index)])
        alternative.GetAtomWithIdx(0).ExpandQuery(rdqueries.HasPropQueryAtom("molAtomMapNumber"), maintainOrder=False)
        alternatives.AddMol(alternative)
    return alternatives
