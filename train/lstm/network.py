"""The paper's eight parts, numbered as there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..fitting.ragged import Ragged
from ..fitting.recurrent import BothWays, summary
from .features import CODES, START, Characters

_EMBEDDING, _WIDTH, _CONTEXT = 32, 96, 32
_FIRST_WINDOW, _LAST_WINDOW = 5, 3  # characters that each convolution sees


class TokenBatch(NamedTuple):
    codes: Tensor  # molecules × characters
    present: Tensor
    classes: Tensor  # molecules × characters × (atom, hydrogen)
    membership: Tensor  # mixtures × molecules
    labelled: Tensor  # molecules × (source, sink)


class Mixtures:
    def __init__(self, mixtures: Sequence[Characters], device: torch.device) -> None:
        self.device = device
        table = np.concatenate([np.column_stack((mixture.codes, mixture.classes)) for mixture in mixtures])
        self._molecules = Ragged(table, np.diff(np.flatnonzero(table[:, 0] == START), append=len(table)), device)
        self._counts = [int((mixture.codes == START).sum()) for mixture in mixtures]
        self._members = torch.arange(sum(self._counts)).split(self._counts)
        self.sizes = torch.stack([self._molecules.lengths[members].max() for members in self._members])
        self._labelled = torch.tensor([mixture.labelled.tolist() or [0, 0] for mixture in mixtures], device=device)

    def batch(self, rows: Tensor) -> TokenBatch:
        members = [self._members[row] for row in rows.tolist()]
        table, present = self._molecules.padded(torch.cat(members), -1, round_up=True)
        owner = torch.repeat_interleave(torch.tensor(list(map(len, members))))
        membership = functional.one_hot(owner, len(rows)).T.float().to(self.device)
        return TokenBatch(table[..., 0].clamp(min=0), present, table[..., 1:], membership, self._labelled[rows[owner]])


class SiteReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(CODES, _EMBEDDING)  # 1
        self.local = nn.Linear(_FIRST_WINDOW * _EMBEDDING, _WIDTH)  # 2: a convolution, written as a layer over windows
        self.fingerprint = BothWays(nn.LSTM, _WIDTH, _WIDTH)  # 2, 3
        self.own, self.others = nn.Linear(_WIDTH, _CONTEXT), nn.Linear(_WIDTH, _CONTEXT)
        self.reader = BothWays(nn.LSTM, _WIDTH + 2 * _CONTEXT, _WIDTH)  # 6
        self.refine = nn.Linear(_LAST_WINDOW * _WIDTH, _WIDTH)  # 7
        self.classify = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 4))  # 8
        for parameter in self.parameters():
            if parameter.dim() > 1 and parameter is not self.embed.weight:
                nn.init.xavier_uniform_(parameter)

    def logits(self, batch: TokenBatch) -> Tensor:
        """Molecules × characters × (atom, hydrogen) × (source, sink)."""
        local = self.local(_windows(self.embed(batch.codes), batch.present, _FIRST_WINDOW)).relu().float()
        with torch.autocast(local.device.type, enabled=False):  # bfloat16 LSTM kernels are compiled for each shape
            prints = summary(self.fingerprint(local, batch.present), batch.present)
            # 4: the mean over the other molecules does not depend on their order.
            together = batch.membership.T @ batch.membership - torch.eye(len(prints), device=prints.device)
            others = together @ prints / together.sum(1, keepdim=True).clamp(min=1)
            context = torch.cat((self.own(prints), self.others(others)), -1).relu()
            with_context = torch.cat((local, context[:, None].expand(-1, local.shape[1], -1)), -1)  # 5
            read = self.reader(with_context, batch.present)
        logits: Tensor = self.classify(self.refine(_windows(read, batch.present, _LAST_WINDOW)).relu())
        return logits.float().view(*batch.classes.shape, 2)

    def forward(self, batch: TokenBatch) -> Tensor:
        labels = (batch.classes[..., None] == batch.labelled[:, None, None]).float()
        losses = functional.binary_cross_entropy_with_logits(self.logits(batch), labels, reduction="none")
        by_molecule = (losses * (batch.classes[..., None] >= 0)).sum((1, 2, 3))
        return (batch.membership * by_molecule).sum(1)


def _windows(values: Tensor, present: Tensor, size: int) -> Tensor:
    padded = functional.pad(values * present[..., None], (0, 0, size // 2, size // 2))
    return torch.cat([padded[:, i : i + values.shape[1]] for i in range(size)], -1)
