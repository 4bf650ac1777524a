"""What a search found, as plain data for JSON, the page and the report."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from heapq import nsmallest
from time import monotonic
from typing import Any

from ...curate.molecules.smiles import read_smiles, smarts
from ..familiarity import cautions
from ..prediction import Predictor
from .question import Question
from .search import Hit, Search, State
from .targets import Species, Structure, Target

Answer = dict[str, Any]

_ROUTES, _CANDIDATES, _MISSES = 5, 10, 3
_ENDINGS = {
    "found": "The search ended once further routes were far less likely.",
    "time": "The search ran out of time: give it more seconds.",
    "memory": "The search reached its limit of mixtures: lower the branching factor.",
    "depth": "Every route was followed to the depth limit: allow more steps.",
    "branching": "The model proposed nothing new: raise the branching factor, or add an equivalent or a reagent.",
}
# Roughly how far from lasting an atom makes a species.
_UNREST = {
    "[#6;!+0]": 3,
    "[#8,F,Cl,Br,I;+;X1,X2,X3]": 2,
    "[#7-,#1+,#1-]": 2,
    "[O-][CX4]": 1,
    "[OH][C]=C": 1,
    "[v1+0;#8,#16]": 3,
    "[v3+0#6]": 3,
    "[ClX0+0,BrX0+0]": 3,
}


def find_pathways(
    predictor: Predictor, question: Question, report: Callable[[float], None] = lambda done: None
) -> Answer:
    search = Search(predictor, question)
    started = monotonic()
    search.run(report)
    targets = [_about_target(search, target, hits) for target, hits in zip(search.targets, search.hits, strict=True)]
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


def _about_target(search: Search, target: Target, hits: list[Hit]) -> dict[str, Any]:
    """For a structure, several routes; for a mass or a formula, the best route to each candidate."""
    groups: dict[str, list[Hit]] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.state.probability, hit.state.depth)):
        groups.setdefault(search.species[hit.match.structure].key, []).append(hit)
    # A peak comes from something that lasts, however likely a passing isomer is.
    ranked = sorted(groups.values(), key=lambda g: -g[0].state.probability / 10 ** _unrest(g[0].match.structure))[
        :_CANDIDATES
    ]
    chosen = ranked[0][:_ROUTES] if ranked and isinstance(target, Structure) else [group[0] for group in ranked]
    nearest = [] if hits else nsmallest(_MISSES, search.best_route_to, key=lambda s: _remoteness(search, target, s))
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


def _remoteness(search: Search, target: Target, smiles: str) -> tuple[float, float]:
    return round(target.distance(search.species.get(smiles) or Species(smiles)), 3), -search.best_route_to[
        smiles
    ].probability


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


def _unrest(mixture: str) -> int:
    mol = read_smiles(mixture)
    return sum(weight * len(mol.GetSubstructMatches(smarts(pattern))) for pattern, weight in _UNREST.items())


def _end_products(search: Search) -> list[dict[str, Any]]:
    """The mixtures that are no more reactive than the start, and from which the likeliest step leads back or uphill."""
    start, found = search.start.mixture, dict[str, dict[str, Any]]()
    for state in sorted(search.expanded[1:], key=lambda state: -state.probability):
        fresh = Counter(state.mixture.split(".")) - Counter(
            (*start.split("."), *(s for t in state.trail() for s in t.added))
        )
        onward, unrest = state.likeliest_next, _unrest(state.mixture)
        turns_back = onward is None or any(sorted(onward.split(".")) == t.mixture.split(".") for t in state.trail())
        calm = state.parent and unrest <= min(_unrest(start), _unrest(state.parent.mixture))
        if fresh and calm and (turns_back or _unrest(onward or "") > unrest):
            main = max(sorted(fresh), key=lambda smiles: read_smiles(smiles).GetNumAtoms())
            if main not in found and len(found) < _CANDIDATES:
                found[main] = _route(state, None) | {"structure": main}
    return list(found.values())
