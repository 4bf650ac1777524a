"""Training examples for the filter and the ranker. Negatives are drawn afresh for every batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .bags import Bags, FeatureSets, most_informative, subset
from .features import StepFeatures

_SITE_FEATURES, _REACTION_FEATURES = 1500, 2000  # the paper's numbers of inputs
_PAIRS = 7  # for each step in a batch
_TRIES = 8  # random sites, among which two are nearly always neither source nor sink


class ReactionInputs:
    """A reaction's own features, with its source's and its sink's."""

    def __init__(self, parts: list[FeatureSets], ends: Tensor, chosen: Tensor, device: torch.device) -> None:
        self._parts, self._ends = [Bags(part, chosen, device) for part in parts], ends

    def dense(self, reactions: Tensor) -> Tensor:
        rows = reactions, self._ends[reactions, 0], self._ends[reactions, 1]
        columns = torch.cat([part.columns(row) for part, row in zip(self._parts, rows, strict=True)], 1)
        return self._parts[0].dense(columns).view(*reactions.shape, -1)


def reaction_parts(reactions: FeatureSets, sites: FeatureSets) -> list[FeatureSets]:
    """The same feature of a source and of a sink gets two numbers."""
    return [reactions, sites, (~sites[0], sites[1])]


def _joined(steps: Sequence[StepFeatures], values: str, lengths: str) -> tuple[FeatureSets, Tensor, Tensor]:
    """All the steps' sets, each step's first, and how many each has."""
    members, sizes = (np.concatenate([getattr(step, name) for step in steps]) for name in (values, lengths))
    counts = torch.tensor([len(getattr(step, lengths)) for step in steps])
    return (members, sizes), counts.cumsum(0) - counts, counts


class SiteExamples:
    """For each step: its source, its sink, and two other atoms."""

    def __init__(self, steps: Sequence[StepFeatures], stopping: int, device: torch.device) -> None:
        self.device, self.sizes = device, torch.ones(len(steps))
        sets, self._first, self._counts = _joined(steps, "sites", "site_lengths")
        self._labelled = torch.as_tensor(np.stack([step.labelled for step in steps])).long()
        sites, labels = self._draw(torch.arange(len(steps) - stopping))
        classes = (labels @ torch.tensor([1.0, 2.0])).long().flatten().numpy()
        self.chosen = most_informative([subset(sets, sites.flatten().numpy())], classes, _SITE_FEATURES)
        self._bags = Bags(sets, self.chosen, device)

    def _draw(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        labelled = self._labelled[rows]
        tries = (torch.rand(len(rows), _TRIES) * self._counts[rows, None]).long()
        others = tries.gather(1, (tries[..., None] == labelled[:, None]).any(-1).argsort(stable=True)[:, :2])
        sites = torch.cat((labelled, others), 1)
        return self._first[rows, None] + sites, (sites[..., None] == labelled[:, None]).float()

    def batch(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        sites, labels = self._draw(rows)
        return self._bags.dense(self._bags.columns(sites)), labels.to(self.device)


class PairExamples:
    """For each step: its recorded reaction, and some of its rivals."""

    def __init__(self, steps: Sequence[StepFeatures], stopping: int, device: torch.device) -> None:
        self.device, self.sizes = device, torch.ones(len(steps))
        sites, first_site, _ = _joined(steps, "sites", "site_lengths")
        reactions, self._first, self._counts = _joined(steps, "reactions", "reaction_lengths")
        ends = torch.as_tensor(np.concatenate([step.reaction_sites for step in steps]))
        ends = ends + first_site.repeat_interleave(self._counts)[:, None]
        parts = reaction_parts(reactions, sites)
        sample = self._draw(torch.arange(len(steps) - stopping))[:, :3].flatten()
        sampled = [subset(part, rows.numpy()) for part, rows in zip(parts, (sample, *ends[sample].T), strict=True)]
        self.chosen = most_informative(sampled, np.resize([1, 0, 0], len(sample)), _REACTION_FEATURES)
        self._inputs = ReactionInputs(parts, ends, self.chosen, device)

    def _draw(self, rows: Tensor) -> Tensor:
        rivals = 1 + (torch.rand(len(rows), _PAIRS) * (self._counts[rows, None] - 1)).long()
        return self._first[rows, None] + torch.nn.functional.pad(rivals, (1, 0))

    def batch(self, rows: Tensor) -> Tensor:
        return self._inputs.dense(self._draw(rows))
