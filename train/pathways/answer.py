"""What a search found, as plain data for JSON, the page and the report."""

from collections.abc import Callable
from dataclasses import asdict
from heapq import nlargest, nsmallest
from time import monotonic
from typing import Any

from ...curate.errors import CurlyarrowError
from ..familiarity import cautions
from ..prediction import Predictor
from .question import Question
from .rest import end_products, unrest
from .search import Hit, Search, State
from .targets import Structure, Target

Answer = dict[str, Any]

_ROUTES, _CANDIDATES, _MISSES = 5, 10, 3
_COMPARED = 1000  # the likeliest molecules, among which the nearest misses are sought
_ENDINGS = {
    "found": "The search ended once further routes were far less likely.",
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
    search.run(report)
    likely = nlargest(_COMPARED, search.best_route_to, key=lambda smiles: search.best_route_to[smiles].probability)
    targets = [
        _about_target(search, target, hits, likely) for target, hits in zip(search.targets, search.hits, strict=True)
    ]
    routes = [route for target in targets for route in target.pop("routes")] if targets else _end_products(search)
    saved = predictor.saved[search.mode]
    return {
        "id": question.id,
        "reactants": search.start.mixture,
        "routes": routes,
        "targets": targets,
        "limit": search.limit,
        "ending": _ENDINGS[search.limit],
        "cautions": cautions(saved.card, search.start.mixture),
        "model": saved.name,
        "mixtures_tried": len(search.expanded),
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


def _about_target(search: Search, target: Target, hits: list[Hit], likely: list[str]) -> dict[str, Any]:
    """For a structure, several routes; for a mass or a formula, the best route to each candidate."""
    groups: dict[str, list[Hit]] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.state.probability, hit.state.depth)):
        groups.setdefault(search.species[hit.match.structure].key, []).append(hit)
    ranked = sorted(groups.values(), key=lambda group: -_credibility(group[0]))[:_CANDIDATES]
    chosen = ranked[0][:_ROUTES] if ranked and isinstance(target, Structure) else [group[0] for group in ranked]
    nearest = [] if hits else nsmallest(_MISSES, likely, key=lambda smiles: target.distance(search.species[smiles]))
    return {
        "target": target.text,
        "reached": bool(hits),
        "candidates": [
            group[0].match._asdict() | {"probability": group[0].state.probability, "routes": len(group)}
            for group in ranked
        ],
        "routes": [_route(hit.state, target.text) | hit.match._asdict() for hit in chosen],
        "nearest": [_route(search.best_route_to[smiles], None) | {"structure": smiles} for smiles in nearest],
    }


def _credibility(hit: Hit) -> float:
    """A peak comes from something that lasts, however likely a passing isomer is."""
    return hit.state.probability * 0.1 ** int(unrest(hit.match.structure))


def _route(state: State, target: str | None) -> dict[str, Any]:
    trail = state.trail()[1:]
    moves = [earlier.via for earlier in trail if earlier.via]
    return {
        "target": target,
        "probability": state.probability,
        "steps": [move.step for move in moves],
        "probabilities": [move.probability for move in moves],
        "added": [[], *(list(earlier.added) for earlier in trail)][: len(trail)],  # the equivalents put in before each
    }


def _end_products(search: Search) -> list[dict[str, Any]]:
    return [_route(state, None) | {"structure": main} for main, state in end_products(search).items()][:_CANDIDATES]
