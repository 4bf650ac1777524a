"""Snapshots, exports and backups."""

from collections.abc import Iterator

from ...curate.errors import CurlyarrowError, NotFoundError, Remedy
from ...curate.formats.read import read_file
from ...curate.vocabulary import Format, Mode, Split, SplitScheme, chosen_or_none
from ...db.versions.benchmarks import lock_benchmark
from ...db.versions.card import dataset_card
from ...db.versions.compare import Diff, diff
from ...db.versions.contents import SnapshotFilter
from ...db.versions.create import create_snapshot, project_scheme
from ...db.versions.export import Exported, export
from ...db.versions.restore import Restored, restore
from ...db.versions.snapshot import Snapshot, find_snapshot, list_snapshots, snapshot_names
from .base import AnyPath, Base, path_of, text_of

WhichSnapshot = Snapshot | str | None  # by name or the start of its hash; None is the latest


class Versions(Base):
    def snapshots(self) -> list[Snapshot]:
        """The oldest first."""
        return list_snapshots(self.project.snapshots)

    def snapshot(self, name: WhichSnapshot = None) -> Snapshot:
        """Its `steps()` and `sources()` are Polars frames."""
        return name if isinstance(name, Snapshot) else find_snapshot(self.project.snapshots, name)

    def split_scheme(self) -> SplitScheme:
        """The one that snapshots use until another is asked for."""
        return project_scheme(self.project)

    def create_snapshot(
        self,
        name: str | None,
        message: str = "",
        accepted_only: bool = False,
        split_by: str | None = None,
        generated: bool = False,
    ) -> Snapshot:
        """With no name, an existing snapshot of the same content is used, or one is named after its hash."""
        scheme = chosen_or_none(SplitScheme, split_by) or self.split_scheme()
        selection = SnapshotFilter(bool(accepted_only), scheme, bool(generated))
        return create_snapshot(self.project, name, self.reviewer, text_of(message, "A message"), selection)

    def diff(self, old: WhichSnapshot, new: Snapshot | str | None = None) -> Diff:
        """From `old` to `new`, or to the live data."""
        return diff(self.project, self.snapshot(old), self.snapshot(new) if new else None)

    def restore(self, snapshot: WhichSnapshot) -> Restored:
        return restore(self._checked, self.snapshot(snapshot), self.reviewer)

    def verify(self, name: str | None = None) -> Iterator[tuple[str, str | None]]:
        """For that snapshot, or for each: its name, and what is wrong with it, if anything."""
        names = [name] if name else snapshot_names(self.project.snapshots)
        if not names:
            raise NotFoundError("There is no snapshot yet.", Remedy.MAKE_SNAPSHOT)
        for each in names:
            try:
                self.snapshot(each).verify()
            except CurlyarrowError as error:
                yield each, str(error)
            else:
                yield each, None

    def export(
        self,
        snapshot: WhichSnapshot,
        path: AnyPath,
        format: str | None = None,
        split: str | None = None,
        mode: str | None = None,
        overwrite: bool = False,
    ) -> Exported:
        """The path's ending sets the format, unless one is given. A `.md` file gets the dataset card."""
        choices = chosen_or_none(Format, format), chosen_or_none(Split, split), chosen_or_none(Mode, mode)
        return export(self.snapshot(snapshot), path_of(path), *choices, overwrite)

    def dataset_card(self, snapshot: WhichSnapshot = None) -> str:
        return dataset_card(self.snapshot(snapshot))

    def lock(self, path: AnyPath) -> int:
        """Keep a benchmark's steps and their relatives out of every later snapshot's `train`. Gives their number."""
        return lock_benchmark(self.project, path_of(path).name, read_file(path_of(path)), self.reviewer)

    def back_up(self, folder: AnyPath) -> None:
        self.project.back_up(path_of(folder))
