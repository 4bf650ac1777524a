"""A search's answer in words, for the command, the page and the report alike."""

from collections.abc import Iterator
from typing import NamedTuple

from ...curate.wording import counted, listed
from .results import Answer, FoundRoute, TargetAnswer
lazy from ...curate.reagents.table import names_in

NO_EXPLANATION, NO_ROUTE = "no credible explanation", "no route was found"


class AnswerRow(NamedTuple):
    """A row of an answer's table."""

    target: TargetAnswer | None  # None for a product
    route: FoundRoute | None  # None for a target that was not reached
    number: int | None  # the route's, among all those of the answer
    words: str


class TitledRoute(NamedTuple):
    title: str
    route: FoundRoute


def entries(answer: Answer) -> list[AnswerRow]:
    found: dict[str | None, list[tuple[int, FoundRoute]]] = {}
    for number, route in enumerate(answer["routes"], 1):
        if route["credible"]:
            found.setdefault(route["target"], []).append((number, route))
    rows = [AnswerRow(None, route, number, about_route(route)) for number, route in found.get(None, ())]
    for target in answer["targets"]:
        routes = found.get(target["target"], ())
        rows += [AnswerRow(target, route, number, about_route(route)) for number, route in routes]
        if not routes:
            verdict = NO_ROUTE if target["nearest"] else NO_EXPLANATION
            rows.append(
                AnswerRow(target, None, None, f"{verdict}. {target['remark']}" if target["remark"] else verdict)
            )
    return rows


def asides(answer: Answer) -> Iterator[TitledRoute]:
    """The routes that answer no target, but may help."""
    for number, route in enumerate(answer["routes"], 1):
        if not route["credible"]:
            yield TitledRoute(
                f"{number}. A long shot at {route['target']}, as {ion_name(route) or 'a formula'}:", route
            )
    for target in answer["targets"]:
        for route in target["nearest"]:
            yield TitledRoute(f"Near to {target['target']}:", route)


def mechanisms(answer: Answer) -> list[TitledRoute]:
    """Each once, though several peaks may be ions of one molecule."""
    numbered = [TitledRoute(f"{row.number}.", row.route) for row in entries(answer) if row.route]
    distinct: dict[tuple[str, ...], TitledRoute] = {}
    for titled in (*numbered, *asides(answer)):
        if titled.route["steps"]:
            distinct.setdefault(tuple(titled.route["steps"]), titled)
    return list(distinct.values())


def columns(rows: list[AnswerRow]) -> dict[str, list[str]]:
    """The table's text by heading, without the columns that would be empty."""
    cells = list(map(_cells, rows, [None, *rows], strict=False))
    return {
        heading: [row.get(heading, "") for row in cells] for heading in _HEADINGS if any(r.get(heading) for r in cells)
    }


_HEADINGS = ("Sought", "Intensity", "No.", "Structure", "Formula", "Ion", "m/z", "Error", "Probability", "Route")


def _cells(row: AnswerRow, above: AnswerRow | None) -> dict[str, str]:
    cells = {"Route": row.words}
    if row.target and (not above or above.target is not row.target):
        cells["Sought"] = " ".join(row.target["target"].split())
        if row.target["intensity"] is not None:
            cells["Intensity"] = f"{row.target['intensity']:g}"
    if route := row.route:
        cells |= {"No.": str(row.number), "Structure": route["structure"], "Formula": route["formula"] or ""}
        cells["Ion"] = ion_name(route)
        if route["steps"]:
            cells["Probability"] = f"{route['probability']:.2g}"
        if route["error_da"] is not None:
            cells["Error"] = _error(route["error_da"], route["error_ppm"] or 0)
        elif route["mz"] is not None:
            cells["m/z"] = f"{route['mz']:.4f}"
    return cells


def _error(da: float, ppm: float) -> str:
    """Parts per million mean nothing for a mass that was rounded."""
    return f"{ppm:+z.1f} ppm" if abs(da) < 0.01 else f"{da:+.2f} Da"


def ion_name(route: FoundRoute) -> str:
    return ", ".join(filter(None, (route["adduct"], route["isotope"])))


def about_route(route: FoundRoute) -> str:
    """With all that is to be held against it."""
    parts = [_origin(route)]
    if route["stereo_open"]:
        parts.append("with a stereocentre or double bond of the target left open")
    if route["lacks"]:
        parts.append(f"only with {names(route['lacks'])}, which the flask lacks")
    return ". ".join([", ".join(parts), *(doubt.rstrip(".") for doubt in route["doubts"])])


def _origin(route: FoundRoute) -> str:
    if not route["steps"]:
        name = names([route["structure"]])
        return "a starting material" if name == route["structure"] else f"a starting material: {name}"
    words = ", ".join(filter(None, (route["role"], counted(len(route["steps"]), "step"))))
    if departure := route["leaves_main"]:
        words += f", off the main route from step {departure['step']}: {' + '.join(_named(departure['reactants']))}"
    return words


def step_notes(route: FoundRoute) -> dict[int, str]:
    """By each step's index, what is written under it in a scheme."""
    notes = {}
    for index, (probability, added) in enumerate(zip(route["probabilities"], route["added"], strict=True)):
        lines = [f"{probability:.0%}" if probability >= 0.01 else "under 1%"]
        if added:
            lines.append(f"after adding {names(added)}")
        if any(doubt.startswith(f"Step {index + 1}:") for doubt in route["doubts"]):
            lines.append("implausible")
        notes[index] = "\n".join(lines)
    return notes


def names(molecules: list[str]) -> str:
    return listed(dict.fromkeys(_named(".".join(molecules))))


def _named(mixture: str) -> list[str]:
    return names_in(mixture)


def about_no_reaction(answer: Answer) -> str | None:
    """If that is likelier than not, for the flask as it was given."""
    if (share := answer["no_reaction"] or 0) <= 0.5:
        return None
    verdict = f"No reaction expected: probability {share:.2f}."
    if wanted := [
        route["lacks"] for route in answer["routes"][:1] if route["lacks"] and route["probability"] > share / 2
    ]:
        return f"{verdict} Similar flasks that react also have {names(wanted[0])}."
    return verdict


def about_search(answer: Answer) -> str:
    words = f"{answer['model']} tried {counted(answer['mixtures_tried'], 'mixture')} in {answer['seconds']:.1f} s."
    is_unfinished = answer["limit"] in ("time", "memory") or any(target["nearest"] for target in answer["targets"])
    return f"{words} {answer['ending']}" if is_unfinished else words


def summary(answer: Answer) -> str:
    """In a line, for a list of jobs."""
    if not answer["targets"]:
        return about_no_reaction(answer) or counted(len(answer["routes"]), "product")
    reached = sum(target["reached"] for target in answer["targets"])
    return f"Reached {reached:,} of {counted(len(answer['targets']), 'target')}."
