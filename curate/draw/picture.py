"""The one renderer: a step as SVG. Ink is `currentColor`, so the picture follows the page's theme."""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from rdkit import Chem

from ..checks.findings import AtomRef
from ..checks.maps import arrows_are_placed
from ..molecules.smiles import mapped_atoms, molecules_of, plain_smiles, traced
from ..steps.arrows import Arrows, Site, touched_atoms
from ..steps.engine import kekule_form_for
from ..steps.step import OverallReaction, Step
from .curls import draw_arrow
from .layout import Points, arrange, depict, new_bonds
from .panel import Panel, dot, pair
from .products import products_like
from .scheme import Block, plus_sign, scheme

# Okabe and Ito's blue and orange. The marks differ in shape as well.
SOURCE_COLOUR, SINK_COLOUR, FINDING_COLOUR = "#56b4e9", "#e69f00", "#e03131"
_RINGED = "curlyarrow_ringed"


def draw_step(
    step: Step | OverallReaction,
    source: int | None = None,
    sink: int | None = None,
    ringed: Iterable[AtomRef] = (),
    *,
    numbers: bool = True,
    max_width: int = 1100,
) -> str:
    """`source` and `sink` are map numbers. A step with faults is drawn as far as it can be."""
    reagents = Chem.Mol()
    if isinstance(step, OverallReaction):
        reagents = step.reagent_mol
        step = Step(step.reactants, step.products, ())
    refs = list(ringed)
    shown = step.touched | {ref.map for ref in refs if ref.map}
    before = _displayed(step.reactant_mol, shown, {ref.index for ref in refs if ref.side == "reactants"})
    after = _displayed(step.product_mol, shown, {ref.index for ref in refs if ref.side == "products"})
    before, after, spectators = _set_spectators_aside(before, after, step.touched)
    spectators += [part for part, _ in molecules_of(reagents)]
    index = {atom.GetAtomMapNum(): atom.GetIdx() for atom in mapped_atoms(before)}
    in_order = step.paths[0].arrows() if step.paths else step.arrows
    arrows = tuple(arrow.renumbered(index) for arrow in in_order) if arrows_are_placed(step) else ()

    points = arrange(before, new_bonds(before, arrows))
    panel = _reactant_panel(before, points, arrows, index.get(source or 0), index.get(sink or 0))
    _add_plus_signs(panel, before, touched_atoms(arrows))
    products = [_block(part, places, numbers) for part, places in products_like(before, points, after, arrows)]
    beside = [_block(part, depict(part), numbers=False) for part in spectators]
    return scheme(_finished(panel, before, numbers), beside, products, max_width)


def draw_molecules(mol: Chem.Mol) -> str:
    return Block.row([_block(part, depict(part), numbers=False) for part, _ in molecules_of(mol)], "+").svg()


def draw_scores(mol: Chem.Mol, sources: Mapping[int, float], sinks: Mapping[int, float]) -> str:
    """Scores from 0 to 1 by atom index, as marks of that area, with the percentage beside them."""
    panel = Panel.of(mol, arrange(mol))
    panel.mark_radicals(mol, set())
    _add_plus_signs(panel, mol, set())
    for scores, mark, colour in ((sinks, _sink_mark, SINK_COLOUR), (sources, _source_mark, SOURCE_COLOUR)):
        for atom, score in scores.items():
            if score >= 0.02:
                panel.elements.insert(0, mark(panel.atoms[atom], round(5 + 9 * score**0.5, 1)))
                panel.note(atom, round(100 * score), f"color-mix(in srgb, {colour} 60%, currentColor)")
    return Block.of(panel).scaled(1.3).svg()


def _source_mark(centre: complex, size: float = 11) -> str:
    return dot(centre, size, f"class='source' fill='{SOURCE_COLOUR}' opacity='.5'")


def _sink_mark(centre: complex, size: float = 10) -> str:
    square = f"M{pair(centre - size * (1 + 1j))}h{2 * size}v{2 * size}h{-2 * size}z"
    return f"<path class='sink' d='{square}' fill='{SINK_COLOUR}' opacity='.45'/>"


