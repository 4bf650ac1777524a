"""From the networks' raw weights to probabilities that come true as often as they say."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

_TEMPERATURES = [tenths / 10 for tenths in range(8, 26)]
_BOOSTS = (1, 1.5, 2, 3, 4, 6, 8)
_PENALTY_WEIGHTS = (0, 0.25, 0.5, 1, 1.5, 2)
_NEVER_FOUND = 1e-5  # the probability that is credited to a step whose products were not proposed


class Evidence(NamedTuple):
    """For one proposal."""

    weight: float  # the networks'
    carries_on: bool  # whether a training step starts from its product
    penalty: float  # the plausibility checks'


class Calibration(NamedTuple):
    """The fields are saved in a model's `architecture`. The defaults change nothing."""

    temperature: float = 1
    intermediate_boost: float = 1
    penalty_weight: float = 0

    @classmethod
    def of(cls, architecture: Mapping[str, Any]) -> "Calibration":
        return cls(**{name: architecture[name] for name in cls._fields if name in architecture})

    @classmethod
    def fitted(cls, proposals: Sequence[Sequence[Evidence]], is_right: Sequence[Sequence[bool]]) -> "Calibration":
        """The one under which the right proposals are likeliest. Both arguments have a row for each mixture."""
        weights, known, penalties, right = table = np.zeros((4, len(proposals), max(map(len, proposals))))
        for i, row in enumerate(proposals):
            for j, evidence in enumerate(row):
                table[:, i, j] = (*evidence, is_right[i][j])

        def likelihood(setting: Calibration) -> float:
            adjusted = weights ** (1 / setting.temperature) * setting.intermediate_boost**known
            adjusted /= np.exp(setting.penalty_weight * penalties)
            return float(np.log((adjusted * right).sum(1) / (adjusted.sum(1) + 1e-30) + _NEVER_FOUND).sum())

        return max((cls(*values) for values in product(_TEMPERATURES, _BOOSTS, _PENALTY_WEIGHTS)), key=likelihood)

    def weights(self, proposals: Sequence[Evidence]) -> list[float]:
        """Of one mixture's proposals, in proportion to their probabilities."""
        return [
            weight ** (1 / self.temperature)
            * self.intermediate_boost**carries_on
            / math.exp(self.penalty_weight * penalty)
            for weight, carries_on, penalty in proposals
        ]
