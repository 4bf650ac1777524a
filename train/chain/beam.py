"""The likeliest electron paths: a beam search finds them, and then every decoder of every network weighs them."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batch
from .decoder import FORBIDDEN, Decoder, Encoded, Position, reversed_paths
from .network import ChainNetwork

_NEGLIGIBLE, _SMALLEST = -30.0, -500.0  # log-probabilities
_GUIDES = 2  # the networks whose forward decoders lead the beam


class Found(NamedTuple):
    paths: list[tuple[list[int], float]]  # packed, with their probabilities, best first
    endings: list[float]


@torch.inference_mode()
def search(
    networks: Sequence[ChainNetwork],
    batch: Batch,
    width: int,
    longest: int,
    kinds: Collection[int],
    also_recorded: bool = False,
) -> list[Found]:
    encodings = [network.encode(batch) for network in networks]
    guides = [network.directions[0] for network in networks[:_GUIDES]]
    paths, walked = _beam(guides, encodings[:_GUIDES], width, longest, kinds)
    if also_recorded:
        length = max(paths.shape[-1], batch.paths.shape[-1])
        paths, recorded = (
            functional.pad(p, (0, length - p.shape[-1]), value=-1) for p in (paths, batch.paths[:, None])
        )
        forwards = [_weigh(guide, encoded, recorded) for guide, encoded in zip(guides, encodings, strict=False)]
        paths, walked = torch.cat((recorded, paths), 1), torch.cat((torch.stack(forwards, -1), walked), 1)

    def weighed(member: int, direction: int) -> Tensor:
        if member < _GUIDES and not direction:
            return walked[..., member]
        decoder = networks[member].directions[direction]
        return _weigh(decoder, encodings[member], reversed_paths(paths) if direction else paths)

    # A network's two directions must agree, while the networks vote.
    directions = range(len(networks[0].directions))
    votes = [torch.stack([weighed(i, direction) for direction in directions]).mean(0) for i in range(len(networks))]
    floor = _SMALLEST if also_recorded else _NEGLIGIBLE  # a probability of 0 is kept for what cannot be
    found, endings = [], _endings(networks, encodings).tolist()
    for rows, scores, ending in zip(paths.tolist(), _mean(votes).tolist(), endings, strict=True):
        distinct = {tuple(row): math.exp(score) for row, score in zip(rows, scores, strict=True) if score > floor}
        found.append(Found(sorted(((list(row), p) for row, p in distinct.items()), key=lambda e: -e[1]), ending))
    return found


def _endings(networks: Sequence[ChainNetwork], encodings: Sequence[Encoded]) -> Tensor:
    """Their probabilities, as graphs × endings."""
    each = [
        decoder.start(encoded)[:, decoder.kinds * encoded.exists.shape[1] :]
        for network, encoded in zip(networks, encodings, strict=True)
        for decoder in network.directions
    ]
    return torch.stack(each).exp().mean(0)


def _beam(
    decoders: Sequence[Decoder], encodings: Sequence[Encoded], width: int, longest: int, kinds: Collection[int]
) -> tuple[Tensor, Tensor]:
    """Packed paths as graphs × paths × (1 + length), and their log-probabilities as graphs × paths × decoders."""

    def best(scores: Tensor) -> tuple[Tensor, Tensor]:
        return scores.topk(min(width, scores.shape[1]))

    known, sites = decoders[0].kinds, encodings[0].exists.shape[1]
    barred = torch.tensor([kind not in kinds for kind in range(known)], device=encodings[0].exists.device).repeat(sites)
    starts = [
        decoder.start(encoded)[:, : known * sites].masked_fill(barred, FORBIDDEN)
        for decoder, encoded in zip(decoders, encodings, strict=True)
    ]
    scores, opening = best(_mean(starts))
    graph = torch.arange(len(scores), device=scores.device)[:, None]
    paths, own = torch.stack((opening % known, opening // known), -1), torch.stack(starts, -1)[graph, opening]
    states, state_of = [encoded.summary for encoded in encodings], graph.expand_as(scores)
    finished, totals, walked = paths[:, :0, :1], scores[:, :0], own[:, :0]
    alive = torch.ones_like(scores, dtype=torch.bool)

    for length in range(1, longest + 1):
        # Only the paths that are alive are walked on, as one list.
        here = paths[alive]
        kind, previous = here[:, 0], here[:, max(length - 1, 1)]
        at = Position(graph.expand_as(alive)[alive], kind, here[:, 1], previous, here[:, -1], kind % 2 == length % 2)
        steps = [
            decoder.advance(encoded, state.index_select(0, state_of[alive]), at)
            for decoder, encoded, state in zip(decoders, encodings, states, strict=True)
        ]
        states, moves = [step[0] for step in steps], [step[1] for step in steps]
        row = (alive.flatten().cumsum(0) - 1).view_as(alive)  # in that list; a dead path borrows another's
        onward = scores.masked_fill(~alive, -math.inf)[..., None] + _mean(moves)[row]
        totals, choice = best(torch.cat((totals, onward[..., -1]), 1))
        finished = torch.cat((functional.pad(finished, (0, 1), value=-1), paths), 1)[graph, choice]
        walked = torch.cat((walked, own + torch.stack([move[row, -1] for move in moves], -1)), 1)[graph, choice]
        scores, choice = best(onward[..., :-1].flatten(1))
        # Going on can only lower a score, so a path below the worst of a full list is lost.
        worst = totals[:, -1:].clamp(min=FORBIDDEN) if totals.shape[1] == width else -math.inf
        alive = scores >= worst
        if not (most := int(alive.sum(1).max())):
            break
        scores, choice, alive = scores[:, :most], choice[:, :most], alive[:, :most]
        parent, site = choice // sites, choice % sites
        paths, state_of = torch.cat((paths[graph, parent], site[..., None]), -1), row[graph, parent]
        own = own[graph, parent] + torch.stack([move[state_of, site] for move in moves], -1)
    return finished, walked


def _weigh(decoder: Decoder, encoded: Encoded, packed: Tensor) -> Tensor:
    """The log-probabilities of packed paths, as graphs × paths. Those that begin alike are walked together so far."""
    rows, site_count = packed.flatten(0, 1), encoded.exists.shape[1]
    walking = torch.arange(len(rows), device=rows.device)
    graph, kind, sites = walking // packed.shape[1], rows[:, 0], functional.pad(rows[:, 1:], (0, 1), value=-1)
    totals = decoder.start(encoded)[graph, decoder.kinds * sites[:, 0] + kind]
    states, state_of = encoded.summary.repeat_interleave(decoder.kinds, 0), decoder.kinds * graph + kind
    place = 0
    while len(walking):
        beginnings, state_of = torch.unique(state_of * site_count + sites[walking, place], return_inverse=True)
        leader = torch.empty_like(beginnings).scatter_(0, state_of, walking)  # any one path with each beginning
        here, breaks = sites[leader], (kind[leader] + place) % 2 == 1
        at = Position(graph[leader], kind[leader], here[:, 0], here[:, max(place - 1, 0)], here[:, place], breaks)
        states, moves = decoder.advance(encoded, states.index_select(0, beginnings // site_count), at)
        place += 1
        following = sites[walking, place]  # the padding picks the last move, which is to stop
        totals.index_add_(0, walking, moves[state_of, following])
        walking, state_of = walking[following >= 0], state_of[following >= 0]
    return totals.view(packed.shape[:2])


def _mean(log_probabilities: list[Tensor]) -> Tensor:
    if len(log_probabilities) == 1:
        return log_probabilities[0]
    return torch.stack(log_probabilities).logsumexp(0) - math.log(len(log_probabilities))
