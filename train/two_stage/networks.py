"""The paper's two networks, at its sizes."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def _perceptron(sizes: tuple[int, ...], activation: type[nn.Module], dropout: float) -> nn.Sequential:
    layers = nn.Sequential()
    for inputs, outputs in pairwise(sizes):
        linear = nn.Linear(inputs, outputs)
        nn.init.xavier_uniform_(linear.weight)
        nn.init.zeros_(linear.bias)
        layers.extend(nn.Sequential(linear, activation(), nn.Dropout(dropout)))
    return layers[:-2]


class SiteFilter(nn.Module):
    """An atom's features to two logits: that it is a source, and that it is a sink."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.logits = _perceptron((features, 200, 200, 200, 2), nn.ReLU, 0.5)

    def forward(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        features, labels = batch
        logits = self.logits(features).float().view(labels.shape)
        return functional.binary_cross_entropy_with_logits(logits, labels, reduction="none").mean((1, 2))


class Ranker(nn.Module):
    """A reaction's features to its favourability. Both sides of a Siamese pair go through these same layers."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.favourability = _perceptron((features, 300, 300, 1), nn.Tanh, 0.5)

    def forward(self, batch: Tensor) -> Tensor:
        """Steps × reactions × features. Each step's first reaction is paired with each of its others."""
        scores = self.favourability(batch).float()[..., 0]
        return torch.mean(-functional.logsigmoid(scores[:, :1] - scores[:, 1:]), 1)
