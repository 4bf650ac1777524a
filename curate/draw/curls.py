"""Curly arrows: of the curves between two sites, the one that stays clearest of everything else."""

import numpy as np
from rdkit import Chem

from ..steps.arrows import Arrow, Site, far_end
from .layout import Points
from .panel import DIRECTIONS, Panel, dot, pair

ARROW_COLOUR = "#d6336c"
_T = np.linspace(0, 1, 15)[:, None]
_BEZIER = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])


def _ends(panel: Panel, site: Site, margin: float) -> tuple[Points, Points]:
    """The places at which a curve may meet an atom or a bond, and the way out from each."""
    if len(site) == 1:
        return panel.around(site[0], margin), DIRECTIONS
    a, b = panel.atoms[list(site)]
    normals = np.array([1j, -1j]) * (b - a) / abs(b - a)
    ways = (normals[:, None] * np.exp(1j * np.radians([-25, 0, 25]))).ravel()
    return (a + b) / 2 + normals.repeat(3) * margin, ways


def _target_ends(panel: Panel, mol: Chem.Mol, arrow: Arrow) -> tuple[Points, Points]:
    target = arrow.target
    if len(target) == 1 or mol.GetBondBetweenAtoms(*target):
        return _ends(panel, target, 5)
    own = next((atom for atom in target if atom in arrow.source), target[0])
    if arrow.electrons == 2:  # a new bond's arrow points at the atom attacked
        return _ends(panel, (far_end(target, own),), 5)
    spots, ways = _ends(panel, target, 0)  # two fish-hooks meet between the atoms
    towards = panel.atoms[own] - spots[0]
    return spots + 3 * towards / abs(towards), ways


def draw_arrow(panel: Panel, mol: Chem.Mol, arrow: Arrow) -> None:
    """The arrow is by atom index."""
    from_atom = len(arrow.source) == 1
    starts, outs = (values[:, None] for values in _ends(panel, arrow.source, 10 if from_atom else 3.5))
    ends, ins = _target_ends(panel, mol, arrow)
    chord = ends - starts
    reach = np.clip(0.4 * abs(chord), 13, 60)
    controls = np.stack(np.broadcast_arrays(starts, starts + reach * outs, ends + reach * ins, ends), -1)
    curves = controls @ _BEZIER.T
    moves = np.diff(curves)
    length, turns = abs(moves).sum(-1), np.angle(moves[..., 1:] * moves[..., :-1].conj())
    wiggle = abs(turns).sum(-1) - abs(turns.sum(-1))
    cost = (
        0.012 * length
        + 2.0 * wiggle
        + 3.0 * (turns**2).sum(-1)
        + 1.5 * np.maximum(0, 1.4 - abs(turns.sum(-1)))  # a curly arrow has to curl
        + 0.25 * np.maximum(0, 18 - abs(chord))
    )
    if from_atom:  # the electrons are drawn there, and must not sit on a charge or a hydrogen
        cost += 4 * panel.crowding(starts, 14) + abs(starts - panel.atoms[arrow.source[0]]) / 8
    shortlist = np.argsort(cost, axis=None, kind="stable")[:70]
    curves, controls = curves.reshape(-1, len(_T))[shortlist], controls.reshape(-1, 4)[shortlist]
    best = (cost.ravel()[shortlist] + 1.2 * panel.crowding(curves, 9).sum(-1)).argmin()
    start, first, second, end = controls[best]

    if from_atom:
        out = (first - start) / abs(first - start)
        electrons = [start - 4 * out + 2.6j * out * side for side in ((-1, 1) if arrow.electrons == 2 else (0,))]
        panel.add("".join(dot(electron, 1.7) for electron in electrons), electrons)
    back = (curves[best, -3] - end) / abs(curves[best, -3] - end)
    # A fish-hook's one barb is on the outside of its curve.
    outside = np.sign(((start - end) / back).imag) or 1
    barbs = [end + back * (8.5 - 4j * side * outside) for side in (1, -1)]
    head = [end, barbs[0], end + 6 * back, *barbs[1 : arrow.electrons]]
    path = f"M{pair(start)}C{pair(first)} {pair(second)} {pair(end + 2 * back)}"
    panel.add(
        f"<g class='arrow' stroke='{ARROW_COLOUR}'>"
        f"<path d='{path}' fill='none' stroke-width='1.6' stroke-linecap='round'/>"
        f"<polygon points='{' '.join(map(pair, head))}' fill='{ARROW_COLOUR}' stroke-width='.5'/></g>",
        curves[best],
    )
