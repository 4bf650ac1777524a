"""A model's result on each step, from the reactants alone, and the figures that sum them up."""

import time
from collections.abc import Callable
from typing import Final, NamedTuple, cast

import numpy as np
import polars as pl

from ...curate.describe.labels import labelled_atom
from ...curate.molecules.smiles import molecules_of
from ...curate.steps.step import OverallReaction, Reaction, Step, parse_reaction
from ..card import Accuracy, Figures
from ..data_split import keys_seen_by
from ..families import reaction_key
from ..mechanistic.model import MechanisticModel
from ..mechanistic.sites import SiteScores, labelled_sites, site_classes
from ..model import Model, Proposal
from .matching import rank_of

TOP_K = (1, 3, 5, 10)
TOP_SITES = (1, 2, 3, 4, 5, 10, 20)
_MEASURED_BY_SOME: Final = ("seconds", "tanimoto", "invalid", "cross_entropy")
_CHUNK = 128
_COLUMNS = {
    **dict.fromkeys(("rank", "any_rank", "site_rank", "proposed", "atoms"), pl.Int64),
    **dict.fromkeys(("confidence", "probability", "seconds", "tanimoto", "invalid", "cross_entropy"), pl.Float64),
    "predicted": pl.String,
    "change": pl.Int64,
}


def evaluate_steps(
    model: Model, steps: pl.DataFrame, trained: pl.DataFrame, report: Callable[[float], None], sites: bool = True
) -> pl.DataFrame:
    """`steps` with their results. A row without a `step` counts as a miss.

    `trained` are the model's training steps, which tell the other outcomes of the same reactants.
    `seen` marks the steps that the model has learnt from, and `leak` their reverses too.
    """
    recorded = pl.concat([frame.select("reactants_key", "step") for frame in (steps, trained)]).drop_nulls()
    recorded = recorded.filter(pl.col("reactants_key").is_duplicated()).join(steps, "reactants_key", how="semi")
    outcomes = dict(recorded.group_by("reactants_key").agg("step").iter_rows())
    usable, results = steps.drop_nulls("step"), []
    for chunk in usable.iter_slices(_CHUNK):
        parsed = list(map(parse_reaction, chunk["step"]))
        mixtures = [step.mixture for step in parsed]
        started = time.perf_counter()
        proposals = model.propose(mixtures, model.listed)
        seconds = (time.perf_counter() - started) / len(chunk)
        scores = model.sites(mixtures, proposals) if sites and isinstance(model, MechanisticModel) else None
        extras = model.own_measures(parsed, proposals)
        for i, row in enumerate(chunk.iter_rows(named=True)):
            result = _result(parsed[i], proposals[i], outcomes.get(row["reactants_key"], ()))._asdict()
            result |= {
                "seconds": seconds,
                "site_rank": scores and _site_rank(parsed[i], row["source"], row["sink"], scores[i]),
            }
            results.append(result | {name: values[i] for name, values in extras.items()})
        report(len(results) / len(usable))
    evaluated = pl.concat(
        [usable.hstack(pl.DataFrame(results, _COLUMNS)), steps.filter(pl.col("step").is_null())], how="diagonal"
    )
    seen = keys_seen_by(model, trained)
    return evaluated.with_columns(
        seen=pl.col("change").is_in(pl.Series(seen).implode()).fill_null(False),
        leak=pl.col("change").abs().is_in(pl.Series(np.abs(seen)).implode()).fill_null(False),
    )


class _Result(NamedTuple):
    change: int  # the step's `reaction_key`
    rank: int | None  # of the recorded products
    any_rank: int | None  # of any that are recorded for these reactants
    proposed: int
    atoms: int
    confidence: float  # in the first prediction
    probability: float  # of the recorded products
    predicted: str | None


def _result(step: Reaction, proposals: list[Proposal], outcomes: list[str]) -> _Result:
    products = [proposal.products for proposal in proposals]
    ranks = [rank_of(recorded, products) for recorded in (step, *map(parse_reaction, outcomes))]
    return _Result(
        change=reaction_key(step),
        rank=ranks[0],
        any_rank=min(filter(None, ranks), default=None),
        proposed=len(proposals),
        atoms=_size(step),
        confidence=proposals[0].probability if proposals else 0,
        probability=proposals[ranks[0] - 1].probability if ranks[0] else 0,
        predicted=proposals[0].step if proposals else None,
    )


def _size(step: Reaction) -> int:
    """In heavy atoms: the whole mixture's, or for an overall reaction the largest reactant's."""
    if isinstance(step, OverallReaction):
        return max(int(part.GetNumHeavyAtoms()) for part, _ in molecules_of(step.reactant_mol))
    return int(step.reactant_mol.GetNumHeavyAtoms())


def _site_rank(step: Reaction, source_label: str | None, sink_label: str | None, scores: SiteScores) -> int | None:
    """The least N for which the labelled source and sink are both in the top N. A tie counts against the model."""
    source, sink = labelled_atom(source_label), labelled_atom(sink_label)
    if not isinstance(step, Step) or not source or not sink:
        return None
    classes, ranks = site_classes(step.reactant_mol), []
    for role, site in zip(scores, labelled_sites(step, (source, sink)), strict=True):
        if classes[site] not in role:
            return None
        ranks.append(sum(score >= role[classes[site]] for score in role.values()))
    return max(ranks)


def within(column: str, k: int) -> pl.Expr:
    return (pl.col(column) <= k).fill_null(False).mean().alias(f"top{k}")


def calibration(results: pl.DataFrame) -> pl.DataFrame:
    """The first prediction's mean `confidence` and its `top1` accuracy, in ten bands of confidence."""
    band = (pl.col("confidence") * 10).floor().clip(0, 9).alias("band")
    bands = (
        results.drop_nulls("confidence").group_by(band).agg(pl.col("confidence").mean(), within("rank", 1), pl.len())
    )
    return bands.sort("band")


def unseen(results: pl.DataFrame) -> pl.DataFrame:
    return results.filter(~pl.col("seen"))


def figures(all_results: pl.DataFrame) -> Figures:
    """Steps that were trained on count under `trained_on`, and nowhere else."""
    results = unseen(all_results)
    gap = (pl.col("confidence") - pl.col("top1")).abs()
    found: Figures = {
        **_accuracy(results),  # type: ignore[typeddict-item]  # mypy wants every optional key named beside it
        "recovered": _mean(results["rank"].is_not_null()),
        "reciprocal_rank": _mean((1 / results["rank"]).fill_null(0)),
        "probability": _mean(results["probability"].fill_null(0)),
        "proposed": int(results["proposed"].sum()),
        "calibration_error": None,
        "trained_on": _accuracy(all_results.filter("seen")),
        "leak_free": _accuracy(results.filter(~pl.col("leak"))),
        "any_outcome": _accuracy(results, "any_rank"),
        "sites": None,
    }
    if len(results):
        found["calibration_error"] = calibration(results).select((gap * pl.col("len")).sum() / len(results)).item()
    if results["site_rank"].count():
        shares = results.select(within("site_rank", k) for k in TOP_SITES).row(0, named=True)
        found["sites"] = {"steps": len(results), **shares}
    for name in _MEASURED_BY_SOME:
        if (mean := _mean(results[name])) is not None:
            found[name] = mean
    return found


def _accuracy(results: pl.DataFrame, column: str = "rank") -> Accuracy:
    top1, top3, top5, top10 = results.select(within(column, k) for k in TOP_K).row(0)
    return Accuracy(steps=len(results), top1=top1, top3=top3, top5=top5, top10=top10)


def _mean(values: pl.Series) -> float | None:
    return cast(float | None, values.mean())
