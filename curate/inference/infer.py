"""Maps and arrows for `reactants>>products`: the shortest sensible electron path that the engine confirms."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from heapq import nsmallest
from itertools import islice
from math import inf

from rdkit import Chem

from ..checks.plausibility.judge import weigh
from ..checks.species import default_rules
from ..molecules.smiles import flat_spelling, molecules_of, plain_smiles, write_smiles
from ..molecules.stereo import has_stereo
from ..steps.engine import ArrowError
from ..steps.moves import Move
from ..steps.step import Reaction, Step
from .concerted import is_concerted, is_internal_substitution, sigma_changes
from .search import PathSearch, PathType
from .sides import as_steps, readings, spelling
from .skeleton import Changes, Skeleton
from .unusual import unusual_steps

_LONGEST = 12  # atoms on the path
_LONGEST_ANYWHERE, _LONGEST_THROUGH_SPECTATORS = 9, 6  # where the path need not lie near a change
_NEARNESS = ((4, inf), (7, 3), (_LONGEST, 2))  # up to this length, a path's atoms lie within so many bonds of a change
_RING_SIZES = (3, 5, 6, 8, 10, 12)
_BUDGET = 1_000_000  # atoms tried: about a second
_MAX_TRIALS = 100  # paths of one length put to the engine, those with the fewest σ changes first
_FURTHER_ROUNDS = 6  # enough for paths two atoms longer
_RIVALS = 6  # equally short answers among which the recorded stereo may choose

Trials = Iterable[Callable[[], Move]]
Attempt = tuple[PathType, int, list[int]]  # the type of path, its length, and the nodes that it may use


def infer_step(step: Reaction) -> Step | None:
    """The step with arrows found afresh. Maps that are on both sides are obeyed if any path can, and else ignored."""
    if _contents(step.reactant_mol) != _contents(step.product_mol):
        return None
    for before, after in readings(step.reactant_mol, step.product_mol):
        if move := _best_move(before, after):
            return as_steps([move], after)[0]
    return None


def _contents(mol: Chem.Mol) -> tuple[Counter[int], int]:
    return Counter(atom.GetAtomicNum() for atom in Chem.AddHs(mol).GetAtoms()), Chem.GetFormalCharge(mol)


def _best_move(before: Chem.Mol, after: Chem.Mol) -> Move | None:
    target = flat_spelling(after)[0]
    if flat_spelling(before)[0] == target:
        return None
    rounds = _rounds(before, after)
    shortest = next(filter(None, (_best_of(trials, target, after) for trials in rounds)), None)
    if (
        shortest
        and len(shortest.arrows) == shortest.sigma_changes == 2
        and not weigh(shortest, default_rules()).plausible
    ):
        # An allyl group that seems to make a forbidden [1,2] shift has turned round in a [2,3] shift.
        longer = filter(None, (_best_of(trials, target, after) for trials in islice(rounds, _FURTHER_ROUNDS)))
        alike = (move for move in longer if move.sigma_changes == shortest.sigma_changes)
        return next((move for move in alike if weigh(move, default_rules()).plausible), shortest)
    return shortest


def _best_of(trials: Trials, target: str, after: Chem.Mol) -> Move | None:
    moves = list(islice(_confirmed(trials, target), _RIVALS if has_stereo(after) else 1))
    if len(moves) > 1:
        return max(moves, key=lambda move: plain_smiles(move.products) == plain_smiles(after))
    return moves[0] if moves else None


def _confirmed(trials: Trials, target: str) -> Iterator[Move]:
    for trial in trials:
        with suppress(ArrowError):
            move = trial()
            if spelling(move.products) == target:
                yield move


def _rounds(before: Chem.Mol, after: Chem.Mol) -> Iterator[Trials]:
    start, end = Skeleton.of(before), Skeleton.of(after)
    search, changes = PathSearch(start, end, _BUDGET), Changes.between(start, end)

    def along_paths(attempt: Attempt) -> Trials:
        found = (
            path
            for path in search.paths(*attempt)
            if not any(region.isdisjoint(path.atoms) for region in changes.regions) and is_concerted(start, path)
        )
        usual = (path for path in found if not is_internal_substitution(start, path))  # a free nucleophile is sooner
        for path in nsmallest(_MAX_TRIALS, usual, key=partial(sigma_changes, start)):
            places = [start.places[node] for node in path.atoms]
            yield partial(Move.along, before, places, path.breaks_first, path.radical)

    attempts = _Attempts(start, end, changes.distance, _reacting_atoms(before, after))
    yield from map(along_paths, attempts.near_changes())
    yield from map(along_paths, attempts.anywhere())
    yield (partial(Move.by, *trial) for trial in islice(unusual_steps(before, after), _MAX_TRIALS))


def _reacting_atoms(before: Chem.Mol, after: Chem.Mol) -> set[int]:
    """The atoms of molecules that the products have fewer of."""
    ours = [(write_smiles(molecule), atoms) for molecule, atoms in molecules_of(before)]
    used = Counter(smiles for smiles, _ in ours) - Counter(write_smiles(after).split("."))
    return {atom for smiles, atoms in ours if smiles in used for atom in atoms}


class _Attempts:
    def __init__(self, before: Skeleton, after: Skeleton, distance: list[int], reacting: set[int]) -> None:
        self.distance = distance
        self.everywhere = sorted(range(len(distance)), key=distance.__getitem__)
        self.inside = [node for node in self.everywhere if before.places[node].atom in reacting]
        unpaired = any(count % 2 for count in before.free + after.free)
        self.path_types: list[PathType] = ["radical", "polar"] if unpaired or 2 in before.free else ["polar"]

    def near_changes(self) -> Iterator[Attempt]:
        """The longer the path, the nearer to a visible change its atoms must lie."""
        for length in range(2, _LONGEST + 1):
            furthest = next(distance for longest, distance in _NEARNESS if length <= longest)
            near = [node for node in self.inside if self.distance[node] <= furthest]
            for path_type in self.path_types:
                yield path_type, length, near
            if length in _RING_SIZES:
                yield "ring", length, near
            if length == 6:  # four electrons in a ring are forbidden thermally, so six are preferred
                yield "ring", 4, self.inside

    def anywhere(self) -> Iterator[Attempt]:
        """Changes can cancel, as an enolate's do in a Michael addition, and a proton shuttle is given back whole."""
        for length in range(2, _LONGEST_ANYWHERE + 1):
            nodes = self.everywhere if length <= _LONGEST_THROUGH_SPECTATORS else self.inside
            for path_type in self.path_types:
                yield path_type, length, nodes
