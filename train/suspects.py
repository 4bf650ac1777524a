"""The stored steps that a model which never saw them finds least likely."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from ..curate.errors import CurlyarrowError
from ..curate.formats.atomic import atomic_write
from ..curate.formats.write import write_parquet
from ..curate.vocabulary import Mode
from ..db.versions.snapshot import Snapshot
from ..db.versions.splits import hashed_share, is_generated
from .model import Report
from .presets import Run

_FILE = "suspects.parquet"
_FOLDS = 3


def find_suspects(snapshot: Snapshot, models: Path, cache: Path, run: Run, report: Report) -> pl.DataFrame:
    """Each third of the families is scored by a small model that is trained on the rest of `train`."""
    from .prediction import score
    from .registry import model_class
    from .retrain import MIN_STEPS, Trainer

    steps = snapshot.steps().with_columns(fold=(hashed_share("family_key") * 999).cast(pl.Int32) % _FOLDS)
    usual = run.schedule  # shortened, as it is run for every fold
    schedule = replace(usual, epochs=min(usual.epochs, 8), members=min(usual.members, 2), min_updates=300)
    parts = []
    for (mode, fold), scored in (
        steps.filter(~is_generated()).sort("mode", "fold").group_by("mode", "fold", maintain_order=True)
    ):
        train = steps.filter(pl.col("fold") != fold, mode=mode, split="train")
        if mode not in run.modes or len(train) < MIN_STEPS:
            continue

        def in_fold(stage: str, done: float, fold: int = fold) -> None:
            report(f"{stage}, fold {fold + 1} of {_FOLDS}", done)

        with Trainer(models, cache, run, in_fold).training_set(Mode(mode), train, scored, schedule) as data:
            if model := model_class(run.model).train(data):
                scores = score(model, scored["step"].to_list(), partial(in_fold, f"Scoring {mode}"))
                found = [(p, instead and instead.step, instead and instead.probability) for p, instead, _ in scores]
                types = {"probability": pl.Float64, "instead": pl.String, "instead_probability": pl.Float64}
                parts.append(scored.select("id", "step", "mode").hstack(pl.DataFrame(found, types, orient="row")))
    if not parts:
        raise CurlyarrowError(f"{snapshot.name} has too few training steps to judge one by the others: import more.")
    if (earlier := read_suspects(models)) is not None:
        parts.append(earlier.filter(~pl.col("mode").is_in(list(map(str, run.modes)))))
    suspects = pl.concat(parts).sort("probability", "id")
    models.mkdir(exist_ok=True)
    with atomic_write(models / _FILE, overwrite=True) as draft:
        write_parquet(suspects, draft)
    return suspects


def read_suspects(models: Path) -> pl.DataFrame | None:
    """From the latest search, the least likely first."""
    return pl.read_parquet(models / _FILE, glob=False) if (models / _FILE).exists() else None
