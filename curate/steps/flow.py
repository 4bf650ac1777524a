"""Full arrows read as chains: which pair follows which, and whether it makes or breaks a σ bond."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rdkit import Chem

from .arrows import Arrows, far_end


class Shift(NamedTuple):
    """One pair, which stays with `pivot` while it swings away from `loser` and towards `gainer`."""

    loser: int | None  # None if it was a lone pair
    pivot: int
    gainer: int | None  # None if it becomes one
    breaks: bool  # the bond to `loser` is gone
    makes: bool  # the bond to `gainer` is new


class Flow:
    def __init__(self, reactants: Chem.Mol, arrows: Arrows, products: Chem.Mol) -> None:
        self.shifts: list[Shift] = []
        for source, target, electrons in arrows:
            if electrons == 2 and (source[0] in target or source[-1] in target):
                pivot = source[0] if source[0] in target else source[-1]
                loser = far_end(source, pivot) if len(source) == 2 else None
                gainer = far_end(target, pivot) if len(target) == 2 else None
                breaks = loser is not None and products.GetBondBetweenAtoms(loser, pivot) is None
                makes = gainer is not None and reactants.GetBondBetweenAtoms(pivot, gainer) is None
                self.shifts.append(Shift(loser, pivot, gainer, breaks, makes))
        self._into = {shift.gainer: shift for shift in self.shifts if shift.gainer is not None}
        self._out_of = {shift.loser: shift for shift in self.shifts if shift.loser is not None}

    def previous(self, shift: Shift) -> Shift | None:
        """The pair that takes this one's place."""
        return None if shift.loser is None else self._into.get(shift.loser)

    def following(self, shift: Shift) -> Shift | None:
        """The pair that this one displaces."""
        return None if shift.gainer is None else self._out_of.get(shift.gainer)

    def upstream(self, shift: Shift) -> Iterator[Shift]:
        """The shifts that lead to this one, nearest first."""
        return self._walk(shift, self.previous)

    def downstream(self, shift: Shift) -> Iterator[Shift]:
        return self._walk(shift, self.following)

    def _walk(self, start: Shift, neighbour: Callable[[Shift], Shift | None]) -> Iterator[Shift]:
        """A ring is gone round once."""
        current = neighbour(start)
        for _ in self.shifts:
            if current is None or current == start:
                return
            yield current
            current = neighbour(current)

    def origin(self, shift: Shift) -> Shift:
        """Back through π shifts to what drives them: a lone pair, a σ bond, or the first π bond."""
        for earlier in self.upstream(shift):
            if shift.breaks or earlier.makes:
                break
            shift = earlier
        return shift

    def resting_place(self, shift: Shift) -> Shift | None:
        """The last of the π shifts that this one sets off, or None if they go on to make or break a σ bond."""
        for later in self.downstream(shift):
            if later.breaks or later.makes:
                return None
            shift = later
        return shift

    @property
    def is_ring(self) -> bool:
        """Whether every pair both follows and displaces another."""
        return bool(self.shifts) and all(self.previous(shift) and self.following(shift) for shift in self.shifts)

    @property
    def is_insertion(self) -> bool:
        """Whether a lone pair sets off a chain that ends in the same atom's empty orbital, as a carbene's does."""
        starts = (shift for shift in self.shifts if shift.loser is None and shift.pivot not in self._out_of)
        return any(later.gainer == start.pivot for start in starts for later in self.downstream(start))
