"""The training loop. It needs torch and tensors only, so a GPU host needs no chemistry."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any, Protocol, TypeVar, cast

import torch
from torch import Tensor, nn

from ..curate.errors import CurlyarrowError
from ..curate.parallel import core_count, process_pool
from .presets import Schedule

Network = TypeVar("Network", bound=nn.Module)

_ROUNDS = 25  # progress is reported after each


class Examples(Protocol):
    device: torch.device
    sizes: Tensor  # examples of like size are batched together

    def __len__(self) -> int: ...
    def batch(self, rows: Tensor) -> Any: ...


@dataclass
class Learner:
    """One network in training. Between rounds it is plain data, so any process can carry it on."""

    network: nn.Module  # maps a batch to each example's loss
    optimiser: torch.optim.Optimizer
    seed: int
    updates: int = 0


def choose_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    if not available.get(name):
        raise CurlyarrowError(f"This machine has no '{name}' device that torch can use: leave out --device.")
    return torch.device(name)


def fit(
    build: Callable[[], Network],
    examples: Examples,
    schedule: Schedule,
    seed: int,
    report: Callable[[float], None],
) -> list[Network]:
    """Train the members, calling `report` with the share done."""
    learners = [_new_learner(build, examples.device, schedule, seed * 1000 + i) for i in range(schedule.members)]
    total = schedule.updates(len(examples))
    # These networks are too small to share out over threads, so on a CPU each member gets a process.
    workers = min(schedule.members, core_count()) if examples.device.type == "cpu" else 1
    threads = min(4, core_count() // workers)
    with process_pool(workers) if workers > 1 else nullcontext() as pool:
        for until in sorted({math.ceil(total * (i + 1) / _ROUNDS) for i in range(_ROUNDS)}):
            shared = map(repeat, (examples, schedule, until, threads))
            learners = list((pool.map if pool else map)(_train_until, learners, *shared))
            report(until / total)
    return [cast(Network, learner.network.eval()) for learner in learners]


def _new_learner(build: Callable[[], nn.Module], device: torch.device, schedule: Schedule, seed: int) -> Learner:
    torch.manual_seed(seed)
    network = build().to(device)
    groups = [
        {"params": [p for p in network.parameters() if (p.dim() > 1) == decays], "weight_decay": decay}
        for decays, decay in ((True, schedule.weight_decay), (False, 0.0))
    ]
    return Learner(network, torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True), seed)


def _train_until(learner: Learner, examples: Examples, schedule: Schedule, until: int, threads: int) -> Learner:
    torch.set_num_threads(threads)
    torch.manual_seed(learner.seed * 1_000_003 + learner.updates)
    total = schedule.updates(len(examples))
    for rows in islice(_batches(examples.sizes, schedule.batch_size, learner), until - learner.updates):
        learner.updates += 1
        done = learner.updates / (total + 1)
        for group in learner.optimiser.param_groups:
            group["lr"] = schedule.learning_rate * min(done / 0.05, (1 - done) / 0.95)
        with torch.autocast(examples.device.type, torch.bfloat16, enabled=_has_fast_bfloat16(examples.device)):
            loss = learner.network(examples.batch(rows)).mean()
        loss.backward()
        nn.utils.clip_grad_norm_(learner.network.parameters(), 1.0, foreach=examples.device.type != "mps")
        learner.optimiser.step()
        learner.optimiser.zero_grad()
    return learner


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _batches(sizes: Tensor, batch_size: int, learner: Learner) -> Iterator[Tensor]:
    """Shuffled batches of like-sized examples, from where the learner left off."""
    epoch, skip = divmod(learner.updates, math.ceil(len(sizes) / batch_size))
    while True:
        generator = torch.Generator().manual_seed(learner.seed * 1_000_003 + epoch)
        blurred = sizes * (1 + 0.15 * torch.rand(len(sizes), generator=generator))
        batches = blurred.argsort().split(batch_size)
        yield from (batches[i] for i in torch.randperm(len(batches), generator=generator)[skip:])
        epoch, skip = epoch + 1, 0
