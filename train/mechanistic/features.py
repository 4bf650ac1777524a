"""From molecules to graphs. Nothing here depends on maps, explicit hydrogens, atom order or Kekulé form."""

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdPartialCharges

from ...curate.molecules.electrons import free_electrons
from ...curate.molecules.smiles import smarts
from ...curate.spectators.edit import without_spectators
from ...curate.steps.step import Step
from .graph import APART, AROMATIC, ATOM_FEATURES, FAR, SAME, Graph, packed
from .sites import heavy_skeleton, recorded_paths
from .strengths import Role, pka_by_atom

_TABLE = Chem.GetPeriodicTable()
_LIMITS = np.array(list(ATOM_FEATURES.values())) - 1
_PARTIAL_CHARGE_BINS = np.sinh(np.linspace(-3, 3, 22)) / 14  # narrow near zero, where most atoms lie


def step_graph(text: str) -> Graph:
    """With the recorded paths, of which there are none if the arrows branch."""
    step = Step.parse(text)
    return featurise(step.reactant_mol)._replace(paths=packed(recorded_paths(step)))


def bare_step_graph(text: str) -> Graph:
    return step_graph(without_spectators(text))


def featurise(reactants: Chem.Mol) -> Graph:
    mol = heavy_skeleton(reactants)
    orders = Chem.GetAdjacencyMatrix(mol, useBO=True, force=True)
    distances = Chem.GetDistanceMatrix(mol, force=True)
    joined = distances < len(distances)
    relations = np.where(joined, AROMATIC - 1 + np.minimum(distances, FAR), APART)
    relations = np.where(orders > 0, np.where(orders == 1.5, AROMATIC, np.minimum(orders, 3)), relations)
    np.fill_diagonal(relations, SAME)
    return Graph(_atom_features(mol, joined), relations.astype(np.uint8), packed(()))


def _atom_features(mol: Chem.Mol, joined: NDArray[np.bool_]) -> NDArray[np.int16]:
    rings = mol.GetRingInfo()
    rdPartialCharges.ComputeGasteigerCharges(mol)
    rows, partial = [], []
    for index in range(mol.GetNumAtoms()):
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
        joined @ charges + 2,
        np.log2(joined.sum(1)),
        conjugated @ charges + 2,
        2 * np.log2(conjugated.sum(1)),
        # Rounded so that the order of summing cannot tip an atom into the next bin. Metals have no such charge.
        np.where(np.isfinite(partial), np.digitize(np.round(partial, 6), _PARTIAL_CHARGE_BINS) + 1, 0),
        local[:, :5] @ (1, 131, 397, 59, 701) % ATOM_FEATURES["kind"],
        *_strength(mol, "acids"),
        *_strength(mol, "bases"),
    )
    return np.array(np.clip(np.column_stack((local, *columns)), 0, _LIMITS), np.int16)


def _strength(mol: Chem.Mol, role: Role) -> NDArray[np.float64]:
    """Each atom's rough pKa, and how far it falls short of the mixture's best. 0 is neither acid nor base."""
    columns = np.zeros((2, mol.GetNumAtoms()))
    if found := pka_by_atom(mol, role):
        pka = np.array(list(found.values()))
        columns[:, list(found)] = (pka + 12) // 4, 1 + np.ceil(abs(pka - (min if role == "acids" else max)(pka)) / 4)
    return columns


def _conjugated_with(mol: Chem.Mol) -> NDArray[np.bool_]:
    """Which atoms share a π system, counting the lone pairs and charges beside it."""
    system = np.arange(mol.GetNumAtoms())
    unsaturated = "$(*=,#,:*),$([#5,#6;X3,X2])"
    pattern = smarts(f"[{unsaturated}]~[{unsaturated},$([#7,#8,#16;!X4])]")
    for a, b in mol.GetSubstructMatches(pattern, maxMatches=mol.GetNumBonds()):
        system[system == system[a]] = system[b]
    return np.equal.outer(system, system)
