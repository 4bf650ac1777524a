"""A recurrent layer that reads padded sequences both ways. Packed sequences would do, but are slow on a CPU."""

import torch
from torch import Tensor, nn


class BothWays(nn.Module):
    def __init__(self, cell: type[nn.GRU | nn.LSTM], inputs: int, outputs: int) -> None:
        super().__init__()
        self.onward, self.backward = (cell(inputs, outputs // 2, batch_first=True) for _ in range(2))

    def forward(self, sequences: Tensor, present: Tensor) -> Tensor:
        place = torch.arange(present.shape[1], device=present.device)
        mirror = torch.where(present, present.sum(1, keepdim=True) - 1 - place, place)[..., None]

        def flipped(values: Tensor) -> Tensor:
            return values.gather(1, mirror.expand_as(values))

        onward, backward = run_layer(self.onward, sequences)[0], run_layer(self.backward, flipped(sequences))[0]
        return torch.cat((onward, flipped(backward)), -1)


def run_layer(layer: nn.Module, sequences: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """In float32 on CUDA. Autocast runs cuDNN's recurrent layers in float16, whose gradients would need a scaler."""
    with torch.autocast("cuda", enabled=False):
        found: tuple[Tensor, Tensor] = layer(sequences.float() if sequences.is_cuda else sequences, state)
    return found


def summary(outputs: Tensor, present: Tensor) -> Tensor:
    """Each direction's state after the whole sequence."""
    onward, backward = outputs.chunk(2, -1)
    return torch.cat((onward[torch.arange(len(outputs)), present.sum(1) - 1], backward[:, 0]), -1)
