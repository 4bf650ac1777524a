"""Molecules drawn by RDKit, with the geometry that arrows and notes need in order to keep clear of them."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.Draw import rdMolDraw2D

from ..molecules.electrons import NON_METALS
from .layout import BOND, Points

BOND_PIXELS = 38
DIRECTIONS = np.exp(1j * np.radians(np.arange(0, 360, 22.5)))
_GLYPH = re.compile(r"<path class='atom-(\d+)' d='([^']*)'")


def pair(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def dot(point: complex, radius: float, attributes: str = "fill='currentColor'") -> str:
    return f"<circle cx='{point.real:.1f}' cy='{point.imag:.1f}' r='{radius}' {attributes}/>"


@dataclass
class Panel:
    """SVG elements in the order in which they are painted. Positions are pixels, with y downwards."""

    elements: list[str]
    atoms: Points
    ink: Points  # points on everything drawn so far
    labels: dict[int, Points] = field(default_factory=dict)  # the outline of each atom's symbol, if it shows one

    @classmethod
    def of(cls, mol: Chem.Mol, points: Points) -> "Panel":
        drawer = rdMolDraw2D.MolDraw2DSVG(-1, -1)
        options: Any = drawer.drawOptions()  # RDKit's stubs mistype its fields
        options.useBWAtomPalette()
        options.clearBackground = options.includeRadicals = options.prepareMolsBeforeDrawing = False
        options.explicitMethyl = mol.GetNumHeavyAtoms() < 3
        options.scalingFactor = BOND_PIXELS / BOND
        options.fixedFontSize, options.bondLineWidth, options.additionalAtomLabelPadding = 16, 1.5, 0.08
        drawer.DrawMolecule(_prepared(mol, points))
        drawer.FinishDrawing()
        body = drawer.GetDrawingText().partition("<!-- END OF HEADER -->")[2].rpartition("</svg>")[0]
        atoms = np.array([complex(*drawer.GetDrawCoords(index)) for index in range(mol.GetNumAtoms())])
        labels: dict[int, Points] = {}
        for index, outline in _GLYPH.findall(body):
            glyph = np.array(re.findall(r"-?[\d.]+", outline), float).view(complex)[::3]
            labels[int(index)] = np.concatenate([labels.get(int(index), []), glyph])
        ends = np.argwhere(np.triu(Chem.GetAdjacencyMatrix(mol)))
        bonds = np.linspace(atoms[ends[:, 0]], atoms[ends[:, 1]], 9).ravel()
        svg = re.sub(r"class='[^']*' |\n", "", body).replace("#000000", "currentColor")
        return cls([svg], atoms, np.concatenate([atoms, bonds, *labels.values()]), labels)

    def add(self, element: str, covering: Points | list[complex]) -> None:
        self.elements.append(element)
        self.ink = np.concatenate([self.ink, covering])

    def crowding(self, points: Points, reach: float = 7) -> np.ndarray:
        """For each point, 1 if it lies on ink, falling to 0 at `reach` pixels from any."""
        centre = points.mean()
        near = self.ink[abs(self.ink - centre) < abs(points - centre).max() + reach]
        return np.asarray(np.maximum(0, 1 - abs(points[..., None] - near).min(-1, initial=reach) / reach))

    def around(self, atom: int, margin: float) -> Points:
        """In each of `DIRECTIONS`, the point `margin` pixels outside the atom's symbol."""
        outline = (self.labels.get(atom, self.atoms[atom : atom + 1]) - self.atoms[atom]) / DIRECTIONS[:, None]
        extent = np.where(abs(outline.imag) < 5, outline.real, 0).max(1).clip(0)
        return np.asarray(self.atoms[atom] + DIRECTIONS * (extent + margin))

    def free_spot(self, atom: int, margin: float) -> complex:
        spots = self.around(atom, margin)
        return complex(spots[(self.crowding(spots, 2 * margin + 6) + abs(spots - self.atoms[atom]) / 60).argmin()])

    def mark_radicals(self, mol: Chem.Mol, except_on: set[int]) -> None:
        for atom in mol.GetAtoms():
            if (count := atom.GetNumRadicalElectrons()) and atom.GetAtomicNum() in NON_METALS:
                for _ in range(0 if atom.GetIdx() in except_on else count):
                    spot = self.free_spot(atom.GetIdx(), 5)
                    self.add(dot(spot, 1.8), [spot])

    def note(self, atom: int, number: int, colour: str | None = None) -> None:
        spot = self.free_spot(atom, (11 if atom in self.labels else 15) + 8 * bool(colour))  # a score clears its mark
        ink = f"style='fill:{colour}' font-weight='bold'" if colour else "fill='currentColor' opacity='.65'"
        style = f"font-size='10' text-anchor='middle' {ink}"
        self.add(f"<text x='{spot.real:.1f}' y='{spot.imag + 3.5:.1f}' {style}>{number:d}</text>", [spot - 4, spot + 4])

    def bounds(self, padding: float = 12) -> tuple[complex, complex]:
        """The top left corner, and the size."""
        corner = complex(self.ink.real.min(), self.ink.imag.min()) - padding * (1 + 1j)
        return corner, complex(np.ptp(self.ink.real), np.ptp(self.ink.imag)) + 2 * padding * (1 + 1j)


def _prepared(mol: Chem.Mol, points: Points) -> Chem.Mol:
    copy = Chem.Mol(mol)
    for atom in copy.GetAtoms():
        atom.SetAtomMapNum(0)
        if atom.GetAtomicNum() == 6 and atom.GetDegree() and (atom.GetFormalCharge() or atom.GetIsotope()):
            _show_hydrogens(atom)
    conformer = Chem.Conformer(len(points))
    conformer.Set3D(False)
    conformer.SetPositions(np.column_stack([points.real, points.imag, np.zeros(len(points))]))
    copy.RemoveAllConformers()
    copy.AddConformer(conformer)
    with rdBase.BlockLogs():
        return rdMolDraw2D.PrepareMolForDrawing(copy, addChiralHs=False)


def _show_hydrogens(carbon: Chem.Atom) -> None:
    """RDKit writes a charged carbon's symbol without its hydrogens, which reads as if it had none."""
    count, charge = carbon.GetTotalNumHs(), carbon.GetFormalCharge()
    if count and abs(charge) < 2:
        hydrogens = "H" + f"<sub>{count}</sub>" * (count > 1)
        symbol = f"<sup>{carbon.GetIsotope()}</sup>" * bool(carbon.GetIsotope()) + "C"
        sign = {1: "<sup>+</sup>", -1: "<sup>-</sup>", 0: ""}[charge]
        carbon.SetProp("_displayLabel", symbol + hydrogens + sign)
        carbon.SetProp("_displayLabelW", sign + hydrogens + symbol)
