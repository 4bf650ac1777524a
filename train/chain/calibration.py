"""From the networks' raw weights to probabilities that come true as often as they say."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_TEMPERATURES = [fifths / 5 for fifths in range(4, 21)]
_DOUBT_TEMPERATURES = (0, 0.5, 1, 2, 3, 4, 6)
_BOOSTS = (1, 1.5, 2, 3, 4, 6, 8)
_PENALTY_WEIGHTS = (0, 0.25, 0.5, 1, 1.5, 2)
_NEVER_FOUND = 1e-5  # the probability that is credited to a step whose products were not proposed


class Evidence(NamedTuple):
    """For one proposal."""

    weight: float  # the networks'
    carries_on: bool  # whether a training step starts from its product
    penalty: float  # the plausibility checks'


class Trial(NamedTuple):
    """A mixture whose outcome is known."""

    proposals: Sequence[Evidence]
    is_right: Sequence[bool]
    doubt: float


def doubt_of(weights: float, reacting: float) -> float:
    """From 0 to 1, given the sum of all proposals' weights and the probability that any step happens.

    A path's weight is the geometric mean of its probabilities from both ends, so the sum falls short where the two
    decoders disagree, as they do on unfamiliar chemistry.
    """
    return math.sqrt(max(0, 1 - weights / reacting))


class Calibration(NamedTuple):
    """The fields are saved in a model's `architecture`. The defaults change nothing."""

    temperature: float = 1
    intermediate_boost: float = 1
    penalty_weight: float = 0
    doubt_temperature: float = 0  # is added to the temperature in proportion to the doubt

    @classmethod
    def of(cls, architecture: Mapping[str, Any]) -> Calibration:
        return cls(**{name: architecture[name] for name in cls._fields if name in architecture})

    @classmethod
    def fitted(cls, trials: Sequence[Trial]) -> Calibration:
        """The likelihood settles the ranking, and then the first proposal's Brier score settles the temperatures."""
        weights, known, penalties, right = table = np.zeros(
            (4, len(trials), max(1, *(len(t.is_right) for t in trials)))
        )
        for i, trial in enumerate(trials):
            for j, evidence in enumerate(trial.proposals):
                table[:, i, j] = (*evidence, trial.is_right[j])
        doubts = np.array([[trial.doubt] for trial in trials])

        def probabilities(setting: Calibration) -> NDArray[np.float64]:
            adjusted = setting._adjusted(weights, known, penalties, doubts)
            return np.asarray(adjusted / adjusted.sum(1, keepdims=True).clip(np.finfo(float).tiny))

        def likelihood(setting: Calibration) -> float:
            return float(np.log((probabilities(setting) * right).sum(1) + _NEVER_FOUND).sum())

        def brier_score(setting: Calibration) -> float:
            found = probabilities(setting)
            return float(((found.max(1) - right[np.arange(len(found)), found.argmax(1)]) ** 2).sum())

        best = max((cls(*values) for values in product(_TEMPERATURES, _BOOSTS, _PENALTY_WEIGHTS)), key=likelihood)
        pairs = product(_TEMPERATURES, _DOUBT_TEMPERATURES)
        return min((best._replace(temperature=t, doubt_temperature=more) for t, more in pairs), key=brier_score)

    def weights(self, proposals: Sequence[Evidence], doubt: float) -> list[float]:
        """Of one mixture's proposals, in proportion to their probabilities."""
        return [self._adjusted(*evidence, doubt) for evidence in proposals]

    def _adjusted(self, weight: Any, carries_on: Any, penalty: Any, doubt: Any) -> Any:
        """Of numbers, or of arrays."""
        tempered = weight ** (1 / (self.temperature + self.doubt_temperature * doubt))
        return tempered * self.intermediate_boost**carries_on * math.e ** (-self.penalty_weight * penalty)
