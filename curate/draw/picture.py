"""A step, or some molecules, as SVG. `drawing.py` has whole schemes."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from rdkit import Chem

from ..checks.findings import AtomRef
from ..steps.arrows import Arrows, Site
from ..steps.step import Reaction
from .abbreviations import abbreviated
from .arrange import approaches, arrange
from .artist import ARROW_COLOUR, with_plus_signs
from .blocks import Block
from .curls import draw_arrows
from .layout import BOND, Points, upright
from .marks import mark_scores
from .molecule import Molecule
from .options import Marks, Style
from .panel import Panel
from .scheme import lay_out
from .shapes import dot
from .stages import double_bonds_for, molecules_in

_CANVAS_GAP = 2.6 * BOND  # between molecules, with room for a plus sign or an arrow


def draw_step(
    step: Reaction,
    source: int | None = None,
    sink: int | None = None,
    ringed: Iterable[AtomRef] = (),
    *,
    numbers: bool = True,
    max_width: int = Style.max_width,
    plain: bool = False,
    abbreviate: bool = True,
) -> str:
    """`source` and `sink` are map numbers. A step with faults is drawn as far as it can be."""
    marks = Marks(source, sink, list(ringed), numbers)
    return lay_out([step], Style(max_width, plain, abbreviate), marks).page.svg()


def draw_molecules(mol: Chem.Mol, abbreviate: bool = True) -> str:
    molecules = [abbreviated(molecule, keep=()) if abbreviate else molecule for molecule in _by_index(mol)]
    return Block.row(with_plus_signs([Block.of(Panel(cluster)) for cluster in arrange(molecules, [], {})])).svg()


def draw_scores(mol: Chem.Mol, sources: Mapping[int, float], sinks: Mapping[int, float]) -> str:
    """Scores from 0 to 1 by atom index, as marks of that area, with the percentage beside them."""
    panels = [Panel(cluster) for cluster in arrange(_by_index(mol), [], {})]
    for panel in panels:
        mark_scores(panel, sources, sinks)
    return Block.row(with_plus_signs([Block.of(panel) for panel in panels])).svg(zoom=1.3)


def draw_clickable(mol: Chem.Mol, arrows: Arrows, selected: Sequence[Site]) -> str:
    """Reactants whose atoms all have maps. Each atom and bond is a target whose `data-site` holds its map numbers."""
    numbers = [atom.GetAtomMapNum() for atom in mol.GetAtoms()]
    symbols = {atom.GetAtomMapNum(): atom.GetSymbol() for atom in mol.GetAtoms()}
    indexed = tuple(arrow.renumbered({number: i for i, number in enumerate(numbers)}) for arrow in arrows)
    molecules = molecules_in(mol, numbers)
    panel = Panel(_in_a_row(molecules), double_bonds_for(mol, indexed, numbers), arrows, approaches(molecules, arrows))
    draw_arrows(panel, ARROW_COLOUR)
    for site in [*map(sorted, panel.orders), *([number] for number in numbers)]:
        classes = "site selected" if any(sorted(other) == site for other in selected) else "site"
        name, maps = "–".join(symbols[number] for number in site), ",".join(map(str, site))
        attributes = f"class='{classes}' data-site='{maps}' aria-label='{name}' fill-opacity='0'"
        centre = sum(panel.atoms[number] for number in site) / len(site)
        panel.elements.append(dot(centre, 10 if len(site) == 1 else 7, attributes))
    return Block.of(panel).padded(6).svg(zoom=1.4)


def _by_index(mol: Chem.Mol) -> list[Molecule]:
    return molecules_in(mol, range(mol.GetNumAtoms()))


def _in_a_row(molecules: Sequence[Molecule]) -> dict[Molecule, Points]:
    """Whatever the arrows, so that no atom moves from under the pointer."""
    row, x = {}, 0.0
    for molecule in molecules:
        points = upright(molecule)
        row[molecule] = points + complex(x - points.real.min(), -np.mean([points.imag.min(), points.imag.max()]))
        x = row[molecule].real.max() + _CANVAS_GAP
    return row
