"""Training an ensemble in rounds, with progress, early stopping and resuming."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import cycle, repeat
from pathlib import Path

import torch
from torch import nn

from ...curate.parallel import core_count, process_pool
from ..card import CurvePoint
from ..presets import Schedule
from .devices import meet, world_size
from .learner import Examples, Learner, Point, rounds_since_best

# Each round ends with a check on the early-stopping examples, a checkpoint and a report.
_FEWEST_ROUNDS, _MOST_ROUNDS, _UPDATES_PER_ROUND = 3, 25, 100
_MOST_THREADS = 4  # more do not help matrices of this size
_PATIENCE = 7  # rounds without a better check


@dataclass(frozen=True)
class Fitter:
    schedule: Schedule
    device: torch.device
    seed: int
    folder: Path  # for checkpoints; those found there are carried on
    report: Callable[[str, float], None]  # a network's name, and the share of its training that is done
    curves: dict[str, list[list[Point]]] = field(default_factory=dict)  # by name, one for each member

    def fit(
        self,
        name: str,
        build: Callable[[], nn.Module],
        examples: Examples,
        stopping: int,
        parents: Sequence[nn.Module] = (),
    ) -> list[nn.Module]:
        """The last `stopping` examples are not trained on: they say when to stop. Members take `parents` in turn."""
        trained, checks = torch.arange(len(examples.sizes)).tensor_split([len(examples.sizes) - stopping])
        starts = cycle([parent.state_dict() for parent in parents] or [{}])
        learners = []
        for i in range(self.schedule.members):
            seed, checkpoint = self.seed * 1000 + i, self.folder / f"{name}-{i}.pt"
            learners.append(Learner(build, examples, trained, checks, self.schedule, seed, checkpoint, next(starts)))
        curves = self.curves[name] = [learner.curve() for learner in learners]
        meet()
        total = self.schedule.updates(len(trained))
        rounds = min(_MOST_ROUNDS, max(_FEWEST_ROUNDS, total // _UPDATES_PER_ROUND))
        # These networks are too small to share out over threads, so on a CPU each member gets a process.
        workers = min(len(learners), core_count()) if self.device.type == "cpu" and world_size() == 1 else 1
        threads = max(1, min(_MOST_THREADS, torch.get_num_threads(), core_count() // workers))
        self.report(name, min(len(curve) for curve in curves) / rounds)
        with process_pool(workers) if workers > 1 else nullcontext() as pool:
            for until in sorted({math.ceil(total * (i + 1) / rounds) for i in range(rounds)}):
                if due := [i for i, curve in enumerate(curves) if _is_due(curve, until)]:
                    work = [learners[i] for i in due], repeat(until), repeat(threads)
                    for i, curve in zip(due, (pool.map if pool else map)(Learner.train_until, *work), strict=True):
                        curves[i] = curve
                    self.report(name, until / total)
        networks = [learner.best() for learner in learners]
        meet()
        return networks

    def curves_as_json(self) -> dict[str, list[list[CurvePoint]]]:
        return {name: [[point.to_json() for point in c] for c in curves] for name, curves in self.curves.items()}


def _is_due(curve: list[Point], until: int) -> bool:
    return not curve or (curve[-1].updates < until and rounds_since_best(curve) < _PATIENCE)
