"""From a snapshot to saved, evaluated models: one for each mode that has enough steps."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import polars as pl

from ..curate.errors import CurlyarrowError
from ..curate.parallel import map_items
from ..curate.spectators.edit import without_spectators
from ..curate.vocabulary import Mode
from ..db.versions.snapshot import Snapshot
from ..db.versions.splits import hashed_share
from .chain.features import featurise_step
from .chain.model import ChainModel
from .evaluation import top_k_accuracy
from .fitting import choose_device
from .presets import SCHEDULES, Preset
from .registry import KINDS, SavedModel, save_model

MIN_STEPS = 10
_CARVED_SHARE = 0.05
_MAX_SCORED = 5_000  # enough for an error of about half a point

Report = Callable[[str, float], None]  # a stage, and the share of it that is done


@dataclass(frozen=True)
class Run:
    model: str = KINDS[0]
    preset: Preset = Preset.DEFAULT
    seed: int = 0
    device: str = "auto"
    mode: Mode | None = None

    def __post_init__(self) -> None:
        if self.model not in KINDS:
            raise CurlyarrowError(f"There is no kind of model called '{self.model}': choose {' or '.join(KINDS)}.")
        choose_device(self.device)


@dataclass(frozen=True)
class Skipped:
    mode: Mode
    steps: int


def retrain(snapshot: Snapshot, root: Path, run: Run, report: Report) -> Iterator[SavedModel | Skipped]:
    steps = snapshot.steps()
    plans = {mode: _divide(steps.filter(mode=mode.value)) for mode in ([run.mode] if run.mode else Mode)}
    if all(len(train) < MIN_STEPS for train, _, _ in plans.values()):
        kind = f"the mode {run.mode}" if run.mode else "any mode"
        raise CurlyarrowError(
            f"{snapshot.name} has under {MIN_STEPS} training steps of {kind}: import more, and not all as val or test."
        )
    for mode, (train, held_out, scored_on) in plans.items():
        started = time.monotonic()
        model = _fit(train, steps.join(train, "id", how="anti"), mode, run, report)
        if model is None:
            yield Skipped(mode, len(train))
            continue
        scored = held_out.sort("key")["step"].head(_MAX_SCORED).to_list()
        accuracy = top_k_accuracy(model, scored, partial(report, f"Evaluating {mode}")) if scored else None
        card = {
            "model": run.model,
            "mode": mode,
            "snapshot": {"name": snapshot.name, "hash": snapshot.hash},
            "seed": run.seed,
            "settings": {"preset": run.preset, **asdict(SCHEDULES[run.preset])},
            "device": choose_device(run.device).type,
            "versions": {name: version(name) for name in ("curlyarrow", "torch", "rdkit")},
            "trained_on": len(train),
            "evaluation": {"on": scored_on, "steps": len(scored), **accuracy} if accuracy else None,
            "seconds": round(time.monotonic() - started, 1),
        }
        yield save_model(root, model, card)


def _divide(steps: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, str]:
    """Training steps, steps to score on, and what those are. `test` is left for a final `evaluate`."""
    train, val = steps.filter(split="train"), steps.filter(split="val")
    if len(val):
        return train, val, "val"
    carved = hashed_share("family_key") < _CARVED_SHARE
    return train.filter(~carved), train.filter(carved), "held out from train"


def _fit(train: pl.DataFrame, others: pl.DataFrame, mode: Mode, run: Run, report: Report) -> ChainModel | None:
    if len(train) < MIN_STEPS:
        return None
    # A step is also shown without its spectators, unless that is a held-out step.
    with_spectators = train.filter(pl.col("key") != pl.col("core_key")).join(others, "core_key", how="anti")
    texts = [*train["step"].sort(), *map_items(without_spectators, with_spectators["step"].sort())]
    graphs = []
    for done, graph in enumerate(map_items(featurise_step, texts), 1):
        report(f"Featurising {mode}", done / len(texts))
        if graph.paths:
            graphs.append(graph)
    if not graphs:
        return None
    report(f"Training {mode}", 0)
    return ChainModel.train(
        graphs, mode, SCHEDULES[run.preset], choose_device(run.device), run.seed, partial(report, f"Training {mode}")
    )
