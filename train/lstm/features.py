"""A mixture as characters. It is canonical, without maps or explicit hydrogens, so nothing gives a label away."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from ...curate.molecules.smiles import flat_spelling, read_smiles
from ...curate.molecules.tokens import ATOM
from ..mechanistic.sites import heavy_skeleton, labelled_sites, read_labelled, site_classes

START = 128  # the code that opens a molecule, after ASCII; the elements follow
_PIECE = re.compile(rf"{ATOM.pattern}|(.)")
_FIRST_ELEMENT = START + 1  # an element is one character, however many letters it has
CODES = _FIRST_ELEMENT + 2 * 119  # each element from 0, aromatic or not


class Characters(NamedTuple):
    codes: NDArray[np.int16]  # each molecule opens with START
    classes: NDArray[np.int16]  # characters × (the atom's site class, its hydrogens'); -1 where there is none
    labelled: NDArray[np.int16]  # the source's and the sink's class


def characters(mixture: str) -> Characters:
    mol = heavy_skeleton(read_smiles(mixture))
    (smiles, order), classes = flat_spelling(mol), site_classes(mol)
    atoms = (mol.GetAtomWithIdx(index) for index in order)
    rows = [(START, -1, -1)]
    for match in _PIECE.finditer(smiles):
        if match[3]:
            rows.append((START if match[3] == "." else ord(match[3]), -1, -1))
            continue
        start, end = match.span(1 if match[1] else 2)  # of the element
        rows += [(ord(mark), -1, -1) for mark in smiles[match.start() : start]]
        rows.append(_atom_row(next(atoms), classes))
        rows += [(ord(mark), -1, -1) for mark in smiles[end : match.end()]]
    table = np.array(rows, np.int16)
    return Characters(table[:, 0], table[:, 1:], np.zeros(0, np.int16))


def _atom_row(atom: Chem.Atom, classes: list[int]) -> tuple[int, int, int]:
    site = 2 * atom.GetIdx()
    code = _FIRST_ELEMENT + 2 * atom.GetAtomicNum() + atom.GetIsAromatic()
    return code, classes[site], classes[site + 1] if atom.GetTotalNumHs() else -1


def step_characters(text: str) -> Characters:
    step, labels = read_labelled(text)
    classes = site_classes(step.reactant_mol)
    labelled = np.array([classes[site] for site in labelled_sites(step, labels)], np.int16)
    return characters(step.plain_reactants)._replace(labelled=labelled)
