"""From where a flask's contents settle to its worked-up products."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .mixtures import Route, Shares
from .search import Search
from .workup import organic_size, worked_up

_TRACE = 0.002  # of the likeliest product's probability, under which one is not listed


class Product(NamedTuple):
    smiles: str
    probability: float  # over all routes
    route: Route  # the likeliest
    by_products: list[str]


def end_products(search: Search, shares: Shares, best: dict[int, Route]) -> tuple[list[Product], float]:
    """The likeliest first, and the probability that the flask as it was given makes none."""
    found: dict[str, Product] = {}
    unchanged = 0.0
    for state in np.argsort(-shares.settled)[: np.count_nonzero(shares.settled)].tolist():
        share = float(shares.settled[state])
        if not (new := _new_molecules(search, state)):
            unchanged += share
        elif state in best:
            if any(edge.was_lacking and not _new_molecules(search, edge.source) for edge in best[state].edges()):
                unchanged += share
            key = search.species(new[0]).key
            known = found.get(key, Product(new[0], 0, best[state], new[1:]))
            found[key] = known._replace(probability=known.probability + share)
    ranked = sorted(found.values(), key=lambda product: -product.probability)
    return [product for product in ranked if product.probability >= _TRACE * ranked[0].probability], min(unchanged, 1)


def _new_molecules(search: Search, state: int) -> list[str]:
    """Worked up, with the substrate's product before what the reagents usually become."""
    made = {worked_up(molecule) for molecule in search.graph.states[state].molecules}
    new = [smiles for smiles in made if organic_size(smiles) and search.species(smiles).key not in search.given]
    if search.graph.states[state].top_ups:
        new = [smiles for smiles in new if smiles not in _implied_reagents(tuple(search.endings))]
    return sorted(new, key=lambda smiles: (search.by_products.get(smiles, 0), -organic_size(smiles), smiles))


@cache
def _implied_reagents(endings: tuple[str, ...]) -> frozenset[str]:
    return frozenset(worked_up(molecule) for ending in endings[2:] for molecule in ending.split("."))
