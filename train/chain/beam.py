"""The likeliest electron paths: a beam search finds them, and then every decoder of every network weighs them."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batch
from .decoder import FORBIDDEN, Decoder, Encoded, Position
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
        forwards = [networks[i].moves(encodings[i], recorded, 0).sum(-1) for i in range(walked.shape[-1])]
        paths, walked = torch.cat((recorded, paths), 1), torch.cat((torch.stack(forwards, -1), walked), 1)
    # Most paths are short, so they are weighed apart from the long ones, to which they would be padded.
    order = (paths >= 0).sum(-1).argsort(stable=True)[..., None]
    paths, walked = paths.take_along_dim(order, 1), walked.take_along_dim(order, 1)
    parts = [part[..., : max(2, int((part >= 0).sum(-1).max()))] for part in paths.chunk(min(len(paths), 5), 1)]

    def weighed(member: int, direction: int) -> Tensor:
        if member < _GUIDES and not direction:
            return walked[..., member]
        return torch.cat([networks[member].moves(encodings[member], part, direction).sum(-1) for part in parts], 1)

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
    states = [encoded.summary[:, None].expand(-1, scores.shape[1], -1) for encoded in encodings]
    finished, totals, walked = paths[:, :0, :1], scores[:, :0], own[:, :0]

    for length in range(1, longest + 1):
        breaks = paths[..., 0] % 2 == length % 2
        at = Position(paths[..., 0], paths[..., 1], paths[..., max(length - 1, 1)], paths[..., -1], breaks)
        moves = [d.advance(e, state, at) for d, e, state in zip(decoders, encodings, states, strict=True)]
        onward = scores[..., None] + _mean([move[1] for move in moves])
        totals, choice = best(torch.cat((totals, onward[..., -1]), 1))
        finished = torch.cat((functional.pad(finished, (0, 1), value=-1), paths), 1)[graph, choice]
        walked = torch.cat((walked, own + torch.stack([move[1][..., -1] for move in moves], -1)), 1)[graph, choice]
        scores, choice = best(onward[..., :-1].flatten(1))
        # Going on can only lower a score, so a path below the worst of a full list is lost.
        alive = int((scores >= totals[:, -1:]).sum(1).max()) if totals.shape[1] == width else width
        if not alive:
            break
        scores, choice = scores[:, :alive], choice[:, :alive]
        parent, site = choice // (onward.shape[-1] - 1), choice % (onward.shape[-1] - 1)
        paths = torch.cat((paths[graph, parent], site[..., None]), -1)
        own = own[graph, parent] + torch.stack([move[1][graph, parent, site] for move in moves], -1)
        states = [move[0][graph, parent] for move in moves]
    return finished, walked


def _mean(log_probabilities: list[Tensor]) -> Tensor:
    return torch.stack(log_probabilities).logsumexp(0) - math.log(len(log_probabilities))
