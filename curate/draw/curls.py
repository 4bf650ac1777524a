"""Curly arrows: of the curves between two sites, the one that stays clearest of everything else."""

from typing import NamedTuple

import numpy as np

from ..steps.arrows import Arrow, Site, far_end
from ..steps.paths import trace_paths
from .layout import BOND, Points
from .panel import DIRECTIONS, Curl, Panel
from .shapes import pair

_T = np.linspace(0, 1, 21)[:, None]
_BEZIER = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])
_LEANS = np.exp(1j * np.radians([-25, 0, 25]))  # from square on to a bond
_BULGES = np.array([1, 1.6])[:, None, None]
_SHORTLIST = 150  # curves whose whole length is tested for crowding
_TIP_GAP, _TAIL_GAP, _ELECTRONS_GAP = 4.5, 4, 8.5  # pixels from an atom or bond; a tail leaves room for its electrons
_HEAD, _NOTCH = 7.5, 5.4  # pixels from the tip
_BOWS = BOND * np.array([0, 0.5, -0.5, 1, -1, 1.6, -1.6, 2.4, -2.4])[:, None]
_DOTTED = "fill='none' stroke='currentColor' stroke-linecap='round' stroke-dasharray='.5 3.5' opacity='.7'"


class Meeting(NamedTuple):
    """Where arrows end on a bond that is forming, and the bond's direction there."""

    point: complex
    along: complex


def draw_arrows(panel: Panel, colour: str, dotted: bool = True) -> None:
    """Short arrows have the least choice of path, so they are placed first.

    Without `dotted` lines to show which bonds are forming, arrows must go to the very middle of each.
    """
    forming = _forming_bonds(panel)
    meetings = {frozenset(bond): _dotted(panel, bond) if dotted else _middle(panel, bond) for bond in forming}

    def span(arrow: Arrow) -> float:
        return max(abs(panel.atoms[a] - panel.atoms[b]) for a in arrow.source for b in arrow.target)

    for arrow in sorted(panel.arrows, key=lambda arrow: round(span(arrow))):
        panel.curls.append(Curl(arrow, _route(panel, arrow, meetings)))
    panel.curls.sort(key=lambda curl: panel.arrows.index(curl.arrow))
    panel.elements += [_svg(controls, arrow.electrons, colour) for arrow, controls in panel.curls]


def _forming_bonds(panel: Panel) -> list[Site]:
    """The new bonds that fish-hooks meet on, or that close a pericyclic ring."""
    cyclic = any(path.atoms[0] == path.atoms[-1] and path.breaks_first for path in trace_paths(panel.arrows))
    targets = {frozenset(arrow.target): arrow.target for arrow in panel.arrows if cyclic or arrow.electrons == 1}
    return [site for ends, site in targets.items() if len(ends) == 2 and ends not in panel.orders]


def _middle(panel: Panel, bond: Site) -> Meeting:
    a, b = (panel.atoms[atom] for atom in bond)
    return Meeting((a + b) / 2, (b - a) / abs(b - a))


def _dotted(panel: Panel, bond: Site) -> Meeting:
    """The line bows round whatever is in its way, and is met where no other atom is as near as its own."""
    a, b = (panel.atoms[atom] for atom in bond)
    bows = 1j * _middle(panel, bond).along * _BOWS
    lines = (a + (b - a) * np.linspace(0, 1, 4) + bows * np.array([0, 1, 1, 0])) @ _BEZIER.T
    crowding, inner = panel.space.crowding(lines), np.minimum(abs(lines - a), abs(lines - b)) > 11
    blocked = (crowding * inner).sum(1) + abs(bows[:, 0]) / BOND
    unfit = (panel.strays(lines, bond, margin=8) + 9 * crowding + 9 * abs(_T.T - 0.5))[:, 1:-1]
    best = (blocked + unfit.min(1) / 2).argmin()
    line, at = lines[best], 1 + unfit[best].argmin()
    if (shown := line[inner[best]]).size:
        panel.elements.append(f"<path class='forming' d='M{' '.join(map(pair, shown))}' {_DOTTED}/>")
        panel.space.add_line(shown, weight=0.4)
    return Meeting(line[at], (line[at + 1] - line[at - 1]) / abs(line[at + 1] - line[at - 1]))


def _beside(middle: complex, along: complex, gap: float) -> tuple[Points, Points]:
    normals = np.array([1j, -1j]) * along
    return middle + normals.repeat(len(_LEANS)) * gap, (normals[:, None] * _LEANS).ravel()


def _ends(panel: Panel, site: Site, gap: float) -> tuple[Points, Points]:
    """The places at which a curve may meet an atom or a bond, and the way out from each."""
    if len(site) == 1:
        return panel.around(site[0], gap), DIRECTIONS
    a, b = (panel.atoms[atom] for atom in site)
    spots, ways = _beside(panel.middle(site), (b - a) / abs(b - a), gap - 1)
    if panel.orders.get(frozenset(site), 1) > 1:  # keep outside its other lines
        for _ in range(2):
            spots = spots + 2.5 * ways * (panel.space.crowding(spots + ways) > 0.7)
    return spots, ways


