"""The HTML report on one model, or on several side by side."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from ...curate.steps.step import parse_reaction
from ..pages import render
from ..registry import APP_ADDRESS
from .charts import calibration_chart, curve_chart
from .results import unseen
from .tables import Evaluation, by_class, by_size, side_by_side

_MISSES = 20


def model_report(evaluations: Sequence[Evaluation], example: str | None = None) -> str:
    """A model's own charts show the first scored step, or with none the `example`."""
    tables = side_by_side(evaluations) if len(evaluations[0].results) else []
    sections = [_section(evaluation, example) for evaluation in evaluations]
    return render("model.html", on=evaluations[0].on, tables=tables, sections=sections, app_address=APP_ADDRESS)


def _section(evaluation: Evaluation, example: str | None) -> dict[str, Any]:
    card, results = evaluation.saved.card, unseen(evaluation.results)
    charts = [curve_chart(name, members) for name, members in card.get("curves", {}).items()]
    section: dict[str, Any] = {
        "name": evaluation.saved.title,
        "facts": _facts(card),
        "charts": charts,
        "breakdowns": [],
        "misses": [],
    }
    if results["step"].count():
        charts.append(calibration_chart(results))
        example = results["step"][0]
        misses = results.filter(pl.col("any_rank").ne_missing(1)).drop_nulls("predicted")
        section["misses"] = misses.sort("confidence", descending=True).head(_MISSES).to_dicts()
        section["breakdowns"] = [table for table in (by_class(results), by_size(results)) if len(table[1]) > 1]
    if example:
        charts += evaluation.model.own_charts(parse_reaction(example))
    return section


def _facts(card: dict[str, Any]) -> dict[str, object]:
    def listed(values: dict[str, Any]) -> str:
        return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in values.items() if value is not None)

    snapshot = card["snapshot"]
    return {
        "Snapshot": f"{snapshot['name']} ({snapshot['hash'][:12]})" if snapshot else "none: it is built in",
        "Started from": card.get("parent") or "scratch",
        "Trained on": f"{card['trained_on']:,} steps, in {card['seconds']:.0f} s",
        "Settings": listed({"seed": card["seed"], **card["settings"]}),
        "Hardware": listed({"device": card["device"], **card.get("hardware", {})}),
        "Versions": listed(card["versions"]),
    } | {name.capitalize(): value for name, value in card.get("notes", {}).items()}
