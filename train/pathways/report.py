"""Answers as HTML, CSV and JSON, and a route as steps for the store."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

lazy import polars as pl

from ...curate.errors import InvalidError
from ...curate.record import Record
from ...curate.vocabulary import MODEL_MADE
from . import wording
from .results import Answer, FoundRoute, Refusal
lazy from ...curate.formats.sheet_writer import guarded_table
lazy from ..pages import render

_MOST_SCHEMES = 40  # for each answer; each takes a fraction of a second and some 50 kB
_MOST_PICTURES = 200
_CSV_COLUMNS: dict[str, type] = {
    "id": str,
    "reactants": str,
    "sought": str,
    "intensity": float,
    "number": int,
    "structure": str,
    "formula": str,
    "adduct": str,
    "isotope": str,
    "mz": float,
    "error_ppm": float,
    "error_da": float,
    "probability": float,
    "route": str,
    "steps": str,
}

Answers = Sequence[Answer | Refusal]


def answer_table(answer: Answer) -> str:
    """HTML with no blank line, which a page's Markdown leaves alone."""
    if not (rows := wording.entries(answer)):
        return ""
    return render("pathway_table.html", rows=rows, columns=wording.columns(rows), most_pictures=_MOST_PICTURES)


def pathway_report(answers: Answers) -> str:
    return render("pathways.html", answers=answers, table=answer_table, most_schemes=_MOST_SCHEMES, wording=wording)


def pathway_csv(answers: Answers) -> str:
    """A row for each row of the table, with numbers in cells of their own."""
    rows = [row for answer in answers for row in _csv_rows(answer)]
    return guarded_table(pl.DataFrame(rows, _CSV_COLUMNS)).write_csv(include_bom=True)


def _csv_rows(answer: Answer | Refusal) -> list[dict[str, object]]:
    if "error" in answer:
        return [{"id": answer["id"], "reactants": answer["question"]["reactants"], "route": answer["error"]}]
    rows: list[dict[str, object]] = []
    if verdict := wording.about_no_reaction(answer):
        rows.append({"probability": answer["no_reaction"], "route": verdict})
    for target, route, number, words in wording.entries(answer):
        rows.append({"number": number, "route": words})
        if target:
            rows[-1] |= {"sought": target["target"], "intensity": target["intensity"]}
        if route:
            rows[-1] |= {**route, "steps": "\n".join(route["steps"])}
    return [{"id": answer["id"], "reactants": answer["reactants"]} | row for row in rows]


def pathway_json(answers: Answers) -> str:
    return json.dumps(answers, indent=2)


WRITERS: dict[str, Callable[[Answers], str]] = {".html": pathway_report, ".csv": pathway_csv, ".json": pathway_json}


def writer_for(path: Path) -> Callable[[Answers], str]:
    if path.suffix.lower() not in WRITERS:
        raise InvalidError(f"The format of {path} is unclear: end its name in .html, .csv or .json.")
    return WRITERS[path.suffix.lower()]


def route_records(answer: Answer, route: FoundRoute) -> list[Record]:
    about = {
        "origin": MODEL_MADE,
        "model": answer["model"],
        "mechanism": f"{answer['reactants']} to {route['structure']}",
    }
    return [
        Record(step, "pathway", metadata=about | {"step_number": str(n)}) for n, step in enumerate(route["steps"], 1)
    ]
