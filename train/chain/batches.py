"""Graphs packed into flat tensors, from which padded batches are gathered on the device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .graph import APART, Graph


class Batch(NamedTuple):
    atoms: Tensor  # graphs × nodes × features
    relations: Tensor  # graphs × nodes × nodes
    present: Tensor  # graphs × nodes; false for padding
    paths: Tensor  # graphs × length; sites, padded with -1
    breaks_first: Tensor


class GraphSet:
    def __init__(self, graphs: Sequence[Graph], device: torch.device) -> None:
        def tensor(values: object) -> Tensor:
            return torch.as_tensor(np.asarray(values), device=device)

        def starts(counts: Tensor) -> Tensor:
            return counts.cumsum(0) - counts

        self.device = device
        self.sizes = torch.tensor([len(graph.atoms) for graph in graphs])
        self.atoms = tensor(np.concatenate([graph.atoms for graph in graphs]))
        self.relations = tensor(np.concatenate([graph.relations.ravel() for graph in graphs]))
        self.first_atom, self.first_relation = starts(self.sizes), starts(self.sizes**2)

        paths = [path for graph in graphs for path in graph.paths]
        self.path_counts = torch.tensor([len(graph.paths) for graph in graphs])
        self.first_path = starts(self.path_counts)
        self.lengths = torch.tensor([len(path.sites) for path in paths], dtype=torch.long)
        self.longest_path = max((len(path.sites) for path in paths), default=0)
        self.paths = tensor([path.sites + (-1,) * (self.longest_path - len(path.sites)) for path in paths])
        self.breaks_first = tensor([path.breaks_first for path in paths])

    def __len__(self) -> int:
        return len(self.sizes)

    def batch(self, rows: Tensor) -> Batch:
        """A step with several equivalent paths gets one of them at random."""
        sizes, first_atom, first_relation = (
            values[rows].to(self.device)[:, None] for values in (self.sizes, self.first_atom, self.first_relation)
        )
        node = torch.arange(_padded(int(self.sizes[rows].max())), device=self.device)
        present = node < sizes
        pair_present = present[:, :, None] & present[:, None, :]
        pair = (first_relation + node * sizes)[:, :, None] + node
        relations = self.relations[pair * pair_present].masked_fill(~pair_present, APART)
        paths, breaks_first = self.paths, self.breaks_first
        if self.longest_path:
            chosen = self.first_path[rows] + (torch.rand(len(rows)) * self.path_counts[rows]).long()
            paths, breaks_first = paths[chosen, : int(self.lengths[chosen].max())], breaks_first[chosen]
        return Batch(self.atoms[(first_atom + node) * present].long(), relations.long(), present, paths, breaks_first)


def _padded(size: int) -> int:
    """Round up to one of few sizes: the CPU's bfloat16 kernels are compiled and kept for each shape they meet."""
    step = max(2, 2 ** (size.bit_length() - 3))
    return -(-size // step) * step
