"""Models side by side, as rows of text for the terminal and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from ..card import Figures
from ..model import Model
from ..registry import SavedModel
from .results import TOP_K, TOP_SITES, figures, within

TextTable = tuple[list[str], list[list[str]]]  # a header and rows


@dataclass(frozen=True)
class Evaluation:
    saved: SavedModel
    model: Model
    mode: str  # of the steps
    on: str
    results: pl.DataFrame

    @cached_property
    def figures(self) -> Figures:
        return figures(self.results)


_MEASURES = {
    "Steps": ("{:,}", "steps"),
    "Products recovered": ("{:.1%}", "recovered"),
    **{f"Top-{k}": ("{:.1%}", f"top{k}") for k in TOP_K},
    "Mean time (s)": ("{:.3f}", "seconds"),
    "Reactions proposed": ("{:,}", "proposed"),
    "Calibration error": ("{:.3f}", "calibration_error"),
    "Mean Tanimoto similarity": ("{:.3f}", "tanimoto"),
    "Invalid SMILES before filtering": ("{:.1%}", "invalid"),
    "Cross-entropy a token": ("{:.3f}", "cross_entropy"),
    "Steps left out, as trained on": ("{:,}", "trained_on", "steps"),
    "Top-1 on those": ("{:.1%}", "trained_on", "top1"),
    "Leak-free steps": ("{:,}", "leak_free", "steps"),
    **{f"Leak-free top-{k}": ("{:.1%}", "leak_free", f"top{k}") for k in (1, 5)},
    **{f"Any recorded outcome, top-{k}": ("{:.1%}", "any_outcome", f"top{k}") for k in (1, 5)},
}
_SITES = {f"Top-{n}": ("{:.1%}", "sites", f"top{n}") for n in TOP_SITES}


def side_by_side(evaluations: Sequence[Evaluation]) -> list[TextTable]:
    """Tables 1 and 2 of Fooshee et al., with more rows. A measure that no model has is left out."""

    def cell(evaluation: Evaluation, style: str, *path: str) -> str:
        value: Any = evaluation.figures
        for name in path:
            value = value and value.get(name)
        return "" if value is None else style.format(value)

    tables = []
    for title, measures in (("Products", _MEASURES), ("Source and sink both in", _SITES)):
        rows = [[name, *(cell(evaluation, *how) for evaluation in evaluations)] for name, how in measures.items()]
        if rows := [row for row in rows if any(row[1:])]:
            tables.append(([title, *(evaluation.saved.title for evaluation in evaluations)], rows))
    return tables


def by_class(results: pl.DataFrame) -> TextTable:
    named = results.with_columns(group=pl.col("reaction_type").fill_null("other"))
    return _breakdown("Class", named.sort(pl.len().over("group"), "group", descending=[True, False]))


def by_size(results: pl.DataFrame) -> TextTable:
    sized = results.drop_nulls("atoms").sort("atoms")
    width = 10 if sized["atoms"].n_unique() > 25 else 1
    low = pl.col("atoms") // width * width
    name = (
        pl.when(low >= 60).then(pl.lit("60 or more")).otherwise(pl.format("{}–{}", low, low + 9) if width > 1 else low)
    )
    return _breakdown("Heavy atoms", sized.with_columns(group=name))


def _breakdown(title: str, results: pl.DataFrame) -> TextTable:
    own = {"tanimoto": "Tanimoto", "invalid": "Invalid", "cross_entropy": "Cross-entropy"}
    own = {column: name for column, name in own.items() if results[column].count()}
    groups = results.group_by("group", maintain_order=True).agg(
        pl.len(), *(within("rank", k) for k in TOP_K), *(pl.col(column).mean() for column in own)
    )
    style_of = {path[-1]: style for style, *path in _MEASURES.values()}
    styles = ["{}", *(style_of[name] for name in ("steps", *(f"top{k}" for k in TOP_K), *own))]
    rows = [[style.format(value or 0) for style, value in zip(styles, row, strict=True)] for row in groups.iter_rows()]
    return [title, "Steps", *(f"Top-{k}" for k in TOP_K), *own.values()], rows
