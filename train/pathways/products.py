"""From where a flask's contents settle to its products, and to all that a sample of it may hold."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from .experiment import Experiment
from .mixtures import Edge, Route, State
from .search import WORK_UP, Search
from .species import neutral_key, species
from .workup import isolated, organic_size, worked_up

_TRACE = 0.002  # of the likeliest product's probability, under which one is not listed
_LEAST_MAIN = 0.1
_UNFOLLOWED = 0.2  # how much of a molecule is taken to last, in a mixture that the search did not go on from
_PASSING = 0.002  # and in one that reacts further
_FLEETING = 0.01  # what is left of an intermediate that the model took to last
_FLEETING_PRODUCT = 0.1  # its weight beside products that last, to which it would mostly go on
_NOTHING = 1e-10
_INORGANIC = ("O=C=O", "O=C(O)O")


class Product(NamedTuple):
    smiles: str
    probability: float  # over all routes
    route: Route  # the likeliest
    by_products: list[str]


class Component(NamedTuple):
    """Of a sample: a worked-up molecule."""

    smiles: str
    amount: float  # 1 for a starting material
    route: Route
    forms: dict[str, Route]  # the molecules that it is worked up from, the most plentiful first


def end_products(search: Search) -> tuple[list[Product], float]:
    """The likeliest first, and the probability that the flask as it was given makes none."""
    experiment, settled = search.experiment, search.shares.settled
    found: dict[str, Product] = {}
    unchanged = 0.0
    for state in np.argsort(-settled)[: np.count_nonzero(settled)].tolist():
        share = float(settled[state])
        if not (new := _new_molecules(experiment, search.graph.states[state])):
            unchanged += share
        elif route := search.best_routes.get(state):
            if any(edge.was_lacking and _is_unchanged(search, edge) for edge in route.edges()):
                unchanged += share
            key = species(new[0]).key
            known = found.get(key, Product(new[0], 0, route, new[1:]))
            found[key] = known._replace(probability=known.probability + share)
    products = _favouring_lasting(list(found.values())) if experiment.question.work_up else found.values()
    ranked = sorted(products, key=lambda product: -product.probability)
    return [product for product in ranked if product.probability >= _TRACE * ranked[0].probability], min(unchanged, 1)


def _favouring_lasting(products: list[Product]) -> list[Product]:
    """Their probabilities add up to the same."""
    weights = [each.probability * (_FLEETING_PRODUCT if species(each.smiles).is_fleeting else 1) for each in products]
    total = sum(product.probability for product in products)
    return [
        product._replace(probability=total * weight / sum(weights))
        for product, weight in zip(products, weights, strict=True)
    ]


def main_product(products: list[Product], no_reaction: float) -> Product | None:
    """A flask that hardly reacts has none."""
    return products[0] if products and products[0].probability >= min(_LEAST_MAIN, no_reaction) else None


def lacking(search: Search, route: Route) -> list[str]:
    """What the route needs and the flask never had. Water or acid after the reaction is only its work-up."""
    needed = (
        molecule
        for edge in route.edges()
        for molecule in edge.added
        if edge.was_lacking and (molecule not in WORK_UP or _is_unchanged(search, edge))
    )
    return list(needed)


def _is_unchanged(search: Search, edge: Edge) -> bool:
    return not _new_molecules(search.experiment, search.graph.states[edge.source])


def _new_molecules(experiment: Experiment, state: State) -> list[str]:
    """With the substrate's product before what the reagents usually become."""
    if experiment.question.work_up:
        made = (molecule for molecule in state.molecules if neutral_key(molecule) not in experiment.given)
        new = {part for molecule in made for part in isolated(molecule) if species(part).key not in experiment.given}
    else:
        given = {species(molecule).key for molecule in experiment.materials}
        new = {molecule for molecule in state.molecules if species(molecule).key not in given}
    if state.top_ups:
        new = {smiles for smiles in new if neutral_key(smiles) not in experiment.implied}

    def rank(smiles: str) -> tuple[bool, float, int, int, str]:
        is_a_reagents_ion = neutral_key(smiles) in map(neutral_key, experiment.reagents)
        times_left_over = experiment.by_products.get(worked_up(smiles), 0)
        carbons = dict(species(smiles).formula.counts)["C"]
        return is_a_reagents_ion, times_left_over, -carbons, -organic_size(smiles), smiles

    return sorted((smiles for smiles in new if organic_size(smiles) and smiles not in _INORGANIC), key=rank)


def components(search: Search) -> list[Component]:
    """The most plentiful first. The protonation states and tautomers of a molecule are one."""
    shares = search.shares
    lasting = shares.settled + _UNFOLLOWED * shares.waiting + _PASSING * shares.passing
    amounts: Counter[str] = Counter()
    forms: dict[str, dict[str, Route]] = {}
    for molecule in search.experiment.materials:
        forms.setdefault(_compound(molecule), {})[molecule] = Route()
    given = set(forms)
    for state in np.argsort(-lasting)[: np.count_nonzero(lasting > _NOTHING)].tolist():
        if route := search.best_routes.get(state):
            molecules = search.graph.states[state].molecules
            amounts.update(dict.fromkeys(map(_compound, molecules), float(lasting[state])))
            for molecule in molecules:
                if molecule not in (known := forms.setdefault(_compound(molecule), {})):
                    known[molecule] = _until_made(search, route, molecule)
    found = []
    for key, routes in forms.items():
        form = min(routes, key=lambda molecule: species(worked_up(molecule)).is_fleeting)
        amount = min(amounts[key], 1) * (_FLEETING if species(worked_up(form)).is_fleeting else 1)
        found.append(Component(worked_up(form), 1 if key in given else amount, routes[form], routes))
    return sorted(found, key=lambda component: -component.amount)


def _compound(smiles: str) -> str:
    return species(worked_up(smiles)).tautomer_key


def _until_made(search: Search, route: Route, molecule: str) -> Route:
    while route.before and molecule in search.graph.states[route.before.end].molecules:
        route = route.before
    return route
