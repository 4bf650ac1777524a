"""How far through the input the output has come, by aligning the two as text.

Attention that goes by content alone loses its place in molecules larger than it has seen; told this, it does not.
"""

import torch
from torch import Tensor
from torch.nn import functional

PAD, EDGE, UNKNOWN, DOT, ARROW = range(5)  # the edge token starts and ends an output
LAGS = 8  # levels of misalignment that attention tells apart


def follow(inputs: Tensor, written: Tensor, lags: Tensor | None) -> Tensor:
    """After each written token, how much worse than the best each input token is as the next to copy.

    Inputs are reversed, so copying moves to the left. `lags` is the last result, if there is one.
    """
    before = functional.pad(inputs[:, 1:], (0, 1), value=PAD)
    starts = 2 * ((inputs == PAD) | ((before != PAD) & (before != DOT) & (before != ARROW)))
    place, found = torch.arange(inputs.shape[1], device=inputs.device), []
    for token in written.T[..., None]:
        if lags is None:
            lags = starts
        else:
            moved = functional.pad(lags[:, 1:], (0, 1), value=LAGS - 1) + torch.where(before == token, -1, 1)
            lags = torch.minimum(moved, lags + 1)  # or the token is an insertion
            lags = (lags + place).flip(1).cummin(1).values.flip(1) - place  # or some input is skipped
        lags = lags.masked_fill(inputs == PAD, 2 * LAGS)
        lags = (lags - lags.min(1, keepdim=True).values).clamp(max=LAGS - 1).masked_fill(inputs == PAD, LAGS - 1)
        found.append(lags)
    return torch.stack(found, 1)
