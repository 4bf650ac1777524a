"""Which of a snapshot's steps a model learns from, stops by and is scored on."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ..curate.errors import CurlyarrowError
from ..curate.vocabulary import Mode
from ..db.versions.snapshot import find_snapshot
from ..db.versions.splits import hashed_share, is_generated
from .registry import SavedModel

JUDGED_COLUMNS = ("id", "step", "source", "sink", "mode", "reaction_type", "key", "family_key", "reactants_key")
_HELD_OUT_SHARE = 0.05
_MAX_SCORED = 5_000  # enough for an error of about half a point
_CARVED = range(40, 1500)  # steps: fewer say nothing, and more are wasted


@dataclass(frozen=True)
class Division:
    train: pl.DataFrame
    scored: pl.DataFrame
    scored_on: str

    @classmethod
    def of(cls, steps: pl.DataFrame, mode: str) -> "Division":
        """`test` is left for a final `evaluate`."""
        steps = steps.filter(mode=str(mode))
        train, scored, name = steps.filter(split="train"), steps.filter(split="val"), "val"
        if not len(scored):
            scored = train.filter(hashed_share("family_key") < _HELD_OUT_SHARE, ~is_generated())
            train, name = train.join(scored, "family_key", how="anti"), "held out from train"
        return cls(train, scored.sort("key").head(_MAX_SCORED).select(JUDGED_COLUMNS), name)


def carve(train: pl.DataFrame, share: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The steps to fit, and whole families to stop by. Generated steps are too easy to calibrate on."""
    eligible = train.filter(~is_generated() | (pl.col("mode") == Mode.OVERALL.value))
    carved = eligible.filter(hashed_share("family_key") > 1 - min(share, _CARVED.stop / max(len(eligible), 1)))
    if len(carved) < _CARVED.start:
        return train, carved.clear()
    return train.join(carved, "family_key", how="anti"), carved


def steps_seen_by(model: SavedModel, snapshots: Path) -> pl.DataFrame:
    try:
        snapshot = find_snapshot(snapshots, model.card["snapshot"]["hash"])
    except CurlyarrowError:  # the model was copied in from another project
        return pl.DataFrame(schema=dict.fromkeys(JUDGED_COLUMNS, pl.String))
    return left_by_ablation(Division.of(snapshot.steps(), model.card["mode"]).train, model.without)


def left_by_ablation(train: pl.DataFrame, without: str | None) -> pl.DataFrame:
    return train.filter(is_generated() == (without == "real")) if without in ("real", "generated") else train
