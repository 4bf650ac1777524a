"""What a snapshot made now would hold."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

lazy import polars as pl

from ...curate.describe.scaffolds import scaffold_key
from ...curate.parallel import map_items
from ...curate.vocabulary import GENERATED, SplitScheme
from ..derived import why_not_curated
from ..duplicates import BEST_FIRST
from ..flat import Outline, flat_fields, read_outlines, read_sources, read_tags
from ..project import Project
from ..rechecking import recheck
from ..store import Connection, fetch_frame, fetch_rows
from .benchmarks import recheck_benchmarks
from .manifest import Leaks, StorePosition
from .splits import assign_splits, is_generated, join_groups, leak_report

if TYPE_CHECKING:  # as the type of a field, a lazy import would load at once
    from polars import DataFrame

COLUMNS = (
    *("id", "step", "source", "sink", "split", "mode", "orbital_pair", "reaction_type", "key", "core_key"),
    *("family_key", "reactants_key", "status", "inferred", "metadata", "file", "line"),
    *("other_places", "origin", "group", "uid"),
)
REASONS = (
    *("rejected", "merged", "disputed", "errors", "awaiting_a_vote", "not_accepted", "unreviewed_predictions"),
    *("generated", "exact_duplicates", "benchmark_relatives"),
)
# Choosing and splitting the steps copies their rows several times, so the other columns wait on disk meanwhile.
_DECIDING = ("id", "hash(key) AS key", "family_key", "origin", "frozen")
_CARRIED = (
    *("id", "uid", "step", "source", "sink", "mode", "orbital_pair", "reaction_type", "key", "core_key"),
    *("reactants_key", "status", "inferred"),
    # These are only compared with one another, and a number takes a fifth of a key's memory.
    *(f"hash({name}) AS {name}" for name in ("transformation_key", "reverse_key", "resonance_key")),
)
_STORE_POSITION = """
    SELECT (FROM project) AS project, max(id) AS change, arg_max(uid, id) AS change_uid,
           (SELECT max(id) FROM steps) AS step
    FROM changes"""


@dataclass(frozen=True)
class SnapshotFilter:
    accepted_only: bool = False
    scheme: SplitScheme = SplitScheme.FAMILY
    generated: bool = False


@dataclass(frozen=True)
class Contents:
    steps: DataFrame  # has `COLUMNS`
    sources: DataFrame  # of those steps, and of the exact duplicates that they stand for
    mechanisms: list[Outline]  # those with any step here
    store: StorePosition
    left_out: dict[str, int]  # by reason
    leaks: Leaks


def current_contents(project: Project, selection: SnapshotFilter) -> Contents:
    recheck(project)
    recheck_benchmarks(project)
    with TemporaryDirectory(prefix="curlyarrow-") as folder:
        spool = Path(folder, "carried.parquet")
        with project.store.transaction() as connection:
            known = _read_steps(connection, selection)
            store = cast(StorePosition, fetch_rows(connection, _STORE_POSITION)[0])
            sources, tags = read_sources(connection, None), read_tags(connection, None)
            outlines = read_outlines(connection)
            connection.sql(f"SELECT {', '.join(_CARRIED)} FROM steps").to_parquet(str(spool))
        carried = pl.scan_parquet(spool, glob=False)
        keepers = dict(known.filter(pl.col("keeper") != pl.col("id")).select("id", "keeper").rows())
        outlines = [replace(outline, steps=tuple(keepers.get(n, n) for n in outline.steps)) for outline in outlines]
        chosen, left_out = _choose(known.with_columns(group=_groups(known, carried, selection.scheme)), outlines)
        del known
        sources, tags = (_of_chosen(table, keepers, chosen) for table in (sources, tags))
        mechanisms = _present(outlines, chosen)
        chosen = chosen.hstack(flat_fields(sources, tags, mechanisms).sort("id").drop("id"))
        steps = carried.filter(pl.col("id").is_in(chosen["id"].implode())).collect()
    steps = (steps if steps["id"].is_sorted() else steps.sort("id")).hstack(chosen.drop("id"))
    return Contents(steps.select(COLUMNS), sources, mechanisms, store, left_out, leak_report(steps))


def _of_chosen(rows: pl.DataFrame, keepers: dict[int, int], chosen: pl.DataFrame) -> pl.DataFrame:
    """The rows of the chosen steps, with those of the exact duplicates that they stand for."""
    return rows.with_columns(pl.col("id").replace(keepers)).filter(pl.col("id").is_in(chosen["id"].implode()))


def _read_steps(connection: Connection, selection: SnapshotFilter) -> pl.DataFrame:
    """Each step, with the `reason` that it is left out, if any, and the `keeper` among its exact duplicates."""
    reason = why_not_curated(selection.accepted_only, selection.generated)
    # Asking for a split by scaffold sets aside those given at import.
    given = "given_split" if selection.scheme == SplitScheme.FAMILY else "NULL"
    sql = f"""
        WITH twins AS (
            SELECT id, first(id) OVER (PARTITION BY key ORDER BY {BEST_FIRST}) AS best FROM steps
            WHERE {reason} IS NULL AND key IN (SELECT key FROM steps GROUP BY key HAVING count(*) > 1))
        SELECT {", ".join(_DECIDING)},
               if(list_contains(kept_distinct, 'exact') AND origin IS DISTINCT FROM '{GENERATED}',
                  id, coalesce(best, id)) AS keeper,
               coalesce({reason}, CASE WHEN keeper = id THEN NULL WHEN origin = '{GENERATED}' THEN 'generated'
                                       ELSE 'exact_duplicates' END) AS reason,
               locked IS NOT NULL AS benchmark,
               -- A benchmark's relatives are held out if they can be; one that is already in `train` is dropped.
               coalesce({given}, if(benchmark, 'test', NULL)) AS given_split
        FROM steps LEFT JOIN twins USING (id)
        LEFT JOIN (SELECT DISTINCT family_key AS locked FROM locks WHERE NOT removed) ON locked = family_key
        LEFT JOIN (SELECT uid, split AS frozen FROM frozen_splits WHERE scheme = ?) USING (uid)
        -- A step that was undone has no say, unless a snapshot already holds it.
        WHERE status != 'removed' OR frozen IS NOT NULL"""
    return fetch_frame(connection, sql, [selection.scheme.value])


def _choose(known: pl.DataFrame, outlines: list[Outline]) -> tuple[pl.DataFrame, dict[str, int]]:
    left_out = Counter(dict(known.group_by("reason").len().rows()))
    known = join_groups(known, [outline.steps for outline in outlines])
    fit = known.filter(pl.col("reason").is_null())
    real = assign_splits(fit.filter(~is_generated()), known.filter(~is_generated()))
    barred = pl.col("benchmark") & (pl.col("split") == "train")
    left_out["benchmark_relatives"] = real.select(barred.sum()).item()
    real, generated = real.filter(~barred), fit.filter(is_generated())
    # Generated steps only ever join `train`, so one that is like a held-out step is dropped.
    held_out = real.filter(pl.col("split") != "train").select("family_key")
    extra = generated.filter(~pl.col("benchmark")).join(held_out, "family_key", "anti")
    left_out["generated"] += len(generated) - len(extra)
    steps = pl.concat([real, extra.with_columns(split=pl.lit("train"))], rechunk=False)
    chosen = steps.select("id", "split", "family_key", "origin", "group").sort("id")
    return chosen, {reason: left_out[reason] for reason in REASONS}


def _groups(known: pl.DataFrame, carried: pl.LazyFrame, scheme: SplitScheme) -> pl.Expr:
    if scheme == SplitScheme.FAMILY:
        return pl.col("family_key")
    texts = known.drop_nulls("family_key").join(carried.select("id", "step").collect(), "id")
    families = texts.sort("step").unique("family_key", keep="first", maintain_order=True)
    scaffolds = list(map_items(scaffold_key, families["step"]))
    by_scaffold = pl.col("family_key").replace_strict(
        families["family_key"], scaffolds, default=None, return_dtype=pl.String
    )
    return pl.coalesce(by_scaffold, "family_key")


def _present(outlines: list[Outline], steps: pl.DataFrame) -> list[Outline]:
    members = [step for outline in outlines for step in outline.steps]
    held = set(steps["id"].filter(steps["id"].is_in(members)))
    return [
        replace(outline, is_whole=held.issuperset(outline.steps))
        for outline in outlines
        if not held.isdisjoint(outline.steps)
    ]
