"""What is marked on a structure for a curator: the source and sink, the atoms of a finding, and map numbers."""

from collections.abc import Mapping

from .panel import Panel
from .shapes import dot, rectangle
from .space import Box

# Okabe and Ito's blue and orange. The marks differ in shape as well.
SOURCE_COLOUR, SINK_COLOUR, FINDING_COLOUR = "#56b4e9", "#e69f00", "#e03131"
_NUMBER_COLOUR = "#2b9cb0"  # legible on white and on black
_SOURCE = f"class='source' fill='{SOURCE_COLOUR}' opacity='.45'"
_SINK = f"class='sink' fill='{SINK_COLOUR}' opacity='.4'"
_FINDING = f"class='finding' fill='none' stroke='{FINDING_COLOUR}' stroke-width='1.3' stroke-dasharray='3 2'"
_LEAST_SCORE_SHOWN = 0.02
_BOND_MARK = 5  # its radius
SOURCE_MARGIN, SINK_MARGIN, RING_MARGIN = 3.5, 2.5, 5.5  # pixels outside a label


def _underlay(panel: Panel, box: Box, rounding: float, attributes: str) -> None:
    panel.elements.insert(0, rectangle(*box, rounding, attributes))
    panel.space.include(box)


def mark_source_and_sink(panel: Panel, source: int | None, sink: int | None) -> None:
    if sink in panel.atoms and sink is not None:
        _underlay(panel, panel.label_box(sink).grown(SINK_MARGIN), 1, _SINK)
    if source not in panel.atoms or source is None:
        return
    bond = next((arrow.source for arrow in panel.arrows if source in arrow.source and len(arrow.source) == 2), None)
    if source == sink and bond:  # a bond that simply breaks is itself the source
        panel.elements.insert(0, dot(panel.middle(bond), _BOND_MARK, _SOURCE))
        panel.marks.append(Box(panel.middle(bond), _BOND_MARK * (1 + 1j)))
    else:
        box = panel.label_box(source).grown(SOURCE_MARGIN)
        _underlay(panel, box, min(box.half.real, box.half.imag), _SOURCE)


def ring_atoms(panel: Panel, atoms: Mapping[int, str]) -> None:
    """Each with the words, if any, by which a finding names it."""
    here = [atom for atom in atoms if atom in panel.atoms]
    for atom in here:
        box = panel.label_box(atom).grown(RING_MARGIN)
        _underlay(panel, box, min(box.half.real, box.half.imag), _FINDING)
    for atom in here:
        if atoms[atom]:
            panel.note(atom, atoms[atom], f"fill='{FINDING_COLOUR}'")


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
            if score >= _LEAST_SCORE_SHOWN and atom in panel.atoms:
                size = 5 + 9 * score**0.5
                _underlay(panel, Box(panel.atoms[atom], size * (1 + 1j)), size if mark is _SOURCE else 1, mark)
                ink = f"style='fill:color-mix(in srgb, {colour} 60%, currentColor)' font-weight='bold'"
                panel.note(atom, str(round(100 * score)), ink, gap=9 if atom in panel.labels else 13)
