"""Which steps a model has seen. The keys are worked out here, as those in a snapshot change between releases."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from ..curate.molecules.likeness import species_key
from ..curate.parallel import map_items
from ..curate.steps.step import OverallReaction, Reaction, parse_reaction

_species_key = lru_cache(8192)(species_key)


def change_key(reactants: str, products: str, overall: bool = False) -> int:
    """Equal whatever the arrows, spectators, stereo and resonance forms. The reverse change has the opposite sign."""
    before, after = (Counter(side.split(".")) for side in (reactants, products))
    if before != after:
        before, after = before - after, after - before
    used, made = (".".join(sorted(map(_species_key, side.elements()))) for side in (before, after))
    family = blake2b(f"{overall} {min(used, made)} {max(used, made)}".encode(), digest_size=7)
    number = int.from_bytes(family.digest())
    return number if used <= made else -number


def reaction_key(reaction: Reaction) -> int:
    return change_key(reaction.plain_reactants, reaction.plain_products, isinstance(reaction, OverallReaction))


def _step_key(text: str) -> int:
    return reaction_key(parse_reaction(text))


def step_keys(steps: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map_items(_step_key, steps), np.int64)
