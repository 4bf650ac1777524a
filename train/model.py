"""What every model is given to learn from, and what it offers once trained."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from ..curate.checks.findings import Finding
from ..curate.checks.plausibility.judge import implausibilities
from ..curate.checks.species import Rules, default_rules
from ..curate.reagents.table import names_in
from ..curate.steps.step import Reaction, Step, parse_reaction
from ..curate.vocabulary import Mode
from ..curate.wording import listed
from .presets import Preset
lazy from .cache import cached_features
lazy from .fitting.devices import first_process_first
lazy from .mechanistic.sites import with_labels

if TYPE_CHECKING:  # as the type of a field, a lazy import would load at once
    import torch

    from .fitting.loop import Fitter
    from .mechanistic.outcomes import PathStep

SEEN = "seen"  # the table of the `step_keys` of every step that a model has learnt from

# A mixture with no next step has an ending: one of these two, or else the SMILES of what it lacks.
AT_REST, MORE = "", "more"  # the second wants another equivalent of something that was used up
_WORTH_SAYING = 0.05  # the probability of no reaction

Report = Callable[[str, float], None]  # a stage, and the share of it that is done


class Prediction(NamedTuple):
    products: str  # canonical and unmapped, spectators included
    step: str  # the mapped reaction, a space, the arrows
    probability: float
    findings: tuple[Finding, ...] = ()  # what a chemist would hold against it

    def to_json(self) -> dict[str, object]:
        return self._asdict() | {"findings": [finding.to_json() for finding in self.findings]}


@dataclass
class Proposal:
    """A prediction whose step is spelled only if someone asks, as a search never does for most."""

    products: str
    probability: float
    how: PathStep | str

    @cached_property
    def step(self) -> str:
        return self.how if isinstance(self.how, str) else str(self.how.step())

    def findings(self, rules: Rules) -> tuple[Finding, ...]:
        if not isinstance(self.how, str):
            return self.how.findings(rules)
        step = parse_reaction(self.how)
        return implausibilities(step, rules) if isinstance(step, Step) else ()

    def prediction(self, rules: Rules | None = None) -> Prediction:
        return Prediction(self.products, self.step, self.probability, self.findings(rules or default_rules()))


class Forecast(NamedTuple):
    """What a mixture does next. The probabilities of all its steps and endings add up to 1."""

    proposals: list[Proposal]
    endings: Mapping[str, float]  # none from a model that always proposes a step

    @property
    def no_reaction(self) -> float | None:
        return sum(self.endings.values()) if self.endings else None

    @property
    def lacks(self) -> str | None:
        """A reagent, if wanting it is likelier than all else together."""
        return next((end for end, share in self.endings.items() if share > 0.5 and end not in (AT_REST, MORE)), None)


class Focus(NamedTuple):
    """How closely a search asks a model to keep to its likeliest steps."""

    floor: float = 0  # steps under this share of the likeliest may be left out
    max_temperature: float = math.inf  # of its calibration


UNFOCUSED = Focus()


def about_inertness(no_reaction: float | None, lacks: str | None) -> str | None:
    if no_reaction is None or no_reaction < _WORTH_SAYING:
        return None
    advice = f"; similar mixtures that react also have {listed(names_in(lacks))}" if lacks else ""
    return f"No reaction: {no_reaction:.0%}{advice}."


@dataclass(frozen=True)
class TrainingSet:
    mode: Mode | None  # None for all elementary ones
    preset: Preset
    steps: Sequence[str]
    also_bare: Sequence[str]  # those of the steps that may also be shown without their spectators
    stopping: Sequence[str]  # never trained on: for early stopping and calibration
    labels: Mapping[str, tuple[str | None, str | None]]  # by step, its source and sink
    parent: Model | None  # the model to start from
    fitter: Fitter
    cache: Path
    report: Report
    notes: dict[str, Any] = field(default_factory=dict)  # for the model's card

    def labelled(self, steps: Sequence[str]) -> list[str]:
        return [with_labels(step, *self.labels.get(step, (None, None))) for step in steps]

    def count_unlearnable(self, steps: int) -> None:
        if steps:
            self.notes["steps whose arrows it cannot learn"] = steps

    def features[Features: tuple[Any, ...]](
        self, kind: Callable[..., Features], featurise: Callable[[str], Features], steps: Sequence[str]
    ) -> list[Features]:
        with first_process_first():
            return cached_features(self.cache, kind, featurise, steps, partial(self.report, "Featurising"))


@dataclass
class Model(ABC):
    """Mixtures are canonical SMILES without maps; for an overall reaction, `reactants>reagents`."""

    mode: Mode | None  # None for all elementary ones
    architecture: dict[str, Any]  # JSON
    networks: torch.nn.ModuleList
    tables: dict[str, torch.Tensor] = field(default_factory=dict)  # whatever else was learnt
    listed: ClassVar[int] = 10  # how many proposals an evaluation asks for

    @classmethod
    @abstractmethod
    def train(cls, data: TrainingSet) -> Self | None:
        """None if it can learn from none of the steps."""

    @classmethod
    @abstractmethod
    def blank_networks(cls, architecture: dict[str, Any]) -> list[torch.nn.Module]: ...

    @abstractmethod
    def propose(self, mixtures: Sequence[str], top: int) -> list[list[Proposal]]:
        """For each mixture, the likeliest outcomes, distinct by product and best first."""

    def forecast(
        self, mixtures: Sequence[str], top: int, only: Mode | None = None, focus: Focus = UNFOCUSED
    ) -> list[Forecast]:
        """A model may leave out steps of another mode than `only`."""
        return [Forecast(proposals, {}) for proposals in self.propose(mixtures, top)]

    def reconsider(self, steps: Sequence[str], mixtures: Sequence[str]) -> list[list[Proposal]]:
        """Proposals that take in the given steps as far as the model can. For scoring, never for accuracy."""
        return self.propose(mixtures, 100)

    def least_probability(self, step: Reaction) -> float:
        return 0

    def own_measures(
        self, steps: Sequence[Reaction], proposals: Sequence[Sequence[Proposal]]
    ) -> dict[str, list[float]]:
        return {}

    def own_charts(self, step: Reaction) -> list[str]:
        return []

    @property
    def device(self) -> torch.device:
        return next(self.networks.parameters()).device
