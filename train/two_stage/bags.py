"""Choosing features by mutual information, and turning sets of them into network inputs."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..fitting.ragged import Ragged

_CHUNK = 20_000  # sets

FeatureSets = tuple[NDArray[np.uint32], NDArray[np.int32]]  # all the sets' members in a row, and each set's size


def subset(sets: FeatureSets, rows: NDArray[np.int64]) -> FeatureSets:
    values, lengths = sets
    starts, sizes = (lengths.cumsum() - lengths)[rows], lengths[rows]
    return values[np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)], sizes


def most_informative(parts: list[FeatureSets], labels: NDArray[np.int64], count: int) -> Tensor:
    """The features whose presence says most about the label, sorted. Each example has one set in each part."""
    features, which = np.unique(np.concatenate([values for values, _ in parts]), return_inverse=True)
    of_member = np.concatenate([np.repeat(labels, lengths) for _, lengths in parts])
    totals = np.bincount(labels)
    present = np.bincount(which * len(totals) + of_member, minlength=len(features) * len(totals)).reshape(
        -1, len(totals)
    )
    joint = np.stack((present, totals - present), 1).clip(1e-9) / len(labels)
    information = (joint * np.log(joint / (joint.sum(1, keepdims=True) * joint.sum(2, keepdims=True)))).sum((1, 2))
    best = np.argsort(-information, kind="stable")[:count]
    chosen = np.sort(features[best])
    return torch.as_tensor(chosen, dtype=torch.int64)


class Bags:
    """FeatureSets of features, less those that were not chosen."""

    def __init__(self, sets: FeatureSets, chosen: Tensor, device: torch.device) -> None:
        (values, lengths), known = sets, chosen.numpy()
        bounds, columns, counts = np.concatenate(([0], lengths.cumsum())), [], []
        for start in range(0, len(lengths), _CHUNK):
            own = bounds[start : start + _CHUNK + 1]
            features = values[own[0] : own[-1]]
            places = np.searchsorted(known, features).clip(max=len(known) - 1)
            kept = known[places] == features
            columns.append(places[kept].astype(np.int16))
            counts.append(np.diff(np.concatenate(([0], kept.cumsum()))[own - own[0]]))
        self._columns, self._width = Ragged(np.concatenate(columns), np.concatenate(counts), device), len(known)

    def columns(self, rows: Tensor) -> Tensor:
        """Padded with the column past the last."""
        return self._columns.padded(rows.flatten(), self._width)[0]

    def dense(self, columns: Tensor) -> Tensor:
        return torch.zeros(len(columns), self._width + 1, device=columns.device).scatter_(1, columns, 1)[:, :-1]
