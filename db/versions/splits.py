"""Which split each step is in. Related steps stay together, and no step ever changes sides."""

from enum import StrEnum
from typing import Any

import polars as pl

from ...curate.rows import origin_mark
from ...curate.vocabulary import GENERATED, HELD_OUT_FIRST

_ORDERED = pl.Enum(HELD_OUT_FIRST)


class Scheme(StrEnum):
    FAMILY = "family"  # a step with its duplicates, spectator variants, resonance forms and reverse
    SCAFFOLD = "scaffold"  # families that share a ring skeleton


def hashed_share(column: str) -> pl.Expr:
    """A number from 0 to 1 that is fixed by a hexadecimal key."""
    return pl.col(column).str.head(8).str.to_integer(base=16) / 2**32


def has_origin(origin: str) -> pl.Expr:
    return pl.col("metadata").str.contains(origin_mark(origin), literal=True)


def is_generated() -> pl.Expr:
    return has_origin(GENERATED)


def assign_splits(steps: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Add `split`. Both frames have `key`, `group`, `given_split` and `frozen`; `known` also has steps left out.

    An earlier snapshot decides first, then the split given at import, then the step's group, then a hash.
    """

    def claimed(by: str, column: pl.Expr, name: str) -> pl.DataFrame:
        claims = known.select(by, column.cast(_ORDERED).alias(name)).drop_nulls()
        return claims.group_by(by).agg(pl.col(name).min().cast(pl.String))

    share = hashed_share("group")
    by_hash = pl.when(share < 0.8).then(pl.lit("train")).when(share < 0.9).then(pl.lit("val")).otherwise(pl.lit("test"))
    return (
        steps.join(claimed("key", pl.col("frozen"), "twin_frozen"), "key", "left", maintain_order="left")
        .join(claimed("key", pl.col("given_split"), "twin_given"), "key", "left", maintain_order="left")
        .join(
            claimed("group", pl.coalesce("frozen", "given_split"), "inherited"), "group", "left", maintain_order="left"
        )
        .with_columns(split=pl.coalesce("frozen", "twin_frozen", "twin_given", "inherited", by_hash))
        .drop("twin_frozen", "twin_given", "inherited")
    )


LEAKS = {
    "exact": ("key", "key"),
    "spectators": ("core_key", "core_key"),
    "transformation": ("resonance_key", "resonance_key"),
    "reverse": ("reverse_key", "transformation_key"),
    "any": ("family_key", "family_key"),
}


def leak_report(steps: pl.DataFrame) -> dict[str, Any]:
    """For each held-out split, how many steps have a relative of each kind in `train`."""
    train = steps.filter(split="train")
    return {
        split: {
            kind: len(held_out.select(ours).join(train.select(theirs), left_on=ours, right_on=theirs, how="semi"))
            for kind, (ours, theirs) in LEAKS.items()
        }
        for split in ("val", "test")
        if len(held_out := steps.filter(split=split))
    }
