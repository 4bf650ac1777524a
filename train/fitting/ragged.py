"""Rows of different lengths, packed on the device, from which batches are gathered."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


class Ragged:
    def __init__(self, values: NDArray[Any], lengths: Sequence[int] | NDArray[Any], device: torch.device) -> None:
        self.values = torch.as_tensor(np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])).to(
            device
        )
        self.lengths = torch.as_tensor(np.asarray(lengths, np.int64))  # on the host, where shapes are decided
        self.starts = self.lengths.cumsum(0) - self.lengths

    @classmethod
    def of(cls, rows: Sequence[NDArray[Any]], device: torch.device) -> Ragged:
        return cls(np.concatenate(rows), [len(row) for row in rows], device)

    def padded(self, rows: Tensor, fill: int = 0, round_up: bool = False) -> tuple[Tensor, Tensor]:
        """The rows side by side, and which places hold values."""
        longest, device = max(1, int(self.lengths[rows].max())), self.values.device
        in_bfloat16 = torch.is_autocast_enabled(device.type)
        place = torch.arange(_rounded_up(longest) if round_up and in_bfloat16 else longest, device=device)
        present = place < self.lengths[rows].to(device)[:, None]
        values = self.values[(self.starts[rows].to(device)[:, None] + place) * present].long()
        values[~present] = fill
        return values, present


def _rounded_up(size: int) -> int:
    """To one of few sizes: the CPU's bfloat16 kernels are compiled and kept for each shape they meet."""
    step = max(2, 2 ** (size.bit_length() - 3))
    return -(-size // step) * step
