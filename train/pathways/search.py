"""Following a flask forwards. The mixtures that hold the largest share of its contents are expanded first."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..model import AT_REST, MORE, UNFOCUSED, Focus, Forecast
from .experiment import Experiment
from .mixtures import Edge, MixtureGraph, Route, State
from .results import Limit
from .species import neutral_key, species
from .targets import Structure, StructureMatch
from .workup import organic_size

WORK_UP = ("O", "[OH3+]")  # of the reagents that a model may find lacking, those that every flask meets in the end

_BATCH = 12  # mixtures put to the model at once
_WORTH_BATCHING = 0.05  # of the first one's share
_MAX_MIXTURES = 40_000  # each keeps its molecules, so this bounds the memory
_MAX_LENGTH = 700  # characters of a mixture, past which nothing more is added
_MAX_TOP_UPS = 4
_MIXTURES_PER_ADDITION = 80  # that are expanded besides
_LEAST_ENDING = 0.03  # an addition that is less likely is not tried
_LEAST_USED_UP = 0.5  # before a later addition, a second equivalent must be likelier to react than to wait
_LEAST_FINISHED = 0.1  # a reactive product meets a second equivalent too, though the model has it go on by itself
# A model's own temperature is fitted on lone steps of unfamiliar kinds. It is surer in whole flasks, where that caution
# would compound from step to step.
_FLASK_TEMPERATURE = 1.3
_GUIDANCE = 6  # how strongly likeness to a wanted structure draws the search
# Once every structure is reached, rivals are sought down to this share of its probability, for so many more mixtures.
_RIVAL_SHARE, _RIVAL_MIXTURES = 0.2, 40


class Effort(NamedTuple):
    """How far a search strays from the likeliest course."""

    least_share: float  # of a mixture that is worth expanding
    mixtures: float  # expanded, at most, in a flask with no later addition
    focus: Focus
    least_reacting: float = 0  # no mixture is taken to be more inert than this
    second_equivalent: float = 0  # the share of a finished mixture that meets more of what was used up
    mishap: float = 0  # the share of the flask that is damp, or where one reactant is doubled or runs short


FOR_PRODUCTS = Effort(least_share=0.005, mixtures=80, focus=Focus(0.005, _FLASK_TEMPERATURE))
FOR_TRACES = Effort(
    2e-6, 300, Focus(1e-4, _FLASK_TEMPERATURE), least_reacting=0.002, second_equivalent=0.03, mishap=0.01
)
FOR_STRUCTURES = Effort(0, math.inf, UNFOCUSED, least_reacting=0.02, second_equivalent=0.05)


class Search:
    def __init__(self, experiment: Experiment, effort: Effort, structures: Sequence[Structure] = ()) -> None:
        self.experiment, self.effort, self.structures = experiment, effort, structures
        self.graph = MixtureGraph()
        self.limit: Limit = "settled"  # what ended it
        self.reached: list[set[int]] = [set() for _ in structures]  # the states that hold each structure
        self._question = experiment.question
        self._most_mixtures = effort.mixtures + _MIXTURES_PER_ADDITION * len(self._question.then)
        self._stock = sorted(set(experiment.stages[0]))
        self._matched: dict[str, list[int]] = {}  # by molecule, the numbers of the structures
        self._likeness: dict[str, float] = {}
        self._appeal: list[float] = []
        self._is_cut_short = False
        self._add(State(_joined(experiment.stages[0]), spare=(self._question.equivalents,) * len(self._stock)), 0)
        self.shares = self.graph.shares()

    def run(self, deadline: float = math.inf, report: Callable[[float], object] = lambda done: None) -> Self:
        """`deadline` is by `time.monotonic`."""
        started, all_reached_at = time.monotonic(), math.inf
        while True:
            self.shares, tried = self.graph.shares(), len(self.graph.onward)
            time_used = (time.monotonic() - started) / max(deadline - started, 1e-9)
            report(min(max(time_used, tried / self._most_mixtures), 1))
            if self.structures and all(self.reached):
                all_reached_at = min(all_reached_at, tried)
            if limit := self._limit_met(tried - all_reached_at, time_used):
                self.limit = limit
                return self
            priority = self.shares.waiting * self._appeal
            best = np.argsort(-priority)[:_BATCH]
            self._expand(best[priority[best] >= _WORTH_BATCHING * priority[best[0]]].tolist())

    @cached_property
    def best_routes(self) -> dict[int, Route]:
        """By state, the likeliest first. For a search that has run."""
        return {route.end: route for route in self.graph.best_routes(self._question.depth)}

    def arrivals(self, number: int) -> list[tuple[Route, StructureMatch]]:
        """The routes that end where a structure first appears. Exact matches come first, and then the likeliest."""

        def matches_in(state: int) -> list[StructureMatch]:
            holding = (smiles for smiles in self.graph.states[state].molecules if number in self._matches_of(smiles))
            return list(dict.fromkeys(filter(None, map(self.structures[number].match, holding))))

        found = [(Route(), match) for match in matches_in(0)]
        for route in self.best_routes.values():
            edges = [e for e in self.graph.onward.get(route.end, ()) if e.step and e.target in self.reached[number]]
            if edges and route.steps < self._question.depth:
                met = {match for state in (0, *(edge.target for edge in route.edges())) for match in matches_in(state)}
                found += [(route.then(e), match) for e in edges for match in matches_in(e.target) if match not in met]
        return sorted(found, key=lambda pair: (not pair[1].is_exact, -pair[0].probability, pair[0].steps))

    def _limit_met(self, tried_for_rivals: float, time_used: float) -> Limit | None:
        largest = self.shares.waiting.max()
        if tried_for_rivals >= 0:
            least_likely = min(self.shares.passing[list(states)].max() for states in self.reached)
            if tried_for_rivals >= _RIVAL_MIXTURES or largest < _RIVAL_SHARE * least_likely:
                return "found"
        if largest < self.effort.least_share or len(self.graph.onward) >= self._most_mixtures:
            return "settled"
        if not largest:
            return "depth" if self._is_cut_short else "branching"
        if time_used >= 1:
            return "time"
        return "memory" if len(self.graph.states) > _MAX_MIXTURES else None

    def _expand(self, numbers: Sequence[int]) -> None:
        mixtures = [self.graph.states[number].mixture for number in numbers]
        for number, forecast in zip(numbers, self.experiment.forecasts(mixtures, self.effort.focus), strict=True):
            endings = forecast.no_reaction or 0
            reacting = max(1 - endings, self.effort.least_reacting)
            additions = list(self._additions(number, forecast))
            resting = max(min(endings, 1 - reacting) - sum(edge.probability for edge in additions), 0)
            edges = [*self._steps(number, forecast, reacting), *additions, *self._mishaps(number)]
            # Shares that are added to the model's own are made room for, or a cycle of steps would multiply matter.
            total = max(resting + sum(edge.probability for edge in edges), 1)
            edges = [edge._replace(probability=edge.probability / total) for edge in edges]
            self.graph.expand(number, edges, resting / total)

    def _steps(self, number: int, forecast: Forecast, reacting: float) -> Iterator[Edge]:
        state, depth = self.graph.states[number], self.graph.depths[number]
        if depth >= self._question.depth:
            self._is_cut_short = True
            return
        total = sum(proposal.probability for proposal in forecast.proposals)
        for proposal in forecast.proposals:
            probability = reacting * proposal.probability / total
            if probability < self.effort.least_share / 10:
                break
            molecules, left = proposal.products.split("."), dict(zip(self._stock, state.spare, strict=True))
            added = self._replaced(state, molecules, left) if len(proposal.products) < _MAX_LENGTH else ()
            spare = tuple(max(count - (smiles in added), 0) for smiles, count in left.items())
            after = state._replace(mixture=_joined([*molecules, *added]), spare=spare)
            yield Edge(number, self._add(after, depth + 1), probability, proposal, added)

    def _replaced(self, state: State, products: list[str], spare: dict[str, int]) -> tuple[str, ...]:
        """What a step has used up, and there is more of. A solvent that has only passed a proton is not used up."""
        replaced = [smiles for smiles, count in spare.items() if count and smiles not in (*products, *state.aside)]
        for smiles in sorted(self.experiment.in_excess.intersection(state.molecules).difference(products, replaced)):
            if smiles not in self.experiment.solvents or neutral_key(smiles) not in map(neutral_key, products):
                replaced.append(smiles)
        return tuple(replaced)

    def _additions(self, number: int, forecast: Forecast) -> Iterator[Edge]:
        """What is put into a mixture that has come to rest."""
        state, stages = self.graph.states[number], self.experiment.stages
        left, is_last_stage = forecast.no_reaction or 0, state.stage + 1 == len(stages)
        if state.aside:  # it meets whatever the others have made meanwhile
            yield self._adding(number, state.aside, left, state._replace(aside=()))._replace(added=())
            return
        if state.top_ups < _MAX_TOP_UPS and len(state.mixture) < _MAX_LENGTH:
            topped_up = state._replace(top_ups=state.top_ups + 1)
            for molecules, probability in self._second_equivalents(state, forecast).items():
                left -= probability
                yield self._adding(number, self.experiment.as_salts(molecules, state.stage), probability, topped_up)
            if is_last_stage:
                for molecules, probability in self._lacking(state, forecast):
                    yield self._adding(number, molecules, probability, topped_up)._replace(was_lacking=True)
        if not is_last_stage and left > 0:
            yield self._adding(number, stages[state.stage + 1], left, state._replace(stage=state.stage + 1))

    def _second_equivalents(self, state: State, forecast: Forecast) -> dict[tuple[str, ...], float]:
        """The reagents that are gone, as those are what is in excess; or else the substrate."""
        gone = sorted(set(self.experiment.stages[state.stage]).difference(state.molecules))
        more = forecast.endings.get(MORE, 0)
        if state.stage + 1 < len(self.experiment.stages):  # what is made now is meant for the next addition
            reagents = tuple(molecule for molecule in gone if molecule in self.experiment.reagents)
            if reagents and more >= _LEAST_ENDING and not self._would_react(state, reagents):
                more = 0  # or it would wait, and spoil that addition
        else:
            reagents = tuple([molecule for molecule in gone if molecule != self.experiment.substrate] or gone)
        shares = {reagents: more if more >= _LEAST_ENDING or self.effort.second_equivalent else 0}
        if not state.top_ups:
            unasked = self.effort.second_equivalent * max(forecast.endings[AT_REST], _LEAST_FINISHED)
            shares[reagents] += unasked
            if self.effort.mishap:  # the product may also meet any one starting material that is left over
                shares = {(molecule,): unasked for molecule in gone} | shares
        return {molecules: share for molecules, share in shares.items() if molecules and share}

    def _would_react(self, state: State, reagents: Sequence[str]) -> bool:
        mixture = _joined([*state.molecules, *self.experiment.as_salts(reagents, state.stage)])
        (forecast,) = self.experiment.forecasts([mixture], self.effort.focus)
        using = (step for step in forecast.proposals if not set(reagents) <= set(step.products.split(".")))
        return sum(step.probability for step in using) > _LEAST_USED_UP

    def _lacking(self, state: State, forecast: Forecast) -> Iterator[tuple[tuple[str, ...], float]]:
        for ending, probability in forecast.endings.items():
            if ending in (AT_REST, MORE) or (ending in WORK_UP and not self._question.work_up):
                continue
            if probability >= _LEAST_ENDING and not set(ending.split(".")) <= set(state.molecules):
                yield tuple(ending.split(".")), probability

    def _mishaps(self, number: int) -> Iterator[Edge]:
        """A real flask is damp and unevenly mixed, where a mixture has one molecule of each thing."""
        if number or not (share := self.effort.mishap):
            return
        state = self.graph.states[number]
        if "O" not in state.molecules:
            yield self._adding(number, ["O"], share, state)
        reactants = sorted(set(filter(organic_size, state.molecules)) - self.experiment.in_excess)
        for molecule in reactants:
            yield self._adding(number, [molecule], share, state)
            if len(reactants) > 1:
                others = [other for other in state.molecules if other != molecule]
                aside = tuple(other for other in state.molecules if other == molecule)
                moisture = () if "O" in others else ("O",)
                after = state._replace(mixture=_joined([*others, *moisture]), aside=aside)
                yield Edge(number, self._add(after, 0), share, None, moisture)

    def _adding(self, number: int, molecules: Sequence[str], probability: float, after: State) -> Edge:
        after = after._replace(mixture=_joined([*after.molecules, *molecules]))
        return Edge(number, self._add(after, self.graph.depths[number]), probability, None, tuple(molecules))

    def _add(self, state: State, depth: int) -> int:
        number = self.graph.number(state, depth)
        if number == len(self._appeal):
            self._appeal.append(math.exp(_GUIDANCE * max(map(self._likeness_of, state.molecules))))
            for molecule in state.molecules:
                for i in self._matches_of(molecule):
                    self.reached[i].add(number)
        return number

    def _matches_of(self, smiles: str) -> list[int]:
        if smiles not in self._matched:
            self._matched[smiles] = [i for i, structure in enumerate(self.structures) if structure.match(smiles)]
        return self._matched[smiles]

    def _likeness_of(self, smiles: str) -> float:
        """Several structures would each draw the search away from the others."""
        if len(self.structures) != 1:
            return 0
        if smiles not in self._likeness:
            self._likeness[smiles] = 1 - self.structures[0].distance(species(smiles))
        return self._likeness[smiles]


def _joined(molecules: Sequence[str]) -> str:
    return ".".join(sorted(molecules))
