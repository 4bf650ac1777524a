"""Which split each step is in. Related steps stay together, and no step ever changes sides."""

from collections import Counter
from collections.abc import Collection, Sequence

lazy import polars as pl

from ...curate.describe.identity import digest
from ...curate.vocabulary import GENERATED, HELD_OUT_FIRST
from .manifest import Leaks

# A family in more mechanisms than this, such as the proton transfer from hydronium to water, does not tie them
# together, or they would all be one group. Variants of a named reaction, which share their opening steps, are fewer.
MOST_MECHANISMS_TIED = 5
_TRAIN_SHARE, _VAL_SHARE = 0.8, 0.1


def hashed_share(column: str) -> pl.Expr:
    """A number from 0 to 1 that is fixed by a hexadecimal key."""
    return pl.col(column).str.head(8).str.to_integer(base=16) / 2**32


def is_generated() -> pl.Expr:
    return pl.col("origin").eq_missing(GENERATED)


def join_groups(known: pl.DataFrame, mechanisms: Sequence[Collection[int]]) -> pl.DataFrame:
    """Make one `group` of those that a mechanism's steps are in, and mark the steps that are too `common` for that."""
    members = known.filter(pl.col("id").is_in([step for steps in mechanisms for step in steps])).drop_nulls("group")
    family, group = (dict(members.select("id", name).rows()) for name in ("family_key", "group"))
    uses = Counter(key for steps in mechanisms for key in {family[step] for step in steps if step in family})
    common = {key for key, count in uses.items() if count > MOST_MECHANISMS_TIED}
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while (parent := parents.get(key, key)) != key:
            parents[key] = parents.get(parent, parent)
            key = parent
        return key

    for steps in mechanisms:
        roots = {root(group[step]) for step in steps if step in family and family[step] not in common}
        if len(roots) > 1:
            parents |= dict.fromkeys(roots, min(roots))  # the least, so that the order does not matter
    # The least of several keys is no longer a fair draw, and would nearly always fall in `train`.
    joined = {key: digest(root(key)) for key in list(parents)}
    return known.with_columns(pl.col("group").replace(joined), common=pl.col("group").is_in(list(common)))


def assign_splits(steps: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Add `split`. Both frames have `key`, `group`, `given_split` and `frozen`; `known` also has steps left out.

    An earlier snapshot decides first, then the split given at import, then the step's group, then a hash.
    """

    def claimed(by: str, column: pl.Expr, name: str) -> pl.DataFrame:
        claims = known.select(by, column.cast(pl.Enum(HELD_OUT_FIRST)).alias(name)).drop_nulls()
        return claims.group_by(by).agg(pl.col(name).min().cast(pl.String))

    share = hashed_share("group")
    by_hash = (
        pl.when(pl.col("common") | (share < _TRAIN_SHARE))
        .then(pl.lit("train"))
        .when(share < _TRAIN_SHARE + _VAL_SHARE)
        .then(pl.lit("val"))
        .otherwise(pl.lit("test"))
    )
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


def leak_report(steps: pl.DataFrame) -> Leaks:
    """For each held-out split, how many steps have a relative of each kind in `train`."""

    def keys(split: str, name: str) -> pl.DataFrame:
        return steps.select(pl.col(name).filter(pl.col("split") == split).alias("key"))

    return {
        split: {
            kind: len(keys(split, ours).join(keys("train", theirs), "key", "semi"))
            for kind, (ours, theirs) in LEAKS.items()
        }
        for split in ("val", "test")
        if (steps["split"] == split).any()
    }
