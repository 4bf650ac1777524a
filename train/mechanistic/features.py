"""From molecules to graphs. Nothing here depends on maps, explicit hydrogens, atom order or Kekulé form."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdPartialCharges

from ...curate.molecules.acidity import AcidsOrBases
from ...curate.molecules.electrons import free_electrons
from ...curate.molecules.smiles import flat_spelling, read_smiles, smarts
from .graph import APART, AROMATIC, ATOM_FEATURES, FAR, SAME, Graph, packed
from .sites import heavy_skeleton
from .strengths import pka_by_atom

_TABLE = Chem.GetPeriodicTable()
_LIMITS = np.array(list(ATOM_FEATURES.values())) - 1
_PARTIAL_CHARGE_BINS = np.sinh(np.linspace(-3, 3, 22)) / 14  # narrow near zero, where most atoms lie
_PKA_BIN, _LOWEST_PKA = 4, -12
# An atom's kind is a hash of its first features: their sum, each times a different prime, so that common atoms seldom
# collide. Saved models have learnt the result, so these never change.
_KIND_MULTIPLIERS = {"element": 1, "charge": 131, "hydrogens": 397, "degree": 59, "aromatic": 701}
_GAPS = [list(ATOM_FEATURES).index(name) for name in ("acidity_gap", "basicity_gap")]


class _Molecule(NamedTuple):
    atoms: NDArray[np.int16]
    relations: NDArray[np.uint8]
    weakness: NDArray[np.float64]  # nodes × (as an acid, as a base), in pKa units; infinite for neither


def featurise(reactants: Chem.Mol) -> Graph:
    """The nodes are in the order of the atoms."""
    smiles, order = flat_spelling(heavy_skeleton(reactants))
    graph, place = featurise_molecules(smiles.split(".")), np.argsort(order)
    return graph._replace(atoms=graph.atoms[place], relations=graph.relations[place][:, place])


def featurise_molecules(molecules: Sequence[str]) -> Graph:
    """The nodes are in the order in which the SMILES give them."""
    parts = list(map(_molecule, molecules))
    atoms = np.concatenate([part.atoms for part in parts])
    relations, start = np.full((len(atoms), len(atoms)), APART, np.uint8), 0
    for part in parts:
        end = start + len(part.atoms)
        relations[start:end, start:end], start = part.relations, end
    for column, weakness in zip(_GAPS, np.concatenate([part.weakness for part in parts]).T, strict=True):
        known = np.isfinite(weakness)  # how far each falls short of the mixture's best acid or base
        atoms[known, column] = np.minimum(1 + np.ceil((weakness[known] - weakness.min()) / _PKA_BIN), _LIMITS[column])
    return Graph(atoms, relations, packed(()), np.zeros((0, 2), np.int16))


def node_count(molecule: str) -> int:
    return len(_molecule(molecule).atoms)


@lru_cache(8192)  # from one step to the next, most of a flask stays as it is
def _molecule(smiles: str) -> _Molecule:
    mol = heavy_skeleton(read_smiles(smiles))
    orders = Chem.GetAdjacencyMatrix(mol, useBO=True, force=True)
    relations = AROMATIC - 1 + np.minimum(Chem.GetDistanceMatrix(mol, force=True), FAR)
    relations = np.where(orders > 0, np.where(orders == 1.5, AROMATIC, np.minimum(orders, 3)), relations)
    np.fill_diagonal(relations, SAME)
    acids, bases = _pkas(mol, "acids"), _pkas(mol, "bases")
    weakness = np.fmin(np.column_stack((acids, -bases)), np.inf)  # which is what a NaN becomes
    return _Molecule(_atom_features(mol, acids, bases), relations.astype(np.uint8), weakness)


def _atom_features(mol: Chem.Mol, acids: NDArray[np.float64], bases: NDArray[np.float64]) -> NDArray[np.int16]:
    rings, size = mol.GetRingInfo(), mol.GetNumAtoms()
    rdPartialCharges.ComputeGasteigerCharges(mol)
    rows, partial = [], []
    for index in range(size):
        atom = mol.GetAtomWithIdx(index)
        element = atom.GetAtomicNum()
        partial.append(atom.GetDoubleProp("_GasteigerCharge"))
        rows.append(
            (
                element,
                atom.GetFormalCharge() + 3,
                atom.GetTotalNumHs(),
                atom.GetDegree(),
                atom.GetIsAromatic(),
                rings.MinAtomRingSize(index),
                free_electrons(atom),
                atom.GetTotalValence() - atom.GetTotalDegree(),
                _TABLE.GetNOuterElecs(element),
                _TABLE.GetRow(element),
            )
        )
    local = np.array(rows)
    charges = local[:, 1] - 3
    conjugated = _conjugated_with(mol)
    columns = (
        np.full(size, charges.sum() + 2),
        np.full(size, np.log2(size)),
        conjugated @ charges + 2,
        2 * np.log2(conjugated.sum(1)),
        # Rounded so that the order of summing cannot tip an atom into the next bin. Metals have no such charge.
        np.where(np.isfinite(partial), np.digitize(np.round(partial, 6), _PARTIAL_CHARGE_BINS) + 1, 0),
        local[:, : len(_KIND_MULTIPLIERS)] @ list(_KIND_MULTIPLIERS.values()) % ATOM_FEATURES["kind"],
        _pka_bins(acids),
        np.zeros(size),  # the gaps depend on the whole mixture
        _pka_bins(bases),
        np.zeros(size),
    )
    return np.array(np.clip(np.column_stack((local, *columns)), 0, _LIMITS), np.int16)


def _pka_bins(pkas: NDArray[np.float64]) -> NDArray[np.float64]:
    """0 for an atom that has none."""
    return np.fmax((pkas - _LOWEST_PKA) // _PKA_BIN, 0)


def _pkas(mol: Chem.Mol, role: AcidsOrBases) -> NDArray[np.float64]:
    values, found = np.full(mol.GetNumAtoms(), np.nan), pka_by_atom(mol, role)
    values[list(found)] = list(found.values())
    return values


def _conjugated_with(mol: Chem.Mol) -> NDArray[np.bool_]:
    """Which atoms share a π system, counting the lone pairs and charges beside it."""
    system = np.arange(mol.GetNumAtoms())
    unsaturated = "$(*=,#,:*),$([#5,#6;X3,X2])"
    pattern = smarts(f"[{unsaturated}]~[{unsaturated},$([#7,#8,#16;!X4])]")
    for a, b in mol.GetSubstructMatches(pattern, maxMatches=mol.GetNumBonds()):
        system[system == system[a]] = system[b]
    return np.equal.outer(system, system)
