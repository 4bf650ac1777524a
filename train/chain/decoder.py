"""A decoder that points at the next site of the electron path, or stops."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..mechanistic.graph import AROMATIC, RELATIONS, SAME

FORBIDDEN = -1e4


class Encoded(NamedTuple):
    sites: Tensor  # graphs × sites × width
    keys: Tensor
    summary: Tensor  # graphs × width
    exists: Tensor  # graphs × sites
    relations: Tensor  # graphs × nodes × nodes


class Position(NamedTuple):
    """Where paths stand. Each field is graphs × hypotheses."""

    first: Tensor
    previous: Tensor  # the current site again, at the start
    current: Tensor
    breaks: Tensor  # whether the next bond is broken or made


class Decoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.opening = nn.Sequential(nn.ReLU(), nn.Linear(width, 2))
        self.arrival = nn.Embedding(2 * RELATIONS, width)
        nn.init.normal_(self.arrival.weight, std=0.3)
        self.cell = nn.GRUCell(width, width)
        self.to_query = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width + 4 * RELATIONS + 1))

    def start(self, encoded: Encoded) -> Tensor:
        """Log-probabilities of the first site, flattened from sites × (makes a bond first, breaks one first)."""
        logits = self.opening(encoded.sites).float().masked_fill(~encoded.exists[..., None], FORBIDDEN)
        return logits.flatten(1).log_softmax(-1)  # type: ignore[no-any-return]

    def advance(self, encoded: Encoded, state: Tensor, at: Position) -> tuple[Tensor, Tensor]:
        """The new state, and log-probabilities of each next site and lastly of stopping."""
        seen = self._seen(encoded, at)
        state = self._remember(seen, state)
        return state, self._next(encoded, state + seen, at)

    def moves(self, encoded: Encoded, paths: Tensor, breaks_first: Tensor) -> Tensor:
        """The log-probability of each move of given paths (graphs × hypotheses × length, padded with -1)."""
        sites, shape = paths.clamp(min=0), paths.shape
        odd = torch.arange(shape[-1], device=paths.device) % 2 == 1
        previous = torch.cat((sites[..., :1], sites[..., :-1]), -1)
        fields = sites[..., :1].expand(shape), previous, sites, breaks_first[..., None] ^ odd
        at = Position(*(field.flatten(1) for field in fields))
        seen = self._seen(encoded, at)
        states = [encoded.summary[:, None].expand(-1, shape[1], -1)]
        for here in seen.view(*shape, -1).unbind(2):
            states.append(self._remember(here, states[-1]))
        scores = self._next(encoded, torch.stack(states[1:], 2).flatten(1, 2) + seen, at).view(*shape, -1)
        following = functional.pad(paths[..., 1:], (0, 1), value=-1)
        following = following.masked_fill(following < 0, scores.shape[-1] - 1)
        opening = self.start(encoded).gather(1, 2 * sites[..., 0] + breaks_first)
        return torch.cat((opening[..., None], scores.gather(-1, following[..., None])[..., 0] * (paths >= 0)), -1)

    def _seen(self, encoded: Encoded, at: Position) -> Tensor:
        graph = torch.arange(len(at.current), device=at.current.device)[:, None]
        arrival = encoded.relations[graph, at.previous // 2, at.current // 2] + RELATIONS * at.breaks
        site = encoded.sites.gather(1, at.current[..., None].expand(-1, -1, encoded.sites.shape[-1]))
        return site + self.arrival(arrival)  # type: ignore[no-any-return]

    def _remember(self, seen: Tensor, state: Tensor) -> Tensor:
        with torch.autocast(seen.device.type, enabled=False):  # not every backend has a bfloat16 GRU cell
            return self.cell(seen.flatten(0, 1).float(), state.flatten(0, 1).float()).view(seen.shape)  # type: ignore[no-any-return]

    def _next(self, encoded: Encoded, context: Tensor, at: Position) -> Tensor:
        width, device = context.shape[-1], context.device
        query, by_relation, stop = self.to_query(context).float().split((width, 4 * RELATIONS, 1), -1)
        graph = torch.arange(len(context), device=device)[:, None]
        site = torch.arange(encoded.sites.shape[1], device=device)
        is_hydrogen = site % 2
        from_current, from_first = (
            encoded.relations[graph, origin // 2].repeat_interleave(2, -1) for origin in (at.current, at.first)
        )
        with torch.autocast(device.type, enabled=False):  # in bfloat16 these drift until training diverges
            logits = query @ encoded.keys.mT * width**-0.5
        logits = logits + by_relation.gather(-1, 4 * from_current + is_hydrogen)
        logits = logits + by_relation.gather(-1, 4 * from_first + 2 + is_hydrogen)

        current, previous = at.current[..., None], at.previous[..., None]
        heavy_pair = (current % 2 == 0) & (is_hydrogen == 0)
        own_hydrogen = site == current ^ 1
        bonded = own_hydrogen | (heavy_pair & (from_current > SAME) & (from_current <= AROMATIC))
        allowed = torch.where(at.breaks[..., None], bonded, encoded.exists[:, None] & ~own_hydrogen)
        allowed &= (site != current) & (site != previous)
        forbidden = ~torch.cat((allowed, current != previous), -1)  # a path of one atom cannot stop
        scores = torch.cat((logits, stop), -1).masked_fill(forbidden, FORBIDDEN).log_softmax(-1)
        return scores.masked_fill(forbidden, FORBIDDEN)  # at a dead end the softmax has shared out everything


def reversed_paths(paths: Tensor, breaks_first: Tensor) -> tuple[Tensor, Tensor]:
    """The same paths walked from their other end."""
    lengths = (paths >= 0).sum(-1, keepdim=True)
    index = lengths - 1 - torch.arange(paths.shape[-1], device=paths.device)
    return paths.gather(-1, index.clamp(min=0)).masked_fill(index < 0, -1), breaks_first ^ (lengths[..., 0] % 2 == 1)
