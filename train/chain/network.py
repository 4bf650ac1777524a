"""A graph encoder, with decoders that walk the electron path from each end."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..mechanistic.graph import AROMATIC, ATOM_FEATURES, RELATIONS, SAME, PathKind
from .batches import Batch
from .decoder import FORBIDDEN, Decoder, Encoded, reversed_paths

_HIDDEN_SHARE = 0.15  # of each atom's features, in training, so that the network leans on no single one
_LABEL_WEIGHT = 0.2
_HYDROGENS = list(ATOM_FEATURES).index("hydrogens")


@dataclass(frozen=True)
class Shape:
    width: int = 128
    layers: int = 5
    heads: int = 4
    directions: int = 2
    kinds: int = len(PathKind)
    endings: int = 0  # ways of having no next step


# What a model of format 2 does not record of its shape. It has one mode, so two kinds are enough.
FORMAT_2_SHAPE = {"kinds": 2}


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
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(True), nn.Linear(2 * width, width))

    def forward(self, nodes: Tensor, bonds: Tensor, bias: Tensor) -> Tensor:
        graphs, size, width = nodes.shape
        own = self.norms[0](nodes).to(bonds.dtype)
        around = (bonds @ own).view(graphs, size, 2 * width)
        nodes = nodes + self.message(self.gather(torch.cat((own, around), -1)).relu_())

        projected = self.project(self.norms[1](nodes)).view(graphs, size, 3, self.heads, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4).flatten(1, 2)
        weights = torch.baddbmm(bias.flatten(0, 1), query, key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1)
        attended = (weights @ value).view(graphs, self.heads, size, -1).transpose(1, 2).flatten(2)
        nodes = nodes + self.attended(attended)
        return nodes + self.feed(self.norms[2](nodes))  # type: ignore[no-any-return]


class ChainNetwork(nn.Module):
    feature_offsets: Tensor
    bond_weights: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.width
        counts = torch.tensor(list(ATOM_FEATURES.values()))
        self.register_buffer("feature_offsets", counts.cumsum(0) - counts, persistent=False)
        sigma_and_pi = torch.zeros(RELATIONS + 1, 2)
        sigma_and_pi[SAME + 1 : AROMATIC + 1] = torch.tensor([[1, 0], [1, 1], [1, 2], [1, 0.5]])
        self.register_buffer("bond_weights", sigma_and_pi.T, persistent=False)

        self.embed = nn.EmbeddingBag(int(counts.sum()), width, mode="sum")
        nn.init.normal_(self.embed.weight, std=0.1)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(width)
        self.to_sites = nn.Linear(width, 2 * width)
        self.to_keys = nn.Linear(width, width)
        self.to_summary = nn.Linear(width, width)
        self.decoders = nn.ModuleList(Decoder(width, shape.kinds, shape.endings) for _ in range(shape.directions))
        self.to_labels = nn.Linear(width, 2) if shape.kinds == len(PathKind) else None

    @property
    def directions(self) -> list[Decoder]:
        return cast(list[Decoder], list(self.decoders))

    def encode(self, batch: Batch) -> Encoded:
        graphs, size, features = batch.atoms.shape
        codes = (batch.atoms + self.feature_offsets).view(-1, features)
        shown = functional.dropout(torch.ones(codes.shape, device=codes.device), _HIDDEN_SHARE, self.training)
        nodes = self.embed(codes, per_sample_weights=shown).view(graphs, size, -1)
        device = nodes.device.type
        nodes = nodes.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else nodes
        # Graphs × relations × pairs of nodes. The last relation is that to padding.
        relations = batch.relations.masked_fill(~batch.present[:, None], RELATIONS).flatten(1)[:, None]
        one_hot = nodes.new_zeros(graphs, RELATIONS + 1, size * size).scatter_(1, relations, 1)
        bonds = (self.bond_weights.expand(graphs, -1, -1) @ one_hot).view(graphs, 2, size, size)
        bonds = bonds.transpose(1, 2).reshape(graphs, 2 * size, size)
        for layer in cast(list[Layer], self.layers):
            by_relation = functional.pad(4 * layer.bias.T, (0, 1), value=FORBIDDEN).expand(graphs, -1, -1)
            nodes = layer(nodes, bonds, (by_relation @ one_hot).view(graphs, -1, size, size))
        nodes = self.norm(nodes)
        sites = self.to_sites(nodes).view(graphs, 2 * size, -1)
        mean = (nodes * batch.present[..., None]).sum(1) / batch.present.sum(1, keepdim=True)
        exists = torch.stack((batch.present, batch.present & (batch.atoms[..., _HYDROGENS] > 0)), -1).flatten(1)
        return Encoded(sites.float(), sites.relu(), self.to_keys, self.to_summary(mean).tanh(), exists, batch.relations)

    def moves(self, encoded: Encoded, packed: Tensor, direction: int) -> Tensor:
        """Log-probabilities, as graphs × hypotheses × moves. Direction 1 walks the paths backwards."""
        return self.directions[direction].moves(encoded, reversed_paths(packed) if direction else packed)

    def labels(self, encoded: Encoded) -> Tensor:
        """Each site's log-probability of being the labelled source, and the sink: graphs × 2 × sites."""
        assert self.to_labels
        logits: Tensor = self.to_labels(encoded.rectified).float().mT
        return logits.masked_fill(~encoded.exists[:, None], FORBIDDEN).log_softmax(-1)

    def forward(self, batch: Batch) -> Tensor:
        """The negative log-likelihood of each graph's move and, in training, of its labels."""
        encoded = self.encode(batch)
        moves = torch.stack([self.moves(encoded, batch.paths[:, None], way) for way in range(len(self.decoders))])
        # A recorded move that the masks forbid teaches nothing, and must not swamp the rest.
        loss = -(moves * (moves != FORBIDDEN)).sum((2, 3)).mean(0)
        if not self.training:
            return loss
        labels = self.labels(encoded).gather(-1, batch.labels.clamp(min=0)[..., None])[..., 0]
        return loss - _LABEL_WEIGHT * (labels * (batch.labels >= 0)).sum(1)
