"""How long and how wide a training run is."""

import math
from dataclasses import dataclass
from enum import StrEnum


class Preset(StrEnum):
    QUICK = "quick"
    DEFAULT = "default"
    BEST = "best"


@dataclass(frozen=True)
class Schedule:
    epochs: int
    members: int = 1  # networks trained from different seeds, whose predictions are averaged
    min_updates: int = 300  # a small dataset gets more epochs, up to a point
    batch_size: int = 32
    learning_rate: float = 2e-3
    weight_decay: float = 0.1

    def updates(self, examples: int) -> int:
        batches = math.ceil(examples / self.batch_size)
        return max(self.epochs * batches, min(self.min_updates, 100 * batches))


SCHEDULES = {
    Preset.QUICK: Schedule(epochs=3),
    Preset.DEFAULT: Schedule(epochs=16, members=2, min_updates=1000),
    Preset.BEST: Schedule(epochs=20, members=8, min_updates=1500),
}
