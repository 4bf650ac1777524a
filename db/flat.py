"""Steps' sources, tags and places in mechanisms, as the flat fields that snapshots and exports hold."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

lazy import polars as pl

from ..curate.mechanisms.numbering import unused_name
from ..curate.metadata import INCOMPLETE_MECHANISM, Fields, MechanismPlace, flat_rows, metadata_text
from .store import Connection, among, fetch_frame, fetch_rows
from .tables import LIVE_MECHANISMS, SOURCE_FIELD_COLUMNS, source_fields


@dataclass(frozen=True)
class Outline:
    """A mechanism without its chemistry."""

    id: int
    about: MechanismPlace  # with no number
    steps: tuple[int, ...]
    numbers: tuple[str, ...]
    is_whole: bool = True

    def fields_at(self, number: str) -> Fields:
        if self.is_whole:
            return self.about.fields() | {"step_number": number}
        return {INCOMPLETE_MECHANISM: self.about.name}


def read_outlines(connection: Connection) -> list[Outline]:
    """Each under a name of its own, even if an undo has brought back one whose name had been given to another."""
    sql = f"""
        SELECT id, name, step_ids, numbers, overall, conditions, citation, tags FROM {LIVE_MECHANISMS}
        LEFT JOIN (SELECT mechanism_id AS id, list(tag ORDER BY tags.id) AS tags FROM tags WHERE NOT removed GROUP BY 1)
        USING (id) ORDER BY id"""
    outlines, names = [], set[str]()
    for row in fetch_rows(connection, sql):
        name, tags = unused_name(row["name"], names), tuple(dict.fromkeys(row["tags"] or ()))
        names.add(name)
        about = MechanismPlace(name, None, row["overall"], row["conditions"], row["citation"], tags)
        outlines.append(Outline(row["id"], about, tuple(row["step_ids"]), tuple(row["numbers"])))
    return outlines


def read_sources(connection: Connection, steps: Collection[int] | None) -> pl.DataFrame:
    """`id` is the step's, and `fields` is JSON."""
    own = f"NOT removed AND step_id IS NOT NULL AND {among(connection, 'step_id', steps)}"
    # Whole files often say the same of every step, so each distinct set of fields is read and spelled once.
    columns = ", ".join(SOURCE_FIELD_COLUMNS)
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE source_texts AS
        SELECT min(id) AS first, {columns} FROM sources WHERE {own} GROUP BY {columns}""")
    same = " AND ".join(f"sources.{name} IS NOT DISTINCT FROM source_texts.{name}" for name in SOURCE_FIELD_COLUMNS)
    sql = f"""
        SELECT id AS number, step_id AS id, mechanism_id, file, line, first FROM sources JOIN source_texts ON {same}
        WHERE {own}"""
    sources, distinct = fetch_frame(connection, sql).sort("number"), fetch_frame(connection, "FROM source_texts")
    fields = pl.Series([metadata_text(source_fields(row)) for row in distinct.iter_rows(named=True)], dtype=pl.String)
    described = distinct.select("first", "licence", "origin", fields=fields)
    return sources.join(described, "first", maintain_order="left").drop("number", "first")


def read_tags(connection: Connection, steps: Collection[int] | None) -> pl.DataFrame:
    own = among(connection, "step_id", steps)
    return fetch_frame(connection, f"SELECT step_id AS id, tag FROM tags WHERE NOT removed AND {own} ORDER BY tags.id")


def read_flat_fields(connection: Connection, steps: Collection[int]) -> pl.DataFrame:
    return flat_fields(read_sources(connection, steps), read_tags(connection, steps), read_outlines(connection))


def flat_fields(sources: pl.DataFrame, tags: pl.DataFrame, outlines: Collection[Outline]) -> pl.DataFrame:
    """For each step: its first source's `file` and `line`, its first row's `metadata`, and any `other_places`."""
    places: dict[int, list[tuple[int, Fields]]] = defaultdict(list)
    for outline in sorted(outlines, key=lambda outline: (not outline.is_whole, outline.about.name)):
        for step, number in zip(outline.steps, outline.numbers, strict=True):
            # A further row for an incomplete mechanism would come back as a further source, and change the hash.
            if outline.is_whole or not places[step]:
                places[step].append((outline.id, outline.fields_at(number)))
    tagged: Mapping[int, list[str]] = dict(tags.group_by("id").agg(pl.col("tag").unique(maintain_order=True)).rows())
    is_plain = pl.col("id").is_unique() & ~pl.col("id").is_in([*places, *tagged])
    supplied: dict[int, list[tuple[int | None, Fields]]] = defaultdict(list)
    for row in sources.filter(~is_plain).iter_rows(named=True):
        supplied[row["id"]].append((row["mechanism_id"], json.loads(row["fields"])))
    rows = []
    for step, own in supplied.items():
        first, *others = map(metadata_text, flat_rows(own, tagged.get(step, ()), places.get(step, ())))
        rows.append((step, first, others or None))
    first_sources = sources.filter(pl.col("id").is_first_distinct()).select("id", "file", "line", "fields")
    schema = pl.Schema({"id": pl.Int64(), "metadata": pl.String(), "other_places": pl.List(pl.String)})
    joined = first_sources.join(pl.DataFrame(rows, schema, orient="row"), "id", "left", maintain_order="left")
    return joined.with_columns(pl.coalesce("metadata", "fields")).drop("fields")
