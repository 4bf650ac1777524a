"""Which of a snapshot's steps a model learns from, stops by and is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from ..curate.describe.identity import digest
from ..curate.errors import CurlyarrowError
from ..curate.vocabulary import Mode
from ..db.versions.snapshot import find_snapshot
from ..db.versions.splits import hashed_share, is_generated
from .families import step_keys
from .model import SEEN, Model
from .registry import SavedModel

if TYPE_CHECKING:  # as the type of a field, a lazy import would load at once
    from polars import DataFrame

SCORED_COLUMNS = ("id", "step", "source", "sink", "mode", "reaction_type", "key", "family_key", "reactants_key")
_HELD_OUT_SHARE = 0.05
_MAX_SCORED = 5_000  # enough for an error of about half a point
# Steps for early stopping: fewer than the least say nothing, and more than the most are wasted.
_FEWEST_STOPPING, _USUAL_STOPPING, _MOST_STOPPING = 15, 40, 1500
_LARGEST_STOPPING_SHARE = 0.12  # that a small dataset can spare


@dataclass(frozen=True)
class DataSplit:
    train: DataFrame
    scored: DataFrame
    scored_on: str

    @classmethod
    def of(cls, steps: pl.DataFrame, modes: Sequence[str]) -> DataSplit:
        """`test` is left for a final `evaluate`."""
        steps, group = steps.filter(pl.col("mode").is_in(list(map(str, modes)))), _group_column(steps)
        train, scored, name = steps.filter(split="train"), steps.filter(split="val"), "val"
        if not len(scored):
            scored = train.filter(hashed_share(group) < _HELD_OUT_SHARE, ~is_generated())
            train, name = train.join(scored, group, how="anti"), "held out from train"
        return cls(train, scored.sort("key").head(_MAX_SCORED).select(SCORED_COLUMNS), name)


def _group_column(steps: pl.DataFrame) -> str:
    """Related steps share a value in it. Snapshots of format 1 know of families only."""
    return "group" if "group" in steps.columns else "family_key"


def split_off_stopping(train: pl.DataFrame, share: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The steps to fit, and whole groups to stop by. Generated steps are too easy to calibrate on."""
    group = _group_column(train)
    eligible = train.filter(~is_generated() | (pl.col("mode") == Mode.OVERALL.value))
    spare = min(_USUAL_STOPPING, _LARGEST_STOPPING_SHARE * len(eligible))
    wanted = min(max(share * len(eligible), spare), _MOST_STOPPING)
    if wanted < _FEWEST_STOPPING:
        return train, train.clear()
    # The splits go by the key itself, so the order here must come from another hash.
    order = pl.col(group).map_elements(partial(digest, "early stopping"), pl.String)
    groups = eligible.group_by(group).len().filter(pl.col("len") <= wanted).sort(order)
    chosen = groups.filter(pl.col("len").cum_sum() - pl.col("len") < wanted)
    return train.join(chosen, group, how="anti"), eligible.join(chosen, group, how="semi")


def training_steps(model: SavedModel, snapshots: Path) -> pl.DataFrame:
    """None are known of the built-in model, or of one that was copied in from another project."""
    none = pl.DataFrame(schema=dict.fromkeys(SCORED_COLUMNS, pl.String))
    if not model.card["snapshot"]:
        return none
    try:
        steps = find_snapshot(snapshots, model.card["snapshot"]["hash"]).steps()
    except CurlyarrowError:
        return none
    return left_by_ablation(DataSplit.of(steps, model.modes).train, model.without)


def keys_seen_by(model: Model, train: pl.DataFrame) -> NDArray[np.int64]:
    """The `step_keys` of all that a model has learnt from. `train` stands in for one that has no record of them."""
    return model.tables[SEEN].numpy() if SEEN in model.tables else step_keys(train["step"])


def left_by_ablation(train: pl.DataFrame, without: str | None) -> pl.DataFrame:
    return train.filter(is_generated() == (without == "real")) if without in ("real", "generated") else train
