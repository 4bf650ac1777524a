"""What is marked on a structure for a curator: the source and sink, the atoms of a finding, and map numbers."""

from collections.abc import Mapping

import numpy as np

from .panel import Panel
from .shapes import dot, rectangle
from .space import Box

# Okabe and Ito's blue and orange. The marks differ in shape as well.
SOURCE_COLOUR, SINK_COLOUR, FINDING_COLOUR = "#56b4e9", "#e69f00", "#e03131"
_NUMBER_COLOUR = "#2f8f9d"  # legible on white and on black
_SOURCE = f"class='source' fill='{SOURCE_COLOUR}' opacity='.45'"
_SINK = f"class='sink' fill='{SINK_COLOUR}' opacity='.4'"
_FINDING = f"class='finding' fill='none' stroke='{FINDING_COLOUR}' stroke-width='1.3' stroke-dasharray='3 2'"
_BARE_ATOM = 5.5 + 5.5j  # half the size of the label that a bare corner would have


def _label_box(panel: Panel, atom: int) -> Box:
    """A mark holds the whole label, so that its edge cuts no letter."""
    if atom not in panel.labels:
        return Box(panel.atoms[atom], _BARE_ATOM)
    return Box.around(np.array([corner for box in panel.labels[atom].boxes for corner in box.corners]))


def _underlay(panel: Panel, box: Box, rounding: float, attributes: str) -> None:
    panel.elements.insert(0, rectangle(*box, rounding, attributes))
    panel.space.include(box)


def mark_source_and_sink(panel: Panel, source: int | None, sink: int | None) -> None:
    if sink in panel.atoms and sink is not None:
        _underlay(panel, _label_box(panel, sink).grown(2.5), 1, _SINK)
    if source not in panel.atoms or source is None:
        return
    bond = next((arrow.source for arrow in panel.arrows if source in arrow.source and len(arrow.source) == 2), None)
    if source == sink and bond:  # a bond that simply breaks is itself the source
        middle = sum(panel.atoms[atom] for atom in bond) / 2
        panel.elements.insert(0, dot(middle, 6, _SOURCE))
    else:
        box = _label_box(panel, source).grown(4)
        _underlay(panel, box, min(box.half.real, box.half.imag), _SOURCE)


def ring_atoms(panel: Panel, atoms: Mapping[int, str]) -> None:
    """Each with the words, if any, by which a finding names it."""
    here = [atom for atom in atoms if atom in panel.atoms]
    for atom in here:
        box = _label_box(panel, atom).grown(5.5)
        _underlay(panel, box, min(box.half.real, box.half.imag), _FINDING)
    for atom in here:
        if atoms[atom]:
            panel.note(atom, atoms[atom], f"fill='{FINDING_COLOUR}'", gap=8)


def number_atoms(panel: Panel) -> None:
    """Slanted, coloured and off to the left where there is room, so as not to be read as a subscript or a charge."""
    for molecule, *_ in panel.structures:
        for atom_id, atom in zip(molecule.ids, molecule.atoms, strict=True):
            if number := atom.GetAtomMapNum():
                style = f"class='map' fill='{_NUMBER_COLOUR}' font-style='italic'"
                panel.note(atom_id, str(number), style, preferred=1j, gap=5)


def mark_scores(panel: Panel, sources: Mapping[int, float], sinks: Mapping[int, float]) -> None:
    """Scores from 0 to 1 as marks of that area, with the percentage beside them."""
    for scores, mark, colour in ((sinks, _SINK, SINK_COLOUR), (sources, _SOURCE, SOURCE_COLOUR)):
        for atom, score in scores.items():
            if score >= 0.02 and atom in panel.atoms:
                size = 5 + 9 * score**0.5
                _underlay(panel, Box(panel.atoms[atom], size * (1 + 1j)), size if mark is _SOURCE else 1, mark)
                ink = f"style='fill:color-mix(in srgb, {colour} 60%, currentColor)' font-weight='bold'"
                panel.note(atom, str(round(100 * score)), ink, gap=9 if atom in panel.labels else 13)
