"""Beam search for the likeliest electron paths."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .batches import Batch
from .graph import SitePath
from .network import ChainNetwork

_NEGLIGIBLE = -25.0  # log-probability


@torch.inference_mode()
def search(
    networks: Sequence[ChainNetwork], batch: Batch, width: int, longest: int
) -> list[list[tuple[SitePath, float]]]:
    """For each graph, up to `width` paths with their probabilities, best first. The networks vote at every move."""
    encodings = [network.encode(batch) for network in networks]
    graph = torch.arange(len(batch.atoms), device=batch.atoms.device)[:, None]
    scores, opening = _best(_mean([n.start(e) for n, e in zip(networks, encodings, strict=True)]), width)
    paths, breaks_first = (opening // 2)[..., None], opening % 2 == 1
    states = [encoded.summary[:, None].expand(-1, scores.shape[1], -1) for encoded in encodings]
    finished: list[tuple[Tensor, Tensor, Tensor]] = []

    for length in range(1, longest + 1):
        breaks = breaks_first ^ (length % 2 == 0)
        moves = [n.advance(e, s, paths, breaks) for n, e, s in zip(networks, encodings, states, strict=True)]
        totals = scores[..., None] + _mean([move[1] for move in moves])
        finished.append((totals[..., -1], paths, breaks_first))
        scores, choice = _best(totals[..., :-1].flatten(1), width)
        parent, site = choice // (totals.shape[-1] - 1), choice % (totals.shape[-1] - 1)
        paths = torch.cat((paths[graph, parent], site[..., None]), -1)
        breaks_first, states = breaks_first[graph, parent], [move[0][graph, parent] for move in moves]

    padded = [torch.nn.functional.pad(paths, (0, longest - paths.shape[-1]), value=-1) for _, paths, _ in finished]
    scores, choice = _best(torch.cat([scores for scores, _, _ in finished], 1), width)
    sites = torch.cat(padded, 1)[graph, choice].tolist()
    flags = torch.cat([flags for _, _, flags in finished], 1)[graph, choice].tolist()
    return [
        [
            (SitePath(tuple(site for site in path if site >= 0), flag), math.exp(score))
            for path, flag, score in zip(*row, strict=True)
            if score > _NEGLIGIBLE
        ]
        for row in zip(sites, flags, scores.tolist(), strict=True)
    ]


def _mean(log_probabilities: list[Tensor]) -> Tensor:
    return torch.stack(log_probabilities).logsumexp(0) - math.log(len(log_probabilities))


def _best(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return scores.topk(min(count, scores.shape[1]))
