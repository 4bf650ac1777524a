"""Maps and arrows for `reactants>>products`: the shortest sensible electron path that the engine confirms."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from heapq import nsmallest
from itertools import chain, count, islice, permutations, product, starmap

from rdkit import Chem

from ..molecules.smiles import flat_spelling, mapped_atoms, molecules_of, plain_smiles, remapped, traced, write_smiles
from ..molecules.stereo import has_stereo
from ..steps.arrows import Arrow
from ..steps.engine import ArrowError
from ..steps.moves import Move, expose_hydrogen
from ..steps.paths import ElectronPath
from ..steps.step import Reaction, Step
from .search import MAX_SIGMA_CHANGES, Kind, PathSearch
from .skeleton import Changes, Skeleton

_LONGEST = 12  # atoms on the path
_BUDGET = 1_000_000  # atoms tried: about a second
_MAX_TRIALS = 100  # paths of one length put to the engine, those with the fewest σ changes first
_NO_SPARE_ORBITAL = {1, 6, 7, 8, 9, 16, 17, 35, 53}  # boron, phosphorus and metals do react through four-membered rings
_RIVALS = 6  # equally short answers among which the recorded stereo may choose


def infer_step(step: Reaction) -> Step | None:
    """The step with arrows found afresh. Maps that are on both sides are obeyed if any path can, and else ignored."""
    if _contents(step.reactant_mol) != _contents(step.product_mol):
        return None
    sides = step.reactant_mol, step.product_mol
    counts = [Counter(atom.GetAtomMapNum() for atom in mapped_atoms(side)) for side in sides]
    shared = {number for number, times in counts[0].items() if times == counts[1][number] == 1}
    for keep in [shared, set()] if shared else [shared]:
        before, after = (
            remapped(side, {a.GetIdx(): n for a in mapped_atoms(side) if (n := a.GetAtomMapNum()) in keep})
            for side in sides
        )
        if move := _best_move(before, after):
            return _as_step(move, after)
    return None


def _contents(mol: Chem.Mol) -> tuple[Counter[int], int]:
    return Counter(atom.GetAtomicNum() for atom in Chem.AddHs(mol).GetAtoms()), Chem.GetFormalCharge(mol)


def _best_move(before: Chem.Mol, after: Chem.Mol) -> Move | None:
    target = flat_spelling(after)[0]
    if flat_spelling(before)[0] == target:
        return None
    start = Skeleton.of(before)
    end = Skeleton.of(after)
    search, changes = PathSearch(start, end, _BUDGET), Changes.between(start, end)

    def confirmed(moves: Iterable[Callable[[], Move]]) -> Iterator[Move]:
        for make in moves:
            with suppress(ArrowError):
                move = make()
                if flat_spelling(remapped(move.products, _maps(move.products)))[0] == target:
                    yield move

    def along_paths(kind: Kind, length: int, nodes: list[int]) -> Iterator[Callable[[], Move]]:
        found = (
            path
            for path in search.paths(kind, length, nodes)
            if not any(region.isdisjoint(path.atoms) for region in changes.regions) and _is_concerted(start, path)
        )
        for path in nsmallest(_MAX_TRIALS, found, key=partial(_sigma_changes, start)):
            places = [start.places[node] for node in path.atoms]
            yield partial(Move.along, before, places, path.breaks_first, path.radical)

    def electron_transfers() -> Iterator[Callable[[], Move]]:
        if sum(start.free) == sum(end.free) and any(n % 2 for n in start.free + end.free):
            changed = [atom for atom in range(before.GetNumAtoms()) if not changes.distance[atom]]
            for giver, taker in islice(permutations(changed, 2), _MAX_TRIALS):
                yield partial(Move.by, before, (Arrow((giver,), (taker,), 1),))

    attempts = _attempts(start, end, changes.distance, _reacting_atoms(before, after))
    for candidates in chain(starmap(along_paths, attempts), [electron_transfers()]):
        if moves := list(islice(confirmed(candidates), _RIVALS if has_stereo(after) else 1)):
            return max(moves, key=lambda move: plain_smiles(move.products) == plain_smiles(after))
    return None


def _sigma_changes(skeleton: Skeleton, path: ElectronPath) -> int:
    return sum(skeleton.bonds[a].get(b, 0) == (not made) for (a, b), made in path.bonds())


def _is_concerted(skeleton: Skeleton, path: ElectronPath) -> bool:
    """Almost any reaction can be forced into one ring of arrows; an esterification is still not one step."""
    elements, changes = [skeleton.elements[node] for node in set(path.atoms)], _sigma_changes(skeleton, path)
    if path.atoms[0] != path.atoms[-1] or not _NO_SPARE_ORBITAL.issuperset(elements):
        return changes <= MAX_SIGMA_CHANGES
    if len(elements) == 4:
        return 1 not in elements and changes <= 2
    from_diimide = elements.count(1) == elements.count(7) == 2  # which hands over two hydrogens at once
    return changes <= 3 + from_diimide


def _maps(mol: Chem.Mol) -> dict[int, int]:
    return {atom.GetIdx(): atom.GetAtomMapNum() for atom in mapped_atoms(mol)}


def _reacting_atoms(before: Chem.Mol, after: Chem.Mol) -> set[int]:
    """The atoms of molecules that the products have fewer of."""
    ours = [(write_smiles(molecule), atoms) for molecule, atoms in molecules_of(before)]
    used = Counter(smiles for smiles, _ in ours) - Counter(write_smiles(after).split("."))
    return {atom for smiles, atoms in ours if smiles in used for atom in atoms}


def _attempts(
    before: Skeleton, after: Skeleton, distance: list[int], reacting: set[int]
) -> Iterator[tuple[Kind, int, list[int]]]:
    """Short paths first. The longer the path, the nearer to a visible change its atoms must lie."""
    everywhere = sorted(range(len(distance)), key=distance.__getitem__)
    inside = [node for node in everywhere if before.places[node].atom in reacting]
    odd = [sum(count % 2 for count in side.free) for side in (before, after)]
    kinds: list[Kind] = ["radical", "polar"] if any(odd) or 2 in before.free else ["polar"]
    for length in range(2, _LONGEST + 1):
        near = [node for node in inside if length <= 4 or distance[node] <= (3 if length <= 7 else 2)]
        for kind in kinds:
            yield kind, length, near
        if length in (3, 5, 6, 8, 10, 12):
            yield "ring", length, near
        if length == 6:  # four electrons in a ring are forbidden thermally, so six are preferred
            yield "ring", 4, inside
    # Changes can cancel, as an enolate's do in a Michael addition, and a proton shuttle is even given back whole.
    for length, nodes in [*product(range(2, 7), [everywhere]), *product((7, 8, 9), [inside])]:
        for kind in kinds:
            yield kind, length, nodes


def _as_step(move: Move, after: Chem.Mol) -> Step:
    """Number the path, and carry the numbers onto the recorded products, which keep their own stereo."""
    given = _maps(move.products)
    fresh = (number for number in count(1) if number not in given.values())
    added = {index: next(fresh) for index in move.atoms() if index not in given}
    outcome, origin = traced(move.products, given)
    partner = {origin[a]: b for a, b in zip(flat_spelling(outcome)[1], flat_spelling(after)[1], strict=True)}
    products = Chem.RWMol(after)
    for index, number in added.items():
        if index not in partner:  # a hydrogen that the recorded products leave implicit
            carrier = move.products.GetAtomWithIdx(index).GetNeighbors()[0].GetIdx()
            partner[index] = expose_hydrogen(products, partner[carrier])
        products.GetAtomWithIdx(partner[index]).SetAtomMapNum(number)
    step = move.step(given | added)
    return Step(step.reactants, write_smiles(products), step.arrows)
