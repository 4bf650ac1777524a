"""Single steps that are no plain path: those that come back to an atom, and electron transfers."""

from collections.abc import Iterator

from rdkit import Chem

from ..molecules.elements import CARBON, HYDROGEN
from ..steps.arrows import Arrow, Arrows
from ..steps.paths import ElectronPath
from .guided import Goal, ReactionCentre
from .mapping import likely_mappings

_MOST_TO_DO = 5  # σ changes


def unusual_steps(before: Chem.Mol, after: Chem.Mol) -> Iterator[tuple[Chem.Mol, Arrows]]:
    """Reactants and arrows to try, likeliest first."""
    for mapping in likely_mappings(before, after):
        goal = Goal.of(before, after, mapping)
        mol = goal.exposed(before)
        centre = ReactionCentre(mol, goal)
        if centre.to_do <= _MOST_TO_DO:
            for arrows in sorted([*_electron_transfers(centre, goal), *_returning_paths(centre)], key=len):
                yield mol, arrows


def _returning_paths(centre: ReactionCentre) -> Iterator[Arrows]:
    """As at the nitrogen of a Curtius rearrangement, which both loses N₂ and takes the migrating group."""

    def backside_attacks(path: ElectronPath) -> int:
        """A loop can be gone round either way, and a group migrates with its own pair."""
        attacked = (b for (a, b), made in path.bonds() if made and b not in centre.bonds[a])
        return sum(
            centre.elements[atom] in (HYDROGEN, CARBON) and max(centre.bonds[atom].values(), default=0) < 2
            for atom in attacked
        )

    has_radical = any(count % 2 for count in centre.free.values())
    paths = [path for path, to_do in centre.polar_and_radical_candidates(has_radical) if not to_do]
    for path in sorted(paths, key=backside_attacks):
        if len(set(path.atoms)) < len(path.atoms):
            yield path.arrows()


def _electron_transfers(centre: ReactionCentre, goal: Goal) -> Iterator[Arrows]:
    """One electron hops, and bonds to the atom that takes or gives it may come apart, as in a ketyl."""
    gained = {index: charge - centre.charges[index] for index, charge in goal.charges.items()}
    changed = sorted((change, index) for index, change in gained.items() if change)
    if [change for change, _ in changed] != [-1, 1]:
        return
    (_, taker), (_, giver) = changed
    hop = Arrow((giver,), (taker,), 1)
    if not centre.to_do:
        yield (hop,)
    for path, to_do in centre.candidates(radical=True):
        if not to_do and path.breaks_first and path.atoms[0] in (giver, taker) and not centre.to_make:
            yield (hop, *path.arrows()) if path.atoms[0] == taker else (*path.arrows(), hop)
