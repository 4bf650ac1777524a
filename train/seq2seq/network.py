"""A GRU encoder and decoder with attention."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..fitting.ragged import Ragged
from ..fitting.recurrent import BothWays, run_layer
from .cursor import EDGE, LAGS, PAD, follow

_RARE = 1e-7  # added to every probability, so that its logarithm is finite
_MASKED = -1e4  # an attention score that rules a token out, even in half precision
_IMPOSSIBLE = -1e9  # a log-probability


@dataclass(frozen=True)
class TranslatorSize:
    tokens: int
    width: int = 160
    layers: int = 2


class Sentences:
    def __init__(self, inputs: Sequence[list[int]], outputs: Sequence[list[int]], device: torch.device) -> None:
        self.device = device
        self._inputs = Ragged.of([np.array(codes[::-1], np.int16) for codes in inputs], device)
        self._outputs = Ragged.of([np.array([EDGE, *codes, EDGE], np.int16) for codes in outputs], device)
        self.sizes = self._inputs.lengths + self._outputs.lengths

    def batch(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self._inputs.padded(rows, PAD, round_up=True)[0], self._outputs.padded(rows, PAD, round_up=True)[0]


class EncodedInput(NamedTuple):
    codes: Tensor  # sentences × tokens
    values: Tensor
    keys: Tensor


class DecoderState(NamedTuple):
    hidden: Tensor  # sentences × layers × width
    lags: Tensor  # sentences × input tokens


class Translator(nn.Module):
    """Each decoder layer attends afresh, and the last one's attention can also copy an input token."""

    def __init__(self, shape: TranslatorSize) -> None:
        super().__init__()
        width, layers = shape.width, range(shape.layers)
        self.embed = nn.Embedding(shape.tokens, width)
        self.encoder = nn.ModuleList(BothWays(nn.GRU, width, width) for _ in layers)
        self.norm = nn.LayerNorm(width)
        self.to_keys = nn.Linear(width, width)
        self.decoder = nn.ModuleList(nn.GRU(width, width, batch_first=True) for _ in layers)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2 * shape.layers))
        self.to_queries = nn.ModuleList(nn.Linear(width, width + LAGS) for _ in layers)
        self.attended = nn.ModuleList(nn.Linear(2 * width, width) for _ in layers)
        self.to_tokens = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, shape.tokens + 1))

    def encode(self, codes: Tensor) -> EncodedInput:
        values = self.embed(codes)
        for layer in self.encoder:
            values = values + layer(values, codes != PAD)
        values = self.norm(values)
        return EncodedInput(codes, values, self.to_keys(values))

    def decode(
        self, memory: EncodedInput, written: Tensor, state: DecoderState | None = None
    ) -> tuple[Tensor, DecoderState, Tensor]:
        """After each written token, the next one's log-probabilities; then the new state, and the attention."""
        values, hidden, lags = self.embed(written), [], follow(memory.codes, written, state.lags if state else None)
        prior = (memory.codes == PAD)[:, None] * _MASKED - lags
        for i, layer in enumerate(self.decoder):
            output, last = run_layer(
                layer, self.norms[2 * i](values), state.hidden[None, :, i].contiguous() if state else None
            )
            hidden.append(last[0])
            values = values + output
            own = self.norms[2 * i + 1](values)
            query, by_lag = self.to_queries[i](own).split((own.shape[-1], LAGS), -1)
            scores = (query @ memory.keys.mT).float() * own.shape[-1] ** -0.5
            attention = (scores + by_lag.float().gather(-1, lags) + prior).softmax(-1)
            values = values + self.attended[i](torch.cat((own, attention @ memory.values), -1)).relu()
        shares = self.to_tokens(values).float().softmax(-1)  # the last is the share that is copied
        sources = memory.codes[:, None].expand_as(attention)
        probabilities = shares[..., :-1].scatter_add(-1, sources, shares[..., -1:] * attention)
        return (probabilities + _RARE).log(), DecoderState(torch.stack(hidden, 1), lags[:, -1]), attention

    def token_losses(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs, outputs = batch
        scores = self.decode(self.encode(inputs), outputs[:, :-1])[0]
        return functional.nll_loss(scores.mT, outputs[:, 1:], ignore_index=PAD, reduction="none")

    def forward(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return self.token_losses(batch).sum(1)

    @torch.inference_mode()
    def search(self, inputs: Tensor, width: int, longest: int) -> list[list[tuple[list[int], float]]]:
        """Beam search. For each input, finished outputs with their probabilities, best first."""
        count, device = len(inputs), inputs.device
        memory = EncodedInput(*(part.repeat_interleave(width, 0) for part in self.encode(inputs)))
        written, state = torch.full((count * width, 1), EDGE, device=device), None
        scores = functional.pad(torch.zeros(count, 1, device=device), (0, width - 1), value=_IMPOSSIBLE)
        ended = torch.zeros(count * width, dtype=torch.bool, device=device)
        for _ in range(longest):
            onward, state, _ = self.decode(memory, written[:, -1:], state)
            onward = onward[:, 0].masked_fill(ended[:, None], _IMPOSSIBLE)
            onward[:, PAD] = torch.where(ended, 0, _IMPOSSIBLE)  # a finished output waits, at no cost
            scores, choice = (scores.view(-1, 1) + onward).view(count, -1).topk(width)
            parent = (choice // onward.shape[1] + width * torch.arange(count, device=device)[:, None]).flatten()
            token = (choice % onward.shape[1]).flatten()
            written, ended = torch.cat((written[parent], token[:, None]), 1), token <= EDGE
            state = DecoderState(state.hidden[parent], state.lags[parent])
            if bool(ended.all()):
                break
        beams = zip(written.view(count, width, -1).tolist(), scores.exp().tolist(), strict=True)
        return [
            [(row[1 : row.index(EDGE, 1)], p) for row, p in zip(*beam, strict=True) if p and EDGE in row[1:]]
            for beam in beams
        ]
