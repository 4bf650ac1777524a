"""Setting reacting molecules face to face, each folded like the ring that it is about to close."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from ..molecules.elements import HYDROGEN
from ..steps.arrows import Arrows, Site, far_end
from .labels import overhang
from .layout import BOND, Points, awkwardness, depict, flaws, on_grid, poses_of, upright, wrong_double_bonds
from .molecule import Molecule
from .redraw import LastDrawn, places_of, redraw

Cluster = dict[Molecule, Points]  # molecules that arrows join

_FOLDED_RING_SIZES = range(4, 9)
_APPROACHES = (np.array([[1.8], [2.4], [3.2]]) * BOND * np.exp(1j * np.radians(np.arange(0, 360, 15)))).ravel()
_APPROACHES_TRIED = 12
_CLEARANCE = 1.3 * BOND  # between the atoms of two molecules
_SMALLEST_TO_HOLD_STILL = 3  # atoms; no one follows how a water turns
_OPPOSITE = np.radians(140)  # between two groups on one atom
_SMALLEST_PROTON_RING = 5  # a proton that moves to a nearer atom is carried by the solvent
_WAY_IN = np.array([0.35, 0.6, 0.8])  # points along an approach, as shares of its length


class _Joint(NamedTuple):
    """A bond that will form between a cluster and a partner."""

    ours: int  # an index among the cluster's atoms
    theirs: int  # and one in the partner
    side: int  # 1 if the partner belongs to the right, else -1


def approaches(molecules: Sequence[Molecule], arrows: Arrows) -> list[Site]:
    """The pairs of atoms, by id, between which a bond forms or an electron jumps; the giver first."""
    bonds = {frozenset((m.ids[a], m.ids[b])) for m in molecules for a, b in m.bonds}
    pairs: dict[frozenset[int], Site] = {}
    for source, target, _ in arrows:
        if len(target) == 2 and frozenset(target) not in bonds:
            own = target[1] if target[1] in source else target[0]
            pairs.setdefault(frozenset(target), (own, far_end(target, own)))
        if set(source).isdisjoint(target):
            pairs.setdefault(frozenset((source[0], target[0])), (source[0], target[0]))
        if len(source) == 2 and frozenset(source) not in bonds:  # a faulty arrow is drawn too
            pairs.setdefault(frozenset(source), source)
    return [pair for ends, pair in pairs.items() if ends not in bonds]


def arrange(molecules: Sequence[Molecule], links: Sequence[Site], places: Mapping[int, LastDrawn]) -> list[Cluster]:
    """The largest molecule that has been drawn before stays as it was, and its partners gather round it."""
    drawn = {molecule: _conformation(molecule, molecules, links, places) for molecule in molecules}
    held = {m for m in molecules if len(m) >= _SMALLEST_TO_HOLD_STILL and sum(i in places for i in m.ids) > 1}
    waiting = sorted(molecules, key=lambda molecule: (molecule not in held, -len(molecule)))
    clusters = []
    while waiting:
        first = waiting.pop(0)
        cluster = {first: drawn[first]}
        while partner := next((molecule for molecule in waiting if _links_between(cluster, molecule, links)), None):
            joining = _links_between(cluster, partner, links)
            if len(cluster) == 1 and first not in held:
                cluster[first] = _facing(first, drawn[first], joining)
            cluster[partner] = _docked(cluster, partner, drawn[partner], joining, partner in held)
            waiting.remove(partner)
        clusters.append(cluster)
    return sorted(clusters, key=lambda cluster: min(map(molecules.index, cluster)))


def _links_between(cluster: Cluster, partner: Molecule, links: Sequence[Site]) -> list[_Joint]:
    ours = [atom_id for molecule in cluster for atom_id in molecule.ids]
    return [
        _Joint(ours.index(a), partner.ids.index(b), side)
        for link in links
        for (a, b), side in ((link, 1), (link[::-1], -1))
        if a in ours and b in partner.ids
    ]


def _conformation(
    molecule: Molecule, molecules: Sequence[Molecule], links: Sequence[Site], places: Mapping[int, LastDrawn]
) -> Points:
    for ring in _transition_states(molecule, molecules, links):
        if len(ring) > len(molecule):  # a cycloaddition's partner keeps its own angles, but not its twists
            points = redraw(molecule, places_of(ring, depict(ring)))
            if points is not None:
                return _turned_like(molecule, on_grid(molecule, points), places)
        else:
            points = _drawn(ring, places)
            if not flaws(ring, points) and not any(wrong_double_bonds(molecule, points)):
                return points
    points = _drawn(molecule, places)
    for link in links:
        if set(molecule.ids).issuperset(link):
            path = Chem.GetShortestPath(molecule.mol, *map(molecule.ids.index, link))
            if len(path) == 3:
                points = _side_by_side(molecule, points, *path)
    return points


def _side_by_side(molecule: Molecule, points: Points, start: int, centre: int, end: int) -> Points:
    """Two groups that are about to bond, as in a 1,2-shift, are moved off opposite sides of the atom between them."""
    offsets = points - points[centre]

    def opposite(drawn: Points) -> bool:
        return bool(abs(np.angle(drawn[start] / drawn[end])) > _OPPOSITE)

    if not opposite(offsets):
        return points
    loose = [n for n in molecule.neighbours[centre] if not molecule.mol.GetBondBetweenAtoms(centre, n).IsInRing()]
    branches = {first: molecule.branch(centre, first) for first in loose}
    for a, b in sorted(combinations(loose, 2), key=lambda firsts: sum(len(branches[first]) for first in firsts)):
        swapped = offsets.copy()
        swapped[branches[a]] *= offsets[b] / offsets[a]
        swapped[branches[b]] *= offsets[a] / offsets[b]
        if not opposite(swapped) and flaws(molecule, swapped) <= flaws(molecule, points):
            return np.asarray(swapped + points[centre])
    return points


def _drawn(molecule: Molecule, places: Mapping[int, LastDrawn]) -> Points:
    points = redraw(molecule, places) if len(molecule) >= _SMALLEST_TO_HOLD_STILL else None
    return upright(molecule) if points is None else points


def _turned_like(molecule: Molecule, points: Points, places: Mapping[int, LastDrawn]) -> Points:
    known = [index for index, atom_id in enumerate(molecule.ids) if atom_id in places]
    if not known:
        return points
    old = np.array([places[molecule.ids[index]].point for index in known])
    poses = poses_of(points - points[known].mean())
    return np.asarray(poses[abs(poses[:, known] - (old - old.mean())).sum(1).argmin()])


def _transition_states(molecule: Molecule, molecules: Sequence[Molecule], links: Sequence[Site]) -> Iterator[Molecule]:
    """The molecule, alone or with a partner, with the bonds in place that will close a ring."""
    own = set(molecule.ids)
    closing = []
    for link in links:
        if own.issuperset(link):
            ends = [molecule.ids.index(atom_id) for atom_id in link]
            size = len(Chem.GetShortestPath(molecule.mol, *ends))
            proton_shift = size < _SMALLEST_PROTON_RING and any(
                molecule.atoms[end].GetAtomicNum() == HYDROGEN for end in ends
            )
            if size in _FOLDED_RING_SIZES and not proton_shift:
                closing.append(link)
    if closing:
        yield _bonded([molecule], closing)
    for other in molecules:
        between = [link for link in links if len(own & set(link)) == len(set(other.ids) & set(link)) == 1]
        if other is not molecule and any(set(a).isdisjoint(b) for a, b in combinations(between, 2)):
            yield _bonded([molecule, other], between)


def _bonded(molecules: Sequence[Molecule], links: Sequence[Site]) -> Molecule:
    mol, ids = Chem.RWMol(), [atom_id for molecule in molecules for atom_id in molecule.ids]
    for molecule in molecules:
        mol.InsertMol(molecule.mol)
    for a, b in links:
        mol.AddBond(ids.index(a), ids.index(b), Chem.BondType.SINGLE)
    Chem.RemoveStereochemistry(mol)
    mol.UpdatePropertyCache(strict=False)
    Chem.GetSymmSSSR(mol)
    return Molecule(mol, ids)


def _facing(molecule: Molecule, points: Points, joining: list[_Joint]) -> Points:
    """The pose with the least between the reacting atoms and the side that the partner is on."""
    reacting = [joint.ours for joint in joining]
    poses = poses_of(points - points[reacting].mean())
    ahead = joining[0].side * poses.real / BOND
    in_the_way = (np.maximum(0, ahead + 0.4) * np.exp(-((poses.imag / (1.3 * BOND)) ** 2))).sum(1)
    cost = 1.5 * in_the_way + awkwardness(molecule, poses) + 3 * np.ptp(ahead[:, reacting], axis=1)
    return np.asarray(poses[cost.round(3).argmin()])


def _with_labels(molecule: Molecule, poses: Points, away_from: Points | complex) -> Points:
    """The atoms of each pose, and then points along their labels, which run away from their bonds."""
    extra = [poses]
    for index, neighbours in enumerate(molecule.neighbours):
        if length := overhang(molecule, index):
            point = poses[..., [index]]
            behind = poses[..., neighbours].mean(-1, keepdims=True) if neighbours else away_from
            side = np.where((point - behind).real < -1, -1, 1)
            extra.append(point + side * np.arange(length, 0, -BOND / 2))
    return np.concatenate(extra, -1)


def _docked(cluster: Cluster, partner: Molecule, points: Points, joining: list[_Joint], held: bool) -> Points:
    """The partner's atoms, in the best of its poses on the best of the approaches to the cluster."""
    ours, theirs, sides = map(list, zip(*joining, strict=True))
    atoms = np.concatenate(list(cluster.values()))
    centre, side = atoms[ours].mean(), sides[0]
    fixed = np.concatenate([_with_labels(m, drawn, centre + side * BOND) for m, drawn in cluster.items()])
    bystanders = fixed[abs(fixed[:, None] - atoms[ours]).min(1) > 1]

    def crowding(spots: Points, obstacles: Points, clearance: float) -> np.ndarray:
        return np.asarray((np.maximum(0, 1 - abs(spots[..., None] - obstacles) / clearance) ** 2).sum((-1, -2)))

    way_in = _APPROACHES[:, None] * _WAY_IN
    approach_cost = (
        30 * crowding(centre + _APPROACHES[:, None], fixed, 1.6 * BOND)  # the partner needs room
        + 8 * crowding(centre + way_in, bystanders, 0.9 * BOND)  # and so does the arrow
        # Near, level, and on the side where it is read.
        + (0.8 * abs(_APPROACHES) + 0.2 * abs(_APPROACHES.imag) - 0.2 * side * _APPROACHES.real) / BOND
    )
    if across := atoms[ours[-1]] - atoms[ours[0]]:  # a partner for two atoms comes square on to them
        approach_cost += 8 * abs(np.cos(np.angle(_APPROACHES / across)))
    tried = np.argsort(approach_cost.round(3), kind="stable")[:_APPROACHES_TRIED]
    poses = poses_of(points - points[theirs].mean())
    pose_cost = 0.5 * awkwardness(partner, poses)
    if held and len(joining) == 1:
        pose_cost[0] -= 3  # the first pose is the one in which it was last drawn
    moved = centre + _APPROACHES[tried, None, None] + poses
    spread = _with_labels(partner, moved, centre)
    way_past = abs((centre + way_in[tried])[:, None, :, None] - np.delete(spread, theirs, -1)[:, :, None, :])
    spans = moved[..., theirs] - atoms[ours]
    height = np.maximum(moved.imag.max(-1), fixed.imag.max()) - np.minimum(moved.imag.min(-1), fixed.imag.min())
    cost = (
        approach_cost[tried, None]
        + pose_cost
        + 30 * crowding(spread, fixed, _CLEARANCE)
        + (4 * BOND / (BOND + abs(spread - centre))).sum(-1)  # the rest of the partner trails behind
        + 8 * (np.maximum(0, 1 - way_past / (0.9 * BOND)) ** 2).sum((-1, -2))  # and leaves the arrow's way clear
        + 6 * abs(spans - spans.mean(-1, keepdims=True)).sum(-1) / BOND  # two new bonds run side by side
        + 0.5 * height / BOND  # a low row wastes less of the page
    )
    best = np.unravel_index(cost.round(3).argmin(), cost.shape)
    outwards, shift = _APPROACHES[tried[best[0]]] / 4, 0j
    while abs(spread[best][:, None] + shift - fixed).min() < 0.8 * BOND:  # the site is buried
        shift += outwards
    return np.asarray(moved[best] + shift)
