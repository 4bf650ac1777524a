"""What a chemist does to stored steps. Each action is one change, and names the revisions that the chemist saw."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from ..curate.errors import CurlyarrowError
from ..curate.record import Record
from ..curate.rows import RECORD_COLUMNS, Row, assessed_rows, metadata_text, to_frame, to_record
from ..curate.spectators.edit import add_spectator, molecule_named, remove_spectator
from ..curate.steps.step import parse_reaction
from ..curate.vocabulary import GENERATED, HELD_OUT_FIRST, MODEL_MADE
from .history import Change, revise
from .overview import ACTIVE_STATUSES
from .project import Project

Seen = Mapping[int, int]  # step id to revision


def _read(project: Project, seen: Seen, columns: Sequence[str]) -> pl.DataFrame:
    """The steps in the order given, but with the revisions that were seen, so that a stale one is refused."""
    wanted = pl.DataFrame({"id": list(seen), "revision": list(seen.values())}, {"id": pl.Int64, "revision": pl.Int64})
    with project.store.turn() as connection:
        connection.register("wanted", wanted)
        found = connection.sql(f"SELECT id, {', '.join(columns)} FROM steps SEMI JOIN wanted USING (id)").pl()
    if missing := set(seen) - set(found["id"]):
        raise CurlyarrowError(f"There is no step {min(missing)}: find its number with `curlyarrow search`.")
    return wanted.join(found, "id", maintain_order="left")


def accept(project: Project, seen: Seen, who: str, why: str = "") -> int:
    steps = _read(project, seen, ["severity"])
    if len(broken := steps.filter(pl.col("severity") == "error")):
        raise CurlyarrowError(f"Step {broken['id'][0]} has an error, so it cannot be accepted: mend or reject it.")
    return revise(project, steps.select("id", "revision", status=pl.lit("accepted")), Change(who, "accept", why))


def reject(project: Project, seen: Seen, who: str, why: str = "") -> int:
    steps = _read(project, seen, ["status"]).with_columns(status=pl.lit("rejected"))
    return revise(project, steps, Change(who, "reject", why))


def edit(project: Project, step: int, revision: int, record: Record, change: Change) -> int:
    """Replace the text, labels and metadata. Where the step came from and its split stay."""
    old = _read(project, {step: revision}, RECORD_COLUMNS).row(0, named=True)
    record = replace(record, file=old["file"], line=old["line"], split=to_record(old).split)
    return _rewrite(project, [old], [record], change)


def apply_fix(project: Project, step: int, revision: int, fix: str, who: str) -> int:
    old = _read(project, {step: revision}, RECORD_COLUMNS).row(0, named=True)
    record = replace(to_record(old), text=fix, source=None, sink=None, problem=None)
    return _rewrite(project, [old], [record], Change(who, "apply fix"))


def _rewrite(project: Project, old: list[Row], records: list[Record], change: Change) -> int:
    """A step whose chemistry changes is pending again: it is not what was accepted."""
    fresh = assessed_rows(records, project.rules)
    rows = [new | {"id": row["id"], "revision": row["revision"]} for row, new in zip(old, fresh, strict=True)]
    frame = to_frame(rows).with_columns(status=pl.lit("pending"), kept_distinct=pl.lit([], pl.List(pl.String)))
    return revise(project, frame, change)


def spectator_edits(project: Project, seen: Seen, molecule: str, remove: bool) -> list[tuple[Row, Record]]:
    """Each step that would change, and its new record. One that already has the molecule, or lacks it, is left out."""
    parts = set(molecule_named(molecule).split("."))
    operation = remove_spectator if remove else add_spectator
    rows = _read(project, seen, [*RECORD_COLUMNS, "step", "spectators", "key", "codes", "inferred", "status"])
    rows = rows.drop_nulls("key").filter(pl.col("status").is_in(ACTIVE_STATUSES))
    return [
        (
            row,
            replace(
                to_record(row),
                text=str(operation(parse_reaction(row["text" if row["inferred"] else "step"]), molecule)),
            ),
        )
        for row in rows.iter_rows(named=True)
        if (parts <= set(row["spectators"])) == remove
    ]


def preview_spectator(project: Project, seen: Seen, molecule: str, remove: bool) -> tuple[list[Record], list[Record]]:
    """The new records, and those among them that would gain a finding."""
    edits = spectator_edits(project, seen, molecule, remove)
    fresh = assessed_rows((record for _, record in edits), project.rules)
    flagged = [record for (old, record), new in zip(edits, fresh, strict=True) if set(new["codes"]) - set(old["codes"])]
    return [record for _, record in edits], flagged


def change_spectator(project: Project, seen: Seen, molecule: str, who: str, remove: bool = False) -> int:
    """Returns how many steps changed."""
    if not (edits := spectator_edits(project, seen, molecule, remove)):
        why = "is not a spectator there" if remove else "is there already"
        raise CurlyarrowError(f"Nothing was changed: {molecule} {why}, or the step is rejected, merged or unreadable.")
    change = Change(who, "remove spectator" if remove else "add spectator", molecule_named(molecule))
    _rewrite(project, [row for row, _ in edits], [record for _, record in edits], change)
    return len(edits)


def merge(project: Project, groups: Sequence[Seen], who: str) -> int:
    """In each group the first step is kept, and gains the others' citations, notes and other metadata."""
    seen = {step: revision for group in groups for step, revision in group.items()}
    rows = {row["id"]: row for row in _read(project, seen, ["status", "metadata", "given_split"]).iter_rows(named=True)}
    for keeper, *others in ([rows[step] for step in group] for group in groups):
        keeper["metadata"] = _merged_metadata([row["metadata"] for row in (keeper, *others)])
        splits = {row["given_split"] for row in (keeper, *others)}
        keeper["given_split"] = next((split for split in HELD_OUT_FIRST if split in splits), None)
        for row in others:
            row["status"] = "merged"
    why = f"into step {next(iter(groups[0]))}" if len(groups) == 1 else f"{len(groups)} groups"
    return revise(project, to_frame(list(rows.values())), Change(who, "merge", why))


def _merged_metadata(texts: list[str]) -> str:
    merged: dict[str, list[str]] = {}
    for text in texts:
        for name, value in json.loads(text).items():
            # Whether a step is generated or predicted is the keeper's own mark, to be neither gained nor lost.
            marks = (GENERATED, MODEL_MADE)
            if name != "origin" or text is texts[0] or (value not in marks and merged.get(name, [""])[0] not in marks):
                merged.setdefault(name, []).extend(value.split("; "))
    return metadata_text({name: "; ".join(dict.fromkeys(values)) for name, values in merged.items()})


def keep_distinct(project: Project, seen: Seen, relation: str, who: str, why: str = "") -> int:
    marked = pl.col("kept_distinct").list.set_union(pl.lit([relation]))
    steps = _read(project, seen, ["kept_distinct"]).with_columns(marked)
    return revise(project, steps, Change(who, "keep distinct", why))


def tag(project: Project, seen: Seen, label: str, who: str) -> int:
    if not label.strip() or ";" in label:
        raise CurlyarrowError("A tag needs some text, and cannot hold a semicolon.")
    steps = _read(project, seen, ["metadata"])
    tagged = [_merged_metadata([text, metadata_text({"tags": label.strip()})]) for text in steps["metadata"]]
    return revise(project, steps.with_columns(metadata=pl.Series(tagged, dtype=pl.String)), Change(who, "tag", label))
