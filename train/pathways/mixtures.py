"""The mixtures that a search has met, the steps between them, and where the flask's contents end up."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import Proposal

_SWEEPS = 80  # steps that the contents are followed for; what still goes round by then is an equilibrium


class State(NamedTuple):
    mixture: str  # sorted canonical SMILES
    stage: int = 0  # how many of the later additions are in
    spare: tuple[int, ...] = ()  # the equivalents that were asked for and are left, of each starting molecule
    top_ups: int = 0  # how often the search has added something of its own accord
    aside: tuple[str, ...] = ()  # starting molecules that are kept out of the mixture until it comes to rest

    @property
    def molecules(self) -> list[str]:
        return self.mixture.split(".")


class Edge(NamedTuple):
    """A step, an addition, or a step and then an addition."""

    source: int
    target: int
    probability: float
    step: Proposal | None = None
    added: tuple[str, ...] = ()
    was_lacking: bool = False  # what is added was never in the flask


@dataclass(frozen=True, eq=False)
class Route:
    end: int = 0
    probability: float = 1
    steps: int = 0
    last: Edge | None = None
    before: Route | None = None

    def then(self, edge: Edge) -> Route:
        return Route(edge.target, self.probability * edge.probability, self.steps + bool(edge.step), edge, self)

    def edges(self) -> list[Edge]:
        return [*self.before.edges(), self.last] if self.before and self.last else []


class Shares(NamedTuple):
    """Of the flask's contents, by state, summed over all routes."""

    waiting: NDArray[np.float64]  # in states that are not expanded yet
    settled: NDArray[np.float64]
    passing: NDArray[np.float64]  # through each state, counting every visit


@dataclass
class MixtureGraph:
    """State 0 is the start."""

    states: list[State] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)  # the fewest steps to each
    onward: dict[int, list[Edge]] = field(default_factory=dict)  # from each expanded state
    _numbers: dict[State, int] = field(default_factory=dict)
    _resting: dict[int, float] = field(default_factory=dict)
    _sources: list[int] = field(default_factory=list)  # of every edge, as are the next two
    _targets: list[int] = field(default_factory=list)
    _probabilities: list[float] = field(default_factory=list)

    def number(self, state: State, depth: int) -> int:
        number = self._numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            self.depths.append(depth)
        self.depths[number] = min(self.depths[number], depth)
        return number

    def expand(self, number: int, edges: list[Edge], resting: float) -> None:
        """`resting` is the probability that the state stays as it is."""
        self.onward[number], self._resting[number] = edges, resting
        self._sources += [edge.source for edge in edges]
        self._targets += [edge.target for edge in edges]
        self._probabilities += [edge.probability for edge in edges]

    def shares(self) -> Shares:
        size, probabilities = len(self.states), np.array(self._probabilities)
        sources, targets = np.array(self._sources, int), np.array(self._targets, int)
        resting, is_expanded = np.zeros(size), np.zeros(size, bool)
        resting[list(self._resting)], is_expanded[list(self._resting)] = list(self._resting.values()), True
        moving, passing = np.eye(1, size)[0], np.zeros(size)
        for _ in range(_SWEEPS):
            passing += moving
            moving = np.bincount(targets, moving[sources] * probabilities, size).astype(float)
        return Shares((passing + moving) * ~is_expanded, passing * resting + moving * is_expanded, passing)

    def best_routes(self, longest: int) -> Iterator[Route]:
        """The likeliest route of at most so many steps to each state, the likeliest first."""
        order = count()
        queue = [(-1.0, next(order), Route())]
        fewest: dict[int, int] = {}
        while queue:
            route = heappop(queue)[2]
            if route.end not in fewest:
                yield route
            elif route.steps >= fewest[route.end]:
                continue
            fewest[route.end] = route.steps  # a less likely route is still of use if it is shorter
            for longer in map(route.then, self.onward.get(route.end, ())):
                if longer.steps <= longest and longer.steps < fewest.get(longer.end, longest + 1):
                    heappush(queue, (-longer.probability, next(order), longer))
