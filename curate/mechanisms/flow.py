"""Following each molecule through a mechanism: who makes it, who uses it, and the net reaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .species import is_spent_reagent, other_drawings, size, stereo_clashes


class Sides(NamedTuple):
    """A step's molecules as canonical SMILES."""

    reactants: Sequence[str]  # without the spectators
    products: Sequence[str]
    spectators: Sequence[str]

    @classmethod
    def of(cls, reactants: str | None, products: str | None) -> Sides:
        """From whole sides, which a step that cannot be read lacks."""
        used, made = (side.split(".") if side else [] for side in (reactants, products))
        spectators = []
        for molecule in list(used):
            if molecule in made:
                used.remove(molecule)
                made.remove(molecule)
                spectators.append(molecule)
        return cls(used, made, spectators)


class Use(NamedTuple):
    """A step's use of one molecule."""

    molecule: str  # as it was drawn when it first turned up
    drawn: str  # as this step draws it
    made_by: int | None  # the position of the latest step that made it
    is_new: bool  # no earlier step has it on either side
    stereo_clash: bool = False


def trace(steps: Sequence[Sides]) -> list[list[Use]]:
    """For each step, where its reactants come from."""
    made: dict[str, int] = {}
    seen: dict[str, None] = {}
    uses = []
    for position, step in enumerate(steps):
        uses.append([_use(molecule, made, seen) for molecule in step.reactants])
        seen |= dict.fromkeys((*(use.molecule for use in uses[-1]), *step.spectators))
        made |= dict.fromkeys(step.products, position)
    return uses


def _use(drawn: str, made: dict[str, int], seen: dict[str, None]) -> Use:
    if drawn in made or drawn in seen:
        return Use(drawn, drawn, made.get(drawn), False)
    alike = other_drawings(drawn, reversed(made))
    for molecule in alike:
        if not stereo_clashes(molecule, drawn):
            return Use(molecule, drawn, made[molecule], False)
    if alike:
        return Use(alike[0], drawn, made[alike[0]], False, stereo_clash=True)
    return Use(drawn, drawn, None, True)


@dataclass(frozen=True)
class NetReaction:
    """What is left once each step has been counted once, and the intermediates have cancelled."""

    reactants: tuple[str, ...] = ()
    products: tuple[str, ...] = ()
    by_products: tuple[str, ...] = ()
    catalysts: tuple[str, ...] = ()  # used first, and given back later

    def __str__(self) -> str:
        return ">".join(".".join(part) for part in (self.reactants, self.catalysts, self.products + self.by_products))


def net_reaction(steps: Sequence[Sides], stated_products: Sequence[str] = ()) -> NetReaction:
    stock: Counter[str] = Counter()
    added: list[str] = []
    for step, uses in zip(steps, trace(steps), strict=True):
        for use in uses:
            if stock[use.molecule]:
                stock[use.molecule] -= 1
            else:
                added.append(use.molecule)
        stock.update(step.products)
    left, used, catalysts = list(stock.elements()), [], []
    for molecule in added:
        if returned := [other for other in other_drawings(molecule, left) if not stereo_clashes(molecule, other)]:
            left.remove(returned[0])
            catalysts.append(molecule)
        else:
            used.append(molecule)
    products = [molecule for molecule in left if other_drawings(molecule, stated_products)]
    if left and not products:
        main = max(left, key=lambda molecule: (not is_spent_reagent(molecule), size(molecule)))
        products = [main] * left.count(main)
    by_products = [molecule for molecule in left if molecule not in products]
    return NetReaction(tuple(used), tuple(products), tuple(by_products), tuple(dict.fromkeys(catalysts)))
