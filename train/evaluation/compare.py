"""Saved models on a snapshot's split or on a file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ...curate.errors import NotFoundError, Remedy
from ...curate.rows import AssessedRow
from ...curate.vocabulary import Mode
from ..data_split import SCORED_COLUMNS, training_steps
from ..model import Report
from ..registry import SavedModel, current_by_role, current_models
from .results import evaluate_steps
from .tables import Evaluation


def chosen_models(root: Path, names: Sequence[str]) -> list[SavedModel]:
    """By default every current model."""
    if not names:
        return list(dict.fromkeys(current_by_role(root).values()))
    return list(dict.fromkeys(model for name in names for model in current_models(root, name).values()))


def steps_of_file(rows: Iterable[AssessedRow], mode: Mode | None) -> pl.DataFrame:
    """Every row counts. One with an error has no `step`, and goes with the commonest mode."""
    types = dict.fromkeys((*SCORED_COLUMNS, "severity"), pl.String) | {"id": pl.Int64}
    steps = pl.DataFrame([{name: row.get(name) for name in types} for row in rows], types)
    sound = pl.col("severity").ne_missing("error")
    usual = pl.col("mode").filter(sound).mode().sort().first()
    modes = pl.lit(mode.value) if mode else pl.when(sound).then("mode").otherwise(usual)
    return steps.with_columns(step=pl.when(sound).then("step"), mode=modes).drop("severity")


def evaluate(
    models: Sequence[SavedModel],
    steps: pl.DataFrame,
    on: str,
    snapshots: Path,
    report: Report,
    device: str = "auto",
    threshold: float | None = None,
) -> Iterator[list[Evaluation]]:
    """For each mode, its models' results on the same steps: one that any of them was trained on is `seen` for all."""
    if not len(steps):
        raise NotFoundError(f"There is nothing to score in {on}: choose another split, or give a file.")
    modes = [mode for mode in Mode if mode in steps["mode"] and any(mode in model.modes for model in models)]
    if not modes:
        raise NotFoundError(f"{on} has no sound step of a mode that these models know.", Remedy.LIST_MODELS)
    for mode in modes:
        own, evaluations = steps.filter(mode=mode.value).select(SCORED_COLUMNS), []
        for saved in models:
            if mode in saved.modes:
                model = saved.load(device, threshold)
                results = evaluate_steps(
                    model, own, training_steps(saved, snapshots), partial(report, f"Evaluating {saved.name}")
                )
                evaluations.append(Evaluation(saved, model, mode, on, results))
        seen = np.any([each.results["seen"] for each in evaluations], axis=0)
        yield [replace(each, results=each.results.with_columns(seen=seen)) for each in evaluations]
