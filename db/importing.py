"""Adding records to the store. A record is a source of a step, which is either new or stored already."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count, islice

from ..curate.metadata import Unpacked, unpack
from ..curate.rows import ASSESSED_COLUMNS, AssessedRow, Row
from ..curate.vocabulary import DRAWING_FILES, GENERATED, HELD_OUT_FIRST, MODEL_MADE, Mode, Status
from .mechanisms.placing import Arrival, Placer
from .records import Imported, ImportSummary
from .steps import SAME_SOURCE
from .store import among, fetch_frame, fetch_rows
from .tables import CHEMISTRY_COLUMNS, SOURCES, STEPS, TAGS, chemistry_of, source_columns, source_fingerprint
from .writer import Writer

BATCH_SIZE = 2_000  # one transaction: short enough that a reviewer hardly waits
_COPY_BATCH_SIZE = 50_000


def import_rows(
    writer: Writer, rows: Iterable[AssessedRow], each: Callable[[Imported], None] | None = None, *, drawn: bool = False
) -> ImportSummary:
    """Each batch is its own transaction, so an interrupted import keeps what it has added and a rerun ends the job.

    The rows have been assessed under the project's rules. `each` is told what became of every record, once that is
    safely stored. A record that was imported before stands for its step however that has been edited, unless it
    has been `drawn` afresh.
    """
    importer, remaining = Importer(writer, drawn), iter(rows)
    while batch := list(islice(remaining, BATCH_SIZE)):
        with writer.transaction():
            stored = importer.store(batch)
        if each:
            for imported in stored:
                each(imported)
    importer.copy_repeated_sources()
    importer.summary.change = writer.number
    return importer.summary


@lru_cache(1024)
def _unpacked(metadata: str) -> Unpacked:
    return unpack(json.loads(metadata))


class Importer:
    def __init__(self, writer: Writer, drawn: bool = False) -> None:
        self.writer, self.drawn, self.summary = writer, drawn, ImportSummary()
        self._placer = Placer(writer, self.summary)
        self._repeated: set[int] = set()  # sources that an earlier import of the same file has stored

    def store(self, batch: list[AssessedRow], mechanism: int | None = None) -> list[Imported]:
        """Inside one of the writer's transactions. The records are for `mechanism`, if they name none."""
        fingerprints = list(map(source_fingerprint, batch))
        earlier = self._earlier_sources(fingerprints)
        by_fingerprint, states = self._stored_steps(batch, earlier)
        fresh_ids, stored = count(self.writer.next_id(STEPS)), []
        new_steps: list[Row] = []
        sources: list[Row] = []
        tags: list[Row] = []
        arrivals: list[Arrival] = []
        for row, fingerprint in zip(batch, fingerprints, strict=True):
            said = _unpacked(row["metadata"])
            known = earlier[fingerprint]
            if self.drawn:
                same = by_fingerprint.get(row["fingerprint"]), mechanism
                known = [source for source in known if (source["step_id"], source["mechanism_id"]) == same]
            number = known[0]["step_id"] if known else by_fingerprint.get(row["fingerprint"])
            if number is None:
                number = by_fingerprint[row["fingerprint"]] = next(fresh_ids)
                new_steps.append(_new_step(number, row, said))
                states[number] = {"status": Status.REMOVED, "split": None, "frozen": None}
            added = states[number]["status"] == Status.REMOVED
            moves = self._count(row, states[number], added)
            stored.append(Imported(number, added, Status(states[number]["status"]), row))
            repeats = [source for source in known if source["file"] == row["file"]]
            placed_in = repeats[0]["mechanism_id"] if repeats else mechanism
            where = {"step_id": number, "mechanism_id": placed_in, "file": row["file"], "line": row["line"]}
            where |= {"split": row["given_split"], "fingerprint": fingerprint}
            own = [where | source_columns(fields) for fields in said.sources]
            if said.place:
                arrivals.append(Arrival(said.place, number, row["key"], row["fingerprint"], own, bool(repeats)))
            if repeats and not moves:
                self._repeated.update(source["id"] for source in repeats if source["change"] != self.writer.number)
                continue
            sources += own
            earlier[fingerprint].append(where | {"id": 0, "change": self.writer.record()})
            if not repeats:
                self.summary.new_sources += not added
                tags += [{"step_id": number, "tag": tag} for tag in said.tags]
        self.writer.insert(STEPS, new_steps)
        sources += self._placer.place(arrivals)
        self.writer.insert(SOURCES, sources)
        self.writer.insert(TAGS, tags)
        return stored

    def _earlier_sources(self, fingerprints: list[str]) -> dict[str, list[Row]]:
        connection, found = self.writer.connection, defaultdict(list)
        sql = f"""
            SELECT id, change, step_id, mechanism_id, file, fingerprint FROM sources
            WHERE NOT removed AND {among(connection, "fingerprint", fingerprints)} ORDER BY id"""
        for source in fetch_rows(connection, sql):
            found[source["fingerprint"]].append(source)
        return found

    def _stored_steps(
        self, batch: list[AssessedRow], earlier: dict[str, list[Row]]
    ) -> tuple[dict[str, int], dict[int, Row]]:
        """The step that stands for each fingerprint, and the status and split of every step that the batch meets."""
        connection = self.writer.connection
        sql = f"""
            SELECT fingerprint, coalesce(merged_into, id) FROM steps
            WHERE {among(connection, "fingerprint", [row["fingerprint"] for row in batch])}
            ORDER BY status IN ('removed', 'merged') DESC, id DESC"""
        by_fingerprint = dict(connection.execute(sql).fetchall())  # the last row of each wins
        by_fingerprint = self._in_other_spellings(batch) | by_fingerprint
        met = {*by_fingerprint.values(), *(source["step_id"] for own in earlier.values() for source in own)}
        sql = f"""
            SELECT id, any_value(status) AS status, any_value(given_split) AS split, max(split) AS frozen
            FROM steps LEFT JOIN (FROM frozen_splits WHERE scheme = 'family') USING (uid)
            WHERE {among(connection, "id", met)} GROUP BY id"""
        return by_fingerprint, {row["id"]: row for row in fetch_rows(connection, sql)}

    def _in_other_spellings(self, batch: list[AssessedRow]) -> dict[str, int]:
        """By fingerprint, the stored step for each record whose spelling is nobody's choice."""
        keys = {row["fingerprint"]: row["key"] for row in batch if _is_spelled_by_software(row)}
        if not keys:
            return {}
        sql = f"""
            SELECT key, min(id) FROM steps WHERE {among(self.writer.connection, "key", list(keys.values()))}
            AND status NOT IN ('removed', 'merged') AND severity IS DISTINCT FROM 'error' GROUP BY key"""
        stored = dict(self.writer.connection.execute(sql).fetchall())
        return {fingerprint: stored[key] for fingerprint, key in keys.items() if key in stored}

    def _count(self, row: AssessedRow, state: Row, added: bool) -> bool:
        """Updates the summary and the step's state. Returns whether the record holds the step out further."""
        summary, given = self.summary, row["given_split"]
        summary.overall += row["mode"] == Mode.OVERALL
        order = [*HELD_OUT_FIRST, None]
        moves = order.index(given) < order.index(state["split"])
        if moves:
            state["split"] = given
        if added:
            state["status"] = Status.PENDING
            summary.added += 1
            summary.errors += row["severity"] == "error"
            summary.warnings += row["severity"] == "warning"
            summary.inferred += row["inferred"]
            summary.codes.update(set(row["codes"]))
        else:
            summary.skipped += 1
            summary.skipped_by_status[Status(state["status"])] += 1
            summary.split_set += moves and not state["frozen"]
        summary.split_kept += bool(given) and given != (state["frozen"] or state["split"])
        return moves

    def copy_repeated_sources(self) -> None:
        """If this import changed anything, it also supplies the steps that it skipped, should the first be undone."""
        repeated = iter(sorted(self._repeated) if self.writer.number else ())
        while ids := list(islice(repeated, _COPY_BATCH_SIZE)):
            with self.writer.transaction() as writer:
                own = f"NOT removed AND {among(writer.connection, 'id', ids)}"
                sources = f"""
                    SELECT DISTINCT ON ({", ".join(SAME_SOURCE)}, split, fingerprint) {", ".join(SOURCES.columns)}
                    FROM sources WHERE {own} ORDER BY id"""
                tags = f"""
                    SELECT DISTINCT step_id, tag FROM tags SEMI JOIN (FROM sources WHERE {own}) USING (step_id, change)
                    WHERE NOT removed"""
                writer.insert(TAGS, fetch_frame(writer.connection, tags))
                writer.insert(SOURCES, fetch_frame(writer.connection, sources))


def _is_spelled_by_software(row: AssessedRow) -> bool:
    """A drawing or a model gives a step, but not its maps, or the order of its molecules and arrows."""
    if not row["key"] or row["severity"] == "error":
        return False
    is_drawing = row["file"].lower().removesuffix(".gz").endswith(DRAWING_FILES)
    return is_drawing or _unpacked(row["metadata"]).sources[0].get("origin") == MODEL_MADE


def _new_step(number: int, row: AssessedRow, said: Unpacked) -> Row:
    """With what its first source implies filled in, so that it need not be updated or checked again at once."""
    fields = said.sources[0]
    return {name: row[name] for name in (*CHEMISTRY_COLUMNS, *ASSESSED_COLUMNS, "given_split")} | {
        "id": number,
        "uid": chemistry_of(row),  # so that whoever imports the same step makes the same row
        "kept_distinct": [],
        "status": Status.PENDING.value,
        "doubted": False,
        "origin": fields["origin"] if fields.get("origin") in (GENERATED, MODEL_MADE) else None,
        "conditions": fields.get("conditions") or None,
    }
