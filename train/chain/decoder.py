"""A decoder that points at the next site of the electron path, or stops."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..mechanistic.graph import AROMATIC, FIRST_ENDING, RELATIONS, SAME, PathKind

FORBIDDEN = -1e4


class Encoded(NamedTuple):
    sites: Tensor  # graphs × sites × width
    rectified: Tensor
    to_keys: nn.Linear
    summary: Tensor  # graphs × width
    exists: Tensor  # graphs × sites
    relations: Tensor  # graphs × nodes × nodes


class Position(NamedTuple):
    """Where paths stand. Each field is graphs × hypotheses, or else one list that is sorted by graph."""

    graph: Tensor
    kind: Tensor
    first: Tensor
    previous: Tensor  # the current site again, at the start
    current: Tensor
    breaks: Tensor  # whether the next bond is broken or made


class Decoder(nn.Module):
    """Networks of format 2 know the first two kinds, and no ending."""

    def __init__(self, width: int, kinds: int, endings: int) -> None:
        super().__init__()
        self.kinds = kinds
        self.opening = nn.ModuleDict({"1": nn.Linear(width, kinds)})  # under the name that saved models have for it
        self.arrival = nn.Embedding(2 * RELATIONS, width)
        nn.init.normal_(self.arrival.weight, std=0.3)
        self.cell = nn.GRUCell(width, width)
        self.to_query = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width + 4 * RELATIONS + 1))
        self.ending = self.kind = None
        if endings:
            self.ending = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, endings))
        if kinds == len(PathKind):
            self.kind = nn.Embedding(kinds, width)
            nn.init.normal_(self.kind.weight, std=0.3)

    def start(self, encoded: Encoded) -> Tensor:
        """Log-probabilities of each first site and kind, flattened from sites × kinds, and then of each ending."""
        logits = (
            self.opening["1"](encoded.rectified).float().masked_fill(~encoded.exists[..., None], FORBIDDEN).flatten(1)
        )
        if self.ending:
            logits = torch.cat((logits, self.ending(encoded.summary).float()), -1)
        return logits.log_softmax(-1)  # type: ignore[no-any-return]

    def advance(self, encoded: Encoded, state: Tensor, at: Position) -> tuple[Tensor, Tensor]:
        """The new state, and log-probabilities of each next site and lastly of stopping."""
        seen = self._seen(encoded, at)
        state = self._remember(seen, state)
        return state, self._next(encoded, state + seen, at)

    def moves(self, encoded: Encoded, packed: Tensor) -> Tensor:
        """The log-probability of each choice along packed paths or endings: graphs × hypotheses × (1 + length)."""
        paths, ends = packed[..., 1:], packed[..., 0] >= FIRST_ENDING
        kind, sites, shape = packed[..., 0].masked_fill(ends, 0), paths.clamp(min=0), paths.shape
        breaks = (kind[..., None] + torch.arange(shape[-1], device=paths.device)) % 2 == 1
        previous = torch.cat((sites[..., :1], sites[..., :-1]), -1)
        graph = torch.arange(len(paths), device=paths.device)[:, None, None]
        fields = graph, kind[..., None], sites[..., :1], previous, sites, breaks
        at = Position(*(field.expand(shape).flatten(1) for field in fields))
        seen = self._seen(encoded, at)
        states = [encoded.summary[:, None].expand(-1, shape[1], -1)]
        for here in seen.view(*shape, -1).unbind(2):
            states.append(self._remember(here, states[-1]))
        scores = self._next(encoded, torch.stack(states[1:], 2).flatten(1, 2) + seen, at).view(*shape, -1)
        following = functional.pad(paths[..., 1:], (0, 1), value=-1)
        following = following.masked_fill(following < 0, scores.shape[-1] - 1)
        ending = self.kinds * encoded.sites.shape[1] + packed[..., 0] - FIRST_ENDING
        opening = self.start(encoded).gather(1, torch.where(ends, ending, self.kinds * sites[..., 0] + kind))
        return torch.cat((opening[..., None], scores.gather(-1, following[..., None])[..., 0] * (paths >= 0)), -1)

    def _seen(self, encoded: Encoded, at: Position) -> Tensor:
        arrival = encoded.relations[at.graph, at.previous // 2, at.current // 2] + RELATIONS * at.breaks
        seen: Tensor = _rows(encoded.sites, at.graph, at.current) + self.arrival(arrival)
        return seen + self.kind(at.kind) if self.kind else seen

    def _remember(self, seen: Tensor, state: Tensor) -> Tensor:
        with torch.autocast(seen.device.type, enabled=False):  # not every backend has a bfloat16 GRU cell
            return self.cell(seen.flatten(0, -2).float(), state.flatten(0, -2).float()).view(seen.shape)  # type: ignore[no-any-return]

    def _next(self, encoded: Encoded, context: Tensor, at: Position) -> Tensor:
        width, device = context.shape[-1], context.device
        query, by_relation, stop = self.to_query(context).float().split((width, 4 * RELATIONS, 1), -1)
        with torch.autocast(device.type, enabled=False):  # in bfloat16 these drift until training diverges
            # In training there are fewer queries than sites, so the layer that makes keys is applied to those.
            logits = _against_sites(query @ encoded.to_keys.weight, encoded.sites, at.graph)
            logits = (logits + query @ encoded.to_keys.bias[:, None]) * width**-0.5
        from_current, from_first = (_rows(encoded.relations, at.graph, end // 2) for end in (at.current, at.first))
        # Each relation to the current node, and to the first, has a term for an atom and one for its hydrogen.
        terms = by_relation.unflatten(-1, (RELATIONS, 2, 2)).unbind(-2)
        for term, relations in zip(terms, (from_current, from_first), strict=True):
            logits = logits + term.gather(-2, torch.stack((relations, relations), -1)).flatten(-2)
        forbidden = ~_allowed(encoded, at, from_current)
        scores = torch.cat((logits, stop), -1).masked_fill(forbidden, FORBIDDEN).log_softmax(-1)
        return scores.masked_fill(forbidden, FORBIDDEN)  # at a dead end the softmax has shared out everything


def _allowed(encoded: Encoded, at: Position, from_current: Tensor) -> Tensor:
    """The sites that each path may go on to, and lastly whether it may stop."""
    current, previous, breaks = at.current[..., None], at.previous[..., None], at.breaks[..., None]
    allowed = encoded.exists[at.graph] & ~breaks
    allowed[..., ::2] |= (from_current > SAME) & (from_current <= AROMATIC) & (breaks & (current % 2 == 0))
    allowed.scatter_(-1, current ^ 1, breaks)  # an atom and its own hydrogen are bonded already
    allowed.scatter_(-1, torch.cat((current, previous), -1), False)
    return torch.cat((allowed, current != previous), -1)  # a path of one atom cannot stop


def _rows(table: Tensor, graph: Tensor, row: Tensor) -> Tensor:
    """`table[graph, row]`, but faster."""
    return table.flatten(0, 1).index_select(0, (graph * table.shape[1] + row).flatten()).view(*row.shape, -1)


def _against_sites(queries: Tensor, sites: Tensor, graph: Tensor) -> Tensor:
    """The product of each query with every site of its graph."""
    if graph.dim() == 2:
        return queries @ sites.mT
    slot = torch.arange(len(graph), device=graph.device) - torch.searchsorted(graph, graph)
    padded = queries.new_zeros(len(sites), int(slot.max()) + 1, queries.shape[-1])
    padded.flatten(0, 1).index_copy_(0, graph * padded.shape[1] + slot, queries)
    return _rows(padded @ sites.mT, graph, slot)


def reversed_paths(packed: Tensor) -> Tensor:
    """The same paths walked from their other end. One with an even number of bonds then starts the other way."""
    kind, paths = packed[..., :1], packed[..., 1:]
    lengths = (paths >= 0).sum(-1, keepdim=True)
    index = lengths - 1 - torch.arange(paths.shape[-1], device=paths.device)
    kind = torch.where(kind < FIRST_ENDING, kind ^ (lengths % 2), kind)
    return torch.cat((kind, paths.gather(-1, index.clamp(min=0)).masked_fill(index < 0, -1)), -1)
