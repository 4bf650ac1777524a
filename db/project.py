"""A project is a folder: the store, a settings file, snapshots and models."""

import getpass
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..curate.errors import ConflictError, InvalidError, NotFoundError, Remedy, StorageError
from ..curate.formats.atomic import atomic_write
from .settings import NEW_SETTINGS, SETTINGS_FILE, Settings, read_settings
from .store import Store
lazy from ..curate.checks.species import Rules

STORE_FILE = "steps.duckdb"


def default_reviewer() -> str:
    return os.environ.get("CURLYARROW_REVIEWER") or getpass.getuser()


class Project:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if not self.exists(self.folder):
            raise NotFoundError(f"There is no project in {self.folder.resolve()}.", Remedy.MAKE_PROJECT)
        _refuse_question_mark(self.folder)
        self.store = Store(self.folder / STORE_FILE)
        self.snapshots = self.folder / "snapshots"
        self.models = self.folder / "models"
        self.jobs = self.folder / "jobs"
        self.cache = self.folder / "cache"  # all of it can be made again
        self.is_read_only = not _is_writable(self.folder)
        if self.is_read_only:
            # Even reading takes locks, and may migrate or check again, so it is done on a private copy.
            self._scratch = TemporaryDirectory(prefix="curlyarrow-")
            self.cache = Path(self._scratch.name)
            self.store.copy_into(self.cache)
            self.store = Store(self.cache / STORE_FILE)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / STORE_FILE).is_file()

    @classmethod
    def create(cls, folder: Path | str) -> Project:
        folder = Path(folder)
        if cls.exists(folder):
            raise ConflictError(f"{folder} is already a project.", Remedy.IMPORT_STEPS)
        _refuse_question_mark(folder)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / SETTINGS_FILE).exists():
            (folder / SETTINGS_FILE).write_text(NEW_SETTINGS, "utf-8")
        with atomic_write(folder / STORE_FILE) as draft, Store(draft).opened():
            pass
        return cls(folder)

    def require_writable(self) -> None:
        if self.is_read_only:
            raise StorageError(f"{self.folder.resolve()} is read-only, so nothing was saved: work on a copy of it.")

    @property
    def settings(self) -> Settings:
        """As the file is now, so that a running app follows it."""
        return read_settings(self.folder)

    @property
    def rules(self) -> Rules:
        return self.settings.rules

    def back_up(self, target: Path) -> None:
        """A consistent copy that is itself a project. Others may go on working, and wait only for the store's copy."""
        if target.resolve().is_relative_to(self.folder.resolve()):
            raise InvalidError("A backup inside the project would be lost with it: choose a folder elsewhere.")
        with atomic_write(target) as draft:
            draft.mkdir()
            # Snapshots and models go first, so that the store knows of everything that they refer to.
            for folder in (self.snapshots, self.models):
                if folder.exists():
                    shutil.copytree(folder, draft / folder.name, ignore=shutil.ignore_patterns(".*"))
            self._copy_store_and_settings(draft)

    @contextmanager
    def scratch_copy(self) -> Iterator[Project]:
        """The store and settings in a temporary folder, to try a change on, or to read without migrating."""
        with TemporaryDirectory(prefix="curlyarrow-") as folder:
            self._copy_store_and_settings(Path(folder))
            yield Project(folder)

    def _copy_store_and_settings(self, folder: Path) -> None:
        if (self.folder / SETTINGS_FILE).exists():
            shutil.copyfile(self.folder / SETTINGS_FILE, folder / SETTINGS_FILE)
        with self.store.locked():
            self.store.copy_into(folder)


def _is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK) and os.access(folder / STORE_FILE, os.W_OK)


def _refuse_question_mark(folder: Path) -> None:
    """DuckDB takes what follows it for a web address's query, and looks for its log in a folder that is not there."""
    if "?" in str(folder.resolve()):
        raise InvalidError(f"The store cannot be kept under a path with a ? in it: rename {folder.resolve()}.")
