"""The HTML report on one model, or on several side by side."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from ...curate.steps.step import parse_reaction
from ..card import Card
from ..pages import render
from ..registry import APP_ADDRESS
from .charts import calibration_chart, curve_chart
from .results import unseen
from .tables import Evaluation, TextTable, by_class, by_size, side_by_side

_MISSES = 20


def model_report(evaluations: Sequence[Evaluation], example: str | None = None) -> str:
    """A model's own charts show the first scored step, or with none the `example`."""
    tables = side_by_side(evaluations) if len(evaluations[0].results) else []
    sections = [_section(evaluation, example) for evaluation in evaluations]
    return render("model.html", on=evaluations[0].on, tables=tables, sections=sections, app_address=APP_ADDRESS)


class _Section(NamedTuple):
    name: str
    facts: dict[str, object]
    charts: list[str]
    breakdowns: list[TextTable]
    misses: Sequence[Mapping[str, object]]  # rows of the results


def _section(evaluation: Evaluation, example: str | None) -> _Section:
    card, results = evaluation.saved.card, unseen(evaluation.results)
    charts = [curve_chart(name, members) for name, members in card["curves"].items()]
    breakdowns = []
    if results["step"].count():
        charts.append(calibration_chart(results))
        example = results["step"][0]
        breakdowns = [table for table in (by_class(results), by_size(results)) if len(table[1]) > 1]
    if example:
        charts += evaluation.model.own_charts(parse_reaction(example))
    misses = results.filter(pl.col("any_rank").ne_missing(1)).drop_nulls("predicted")
    boldest = misses.sort("confidence", descending=True).head(_MISSES).to_dicts()
    return _Section(evaluation.saved.title, _facts(card), charts, breakdowns, boldest)


def _facts(card: Card) -> dict[str, object]:
    def listed(values: Mapping[str, object]) -> str:
        return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in values.items() if value is not None)

    snapshot = card["snapshot"]
    return {
        "Snapshot": f"{snapshot['name']} ({snapshot['hash'][:12]})" if snapshot else "none: it is built in",
        "Started from": card.get("parent") or "scratch",
        "Trained on": f"{card['trained_on']:,} steps, in {card['seconds']:.0f} s",
        "Settings": listed({"seed": card["seed"], **card["settings"]}),
        "Hardware": listed({"device": card["device"], **card["hardware"]}),
        "Versions": listed(card["versions"]),
    } | {name.capitalize(): value for name, value in card["notes"].items()}
