"""Following a flask forwards. The mixtures that hold the largest share of its contents are expanded first."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...curate.errors import InvalidError
from ...curate.explain.salts import as_ions
from ...curate.molecules.smiles import read_smiles, smarts
from ...curate.vocabulary import Mode
from ..model import AT_REST, MORE, Forecast
from ..prediction import Predictor
from ..registry import builtin_model
from .mixtures import Edge, MixtureGraph, Shares, State
from .question import Question
from .targets import Match, Species, Structure, Target
from .workup import organic_size, worked_up

_BATCH = 12  # mixtures put to the model at once
_WORTH_BATCHING = 0.05  # of the first one's share
_MAX_MIXTURES = 40_000  # each keeps its molecules, so this bounds the memory
_MAX_LENGTH = 700  # characters of a mixture, past which nothing more is added
_MAX_TOP_UPS = 4
_LEAST_ENDING = 0.03  # an addition that is less likely is not tried
_SECOND_EQUIVALENT = 0.05  # the share of a finished mixture that meets more reagent, where a target is sought
_LEAST_FINISHED = 0.1  # a reactive product meets it too, though the model has that go on by itself
_LEAST_REACTING = 0.02  # where a target is sought, no mixture is taken to be more inert than this
_GUIDANCE = 6  # how strongly likeness to a wanted structure draws the search


class _Effort(NamedTuple):
    """When a search has done enough."""

    least_share: float  # of a mixture that is worth expanding
    mixtures: int
    floor: float  # steps under this share of a mixture's likeliest are not followed


_FOR_PRODUCTS = _Effort(0.002, 80, 0.005)
_FOR_MASSES = _Effort(2e-6, 200, 1e-5)
# Once every structure is reached, rivals are sought down to this share of its probability, for so many more mixtures.
_RIVAL_SHARE, _RIVAL_MIXTURES = 0.2, 40


class Hit(NamedTuple):
    match: Match
    is_exact: bool  # as opposed to a match once it is worked up


class Search:
    def __init__(self, predictor: Predictor, question: Question) -> None:
        if Mode.OVERALL in predictor.saved:
            raise InvalidError("A pathway is made of elementary steps: choose chain, two-stage or lstm.")
        predictor.require(question.mode)
        self.predictor, self.question = predictor, question
        stages, self.targets = question.read()
        self.mode = question.mode or predictor.likely_mode(stages[0])
        predictor.model(self.mode)  # loading it is not the search's time
        card = predictor.saved[self.mode].card
        # A fine-tuned model's card has no table of by-products, and an older model has no endings either.
        self.by_products = card.get("by_products") or builtin_model().card["by_products"]
        self.endings: list[str] = card["architecture"].get("endings") or builtin_model().card["architecture"]["endings"]
        if card["architecture"].get("endings"):
            stages = list(map(_as_trained_on, stages))
            self.targets = list(map(_as_ions, self.targets))
        self.stages = [stage.split(".") for stage in stages]
        self.stock = sorted(set(self.stages[0]))
        self.given = {self.species(worked_up(molecule)).key for stage in self.stages for molecule in stage}
        self._neutral_targets = list(map(_neutral, self.targets))
        self.graph = MixtureGraph()
        self.limit = ""  # what ended it
        self.reached: list[set[int]] = [set() for _ in self.targets]  # the states that hold each target
        self._hits: dict[str, dict[int, Hit]] = {}
        self._likeness: dict[str, float] = {}
        self._appeal: list[float] = []
        self._is_cut_short = False
        self._add(State(_joined(self.stages[0]), spare=(question.equivalents,) * len(self.stock)), 0)

    @property
    def start(self) -> State:
        return self.graph.states[0]

    def run(self, report: Callable[[float], object], most_mixtures: float = math.inf) -> Shares:
        started, all_reached_at = time.monotonic(), math.inf
        structures = [i for i, target in enumerate(self.targets) if isinstance(target, Structure)]
        effort = _FOR_PRODUCTS if not self.targets else _FOR_MASSES if len(structures) < len(self.targets) else None
        while True:
            shares, tried = self.graph.shares(), len(self.graph.onward)
            largest, used = shares.waiting.max(), (time.monotonic() - started) / self.question.seconds
            report(min(used, 1))
            if all(self.reached[i] for i in structures):
                all_reached_at = min(all_reached_at, tried)
                rivals = [_RIVAL_SHARE * shares.passing[list(self.reached[i])].max() for i in structures]
                has_rivals = tried < all_reached_at + _RIVAL_MIXTURES and largest >= min(rivals, default=2)
                has_settled = not effort or largest < effort.least_share or tried >= effort.mixtures
                if has_settled and not has_rivals:
                    return self._end("found" if all(self.reached) else "settled", shares)
            if not largest:
                return self._end("depth" if self._is_cut_short else "branching", shares)
            if used >= 1 or tried >= most_mixtures:
                return self._end("time", shares)
            if len(self.graph.states) > _MAX_MIXTURES:
                return self._end("memory", shares)
            priority = shares.waiting * self._appeal
            best = np.argsort(-priority)[:_BATCH]
            floor = effort.floor if effort and not structures else 0
            self._expand(best[priority[best] >= _WORTH_BATCHING * priority[best[0]]].tolist(), floor)

    @staticmethod
    def species(smiles: str) -> Species:
        return _species(smiles)

    def hits(self, smiles: str) -> dict[int, Hit]:
        """By the number of each target that the molecule matches."""
        if smiles not in self._hits:
            as_it_is, neutral = self.species(smiles), self.species(worked_up(smiles))
            found = self._hits[smiles] = {}
            for i, target in enumerate(self.targets):
                if match := target.match(as_it_is):
                    found[i] = Hit(match, True)
                elif neutral.key not in self.given and (match := self._neutral_targets[i].match(neutral)):
                    found[i] = Hit(match, False)
        return self._hits[smiles]

    def _end(self, limit: str, shares: Shares) -> Shares:
        self.limit = limit
        return shares

    def _expand(self, numbers: Sequence[int], floor: float) -> None:
        mixtures = [self.graph.states[number].mixture for number in numbers]
        found = [f for _, f in self.predictor.forecast(mixtures, self.question.branching, self.question.mode, floor)]
        if not all(forecast.endings for forecast in found):  # only the built-in model can say when it is over
            advice = (forecast for _, forecast in Predictor(None).forecast(mixtures, 1, None, floor=1))
            found = [own if own.endings else own._replace(endings=next(advice).endings) for own in found]
        for number, forecast in zip(numbers, found, strict=True):
            edges = [*self._steps(number, forecast), *self._additions(number, forecast)]
            resting = (forecast.no_reaction or 0) - sum(edge.probability for edge in edges if not edge.step)
            self.graph.expand(number, edges, max(resting, 0))

    def _steps(self, number: int, forecast: Forecast) -> Iterator[Edge]:
        state, depth = self.graph.states[number], self.graph.depths[number]
        if depth >= self.question.depth:
            self._is_cut_short = True
            return
        reacting = max(1 - (forecast.no_reaction or 0), _LEAST_REACTING if self.targets else 0)
        total = sum(proposal.probability for proposal in forecast.proposals)
        for proposal in forecast.proposals:
            probability = reacting * proposal.probability / total
            if not self.targets and probability < _FOR_PRODUCTS.least_share / 10:
                break
            # A starting molecule that is used up is replaced while there are equivalents of it.
            molecules, has_room = proposal.products.split("."), len(proposal.products) < _MAX_LENGTH
            left = dict(zip(self.stock, state.spare, strict=True))
            added = tuple(smiles for smiles in self.stock if has_room and left[smiles] and smiles not in molecules)
            spare = tuple(count - (smiles in added) for smiles, count in left.items())
            after = state._replace(mixture=_joined([*molecules, *added]), spare=spare)
            yield Edge(number, self._add(after, depth + 1), probability, proposal, added)

    def _additions(self, number: int, forecast: Forecast) -> Iterator[Edge]:
        state = self.graph.states[number]

        def adding(molecules: Sequence[str], probability: float, after: State, was_lacking: bool = False) -> Edge:
            after = after._replace(mixture=_joined([*state.molecules, *molecules]))
            target = self._add(after, self.graph.depths[number])
            return Edge(number, target, probability, None, tuple(molecules), was_lacking)

        left = forecast.no_reaction or 0
        is_last_stage = state.stage + 1 == len(self.stages)
        if state.top_ups < _MAX_TOP_UPS and len(state.mixture) < _MAX_LENGTH:
            topped_up = state._replace(top_ups=state.top_ups + 1)
            more = forecast.endings.get(MORE, 0)
            if self.targets and not state.top_ups:
                more += _SECOND_EQUIVALENT * max(forecast.endings[AT_REST], _LEAST_FINISHED)
            if more >= _LEAST_ENDING * (_SECOND_EQUIVALENT if self.targets else 1) and (again := self._used_up(state)):
                left -= more
                yield adding(again, more, topped_up)
            for ending, probability in forecast.endings.items():
                is_absent = ending not in (AT_REST, MORE) and not set(ending.split(".")) <= set(state.molecules)
                if is_last_stage and is_absent and probability >= _LEAST_ENDING:
                    yield adding(ending.split("."), probability, topped_up, was_lacking=True)
        if not is_last_stage:
            yield adding(self.stages[state.stage + 1], left, state._replace(stage=state.stage + 1))

    def _used_up(self, state: State) -> list[str]:
        """The reagents that are gone, as those are what is in excess; or else the substrate."""
        substrate = max(self.stages[0], key=organic_size)
        gone = sorted(Counter(set(self.stages[state.stage])) - Counter(state.molecules))
        return [molecule for molecule in gone if molecule != substrate] or gone

    def _add(self, state: State, depth: int) -> int:
        number = self.graph.number(state, depth)
        if number == len(self._appeal):
            self._appeal.append(math.exp(_GUIDANCE * max(map(self._likeness_of, state.molecules))))
            for molecule in state.molecules if self.targets else ():
                for i in self.hits(molecule):
                    self.reached[i].add(number)
        return number

    def _likeness_of(self, smiles: str) -> float:
        if smiles not in self._likeness:
            wanted = [target for target in self.targets if isinstance(target, Structure)]
            distances = [target.distance(self.species(smiles)) for target in wanted] if len(wanted) == 1 else [1]
            self._likeness[smiles] = 1 - distances[0]
        return self._likeness[smiles]


_species = lru_cache(20_000)(Species)


def _as_trained_on(mixture: str) -> str:
    """The built-in model has mostly seen salts as ions, and cycles on the bare metal that a precatalyst gives."""
    mixture = as_ions(mixture)
    return (
        f"{mixture}.[Pd]"
        if "Pd" in mixture and "[Pd]" not in mixture.split(".") and _is_precatalyst(mixture)
        else mixture
    )


def _is_precatalyst(mixture: str) -> bool:
    return not read_smiles(mixture).HasSubstructMatch(smarts("[Pd]-[#6,#1]"))


def _as_ions(target: Target) -> Target:
    return replace(Structure.read(as_ions(target.text)), text=target.text) if isinstance(target, Structure) else target


def _neutral(target: Target) -> Target:
    if isinstance(target, Structure):
        return Structure(target.text, _species(worked_up(target.main.smiles)), frozenset())
    return target


def _joined(molecules: Sequence[str]) -> str:
    return ".".join(sorted(molecules))
