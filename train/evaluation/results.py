"""A model's result on each step, from the reactants alone, and the figures that sum them up."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from ...curate.describe.labels import labelled_atom
from ...curate.molecules.smiles import molecules_of
from ...curate.steps.step import OverallReaction, Reaction, Step, parse_reaction
from ..data_split import keys_seen_by
from ..families import reaction_key
from ..mechanistic.model import MechanisticModel
from ..mechanistic.sites import SiteScores, labelled_sites, site_classes
from ..model import Model, Proposal
from .matching import rank_of

TOP_K = (1, 3, 5, 10)
TOP_SITES = (1, 2, 3, 4, 5, 10, 20)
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
            result = _result(parsed[i], proposals[i], outcomes.get(row["reactants_key"], ()))
            result |= {"seconds": seconds, "site_rank": scores and _site_rank(parsed[i], row, scores[i])}
            results.append(result | {name: values[i] for name, values in extras.items()})
        report(len(results) / len(usable))
    judged = pl.concat(
        [usable.hstack(pl.DataFrame(results, _COLUMNS)), steps.filter(pl.col("step").is_null())], how="diagonal"
    )
    seen = keys_seen_by(model, trained)
    return judged.with_columns(
        seen=pl.col("change").is_in(pl.Series(seen).implode()).fill_null(False),
        leak=pl.col("change").abs().is_in(pl.Series(np.abs(seen)).implode()).fill_null(False),
    )


def _result(step: Reaction, proposals: list[Proposal], outcomes: list[str]) -> dict[str, Any]:
    products = [proposal.products for proposal in proposals]
    ranks = [rank_of(recorded, products) for recorded in (step, *map(parse_reaction, outcomes))]
    return {
        "change": reaction_key(step),
        "rank": ranks[0],
        "any_rank": min(filter(None, ranks), default=None),
        "proposed": len(proposals),
        "atoms": _size(step),
        "confidence": proposals[0].probability if proposals else 0,
        "probability": proposals[ranks[0] - 1].probability if ranks[0] else 0,
        "predicted": proposals[0].step if proposals else None,
    }


def _size(step: Reaction) -> int:
    """In heavy atoms: the whole mixture's, or for an overall reaction the largest reactant's."""
    if isinstance(step, OverallReaction):
        return max(int(part.GetNumHeavyAtoms()) for part, _ in molecules_of(step.reactant_mol))
    return int(step.reactant_mol.GetNumHeavyAtoms())


def _site_rank(step: Reaction, row: dict[str, Any], scores: SiteScores) -> int | None:
    """The least N for which the labelled source and sink are both in the top N. A tie counts against the model."""
    source, sink = labelled_atom(row["source"]), labelled_atom(row["sink"])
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


def figures(all_results: pl.DataFrame) -> dict[str, Any]:
    """Steps that were trained on count under `trained_on`, and nowhere else."""

    def top(frame: pl.DataFrame, column: str = "rank", ks: tuple[int, ...] = TOP_K) -> dict[str, Any]:
        return {"steps": len(frame), **frame.select(within(column, k) for k in ks).row(0, named=True)}

    results = unseen(all_results)
    gap = (pl.col("confidence") - pl.col("top1")).abs()
    means = {name: results[name].mean() for name in ("seconds", "tanimoto", "invalid", "cross_entropy")}
    return top(results) | {
        "recovered": results["rank"].is_not_null().mean(),
        "reciprocal_rank": (1 / results["rank"]).fill_null(0).mean(),
        "probability": results["probability"].fill_null(0).mean(),
        "proposed": results["proposed"].sum(),
        "calibration_error": calibration(results).select((gap * pl.col("len")).sum() / len(results)).item()
        if len(results)
        else None,
        **{name: mean for name, mean in means.items() if mean is not None},
        "trained_on": top(all_results.filter("seen")),
        "leak_free": top(results.filter(~pl.col("leak"))),
        "any_outcome": top(results, "any_rank"),
        "sites": top(results, "site_rank", TOP_SITES) if results["site_rank"].count() else None,
    }
