"""The kinds of model, and how long and how wide a training run is."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from ..curate.errors import InvalidError
from ..curate.vocabulary import ELEMENTARY_MODES, Mode

_WARM_UP = 0.05  # the share of the updates in which the learning rate rises
_DECAY = 30  # how many times an exponential schedule's rate falls
_MOST_EPOCHS = 100  # that a small dataset gets in order to reach `min_updates`


class Preset(StrEnum):
    QUICK = "quick"
    DEFAULT = "default"
    BEST = "best"


@dataclass(frozen=True)
class Schedule:
    epochs: int
    members: int = 1  # networks trained from different seeds
    min_updates: int = 300  # a small dataset gets more epochs, up to a point
    max_updates: int | None = None
    batch_size: int = 32
    learning_rate: float = 2e-3
    weight_decay: float = 0.1
    muon: bool = False  # in place of AdamW, for the hidden layers
    exponential: bool = False  # as in the papers; otherwise the rate falls in a line to zero

    def updates(self, examples: int) -> int:
        batches = math.ceil(examples / self.batch_size)
        wanted = max(self.epochs * batches, min(self.min_updates, _MOST_EPOCHS * batches))
        return min(wanted, self.max_updates or wanted)

    def rate(self, done: float) -> float:
        falling = _DECAY**-done if self.exponential else (1 - done) / (1 - _WARM_UP)
        return self.learning_rate * min(done / _WARM_UP, falling)


@dataclass(frozen=True)
class ModelKind:
    modes: tuple[Mode, ...]
    schedules: dict[Preset, Schedule]
    stopping_share: float  # of the training steps, for early stopping and calibration


def _schedules(quick: Schedule, default: Schedule, best: Schedule) -> dict[Preset, Schedule]:
    return dict(zip(Preset, (quick, default, best), strict=True))


_CHAIN = Schedule(epochs=6, min_updates=150, batch_size=64, learning_rate=2e-3, muon=True)
_PAPER = Schedule(epochs=30, batch_size=64, learning_rate=3e-3, weight_decay=0, exponential=True)
_TRANSLATION = Schedule(epochs=12, min_updates=1500, max_updates=5000, batch_size=64, learning_rate=4e-3)

MODEL_KINDS = {
    "chain": ModelKind(
        ELEMENTARY_MODES,
        _schedules(
            replace(_CHAIN, epochs=1),
            replace(_CHAIN, epochs=2, members=2),
            replace(_CHAIN, epochs=8, members=4, min_updates=600),
        ),
        0.03,
    ),
    "two-stage": ModelKind(
        (Mode.POLAR,), _schedules(replace(_PAPER, epochs=4), _PAPER, replace(_PAPER, epochs=100)), 0.1
    ),
    "lstm": ModelKind((Mode.POLAR,), _schedules(*(replace(_PAPER, epochs=n, batch_size=32) for n in (2, 12, 60))), 0.1),
    "seq2seq": ModelKind(
        (Mode.OVERALL,),
        _schedules(
            replace(_TRANSLATION, epochs=2, min_updates=300, max_updates=1000),
            _TRANSLATION,
            replace(_TRANSLATION, epochs=30, max_updates=500_000, learning_rate=7e-4),
        ),
        0.02,
    ),
}
DEFAULT_KIND = "chain"
BUILTIN, SCRATCH = "builtin", "scratch"  # the shipped model's name, and what stands for no model to start from


class Without(StrEnum):
    """What an ablation leaves out of training."""

    GENERATED = "generated"
    REAL = "real"
    SPECTATORS = "spectators"


@dataclass(frozen=True)
class Run:
    model: str = DEFAULT_KIND
    preset: Preset = Preset.DEFAULT
    seed: int = 0
    device: str = "auto"
    mode: Mode | None = None
    without: Without | None = None
    promote: bool = True  # unless it is worse, or goes without something
    start: str | None = None  # the model to fine-tune, or SCRATCH; by default the built-in one, for its kind

    def __post_init__(self) -> None:
        if self.model not in MODEL_KINDS:
            raise InvalidError(
                f"There is no kind of model called '{self.model}': choose from {', '.join(MODEL_KINDS)}."
            )
        if self.mode and self.mode not in (known := MODEL_KINDS[self.model].modes):
            raise InvalidError(f"{self.model} cannot learn {self.mode} steps, only {' or '.join(known)} ones.")

        if self.start not in (None, SCRATCH) and self.model != DEFAULT_KIND:
            raise InvalidError(f"Only a {DEFAULT_KIND} model can start from another: {self.model} starts afresh.")

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Run:
        kinds = {"preset": Preset, "mode": Mode, "without": Without}
        typed: dict[str, Any] = {name: kind(values[name]) for name, kind in kinds.items() if values[name]}
        return cls(**values | typed)

    @property
    def modes(self) -> tuple[Mode, ...]:
        return (self.mode,) if self.mode else MODEL_KINDS[self.model].modes

    @property
    def schedule(self) -> Schedule:
        usual = MODEL_KINDS[self.model].schedules[self.preset]
        if self.model == DEFAULT_KIND and not self.parent:  # it has all to learn
            rate = 1.5 * usual.learning_rate
            return replace(usual, epochs=3 * usual.epochs, min_updates=3 * usual.min_updates, learning_rate=rate)
        return usual

    @property
    def parent(self) -> str | None:
        if self.model != DEFAULT_KIND or self.start == SCRATCH:
            return None
        return self.start or BUILTIN
