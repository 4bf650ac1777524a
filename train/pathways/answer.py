"""What a search found, as plain data for JSON, the page and the report."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from heapq import nsmallest
from itertools import islice
from time import monotonic
from typing import Any

from ...curate.errors import CurlyarrowError
from ..familiarity import cautions
from ..prediction import Predictor
from .mixtures import Route, Shares
from .products import Product, end_products
from .question import Question
from .search import Hit, Search
from .targets import Structure
from .workup import worked_up

Answer = dict[str, Any]

_ROUTES, _CANDIDATES, _MISSES = 5, 10, 3
_COMPARED = 1000  # the likeliest molecules, among which the nearest misses are sought
_PASSING = 0.01  # what it counts for a peak that a molecule forms, if it does not last
_TRACE = 1e-4  # of the most credible candidate, under which one is not listed
_ENDINGS = {
    "found": "The search ended once further routes were far less likely.",
    "settled": "Every route that is at all likely was followed.",
    "time": "The search ran out of time: give it more seconds.",
    "memory": "The search reached its limit of mixtures: lower the branching factor.",
    "depth": "Every route was followed to the depth limit: allow more steps.",
    "branching": "The model proposed nothing new: raise the branching factor, or add an equivalent or a reagent.",
}


def find_pathways(
    predictor: Predictor, question: Question, report: Callable[[float], object] = lambda done: None
) -> Answer:
    search = Search(predictor, question)
    started = monotonic()
    shares = search.run(report)
    best = {route.end: route for route in search.graph.best_routes(question.depth)}
    products, no_reaction = end_products(search, shares, best)
    targets = [_about_target(search, number, shares, best) for number in range(len(search.targets))]
    routes = [route for target in targets for route in target.pop("routes")]
    saved = predictor.saved[search.mode]
    return {
        "id": question.id,
        "reactants": search.start.mixture,
        "routes": routes if targets else [_about_product(search, product) for product in products[:_CANDIDATES]],
        "no_reaction": None if targets else no_reaction,
        "targets": targets,
        "limit": search.limit,
        "ending": _ENDINGS[search.limit],
        "cautions": cautions(saved.card, search.start.mixture),
        "model": saved.name,
        "mixtures_tried": len(search.graph.onward),
        "seconds": round(monotonic() - started, 3),
        "question": asdict(question),
    }


def answer_each(predictor: Predictor, questions: list[Question]) -> list[Answer]:
    """A faulty question gets an answer with an `error`."""
    answers = []
    for question in questions:
        try:
            answers.append(find_pathways(predictor, question))
        except CurlyarrowError as error:
            answers.append({"id": question.id, "routes": [], "error": str(error), "question": asdict(question)})
    return answers


def arrivals(search: Search, target: int, best: dict[int, Route]) -> list[tuple[Route, Hit]]:
    """The routes that end where the target first appears. Exact matches come first, and then the likeliest."""

    def hits_in(state: int) -> list[Hit]:
        found = (search.hits(molecule).get(target) for molecule in search.graph.states[state].molecules)
        return [hit for hit in found if hit]

    found = [(Route(), hit) for hit in hits_in(0)]
    for route in best.values():
        edges = [e for e in search.graph.onward.get(route.end, ()) if e.step and e.target in search.reached[target]]
        if edges and route.steps < search.question.depth:
            met = {hit for state in (0, *(edge.target for edge in route.edges())) for hit in hits_in(state)}
            found += [(route.then(edge), hit) for edge in edges for hit in hits_in(edge.target) if hit not in met]
    return sorted(found, key=lambda pair: (not pair[1].is_exact, -pair[0].probability, pair[0].steps))


def _about_target(search: Search, number: int, shares: Shares, best: dict[int, Route]) -> dict[str, Any]:
    """For a structure, several routes; for a mass or a formula, the best route to each candidate."""
    target = search.targets[number]
    groups: dict[str, list[tuple[Route, Hit]]] = {}
    for route, hit in arrivals(search, number, best):
        groups.setdefault(search.species(worked_up(hit.match.structure)).key, []).append((route, hit))
    lasting: Counter[str] = Counter()
    for state in search.reached[number]:
        for key in {search.species(worked_up(molecule)).key for molecule in search.graph.states[state].molecules}:
            lasting[key] += shares.settled[state]

    def credibility(key: str) -> float:
        """A peak comes from something that lasts, however likely a passing isomer is."""
        return lasting[key] + _PASSING * groups[key][0][0].probability

    ranked = sorted(groups, key=credibility, reverse=True)[:_CANDIDATES]
    ranked = [key for key in ranked if credibility(key) >= _TRACE * credibility(ranked[0])]
    is_structure = ranked and isinstance(target, Structure)
    chosen = groups[ranked[0]][:_ROUTES] if is_structure else [groups[key][0] for key in ranked]
    return {
        "target": target.text,
        "reached": bool(groups),
        "candidates": [
            groups[key][0][1].match._asdict()
            | {"probability": groups[key][0][0].probability, "routes": len(groups[key])}
            for key in ranked
        ],
        "routes": [_about_route(search, route, target.text) | hit.match._asdict() for route, hit in chosen],
        "nearest": [] if groups else _nearest_misses(search, number, best),
    }


def _nearest_misses(search: Search, target: int, best: dict[int, Route]) -> list[dict[str, Any]]:
    route_to: dict[str, Route] = {}
    for route in islice(best.values(), _COMPARED):
        for molecule in search.graph.states[route.end].molecules:
            route_to.setdefault(molecule, route)
    nearest = nsmallest(_MISSES, route_to, key=lambda smiles: search.targets[target].distance(search.species(smiles)))
    return [_about_route(search, route_to[smiles], None) | {"structure": smiles} for smiles in nearest]


def _about_product(search: Search, product: Product) -> dict[str, Any]:
    about = {"structure": product.smiles, "probability": product.probability, "by_products": product.by_products}
    return _about_route(search, product.route, None) | about


def _about_route(search: Search, route: Route, target: str | None) -> dict[str, Any]:
    steps, probabilities, doubts = [], [], []
    added: list[list[str]] = [[]]  # what is put in before each step
    for edge in route.edges():
        if edge.step:
            steps.append(edge.step.step)
            probabilities.append(edge.probability)
            doubts += [f"Step {len(steps)}: {found.message}" for found in edge.step.findings(search.predictor.rules)]
            added.append([])
        added[-1] += edge.added
    return {
        "target": target,
        "probability": route.probability,
        "steps": steps,
        "probabilities": probabilities,
        "added": added[: len(steps)],
        "lacks": [molecule for edge in route.edges() if edge.was_lacking for molecule in edge.added],
        "doubts": doubts,
    }
