"""Adding records to the store."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import polars as pl

from ..curate.record import Record
from ..curate.rows import Row, assessed_rows, to_frame
from ..curate.vocabulary import Mode
from .history import Change, record_change, write_revisions
from .project import Project
from .store import Connection, fetch_value

_BATCH = 2_000  # one turn at the store: short enough that a reviewer hardly waits


@dataclass
class ImportSummary:
    added: int = 0
    skipped: int = 0  # already stored, word for word
    errors: int = 0
    warnings: int = 0
    inferred: int = 0
    overall: int = 0  # records, new or not, that were read as overall reactions
    split_set: int = 0  # skipped steps that had no split and took the one given
    split_kept: int = 0  # skipped steps that stay in another split than the one given
    codes: Counter[str] = field(default_factory=Counter)
    change: int | None = None

    @property
    def level(self) -> str:
        """What the records were taken for."""
        if self.overall in (0, self.added + self.skipped):
            return "overall reactions" if self.overall else "elementary steps"
        return f"overall reactions ({self.overall:,}) and elementary steps"


def import_records(
    project: Project, records: Iterable[Record], change: Change, each: Callable[[Row], None] = lambda row: None
) -> ImportSummary:
    """Each batch is its own transaction, so an interrupted import keeps what it has added and a rerun ends the job.

    `each` is told what became of every record, once that is safely stored.
    """
    return import_rows(project, assessed_rows(records, project.rules), change, each)


def import_rows(
    project: Project, rows: Iterator[Row], change: Change, each: Callable[[Row], None] = lambda row: None
) -> ImportSummary:
    """For records that have been assessed already, under the project's rules."""
    summary = ImportSummary()
    while batch := list(islice(rows, _BATCH)):
        frame = to_frame(batch)
        with project.store.turn() as connection:
            ids = _store_batch(connection, frame, change, summary)
        for row in batch:
            number, added = ids[row["fingerprint"]]
            ids[row["fingerprint"]] = number, False
            about = {name: row[name] for name in ("file", "line", "step", "key", "core_key", "findings")}
            each({"id": number, "added": added, **about})
    return summary


def _store_batch(
    connection: Connection, batch: pl.DataFrame, change: Change, summary: ImportSummary
) -> dict[str, tuple[int, bool]]:
    """By fingerprint, each step's id and whether it is new."""
    connection.register("batch", batch.select("fingerprint", "given_split"))
    known = connection.sql("""
        SELECT DISTINCT ON (id) id, revision, fingerprint, batch.given_split,
               coalesce((SELECT min(split) FROM splits WHERE splits.id = steps.id), steps.given_split) AS split
        FROM steps JOIN batch USING (fingerprint) WHERE status != 'removed'""").pl()
    new = batch.join(known, "fingerprint", how="anti", maintain_order="left").filter(
        pl.col("fingerprint").is_first_distinct()
    )
    unsplit = known.filter(pl.col("split").is_null() & pl.col("given_split").is_not_null())
    new = new.with_row_index("id", fetch_value(connection, "SELECT coalesce(max(id), 0) + 1 FROM steps"))
    if len(new) or len(unsplit):
        summary.change = summary.change or record_change(connection, change)
        write_revisions(connection, unsplit.select("id", "revision", "given_split"), summary.change)
        connection.register("new", new)
        connection.execute(
            """INSERT INTO steps BY NAME
               SELECT *, 1 AS revision, ? AS change, 'pending' AS status, [] AS kept_distinct FROM new""",
            [summary.change],
        )
    summary.added += len(new)
    summary.skipped += len(batch) - len(new)
    summary.errors += int((new["severity"] == "error").sum())
    summary.warnings += int((new["severity"] == "warning").sum())
    summary.inferred += int(new["inferred"].sum())
    summary.overall += int((batch["mode"] == Mode.OVERALL.value).sum())
    summary.split_set += len(unsplit)
    summary.split_kept += int((known["split"] != known["given_split"]).sum())
    summary.codes.update(code for codes in new["codes"].to_list() for code in set(codes))
    return {
        fingerprint: (number, steps is new)
        for steps in (known, new)
        for fingerprint, number in steps.select("fingerprint", "id").iter_rows()
    }
