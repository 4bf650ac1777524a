"""Curated intermediates. That a training step carries on from a species is evidence that the species forms."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...curate.steps.step import Step


class Links(NamedTuple):
    pairs: NDArray[np.int64]  # each molecule that a step uses up, with the main molecule that it makes


def step_links(text: str) -> Links:
    step = Step.parse(text)
    used, made = _change(step.plain_reactants, step.plain_products)
    return Links(np.array([(molecule, made) for molecule in used], np.int64).reshape(-1, 2))


class Intermediates:
    def __init__(self, pairs: Iterable[Iterable[int]]) -> None:
        self._onward: dict[int, set[int]] = {}
        for molecule, made in pairs:
            self._onward.setdefault(molecule, set()).add(made)

    def carry_on(self, reactants: str, products: str) -> bool:
        """Whether some step takes the main product further, and not just back."""
        used, made = _change(reactants, products)
        return bool(self._onward.get(made, set()) - used)


def _change(reactants: str, products: str) -> tuple[set[int], int]:
    before, after = Counter(reactants.split(".")), Counter(products.split("."))
    return set(map(_number, before - after)), _number(max(sorted(after - before), key=len, default=""))


@lru_cache(1024)
def _number(smiles: str) -> int:
    return int.from_bytes(blake2b(smiles.encode(), digest_size=7).digest())
