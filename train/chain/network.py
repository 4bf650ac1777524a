"""A graph encoder, and a decoder that points at the next site of the electron path or stops."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batches import Batch
from .graph import AROMATIC, ATOM_FEATURES, RELATIONS, SAME

_FORBIDDEN = -1e4
_HYDROGENS = list(ATOM_FEATURES).index("hydrogens")


@dataclass(frozen=True)
class Shape:
    width: int = 128
    layers: int = 4
    heads: int = 4
    dropout: float = 0.1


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
        self.drop = nn.Dropout(shape.dropout)

    def forward(self, nodes: Tensor, bonds: Tensor, relations: Tensor, padding: Tensor) -> Tensor:
        graphs, size, width = nodes.shape
        own = self.norms[0](nodes)
        around = (bonds @ own).view(graphs, size, 2 * width)
        nodes = nodes + self.drop(self.message(self.gather(torch.cat((own.to(around.dtype), around), -1)).relu()))

        projected = self.project(self.norms[1](nodes)).view(graphs, size, 3, self.heads, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        bias = (relations @ (4 * self.bias)).permute(0, 3, 1, 2) + padding
        weights = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1)
        nodes = nodes + self.drop(self.attended((weights @ value).transpose(1, 2).reshape(graphs, size, width)))
        return nodes + self.drop(self.feed(self.norms[2](nodes)))  # type: ignore[no-any-return]


class Encoded(NamedTuple):
    sites: Tensor  # graphs × sites × width
    keys: Tensor
    summary: Tensor  # graphs × width
    exists: Tensor  # graphs × sites
    relations: Tensor  # graphs × nodes × nodes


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
        self.opening = nn.Sequential(nn.ReLU(), nn.Linear(width, 2))
        self.arrival = nn.Embedding(2 * RELATIONS, width)
        nn.init.normal_(self.arrival.weight, std=0.3)
        self.cell = nn.GRUCell(width, width)
        self.to_query = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width + 4 * RELATIONS + 1))

    def encode(self, batch: Batch) -> Encoded:
        graphs, size, features = batch.atoms.shape
        nodes = self.embed((batch.atoms + self.feature_offsets).view(-1, features)).view(graphs, size, -1)
        bonds = self.bond_weights[batch.relations].transpose(2, 3).reshape(graphs, 2 * size, size)
        relations = functional.one_hot(batch.relations, RELATIONS).float()
        padding = (~batch.present * _FORBIDDEN)[:, None, None, :]
        for layer in self.layers:
            nodes = layer(nodes, bonds, relations, padding)
        nodes = self.norm(nodes)
        sites = self.to_sites(nodes).view(graphs, 2 * size, -1)
        mean = (nodes * batch.present[..., None]).sum(1) / batch.present.sum(1, keepdim=True)
        exists = torch.stack((batch.present, batch.present & (batch.atoms[..., _HYDROGENS] > 0)), -1).flatten(1)
        return Encoded(sites, self.to_keys(sites), self.to_summary(mean).tanh(), exists, batch.relations)

    def start(self, encoded: Encoded) -> Tensor:
        """Log-probabilities of the first site, flattened from sites × (makes a bond first, breaks one first)."""
        logits = self.opening(encoded.sites).float().masked_fill(~encoded.exists[..., None], _FORBIDDEN)
        return logits.flatten(1).log_softmax(-1)  # type: ignore[no-any-return]

    def advance(self, encoded: Encoded, state: Tensor, paths: Tensor, breaks: Tensor) -> tuple[Tensor, Tensor]:
        """The new state, and log-probabilities of each next site and lastly of stopping.

        `paths` is graphs × hypotheses × length. `breaks` says whether each one's next bond is broken or made.
        """
        graph = torch.arange(len(paths), device=paths.device)[:, None]
        first, previous, current = paths[..., 0], paths[..., max(paths.shape[-1] - 2, 0)], paths[..., -1]
        arrival = encoded.relations[graph, previous // 2, current // 2] + RELATIONS * breaks
        seen = encoded.sites[graph, current] + self.arrival(arrival)
        with torch.autocast(paths.device.type, enabled=False):  # not every backend has a bfloat16 GRU cell
            state = self.cell(seen.flatten(0, 1).float(), state.flatten(0, 1).float()).view(seen.shape)
        query, by_relation, stop = self.to_query(state + seen).split((seen.shape[-1], 4 * RELATIONS, 1), -1)

        site = torch.arange(encoded.sites.shape[1], device=paths.device)
        is_hydrogen = site % 2
        from_current, from_first = (
            encoded.relations[graph, origin // 2].repeat_interleave(2, -1) for origin in (current, first)
        )
        logits = (query @ encoded.keys.mT).float() * seen.shape[-1] ** -0.5
        logits = logits + by_relation.gather(-1, 4 * from_current + is_hydrogen)
        logits = logits + by_relation.gather(-1, 4 * from_first + 2 + is_hydrogen)

        heavy_pair = (current[..., None] % 2 == 0) & (is_hydrogen == 0)
        own_hydrogen = site == current[..., None] ^ 1
        bonded = own_hydrogen | (heavy_pair & (from_current > SAME) & (from_current <= AROMATIC))
        allowed = torch.where(breaks[..., None], bonded, encoded.exists[:, None] & ~own_hydrogen)
        allowed &= (site != current[..., None]) & (site != previous[..., None])
        forbidden = ~functional.pad(allowed, (0, 1), value=paths.shape[-1] > 1)  # a path of one atom cannot stop
        scores = torch.cat((logits, stop.float()), -1).masked_fill(forbidden, _FORBIDDEN).log_softmax(-1)
        return state, scores.masked_fill(forbidden, _FORBIDDEN)  # at a dead end the softmax has shared out everything

    def forward(self, batch: Batch) -> Tensor:
        """The negative log-likelihood of each graph's path."""
        encoded = self.encode(batch)
        paths = batch.paths.clamp(min=0)[:, None]
        stop = encoded.sites.shape[1]
        following = functional.pad(batch.paths[:, 1:], (0, 1), value=-1)
        following = following.masked_fill(following < 0, stop)
        likelihood = self.start(encoded).gather(1, 2 * paths[..., 0] + batch.breaks_first[:, None])
        state = encoded.summary[:, None]
        for i in range(paths.shape[-1]):
            breaks = batch.breaks_first[:, None] ^ bool(i % 2)
            state, scores = self.advance(encoded, state, paths[..., : i + 1], breaks)
            score = scores[:, 0].gather(1, following[:, i, None])
            # A recorded move that the masks forbid teaches nothing, and must not swamp the rest.
            likelihood = likelihood + score * ((batch.paths[:, i, None] >= 0) & (score > _FORBIDDEN / 2))
        return -likelihood[:, 0]
