"""The Muon optimiser of Jordan et al., which makes each update to a weight matrix orthogonal.

Torch's own always works in bfloat16, which is very slow on a CPU without it, and takes one matrix at a time.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from .devices import mixed_precision

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the published coefficients
_ITERATIONS = 5
_ADAM_SCALE = 0.2  # gives updates of the size of AdamW's, so that one learning rate serves both
_NARROWEST = 32  # a layer with fewer outputs gives scores, and is left to AdamW


def hidden_matrices(network: nn.Module) -> list[nn.Parameter]:
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.GRUCell)]
    return [p for layer in layers for p in layer.parameters() if p.dim() == 2 and min(p.shape) >= _NARROWEST]


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[nn.Parameter], weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": 0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonal(gradients.lerp_(momentum, _MOMENTUM))
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_sub_(matrices, updates.unbind(), alpha=rate * _ADAM_SCALE * max(updates.shape[1:]) ** 0.5)


def _orthogonal(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT.contiguous()
    a, b, c = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    with mixed_precision(matrices.device):
        for _ in range(_ITERATIONS):
            gram = matrices @ matrices.mT
            matrices = torch.baddbmm(matrices, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices.float()
