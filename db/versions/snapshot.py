"""A snapshot on disk: immutable Parquet and a manifest, identified by a hash of its content."""

import hashlib
import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

lazy import polars as pl

from ...curate.errors import ConflictError, CurlyarrowError, InvalidError, NotFoundError, Remedy, StorageError
from ...curate.mechanisms.numbering import in_order
from ...curate.metadata import MechanismPlace, unpack
from ...curate.vocabulary import GENERATED, MODEL_MADE
from .manifest import Manifest

FORMAT = 2
STEPS_FILE = "steps.parquet"
SOURCES_FILE = "sources.parquet"
MANIFEST_FILE = "manifest.json"
# Numbers, file names and statuses depend on how the steps were entered, so those columns stay out of the hash.
CONTENT_COLUMNS = ("step", "source", "sink", "split", "metadata")
_HASHED_AT_ONCE = 50_000  # rows
_SHORTEST_HASH = 6  # characters by which a snapshot may be named


def with_a_row_per_place(steps: pl.DataFrame) -> pl.DataFrame:
    """A row for each place that a step has in a mechanism, or one if it has none."""
    others = steps.drop_nulls("other_places").explode("other_places").with_columns(metadata="other_places")
    return pl.concat([steps.drop("other_places"), others.drop("other_places")], rechunk=False)


def content_hash(steps: pl.DataFrame) -> str:
    total, rows = hashlib.sha256(), with_a_row_per_place(steps.select(*CONTENT_COLUMNS, "other_places"))
    fields = [pl.col(name).fill_null("") for name in CONTENT_COLUMNS]
    order = rows.select(pl.arg_sort_by(fields)).to_series()
    for start in range(0, len(rows), _HASHED_AT_ONCE):
        chunk = rows[order[start : start + _HASHED_AT_ONCE]]
        total.update(chunk.select((pl.concat_str(fields, separator="\t") + "\n").str.join()).item().encode())
    return total.hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def manifest_seal(manifest: Manifest) -> str:
    return hashlib.sha256(json.dumps({**manifest, "seal": None}, sort_keys=True).encode()).hexdigest()


def check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise InvalidError(f"'{name}' cannot name a snapshot: use up to 64 letters, digits, dots and dashes.")


@dataclass(frozen=True)
class SnapshotMechanism:
    about: MechanismPlace  # its name, and what is stated of it as a whole
    steps: tuple[int, ...]
    numbers: tuple[str | None, ...]
    rows: tuple[str, ...]  # each step's metadata in this place


def mechanisms_in(steps: pl.DataFrame) -> list[SnapshotMechanism]:
    rows = with_a_row_per_place(steps.select("id", "metadata", "other_places"))
    by_name = defaultdict(list)
    for step, metadata in rows.filter(pl.col("metadata").str.contains('"mechanism": ', literal=True)).sort("id").rows():
        if place := unpack(json.loads(metadata)).place:
            by_name[place.name].append((step, place.number, metadata, place))
    mechanisms = []
    for members in by_name.values():
        ordered = [members[index] for index in in_order([number for _, number, _, _ in members])]
        ids, numbers, texts, places = zip(*ordered, strict=True)
        mechanisms.append(SnapshotMechanism(replace(places[0], number=None), ids, numbers, texts))
    return mechanisms


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Snapshot:
        try:
            manifest = json.loads((folder / MANIFEST_FILE).read_text("utf-8"))
            newer, intact = manifest["format"] > FORMAT, manifest["seal"] == manifest_seal(manifest)
        except OSError, ValueError, KeyError, TypeError:
            newer = intact = False
        if newer:
            raise ConflictError(f"The snapshot {folder.name} was made by a newer curlyarrow: upgrade to open it.")
        if not intact:
            raise _damaged(folder, "its manifest is missing or altered")
        return cls(folder, manifest)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def hash(self) -> str:
        return self.manifest["hash"]

    def steps(self, columns: list[str] | None = None) -> pl.DataFrame:
        """A row for each step. `metadata` has its fields, and `other_places` those for its other mechanisms."""
        if self.manifest["format"] > 1:
            return self._read(STEPS_FILE, self.manifest["file_hash"], columns)
        origin = pl.col("metadata").str.json_path_match("$.origin")
        steps = self._read(STEPS_FILE, self.manifest["file_hash"]).with_columns(
            other_places=pl.lit(None, pl.List(pl.String)),
            origin=pl.when(origin.is_in([GENERATED, MODEL_MADE])).then(origin),
        )
        return steps.select(columns or pl.all())

    def sources(self) -> pl.DataFrame:
        """The `file`, `line` and JSON `fields` of each source, with its step's `id`."""
        if self.manifest["format"] > 1:
            return self._read(SOURCES_FILE, self.manifest["sources_hash"]).unique(maintain_order=True)
        return self.steps().select("id", "file", "line", fields="metadata")

    def mechanisms(self) -> list[SnapshotMechanism]:
        """Those that are here whole."""
        return mechanisms_in(self.steps(["id", "metadata", "other_places"]))

    def _read(self, file: str, checksum: str, columns: list[str] | None = None) -> pl.DataFrame:
        """Checked on every read, so that nothing is trained on or exported under a hash that is not its own."""
        path = self.folder / file
        if not path.is_file() or file_hash(path) != checksum:
            raise _damaged(self.folder, f"{file} is missing or altered")
        return pl.read_parquet(path, columns=columns, glob=False)

    def verify(self) -> None:
        self.sources()
        if content_hash(self.steps()) != self.hash:
            raise _damaged(self.folder, "its steps do not give its hash")


def _damaged(folder: Path, how: str) -> StorageError:
    return StorageError(f"The snapshot {folder.name} is damaged ({how}): copy it back from a backup.")


def snapshot_names(root: Path) -> list[str]:
    return sorted(path.name for path in root.glob("[!.]*") if path.is_dir())


def list_snapshots(root: Path) -> list[Snapshot]:
    """The oldest first. A damaged manifest hides its snapshot here; `verify` reports it."""
    snapshots = []
    for name in snapshot_names(root):
        with suppress(CurlyarrowError):
            snapshots.append(Snapshot.open(root / name))
    return sorted(snapshots, key=lambda snapshot: snapshot.manifest["created"])


def find_snapshot(root: Path, name: str | None) -> Snapshot:
    """By name or by the start of its hash; the latest if no name is given."""
    if name in snapshot_names(root):
        return Snapshot.open(root / name)
    newest_first = list_snapshots(root)[::-1]
    if name is None:
        if not newest_first:
            raise NotFoundError("There is no snapshot yet.", Remedy.MAKE_SNAPSHOT)
        return newest_first[0]
    for snapshot in newest_first:
        if len(str(name)) >= _SHORTEST_HASH and snapshot.hash.startswith(str(name)):
            return snapshot
    raise NotFoundError(f"There is no snapshot '{name}'.", Remedy.LIST_SNAPSHOTS)