def _target_ends(panel: Panel, arrow: Arrow, meetings: dict[frozenset[int], Meeting]) -> tuple[Points, Points]:
    target = arrow.target
    if len(target) == 1 or frozenset(target) in panel.orders:
        spots, ways = _ends(panel, target, _TIP_GAP)
    elif frozenset(target) in meetings:
        spots, ways = _beside(*meetings[frozenset(target)], 2.5)
        for other in panel.curls:
            if set(other.arrow.target) == set(target):  # two fish-hooks arrive side by side
                alike = (ways / (other.controls[2] - other.controls[3])).real > 0
                spots, ways = spots[alike], ways[alike]
    else:  # a new bond's arrow points at the atom attacked
        return _ends(panel, (far_end(target, _own_end(arrow)),), _TIP_GAP)
    if arrow.electrons == 1 and len(target) == 2:  # two fish-hooks share the bond, each at its own end
        towards = panel.atoms[_own_end(arrow)] - spots.mean()
        spots = spots + 3 * towards / abs(towards)
    return spots, ways


def _own_end(arrow: Arrow) -> int:
    return next((atom for atom in arrow.target if atom in arrow.source), arrow.target[0])


def _route(panel: Panel, arrow: Arrow, meetings: dict[frozenset[int], Meeting]) -> Points:
    """The control points of the best curve, which then counts as ink."""
    from_atom = len(arrow.source) == 1
    starts, outs = (
        values[:, None] for values in _ends(panel, arrow.source, _ELECTRONS_GAP if from_atom else _TAIL_GAP)
    )
    ends, ins = _target_ends(panel, arrow, meetings)
    chord = abs(ends - starts)
    reach = _BULGES * np.clip(0.33 * chord, 12, 60)
    first, second = starts + reach * outs, ends + reach * ins
    middle = second - first + 1e-9
    bends = np.angle(middle / outs), np.angle(-ins / middle)
    curl = abs(bends[0] + bends[1])
    crowding = panel.space.crowding
    cost = (
        0.02 * (chord + 1.5 * reach)
        + 2.0 * (abs(bends[0]) + abs(bends[1]) - curl)  # an S bend
        + 0.25 * (bends[0] ** 2 + bends[1] ** 2)
        + 1.5 * np.maximum(0, np.where(chord < 40, 1.5, 1.1) - curl)  # a curly arrow has to curl
        + 0.25 * np.maximum(0, 17 - chord)
        + 0.12 * np.maximum(0, 14 - abs(middle))  # a hairpin
        + 2.0 * crowding(ends + 4 * ins)
        + crowding(starts + 4 * outs)
    )
    if from_atom:  # the electrons are drawn there, and must not sit on a charge or a hydrogen
        cost += 2 * (crowding(starts - 4 * outs + 3j * outs) + crowding(starts - 4 * outs - 3j * outs))
    shortlist = np.argsort(cost, axis=None, kind="stable")[:_SHORTLIST]
    controls = np.stack(np.broadcast_arrays(starts, first, second, ends), -1).reshape(-1, 4)[shortlist]
    curves = controls @ _BEZIER.T
    spacing = abs(np.diff(curves)).mean(-1)
    best = (cost.ravel()[shortlist] + 0.35 * spacing * (crowding(curves) ** 1.5).sum(-1)).argmin()

    start, control, _, end = controls[best]
    if from_atom:
        panel.add_electrons(arrow.source[0], start - 4 * (control - start) / abs(control - start), arrow.electrons)
    head = end + (curves[best, -2] - end) / abs(curves[best, -2] - end) * (6 + np.array([2.5j, -2.5j]))
    panel.space.add_line(np.concatenate([curves[best], (curves[best, 1:] + curves[best, :-1]) / 2, head]), weight=1.5)
    return np.asarray(controls[best])


def _svg(controls: Points, electrons: int, colour: str) -> str:
    start, end = controls[0], controls[-1]
    # The shaft is the curve as far as the notch of the head, which points from there to the curve's end.
    cut = float(np.interp(-_NOTCH, -np.maximum.accumulate(abs(_BEZIER @ controls - end)[::-1])[::-1], _T[:, 0]))
    shaft = [start]
    for _ in range(3):  # de Casteljau's division
        controls = controls[:-1] + cut * np.diff(controls)
        shaft.append(controls[0])
    back = (shaft[-1] - end) / abs(shaft[-1] - end)
    # A fish-hook's one barb is on the outside of its curve.
    outside = np.sign(((start - end) / back).imag) or 1
    barbs = [end + back * (_HEAD - (3.2j if electrons == 2 else 4.2j) * side * outside) for side in (1, -1)]
    head = [end, barbs[0], shaft[-1], *barbs[1:electrons]]
    path = f"M{pair(start)}C{' '.join(map(pair, shaft[1:]))}"
    return (
        f"<g class='arrow' stroke='{colour}'><path d='{path}' fill='none' stroke-width='1.4' stroke-linecap='round'/>"
        f"<polygon points='{' '.join(map(pair, head))}' fill='{colour}' stroke-width='.5'/></g>"
    )
