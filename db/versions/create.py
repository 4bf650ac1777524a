"""Making a snapshot from the live store."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from typing import cast

from filelock import FileLock
lazy import polars as pl

from ...curate.errors import ConflictError, Remedy, StorageError
from ...curate.formats.atomic import atomic_write
from ...curate.formats.write import write_parquet
from ...curate.mechanisms.numbering import gaps
from ...curate.vocabulary import MODEL_MADE, SplitScheme
from ..project import Project
from ..writer import require_name
from .contents import Contents, SnapshotFilter, current_contents
from .manifest import Counts, Manifest, SourceFile
from .snapshot import (
    FORMAT,
    MANIFEST_FILE,
    SOURCES_FILE,
    STEPS_FILE,
    Snapshot,
    check_name,
    content_hash,
    file_hash,
    list_snapshots,
    manifest_seal,
)
from .splits import is_generated

_CURATORS = """
    SELECT list(DISTINCT author ORDER BY author) FROM (
        SELECT author FROM steps UNION SELECT author FROM sources WHERE NOT removed
        UNION SELECT author FROM mechanisms WHERE NOT removed UNION SELECT reviewer FROM votes WHERE NOT removed)"""


def project_scheme(project: Project) -> SplitScheme:
    """That of the latest snapshot. A model trained under another would have learnt some of its held-out steps."""
    earlier = list_snapshots(project.snapshots)
    return SplitScheme(earlier[-1].manifest["filter"]["scheme"]) if earlier else SplitScheme.FAMILY


def create_snapshot(project: Project, name: str | None, author: str, message: str, wanted: SnapshotFilter) -> Snapshot:
    """With no name, an existing snapshot of the same content is used, or one is named after its hash."""
    require_name(author)
    project.require_writable()
    if name is not None:
        check_name(name)
    with FileLock(project.folder / "snapshots.lock"):  # two made at once could each split the same steps its own way
        if name is not None and (project.snapshots / name).exists():
            raise ConflictError(f"There is already a snapshot '{name}', and it cannot change: choose another name.")
        earlier = list_snapshots(project.snapshots)
        freeze_splits(project, earlier)
        contents = current_contents(project, wanted)
        _refuse_empty(contents)
        digest = content_hash(contents.steps)
        if name is None and (same := [snapshot for snapshot in earlier if snapshot.hash == digest]):
            return same[-1]
        manifest = Manifest(
            format=FORMAT,
            file_hash="",  # these three once the files are written
            sources_hash="",
            seal="",
            created=datetime.now(UTC).isoformat(),
            curlyarrow=version("curlyarrow"),
            hash=digest,
            author=author,
            message=message,
            parent={"name": earlier[-1].name, "hash": earlier[-1].hash} if earlier else None,
            filter={"accepted_only": wanted.accepted_only, "scheme": wanted.scheme, "generated": wanted.generated},
            curators=project.store.value(_CURATORS),
            store=contents.store,
            counts=_counts(contents),
            left_out=contents.left_out,
            sources=_source_files(contents),
            leaks=contents.leaks,
            mechanisms=_flawed_mechanisms(contents),
        )
        made = _write(project, name or f"auto-{digest[:8]}", contents, manifest)
        del contents
        with suppress(StorageError):  # the snapshot stands, and the next one will catch up
            freeze_splits(project, [made])
        return made


def _refuse_empty(contents: Contents) -> None:
    if len(contents.steps):
        return
    if contents.left_out["not_accepted"]:
        raise ConflictError("The snapshot would be empty, as no step has been accepted.", Remedy.REVIEW_STEPS)
    if contents.left_out["generated"]:
        raise ConflictError("The snapshot would be empty, as the steps are generated.", Remedy.INCLUDE_GENERATED)
    raise ConflictError("The snapshot would be empty, as no step qualifies: import or mend some.")


def _write(project: Project, name: str, contents: Contents, manifest: Manifest) -> Snapshot:
    project.snapshots.mkdir(exist_ok=True)
    with atomic_write(project.snapshots / name) as draft:
        draft.mkdir()
        write_parquet(contents.steps, draft / STEPS_FILE)
        write_parquet(contents.sources.select("id", "file", "line", "fields"), draft / SOURCES_FILE)
        manifest["file_hash"], manifest["sources_hash"] = file_hash(draft / STEPS_FILE), file_hash(draft / SOURCES_FILE)
        manifest["seal"] = manifest_seal(manifest)
        (draft / MANIFEST_FILE).write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", "utf-8")
    return Snapshot.open(project.snapshots / name)


def freeze_splits(project: Project, snapshots: list[Snapshot]) -> None:
    """Record the splits of any snapshot that the store has yet to hear of, so only one that exists can fix a split."""
    counted = {row["seal"] for row in project.store.rows("FROM frozen_snapshots")}
    for snapshot in snapshots:
        # Those of format 1 recorded theirs as they were made.
        if snapshot.manifest["format"] == 1 or snapshot.manifest["seal"] in counted:
            continue
        splits = snapshot.steps(["uid", "split", "origin"]).filter(~is_generated())
        with project.store.transaction() as connection:
            connection.register(
                "fresh", splits.select("uid", "split", scheme=pl.lit(snapshot.manifest["filter"]["scheme"]))
            )
            connection.execute(
                "INSERT INTO frozen_splits BY NAME FROM fresh ANTI JOIN frozen_splits USING (uid, scheme)"
            )
            connection.execute("INSERT INTO frozen_snapshots VALUES (?)", [snapshot.manifest["seal"]])


def _counts(contents: Contents) -> Counts:
    steps = contents.steps

    def tally(column: str) -> dict[str, int]:
        return dict(steps.group_by(column).len().sort(column).iter_rows())

    return Counts(
        steps=len(steps),
        mechanisms=sum(mechanism.is_whole for mechanism in contents.mechanisms),
        inferred=int(steps["inferred"].sum()),
        model_made=int(steps["origin"].eq_missing(MODEL_MADE).sum()),
        generated=steps.select(is_generated().sum()).item(),
        split=tally("split"),
        mode=tally("mode"),
        status=tally("status"),
    )


def _source_files(contents: Contents) -> list[SourceFile]:
    files = contents.sources.group_by("file", "licence", "origin").agg(steps=pl.col("id").n_unique())
    return cast(list[SourceFile], files.sort(pl.all()).to_dicts())


def _flawed_mechanisms(contents: Contents) -> dict[str, list[str]]:
    whole = [mechanism for mechanism in contents.mechanisms if mechanism.is_whole]
    members = contents.steps.filter(pl.col("id").is_in([step for mechanism in whole for step in mechanism.steps]))
    splits = dict(members.select("id", "split").rows())
    return {
        "incomplete": [mechanism.about.name for mechanism in contents.mechanisms if not mechanism.is_whole],
        "with_numbers_missing": [mechanism.about.name for mechanism in whole if gaps(mechanism.numbers)],
        "parted": [m.about.name for m in whole if len({splits[step] for step in m.steps}) > 1],
    }