def draw_clickable(mol: Chem.Mol, arrows: Arrows, selected: Sequence[Site]) -> str:
    """Reactants whose atoms all have maps. Each atom and bond is a target whose `data-site` holds its map numbers."""
    number = [atom.GetAtomMapNum() for atom in mol.GetAtoms()]
    indexed = tuple(arrow.renumbered({n: i for i, n in enumerate(number)}) for arrow in arrows)
    panel = _reactant_panel(mol, arrange(mol), indexed, None, None)
    bonds = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in mol.GetBonds()]
    for site in [*bonds, *((index,) for index in range(len(number)))]:
        maps = sorted(number[index] for index in site)
        name = "–".join(mol.GetAtomWithIdx(index).GetSymbol() for index in site)
        chosen = " selected" * any(sorted(other) == maps for other in selected)
        attributes = f"class='site{chosen}' data-site='{','.join(map(str, maps))}' aria-label='{name}' fill-opacity='0'"
        panel.elements.append(dot(panel.atoms[list(site)].mean(), 10 if len(site) == 1 else 7, attributes))
    return Block.of(panel).scaled(1.4).svg()


def _displayed(mol: Chem.Mol, shown: Container[int], ringed: set[int]) -> Chem.Mol:
    """With only the maps, and so the hydrogens, that matter."""
    maps = {atom.GetIdx(): number for atom in mapped_atoms(mol) if (number := atom.GetAtomMapNum()) in shown}
    copy, origin = traced(mol, maps)
    for index, old in enumerate(origin):
        if old in ringed:
            copy.GetAtomWithIdx(index).SetBoolProp(_RINGED, True)
    return copy


def _set_spectators_aside(
    before: Chem.Mol, after: Chem.Mol, touched: set[int]
) -> tuple[Chem.Mol, Chem.Mol, list[Chem.Mol]]:
    ours, theirs = ([(plain_smiles(part), part) for part, _ in molecules_of(side)] for side in (before, after))

    def stands_by(part: Chem.Mol) -> bool:
        return touched.isdisjoint(atom.GetAtomMapNum() for atom in mapped_atoms(part))

    spectators = []
    for entry in list(ours):
        twin = next((other for other in theirs if other[0] == entry[0] and stands_by(other[1])), None)
        if twin and stands_by(entry[1]) and len(ours) > 1 and len(theirs) > 1:
            ours.remove(entry)
            theirs.remove(twin)
            spectators.append(entry[1])
    return _mixture(part for _, part in ours), _mixture(part for _, part in theirs), spectators


def _mixture(parts: Iterable[Chem.Mol]) -> Chem.Mol:
    mol = Chem.RWMol()
    for part in parts:
        mol.InsertMol(part)
    mol.UpdatePropertyCache(strict=False)
    Chem.GetSymmSSSR(mol)
    return mol


def _reactant_panel(mol: Chem.Mol, points: Points, arrows: Arrows, source: int | None, sink: int | None) -> Panel:
    panel = Panel.of(kekule_form_for(mol, arrows), points)
    if source is not None:
        panel.elements.insert(0, _source_mark(panel.atoms[source]))
    if sink is not None:
        panel.elements.insert(0, _sink_mark(panel.atoms[sink]))
    panel.mark_radicals(mol, except_on={arrow.source[0] for arrow in arrows if len(arrow.source) == 1})
    for arrow in arrows:
        draw_arrow(panel, mol, arrow)
    return panel


def _add_plus_signs(panel: Panel, mol: Chem.Mol, touched: set[int]) -> None:
    """Molecules that arrows join need none."""
    parts = sorted(Chem.GetMolFrags(mol), key=lambda atoms: panel.atoms[list(atoms)].real.mean())
    for left, right in pairwise(parts):
        if touched.isdisjoint(left) or touched.isdisjoint(right):
            x = (panel.atoms[list(left)].real.max() + panel.atoms[list(right)].real.min()) / 2
            panel.elements.append(plus_sign(complex(x, panel.atoms[list(right)].imag.mean())))


def _finished(panel: Panel, mol: Chem.Mol, numbers: bool) -> Block:
    for atom in mol.GetAtoms():
        if atom.HasProp(_RINGED):
            style = f"class='finding' fill='none' stroke='{FINDING_COLOUR}' stroke-width='1.4' stroke-dasharray='3 2'"
            panel.add(dot(panel.atoms[atom.GetIdx()], 14, style), panel.atoms[atom.GetIdx()] + 8 * 1j ** np.arange(4))
    for atom in mapped_atoms(mol) if numbers else ():
        panel.note(atom.GetIdx(), atom.GetAtomMapNum())
    return Block.of(panel)


def _block(mol: Chem.Mol, points: Points, numbers: bool) -> Block:
    panel = Panel.of(mol, points)
    panel.mark_radicals(mol, set())
    return _finished(panel, mol, numbers)
