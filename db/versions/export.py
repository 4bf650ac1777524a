"""A snapshot as a file."""

import json
from dataclasses import dataclass
from pathlib import Path

lazy import polars as pl

from ...curate.errors import ConflictError, InvalidError
from ...curate.formats.atomic import atomic_write
from ...curate.formats.write import format_of, write_steps
from ...curate.metadata import as_incomplete, metadata_text
from ...curate.vocabulary import Format, Mode, Split
from .card import dataset_card
from .snapshot import Snapshot, mechanisms_in, with_a_row_per_place


@dataclass(frozen=True)
class Exported:
    steps: int = 0  # none for a dataset card
    left_out: int = 0  # steps that the format cannot hold
    incomplete: tuple[str, ...] = ()  # mechanisms of which only some steps are in the file, and so not as mechanisms


def export(
    snapshot: Snapshot,
    path: Path,
    form: Format | None = None,
    split: Split | None = None,
    mode: Mode | None = None,
    overwrite: bool = False,
) -> Exported:
    """A `.md` file gets the dataset card."""
    if path.suffix.lower() == ".md" and not form:
        if split or mode:
            raise InvalidError("A dataset card describes the whole snapshot, and not one split or mode.")
        with atomic_write(path, overwrite) as draft:
            draft.write_text(dataset_card(snapshot), "utf-8")
        return Exported()
    form, rows = form or format_of(path), in_reading_order(snapshot.steps())
    wanted = {name: value.value for name, value in (("split", split), ("mode", mode)) if value}
    incomplete = list(snapshot.manifest.get("mechanisms", {}).get("incomplete", ()))
    if wanted:
        rows, cut = _part(rows, pl.all_horizontal(pl.col(name) == value for name, value in wanted.items()))
        incomplete += cut
    if not len(rows):
        raise ConflictError(f"{snapshot.name} has no {' '.join(wanted.values())} steps: choose another split or mode.")
    written = write_steps(rows, path, form, overwrite)
    return Exported(written, rows["id"].n_unique() - written, tuple(incomplete))


def in_reading_order(steps: pl.DataFrame) -> pl.DataFrame:
    """Flat rows by step number, but with each `mechanism` together and in order, where its first step would be."""
    places = [
        (step, metadata, mechanism.about.name, min(mechanism.steps), position)
        for mechanism in mechanisms_in(steps)
        for position, (step, metadata) in enumerate(zip(mechanism.steps, mechanism.rows, strict=True))
    ]
    schema = {"id": pl.Int64, "metadata": pl.String, "mechanism": pl.String, "start": pl.Int64, "position": pl.Int64}
    rows = with_a_row_per_place(steps).join(
        pl.DataFrame(places, schema, orient="row").unique(["id", "metadata"]), ["id", "metadata"], "left"
    )
    return rows.sort(pl.coalesce("start", "id"), "mechanism", "position", "metadata").drop("start", "position")


def _part(rows: pl.DataFrame, wanted: pl.Expr) -> tuple[pl.DataFrame, list[str]]:
    """The wanted rows, and the names of the mechanisms that this cuts through."""
    is_cut = pl.col("mechanism").is_not_null() & ~wanted.all().over("mechanism")
    rows = rows.with_columns(is_cut=is_cut).filter(wanted)
    cut = rows.filter("is_cut")
    marked = {text: metadata_text(as_incomplete(json.loads(text))) for text in cut["metadata"]}
    return rows.with_columns(pl.col("metadata").replace(marked)), cut["mechanism"].unique(maintain_order=True).to_list()
