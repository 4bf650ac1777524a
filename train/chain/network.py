"""A graph encoder, with decoders that walk the electron path from each end."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..mechanistic.graph import AROMATIC, ATOM_FEATURES, RELATIONS, SAME
from .batches import Batch
from .decoder import FORBIDDEN, Decoder, Encoded, reversed_paths

_HIDDEN_SHARE = 0.3  # of each atom's features, in training, so that the network leans on no single one
_HYDROGENS = list(ATOM_FEATURES).index("hydrogens")


@dataclass(frozen=True)
class Shape:
    width: int = 128
    layers: int = 4
    heads: int = 4
    directions: int = 2


class Layer(nn.Module):
    """Messages along σ and π bonds, then attention over all molecules, biased by graph distance."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.width
        self.heads = shape.heads
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.gather = nn.Linear(3 * width, width)
        self.message = nn.Linear(width, width)
        self.project = nn.Linear(width, 3 * width)
        self.bias = nn.Parameter(torch.zeros(RELATIONS, shape.heads))
        self.attended = nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def forward(self, nodes: Tensor, bonds: Tensor, relations: Tensor, padding: Tensor) -> Tensor:
        graphs, size, width = nodes.shape
        own = self.norms[0](nodes)
        around = (bonds @ own).view(graphs, size, 2 * width)
        nodes = nodes + self.message(self.gather(torch.cat((own.to(around.dtype), around), -1)).relu())

        projected = self.project(self.norms[1](nodes)).view(graphs, size, 3, self.heads, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        bias = (relations @ (4 * self.bias)).permute(0, 3, 1, 2) + padding
        weights = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1)
        nodes = nodes + self.attended((weights @ value).transpose(1, 2).reshape(graphs, size, width))
        return nodes + self.feed(self.norms[2](nodes))  # type: ignore[no-any-return]


class ChainNetwork(nn.Module):
    feature_offsets: Tensor
    bond_weights: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.width
        counts = torch.tensor(list(ATOM_FEATURES.values()))
        self.register_buffer("feature_offsets", counts.cumsum(0) - counts, persistent=False)
        sigma_and_pi = torch.zeros(RELATIONS, 2)
        sigma_and_pi[SAME + 1 : AROMATIC + 1] = torch.tensor([[1, 0], [1, 1], [1, 2], [1, 0.5]])
        self.register_buffer("bond_weights", sigma_and_pi, persistent=False)

        self.embed = nn.EmbeddingBag(int(counts.sum()), width, mode="sum")
        nn.init.normal_(self.embed.weight, std=0.1)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(width)
        self.to_sites = nn.Linear(width, 2 * width)
        self.to_keys = nn.Linear(width, width)
        self.to_summary = nn.Linear(width, width)
        self.decoders = nn.ModuleList(Decoder(width) for _ in range(shape.directions))

    @property
    def directions(self) -> list[Decoder]:
        return cast(list[Decoder], list(self.decoders))

    def encode(self, batch: Batch) -> Encoded:
        graphs, size, features = batch.atoms.shape
        codes = (batch.atoms + self.feature_offsets).view(-1, features)
        shown = functional.dropout(torch.ones(codes.shape, device=codes.device), _HIDDEN_SHARE, self.training)
        nodes = self.embed(codes, per_sample_weights=shown).view(graphs, size, -1)
        bonds = self.bond_weights[batch.relations].transpose(2, 3).reshape(graphs, 2 * size, size)
        relations = functional.one_hot(batch.relations, RELATIONS).float()
        padding = (~batch.present * FORBIDDEN)[:, None, None, :]
        for layer in self.layers:
            nodes = layer(nodes, bonds, relations, padding)
        nodes = self.norm(nodes)
        sites = self.to_sites(nodes).view(graphs, 2 * size, -1)
        mean = (nodes * batch.present[..., None]).sum(1) / batch.present.sum(1, keepdim=True)
        exists = torch.stack((batch.present, batch.present & (batch.atoms[..., _HYDROGENS] > 0)), -1).flatten(1)
        with torch.autocast(nodes.device.type, enabled=False):
            keys = self.to_keys(sites.float())
        return Encoded(sites, keys, self.to_summary(mean).tanh(), exists, batch.relations)

    def moves(self, encoded: Encoded, packed: Tensor, direction: int) -> Tensor:
        """Log-probabilities, as graphs × hypotheses × moves. Direction 1 walks the paths backwards."""
        way = packed[..., 1:], packed[..., 0] == 1
        return self.directions[direction].moves(encoded, *(reversed_paths(*way) if direction else way))

    def forward(self, batch: Batch) -> Tensor:
        """The negative log-likelihood of each graph's path."""
        encoded = self.encode(batch)
        moves = torch.stack([self.moves(encoded, batch.paths[:, None], way) for way in range(len(self.decoders))])
        # A recorded move that the masks forbid teaches nothing, and must not swamp the rest.
        return -(moves * (moves != FORBIDDEN)).sum((2, 3)).mean(0)
