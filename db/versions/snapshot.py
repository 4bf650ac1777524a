"""A snapshot on disk: immutable Parquet and a manifest, identified by a hash of its content."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...curate.errors import CurlyarrowError

if TYPE_CHECKING:
    import polars as pl

FORMAT = 1
STEPS_FILE = "steps.parquet"
MANIFEST_FILE = "manifest.json"
# Numbers, file names and review status depend on how the steps were entered, so they stay out of the hash.
CONTENT_COLUMNS = ("step", "source", "sink", "split", "metadata")


def content_hash(steps: "pl.DataFrame") -> str:
    import polars as pl

    total = hashlib.sha256()
    fields = [pl.col(name).fill_null("") for name in CONTENT_COLUMNS]
    order = steps.select(pl.arg_sort_by(fields)).to_series()
    for start in range(0, len(steps), 50_000):
        lines = steps[order[start : start + 50_000]].select((pl.concat_str(fields, separator="\t") + "\n").str.join())
        total.update(lines.item().encode())
    return total.hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def manifest_seal(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest | {"seal": None}, sort_keys=True).encode()).hexdigest()


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise CurlyarrowError(f"'{name}' cannot name a snapshot: use up to 64 letters, digits, dots and dashes.")


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Snapshot":
        try:
            manifest = json.loads((folder / MANIFEST_FILE).read_text("utf-8"))
            newer, intact = manifest["format"] > FORMAT, manifest["seal"] == manifest_seal(manifest)
        except (OSError, ValueError, KeyError, TypeError):
            newer = intact = False
        if newer:
            raise CurlyarrowError(f"The snapshot {folder.name} was made by a newer curlyarrow: upgrade to open it.")
        if not intact:
            raise _damaged(folder, "its manifest is missing or altered")
        return cls(folder, manifest)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def hash(self) -> str:
        return str(self.manifest["hash"])

    def steps(self) -> "pl.DataFrame":
        """Checked on every read, so that nothing is trained on or exported under a hash that is not its own."""
        import polars as pl

        path = self.folder / STEPS_FILE
        if not path.is_file() or file_hash(path) != self.manifest["file_hash"]:
            raise _damaged(self.folder, f"{STEPS_FILE} is missing or altered")
        return pl.read_parquet(path, glob=False)

    def verify(self) -> None:
        if content_hash(self.steps()) != self.hash:
            raise _damaged(self.folder, "its steps do not give its hash")


def _damaged(folder: Path, how: str) -> CurlyarrowError:
    return CurlyarrowError(f"The snapshot {folder.name} is damaged ({how}): copy it back from a backup.")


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
    found = [s for s in list_snapshots(root) if name is None or (len(name) >= 6 and s.hash.startswith(name))]
    if found:
        return found[-1]
    if name is None:
        raise CurlyarrowError("There is no snapshot yet: make one with `curlyarrow snapshot create NAME`.")
    raise CurlyarrowError(f"There is no snapshot '{name}': `curlyarrow snapshot list` shows those there are.")
