"""Best-first search over mixtures, on the probability of the route to each."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from ...curate.errors import CurlyarrowError
from ...curate.vocabulary import Mode
from ..model import Proposal
from ..prediction import Predictor
from .question import Question
from .targets import Match, Species, Structure

_BATCH = 16  # mixtures put to the model at once
_MAX_MIXTURES = 40_000  # each keeps its molecules, so this bounds the memory
_MAX_ATOMS = 200  # extra equivalents stop here
# Once every target is reached, rivals are sought down to this share of its probability, for this many more mixtures.
_RIVAL_SHARE, _RIVAL_EXPANSIONS = 0.2, 40
ISOMER_SHARE, _ISOMER_EXPANSIONS = 0.002, 200  # a mass, a formula or no target at all has many answers


@dataclass(eq=False)
class State:
    mixture: str
    spare: tuple[int, ...]  # the equivalents that are left of each starting molecule
    probability: float = 1
    parent: "State | None" = None
    via: Proposal | None = None
    added: tuple[str, ...] = ()  # the equivalents that were put in after that step
    depth: int = 0
    likeliest_next: str | None = None  # once it is expanded

    def trail(self) -> list["State"]:
        """From the start to here."""
        return [*self.parent.trail(), self] if self.parent else [self]


@dataclass
class Hit:
    state: State
    match: Match


@dataclass
class Search:
    predictor: Predictor
    question: Question
    limit: str = ""  # what ended it
    expanded: list[State] = field(default_factory=list)
    species: dict[str, Species] = field(default_factory=dict)
    best_route_to: dict[str, State] = field(default_factory=dict)  # by molecule

    def __post_init__(self) -> None:
        if Mode.OVERALL in self.predictor.saved:
            raise CurlyarrowError("A pathway is made of elementary steps: choose chain, two-stage or lstm.")
        self.predictor.require(self.question.mode)
        mixture, self.targets = self.question.read()
        self.stock = sorted(set(mixture.split(".")))
        self.hits: list[list[Hit]] = [[] for _ in self.targets]
        self._matches: dict[str, list[tuple[int, Match]]] = {}
        self._ends: dict[tuple[int, str], set[State]] = {}
        self._frontier: list[tuple[float, int, State]] = []
        self._order = count()
        self._reached: dict[tuple[str, tuple[int, ...]], list[State]] = {}
        self._too_deep = False
        self.start = State(".".join(sorted(mixture.split("."))), (self.question.equivalents,) * len(self.stock))
        self.mode = self.question.mode or self.predictor.likely_mode(mixture)
        self.predictor.model(self.mode)  # loading it is not the search's time
        self._add(self.start)

    def run(self, report: Callable[[float], object]) -> None:
        started, all_reached_at = time.monotonic(), None
        patience = (
            _ISOMER_EXPANSIONS if not self.targets or any(map(_is_open_ended, self.targets)) else _RIVAL_EXPANSIONS
        )
        while not self.limit:
            if all_reached_at is None and all(self.hits):
                all_reached_at = len(self.expanded)
            used = (time.monotonic() - started) / self.question.seconds
            report(min(used, 1))
            extra = len(self.expanded) - all_reached_at if all_reached_at is not None else -1
            if extra >= patience or (self.targets and extra >= 0 and self._rivals_are_spent()):
                self.limit = "found"
            elif not self._frontier:
                self.limit = "depth" if self._too_deep else "branching"
            elif used >= 1 or len(self._reached) > _MAX_MIXTURES:
                self.limit = "time" if used >= 1 else "memory"
            else:
                self._expand(list(self._likeliest(min(_BATCH, 1 + len(self.expanded) // 3))))

    def _rivals_are_spent(self) -> bool:
        floors = (
            max(hit.state.probability for hit in hits) * (ISOMER_SHARE if _is_open_ended(target) else _RIVAL_SHARE)
            for target, hits in zip(self.targets, self.hits, strict=True)
        )
        return not self._frontier or -self._frontier[0][0] < min(floors)

    def _likeliest(self, wanted: int) -> Iterator[State]:
        while wanted and self._frontier:
            state = heappop(self._frontier)[2]
            if not self._is_outdone(state):
                wanted -= 1
                yield state

    def _is_outdone(self, state: State) -> bool:
        """Whether a likelier route reaches the same mixture, and is no longer or still has a few steps to spare."""
        rivals = self._reached.get((state.mixture, state.spare), ())
        return any(
            other is not state
            and other.probability >= state.probability
            and other.depth <= max(state.depth, self.question.depth - 3)
            for other in rivals
        )

    def _expand(self, states: list[State]) -> None:
        found = self.predictor.propose([state.mixture for state in states], self.question.branching, self.question.mode)
        for state, (_, proposals) in zip(states, found, strict=True):
            self.expanded.append(state)
            state.likeliest_next = proposals[0].products if proposals else None
            behind = {earlier.mixture for earlier in state.trail()}
            for proposal in proposals if state.depth < self.question.depth else ():
                if (after := self._after(state, proposal)).mixture not in behind:
                    self._add(after)

    def _after(self, state: State, proposal: Proposal) -> State:
        """A starting molecule that is used up is replaced while there are equivalents of it."""
        molecules = proposal.products.split(".")
        room = any(state.spare) and sum(self._species(smiles).mol.GetNumAtoms() for smiles in molecules) < _MAX_ATOMS
        added = tuple(
            s for s, left in zip(self.stock, state.spare, strict=True) if room and left and s not in molecules
        )
        spare = tuple(left - (smiles in added) for smiles, left in zip(self.stock, state.spare, strict=True))
        mixture = ".".join(sorted((*molecules, *added)))
        return State(mixture, spare, state.probability * proposal.probability, state, proposal, added, state.depth + 1)

    def _add(self, state: State) -> None:
        self._note_molecules(state)
        if self._is_outdone(state):
            return
        self._reached.setdefault((state.mixture, state.spare), []).append(state)
        self._too_deep |= state.depth == self.question.depth
        # An end product is told by the step that would follow it, so that is asked for even at the depth limit.
        if state.depth < self.question.depth or not self.targets:
            heappush(self._frontier, (-state.probability, next(self._order), state))

    def _note_molecules(self, state: State) -> None:
        molecules = state.mixture.split(".")
        before = set(state.parent.mixture.split(".")) if state.parent else set()
        for smiles in sorted(set(molecules) - set(state.added)):
            if smiles not in self._matches:
                species = self._species(smiles)
                matches = enumerate(target.match(species) for target in self.targets)
                self._matches[smiles] = [(i, match) for i, match in matches if match]
            if smiles not in self.best_route_to or state.probability > self.best_route_to[smiles].probability:
                self.best_route_to[smiles] = state
            for i, match in self._matches[smiles]:
                beside = self.targets[i].beside
                if smiles in before and not beside:
                    continue
                # A route ends where the molecule first appears.
                known = self._ends.setdefault((i, self._species(smiles).key), set())
                if beside <= {self._species(other).key for other in molecules} and known.isdisjoint(state.trail()):
                    known.add(state)
                    self.hits[i].append(Hit(state, match))

    def _species(self, smiles: str) -> Species:
        return self.species.get(smiles) or self.species.setdefault(smiles, Species(smiles))


def _is_open_ended(target: object) -> bool:
    return not isinstance(target, Structure)
