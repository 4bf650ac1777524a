"""The stored steps that a model which never saw them finds least likely."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

lazy import polars as pl

from ..curate.errors import ConflictError
from ..curate.formats.atomic import atomic_write
from ..curate.formats.write import write_parquet
from ..db.versions.snapshot import Snapshot
from ..db.versions.splits import hashed_share, is_generated
from .model import Model, Report
from .presets import Run
from .registry import builtin_model, model_class
lazy from .prediction import score
lazy from .retrain import MIN_STEPS, Trainer

_FILE = "suspects.parquet"
_FOLDS = 3
_BUCKETS = 999  # the splits take ranges of the same hash, so each fold takes every third of many small ranges


def find_suspects(
    snapshot: Snapshot, models: Path, cache: Path, run: Run, report: Report, fine_tune: bool = False
) -> pl.DataFrame:
    """By the built-in model or, with `fine_tune`, each third of the families by a model that has learnt the rest."""
    steps = snapshot.steps().filter(pl.col("mode").is_in(list(map(str, run.modes))))
    if not len(real := steps.filter(~is_generated())):
        raise ConflictError(f"{snapshot.name} has no elementary step to judge.")
    if fine_tune:
        parts = [_by_the_rest(steps, fold, models, cache, run, report) for fold in range(_FOLDS)]
    else:
        parts = [_scored(builtin_model().load(run.device), real, partial(report, "Scoring"))]
    if (earlier := read_suspects(models)) is not None:
        parts.append(earlier.filter(~pl.col("mode").is_in(list(map(str, run.modes)))))
    suspects = pl.concat(parts).sort("probability", "id")
    models.mkdir(exist_ok=True)
    with atomic_write(models / _FILE, overwrite=True) as draft:
        write_parquet(suspects, draft)
    return suspects


def _by_the_rest(steps: pl.DataFrame, fold: int, models: Path, cache: Path, run: Run, report: Report) -> pl.DataFrame:
    def report_fold(stage: str, done: float) -> None:
        report(f"{stage}, fold {fold + 1} of {_FOLDS}", done)

    in_fold = (hashed_share("family_key") * _BUCKETS).cast(pl.Int32) % _FOLDS == fold
    train, scored, model = steps.filter(~in_fold, split="train"), steps.filter(in_fold, ~is_generated()), None
    if len(train) >= MIN_STEPS:
        with Trainer(models, cache, run, report_fold).training_set(train, scored, run.schedule) as data:
            model = model_class(run.model).train(data)
    return _scored(model or builtin_model().load(run.device), scored, partial(report_fold, "Scoring"))


def _scored(model: Model, steps: pl.DataFrame, report: Callable[[float], None]) -> pl.DataFrame:
    scores = score(model, steps["step"].to_list(), report)
    found = [(p, instead and instead.step, instead and instead.probability) for p, instead, _ in scores]
    types = {"probability": pl.Float64, "instead": pl.String, "instead_probability": pl.Float64}
    return steps.select("id", "step", "mode").hstack(pl.DataFrame(found, types, orient="row"))


def read_suspects(models: Path) -> pl.DataFrame | None:
    """From the latest search, the least likely first."""
    return pl.read_parquet(models / _FILE, glob=False) if (models / _FILE).exists() else None
