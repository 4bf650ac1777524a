"""Making a snapshot from the live store."""

import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import polars as pl

from ...curate.describe.scaffolds import scaffold_key
from ...curate.duplicates import best_first
from ...curate.errors import CurlyarrowError
from ...curate.formats.atomic import atomic_write
from ...curate.formats.write import write_parquet
from ...curate.parallel import map_items
from ...curate.vocabulary import MODEL_MADE
from ..history import require_name
from ..project import Project
from ..rechecking import recheck
from ..store import Connection, fetch_rows
from .benchmarks import recheck_benchmarks
from .snapshot import (
    FORMAT,
    MANIFEST_FILE,
    STEPS_FILE,
    Snapshot,
    check_name,
    content_hash,
    file_hash,
    list_snapshots,
    manifest_seal,
)
from .splits import Scheme, assign_splits, has_origin, is_generated, leak_report

COLUMNS = (
    *("id", "step", "source", "sink", "split", "mode", "orbital_pair", "reaction_type", "key", "core_key"),
    *("family_key", "reactants_key", "status", "inferred", "metadata", "file", "line"),
)
_ALSO_READ = ("severity", "spectators", "kept_distinct", "given_split")
_LEAK_KEYS = ("transformation_key", "reverse_key", "resonance_key")


@dataclass(frozen=True)
class Selection:
    accepted_only: bool = False
    scheme: Scheme = Scheme.FAMILY
    generated: bool = False


@dataclass(frozen=True)
class Contents:
    """What a snapshot made now would hold."""

    steps: pl.DataFrame
    selection: Selection
    store: dict[str, Any]  # the point in the store's history
    curation: dict[str, int]  # what was left out, and why


def current_contents(project: Project, selection: Selection) -> Contents:
    recheck(project)
    recheck_benchmarks(project)
    with project.store.turn() as connection:
        known, store = _read(connection, selection.scheme)
    known = known.with_columns(group=_groups(known, selection.scheme))
    reasons = {
        "rejected": pl.col("status") == "rejected",
        "merged": pl.col("status") == "merged",
        "errors": pl.col("severity").eq_missing("error"),
        "not_accepted": (pl.col("status") != "accepted") & selection.accepted_only,
        "unreviewed_predictions": (pl.col("status") != "accepted") & has_origin(MODEL_MADE),
        "generated": is_generated() & (not selection.generated),
    }
    steps, curation = known.filter(pl.col("status") != "removed"), {}
    for name, reason in reasons.items():
        curation[name], steps = steps.select(reason.sum()).item(), steps.filter(~reason)
    generated, steps, known = steps.filter(is_generated()), steps.filter(~is_generated()), known.filter(~is_generated())

    twins = best_first(steps.filter(pl.col("key").is_duplicated()))
    surplus = twins.filter(~pl.col("key").is_first_distinct() & ~pl.col("kept_distinct").list.contains("exact"))
    steps = steps.filter(~pl.col("id").is_in(surplus["id"].implode()))
    # A step that was undone has no say, unless a snapshot already holds it.
    steps = assign_splits(steps, known.filter((pl.col("status") != "removed") | pl.col("frozen").is_not_null()))
    barred = pl.col("benchmark") & (pl.col("split") == "train")
    curation |= {"exact_duplicates": len(surplus), "benchmark_relatives": steps.select(barred.sum()).item()}
    steps = steps.filter(~barred)
    extra = _for_training(generated, steps)
    curation["generated"] += len(generated) - len(extra)
    return Contents(pl.concat([steps, extra]), selection, store, curation)


def _for_training(generated: pl.DataFrame, real: pl.DataFrame) -> pl.DataFrame:
    """Generated steps only ever join `train`, so one that repeats a real step or is like a held-out one is dropped."""
    held_out = real.filter(pl.col("split") != "train")
    distinct = best_first(generated.filter(~pl.col("benchmark"))).filter(pl.col("key").is_first_distinct())
    new = distinct.join(real, "key", how="anti").join(held_out, "family_key", how="anti")
    return new.with_columns(split=pl.lit("train"), frozen=pl.lit("train"))


