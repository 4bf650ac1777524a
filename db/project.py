"""A project is a folder: the store, a settings file, snapshots and models."""

import getpass
import os
import shutil
import tomllib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..curate.errors import CurlyarrowError
from ..curate.formats.atomic import atomic_write
from .store import Store

if TYPE_CHECKING:
    from ..curate.checks.species import Rules

SETTINGS_FILE = "curlyarrow.toml"
STORE_FILE = "steps.duckdb"

_NEW_SETTINGS = """\
# curlyarrow project settings.

[checks]
# Warnings to switch off, by code.
off = []

# A warning of your own:
# [[checks.rule]]
# code = "organic-azide"
# message = "We keep azides in a separate set."
# smarts = "[#6]N=[N+]=[N-]"

# [server]
# Behind a proxy that signs users in: the header that carries their name. It replaces the access token.
# identity_header = "X-Forwarded-User"

# [mail]
# Where to send the reports of background jobs. The password comes from CURLYARROW_SMTP_PASSWORD.
# host = "smtp.example.org"
# username = "lab"
# sender = "lab@example.org"
# to = "lab@example.org"
"""


def default_reviewer() -> str:
    return os.environ.get("CURLYARROW_REVIEWER") or getpass.getuser()


class Project:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if not self.exists(self.folder):
            raise CurlyarrowError(
                f"There is no project in {self.folder.resolve()}: make one with `curlyarrow init DIR`, "
                "or point to yours with --project."
            )
        self.store = Store(self.folder / STORE_FILE)
        self.snapshots = self.folder / "snapshots"
        self.models = self.folder / "models"
        self.jobs = self.folder / "jobs"
        self.cache = self.folder / "cache"  # all of it can be made again

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / STORE_FILE).is_file()

    @classmethod
    def create(cls, folder: Path | str) -> "Project":
        folder = Path(folder)
        if cls.exists(folder):
            raise CurlyarrowError(f"{folder} is already a project: add steps to it with `curlyarrow import`.")
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / SETTINGS_FILE).exists():
            (folder / SETTINGS_FILE).write_text(_NEW_SETTINGS, "utf-8")
        with atomic_write(folder / STORE_FILE) as draft, Store(draft).opened():
            pass
        return cls(folder)

    @cached_property
    def settings(self) -> dict[str, Any]:
        path = self.folder / SETTINGS_FILE
        try:
            return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        except ValueError as error:
            raise CurlyarrowError(f"{path} is not valid TOML: mend it ({error}).") from None

    @cached_property
    def rules(self) -> "Rules":
        from ..curate.checks.species import default_rules  # RDKit is slow to load, and not every command needs it

        try:
            return default_rules().extended(self.settings.get("checks", {}))
        except CurlyarrowError as error:
            raise CurlyarrowError(f"{self.folder / SETTINGS_FILE}: {error}") from None

    def back_up(self, target: Path) -> None:
        """A consistent copy that is itself a project. Others may go on working, and wait only for the store's copy."""
        if target.resolve().is_relative_to(self.folder.resolve()):
            raise CurlyarrowError("A backup inside the project would be lost with it: choose a folder elsewhere.")
        with atomic_write(target) as draft:
            draft.mkdir()
            # Snapshots and models go first, so that the store knows of everything that they refer to.
            for folder in (self.snapshots, self.models):
                if folder.exists():
                    shutil.copytree(folder, draft / folder.name, ignore=shutil.ignore_patterns(".*"))
            if (self.folder / SETTINGS_FILE).exists():
                shutil.copy(self.folder / SETTINGS_FILE, draft)
            with self.store.locked():
                with self.store.opened() as connection:
                    connection.execute("CHECKPOINT store")
                shutil.copy(self.store.path, draft)  # only once closed: the log is merged and DuckDB's lock is gone
