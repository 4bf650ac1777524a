"""Graphs packed into flat tensors, from which padded batches are gathered on the device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..fitting.ragged import Ragged
from ..mechanistic.graph import APART, Graph


class Batch(NamedTuple):
    atoms: Tensor  # graphs × nodes × features
    relations: Tensor  # graphs × nodes × nodes
    present: Tensor  # graphs × nodes; false for padding
    paths: Tensor  # graphs × (1 + length), packed
    labels: Tensor  # graphs × (source site, sink site), or -1


class GraphSet:
    def __init__(self, graphs: Sequence[Graph], device: torch.device) -> None:
        self.device = device
        self.atoms = Ragged.of([graph.atoms for graph in graphs], device)
        self.sizes = self.atoms.lengths
        self.relations = Ragged.of([graph.relations.ravel() for graph in graphs], device)
        paths = [path for graph in graphs for path in graph.paths]
        self.paths = Ragged.of(paths or [np.zeros(0, np.int16)], device)
        self.labels = torch.as_tensor(np.concatenate([*(graph.labels for graph in graphs), [(-1, -1)]])).to(device)
        self.path_counts = torch.tensor([len(graph.paths) for graph in graphs])
        self.first_path = self.path_counts.cumsum(0) - self.path_counts

    def batch(self, rows: Tensor) -> Batch:
        """A graph with several right moves, or several spellings of one, gets one of them at random."""
        atoms, present = self.atoms.padded(rows, round_up=True)
        sizes, first = (values[rows].to(self.device)[:, None] for values in (self.sizes, self.relations.starts))
        node = torch.arange(present.shape[1], device=self.device)
        pair_present = present[:, :, None] & present[:, None, :]
        pair = (first + node * sizes)[:, :, None] + node
        relations = self.relations.values[pair * pair_present].masked_fill(~pair_present, APART)
        chosen = self.first_path[rows] + (torch.rand(len(rows)) * self.path_counts[rows]).long()
        paths, _ = self.paths.padded(chosen.clamp(max=len(self.paths.lengths) - 1), -1)
        return Batch(atoms, relations.long(), present, paths, self.labels[chosen])
