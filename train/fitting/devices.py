"""Where training runs: on which device, and under `torchrun` in which of several processes."""

import atexit
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import distributed

from ...curate.errors import InvalidError


def rank() -> int:
    """This process's place under `torchrun`. Number 0 reports and saves."""
    return int(os.environ.get("RANK", "0")) if world_size() > 1 else 0


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", "1")) if distributed.is_torchelastic_launched() else 1


def choose_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    if not available.get(name):
        raise InvalidError(f"This machine has no '{name}' device that torch can use: choose another, or none.")
    if name == "cuda" and world_size() > 1:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        return torch.device(name, torch.cuda.current_device())
    return torch.device(name)


def cpu_capabilities() -> Mapping[str, object]:
    """Empty under the older releases of PyTorch, which then train in float32."""
    return torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware is fast at it."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = device.type == "cpu" and bool(cpu_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=fast)


def meet() -> None:
    """Wait for the other processes under `torchrun`."""
    if world_size() == 1:
        return
    if not distributed.is_initialized():
        distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
        atexit.register(distributed.destroy_process_group)
    distributed.all_reduce(torch.zeros(1))


@contextmanager
def first_process_first() -> Iterator[None]:
    """For work that the first process does and the others then find done."""
    if rank():
        meet()
    yield
    if not rank():
        meet()