def _read(connection: Connection, scheme: Scheme) -> tuple[pl.DataFrame, dict[str, Any]]:
    columns = ", ".join(name for name in (*COLUMNS, *_ALSO_READ, *_LEAK_KEYS) if name != "split")
    steps = f"""
        SELECT {columns}, split AS frozen,
               coalesce(family_key IN (SELECT family_key FROM benchmark_families), false) AS benchmark
        FROM steps LEFT JOIN (SELECT id, split FROM splits WHERE scheme = ?) USING (id)"""
    point = """
        SELECT (FROM project) AS project, (SELECT max(id) FROM changes) AS change, max(id) AS step FROM steps"""
    known = connection.sql(steps, params=[scheme.value]).pl()
    if scheme == Scheme.SCAFFOLD:  # asking for this split sets aside those given at import
        known = known.with_columns(given_split=pl.lit(None, pl.String))
    # A benchmark's relatives are held out if they can be; one that is already in `train` is dropped instead.
    held_out = pl.when(pl.col("benchmark")).then(pl.lit("test"))
    return known.with_columns(pl.coalesce("given_split", held_out)), fetch_rows(connection, point)[0]


def _groups(known: pl.DataFrame, scheme: Scheme) -> pl.Expr:
    if scheme == Scheme.FAMILY:
        return pl.col("family_key")
    families = known.drop_nulls("family_key").sort("step").unique("family_key", keep="first", maintain_order=True)
    scaffolds = list(map_items(scaffold_key, families["step"]))
    by_scaffold = pl.col("family_key").replace_strict(
        families["family_key"], scaffolds, default=None, return_dtype=pl.String
    )
    return pl.coalesce(by_scaffold, "family_key")


def create_snapshot(
    project: Project, name: str | None, author: str, message: str = "", selection: Selection | None = None
) -> Snapshot:
    """With no name, an existing snapshot of the same content is used, or one is named after its hash."""
    require_name(author)
    if name is not None:
        check_name(name)
        if (project.snapshots / name).exists():
            raise CurlyarrowError(f"There is already a snapshot '{name}', and it cannot change: choose another name.")
    contents = _frozen_contents(project, selection or Selection())
    steps, earlier = contents.steps.select(COLUMNS).sort("id"), list_snapshots(project.snapshots)
    digest = content_hash(steps)
    if name is None and (same := [snapshot for snapshot in earlier if snapshot.hash == digest]):
        return same[-1]
    folder = project.snapshots / (name or f"auto-{digest[:8]}")
    project.snapshots.mkdir(exist_ok=True)
    with atomic_write(folder) as draft:
        draft.mkdir()
        write_parquet(steps, draft / STEPS_FILE)
        manifest = {
            "format": FORMAT,
            "hash": digest,
            "file_hash": file_hash(draft / STEPS_FILE),
            "created": datetime.now(UTC).isoformat(),
            "author": author,
            "message": message,
            "parent": {"name": earlier[-1].name, "hash": earlier[-1].hash} if earlier else None,
            "curlyarrow": version("curlyarrow"),
            **_description(contents),
        }
        text = json.dumps(manifest | {"seal": manifest_seal(manifest)}, indent=2, ensure_ascii=False)
        (draft / MANIFEST_FILE).write_text(text + "\n", "utf-8")
    return Snapshot.open(folder)


def _frozen_contents(project: Project, selection: Selection) -> Contents:
    """Record each step's split for good. If another snapshot got in first with other splits, start again from those."""
    while True:
        contents = current_contents(project, selection)
        if not len(contents.steps):
            remedies = {
                "not_accepted": "accept some in `curlyarrow review`",
                "generated": "ask for the generated ones with --generated",
            }
            advice = next((remedy for why, remedy in remedies.items() if contents.curation[why]), "import or mend some")
            raise CurlyarrowError(f"The snapshot would be empty, as no step qualifies: {advice}.")
        fresh = contents.steps.filter(pl.col("frozen").is_null()).select(
            "id", "split", scheme=pl.lit(selection.scheme.value)
        )
        with project.store.turn() as connection:
            connection.register("fresh", fresh)
            if not connection.execute("FROM splits SEMI JOIN fresh USING (id, scheme) LIMIT 1").fetchall():
                connection.execute("INSERT INTO splits BY NAME FROM fresh")
                return contents


def _description(contents: Contents) -> dict[str, Any]:
    steps = contents.steps

    def tally(column: str) -> dict[str, int]:
        return dict(steps.group_by(column).len().sort(column).iter_rows())

    about = [pl.col("metadata").str.json_path_match(f"$.{name}").alias(name) for name in ("licence", "origin")]
    sources = steps.group_by("file", "metadata").len().group_by("file", *about).agg(steps=pl.col("len").sum())
    return {
        "filter": asdict(contents.selection),
        "store": contents.store,
        "counts": {"steps": len(steps), **{name: tally(name) for name in ("split", "mode", "status")}},
        "left_out": contents.curation,
        "sources": sources.sort(pl.all()).to_dicts(),
        "leaks": leak_report(steps),
    }
