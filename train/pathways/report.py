"""A search's answer in words, as HTML, and as steps for the store."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...curate.record import Record
from ...curate.vocabulary import MODEL_MADE
from ...curate.wording import counted

_MISSED_ONE_BY_ONE = 10


def about_route(route: dict[str, Any]) -> str:
    parts = [f"{counted(len(route['steps']), 'step')}, probability {route['probability']:.2g}"]
    if not route["steps"]:
        parts = ["a starting material"]
    if route.get("adduct"):
        error = f"{1000 * route['error_da']:+.2f} mDa ({route['error_ppm']:+.1f} ppm)"
        parts.append(f"as {route['adduct']}, off by {error}")
    if route.get("stereo_open"):
        parts.append("with a stereocentre or double bond of the target left open")
    if route.get("lacks"):
        parts.append(f"only with {'.'.join(route['lacks'])}, which the flask lacks")
    return ". ".join([", ".join(parts), *route.get("doubts", ())])


def about_no_reaction(answer: dict[str, Any]) -> str | None:
    """If that is likelier than any product of the flask as it was given."""
    share = answer.get("no_reaction") or 0
    if share and all(share > route["probability"] for route in answer["routes"] if not route["lacks"]):
        return f"No reaction expected: probability {share:.2f}."
    return None


def routes_by_target(answer: dict[str, Any]) -> Iterator[tuple[str, list[dict[str, Any]], list[dict[str, Any]]]]:
    """Each target's title, its routes, and its nearest misses. Most of a long peak list is missed, and is one entry."""
    missed = [target["target"] for target in answer["targets"] if not target["reached"]]
    for target in answer["targets"]:
        if target["reached"] or len(missed) <= _MISSED_ONE_BY_ONE:
            yield target["target"], [r for r in answer["routes"] if r["target"] == target["target"]], target["nearest"]
    if len(missed) > _MISSED_ONE_BY_ONE:
        yield ", ".join(missed), [], []
    if not answer["targets"] and (answer["routes"] or not about_no_reaction(answer)):
        yield "The likeliest products, worked up", answer["routes"], []


def pathway_report(answers: Sequence[dict[str, Any]]) -> str:
    from ..pages import render

    return render(
        "pathways.html",
        answers=answers,
        about=about_route,
        about_no_reaction=about_no_reaction,
        by_target=routes_by_target,
    )


def route_records(answer: dict[str, Any], route: dict[str, Any]) -> list[Record]:
    about = {
        "origin": MODEL_MADE,
        "model": answer["model"],
        "mechanism": f"{answer['reactants']} to {route['structure']}",
    }
    return [
        Record(step, "pathway", metadata=about | {"step_number": str(n)}) for n, step in enumerate(route["steps"], 1)
    ]
