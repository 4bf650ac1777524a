"""Networks that were fine-tuned from one parent stay near it, so their weights can be averaged (Wortsman et al.)."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import nn

_PARENT_SHARE = 0.2  # brings back much of what fine-tuning forgets, and costs little of what it learns


@torch.no_grad()
def averaged(networks: Sequence[nn.Module], parent: nn.Module) -> nn.Module:
    """One network, which predicts as fast as any of them."""
    result = deepcopy(networks[0])
    for weights, inherited, *tuned in zip(*(n.parameters() for n in (result, parent, *networks)), strict=True):
        weights.copy_(torch.stack(tuned).mean(0).lerp(inherited.to(weights.device), _PARENT_SHARE))
    return result
