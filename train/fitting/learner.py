"""One network in training. Between rounds it is a file, so any process can carry it on, even after a kill."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from ...curate.formats.atomic import atomic_write
from ..card import CurvePoint
from ..presets import Schedule
from .devices import meet, mixed_precision, rank, world_size
from .muon import Muon, hidden_matrices

_SEED_STRIDE = 1_000_003  # more than any count of updates or epochs, so that no two seeds share random numbers
_SIZE_BLUR = 0.15  # sizes are jittered by this share before sorting, so that batches differ between epochs


class Examples(Protocol):
    device: torch.device
    sizes: Tensor  # examples of like size are batched together

    def batch(self, rows: Tensor) -> Any: ...


class Point(NamedTuple):
    """On a learning curve."""

    updates: int
    loss: float
    stopping_loss: float | None
    # The mean probability of a wrong answer, which unlike the loss forgives a few bold misses.
    stopping_miss: float | None

    def to_json(self) -> CurvePoint:
        return CurvePoint(
            updates=self.updates, loss=self.loss, carved_loss=self.stopping_loss, carved_miss=self.stopping_miss
        )


@dataclass(frozen=True)
class Learner:
    build: Callable[[], nn.Module]  # the network maps a batch to each example's loss
    examples: Examples
    trained: Tensor  # rows
    stopping: Tensor
    schedule: Schedule
    seed: int
    checkpoint: Path
    start: dict[str, Tensor]  # the weights to start from, if any

    def train_until(self, until: int, threads: int) -> list[Point]:
        torch.set_num_threads(threads)
        network, state = self._network(), self._state()
        optimisers = self._optimisers(network)
        if state:
            network.load_state_dict(state["network"])
            for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(saved)
        curve = [Point(*point) for point in state.get("curve", ())]
        loss = self._update(network, optimisers, curve[-1].updates if curve else 0, until)
        curve.append(Point(until, loss, *self._check(network)))
        weights = network.state_dict()
        best = weights if rounds_since_best(curve) == 0 else state["best"]
        if not rank():
            saved = {"network": weights, "best": best, "optimisers": [each.state_dict() for each in optimisers]}
            with atomic_write(self.checkpoint, overwrite=True) as draft:
                torch.save(saved | {"curve": list(map(tuple, curve))}, draft)
        meet()
        return curve

    def curve(self) -> list[Point]:
        return [Point(*point) for point in self._state().get("curve", ())]

    def best(self) -> nn.Module:
        network = self._network()
        network.load_state_dict(self._state()["best"])
        return network.eval()

    def _network(self) -> nn.Module:
        torch.manual_seed(self.seed)
        network = self.build()
        if self.start:
            network.load_state_dict(self.start)
        return network.to(self.examples.device)

    def _state(self) -> dict[str, Any]:
        return torch.load(self.checkpoint, "cpu", weights_only=True) if self.checkpoint.exists() else {}

    def _optimisers(self, network: nn.Module) -> list[Optimizer]:
        decay, matrices = self.schedule.weight_decay, hidden_matrices(network) if self.schedule.muon else []
        others = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
        groups = [
            {"params": [p for p in others if p.dim() > 1], "weight_decay": decay},
            {"params": [p for p in others if p.dim() <= 1], "weight_decay": 0.0},
        ]
        adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        return [adam, Muon(matrices, decay)] if matrices else [adam]

    def _update(self, network: nn.Module, optimisers: list[Optimizer], start: int, until: int) -> float:
        device, total = self.examples.device, self.schedule.updates(len(self.trained))
        torch.manual_seed((self.seed * _SEED_STRIDE + start) * world_size() + rank())
        shared = nn.parallel.DistributedDataParallel(network) if world_size() > 1 else network
        losses = torch.zeros((), device=device)
        for update, rows in enumerate(islice(self._batches(start), until - start), start + 1):
            with mixed_precision(device):
                loss = shared(self.examples.batch(rows[rank() % len(rows) :: world_size()])).mean()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=device.type != "mps")
            for optimiser in optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = self.schedule.rate(update / (total + 1))
                optimiser.step()
                optimiser.zero_grad()
            losses += loss.detach()
        return float(losses) / (until - start)

    @torch.no_grad()
    def _check(self, network: nn.Module) -> tuple[float | None, float | None]:
        if not len(self.stopping):
            return None, None
        torch.manual_seed(self.seed)  # the same negatives in every round
        batches = self.stopping[self.examples.sizes[self.stopping].argsort()].split(self.schedule.batch_size)
        losses = torch.cat([network.eval()(self.examples.batch(rows)).flatten() for rows in batches])
        return float(losses.mean()), 1 - float((-losses).exp().mean())

    def _batches(self, start: int) -> Iterator[Tensor]:
        """Shuffled batches of like-sized examples, which is what length buckets are for."""
        sizes = self.examples.sizes[self.trained]
        epoch, skip = divmod(start, math.ceil(len(sizes) / self.schedule.batch_size))
        while True:
            generator = torch.Generator().manual_seed(self.seed * _SEED_STRIDE + epoch)
            blurred = sizes * (1 + _SIZE_BLUR * torch.rand(len(sizes), generator=generator))
            batches = self.trained[blurred.argsort()].split(self.schedule.batch_size)
            yield from (batches[i] for i in torch.randperm(len(batches), generator=generator)[skip:])
            epoch, skip = epoch + 1, 0


def rounds_since_best(curve: list[Point]) -> int:
    """With no examples to judge by, the latest round is the best."""
    misses = [point.stopping_miss or 0 for point in reversed(curve)]
    return misses.index(min(misses)) if misses else 0
