"""Opening a project, and turning callers' arguments into what the store takes."""

from collections.abc import Iterable, Mapping
from copy import copy
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Self

lazy import polars as pl

from ...curate.checks.species import Rules
from ...curate.errors import InvalidError, NotFoundError, Remedy
from ...curate.limits import MAX_NUMBER
from ...curate.mechanisms.checks import Member
from ...db.project import Project, default_reviewer
from ...db.rechecking import recheck
from ...db.records import Seen, StoredStep
from ...db.settings import Settings
from ...db.steps import latest_revisions

WhichStep = StoredStep | Member | int
# A frame has the columns `id` and `revision`, as a search gives them; a mapping has revisions by id.
type SomeSteps = WhichStep | Iterable[WhichStep] | Mapping[int, int] | pl.DataFrame
AnyPath = str | PathLike[str]


class Base:
    def __init__(self, folder: AnyPath = ".", reviewer: str | None = None, *, required: bool = True) -> None:
        """Unless it is `required`, the folder need not be a project, for what can be done without one."""
        self.folder = path_of(folder)
        self.reviewer = text_of(reviewer or default_reviewer(), "A reviewer's name").strip()
        self._project = Project(self.folder) if required or Project.exists(self.folder) else None
        self._checked_under: list[Settings] = []  # a list, so that copies under other names share it

    @classmethod
    def create(cls, folder: AnyPath, reviewer: str | None = None) -> Self:
        return cls(Project.create(path_of(folder)).folder, reviewer)

    def as_reviewer(self, name: str) -> Self:
        """The same open project under another name. With an empty one it can only read."""
        other = copy(self)
        other.reviewer = name.strip()
        return other

    @property
    def has_project(self) -> bool:
        return self._project is not None

    @property
    def project(self) -> Project:
        if self._project is None:
            raise NotFoundError(f"There is no project in {self.folder.resolve()}.", Remedy.MAKE_PROJECT)
        return self._project

    @property
    def settings(self) -> Settings:
        return self._project.settings if self._project else Settings()

    @property
    def rules(self) -> Rules:
        return self.settings.rules

    @property
    def _checked(self) -> Project:
        """The project, with its findings and statuses brought up to date with its settings."""
        if self._checked_under != [settings := self.project.settings]:
            recheck(self.project)
            self._checked_under[:] = [settings]
        return self.project

    def _seen(self, steps: SomeSteps) -> Seen:
        if isinstance(steps, pl.DataFrame) and {"id", "revision"} <= set(steps.columns):
            seen = dict(steps.select("id", "revision").rows())
        elif isinstance(steps, Mapping):
            seen = {number_of(step): number_of(revision) for step, revision in steps.items()}
        else:
            listed: list[object] = [*steps] if isinstance(steps, Iterable) and not isinstance(steps, str) else [steps]
            shown = {step.id: step.revision for step in listed if isinstance(step, StoredStep | Member)}
            numbers = [step.id if isinstance(step, StoredStep | Member) else number_of(step) for step in listed]
            bare = [number for number in numbers if number not in shown]
            revisions = {**latest_revisions(self.project, bare), **shown} if bare else shown
            seen = {number: revisions[number] for number in numbers}
        if not seen:
            raise InvalidError("No step was given.")
        return seen

    def _seen_one(self, step: WhichStep) -> tuple[int, int]:
        """Its number and revision."""
        return next(iter(self._seen([step]).items()))


def number_of(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 < int(value) < MAX_NUMBER:
        raise InvalidError(f"{str(value)[:40]!r} is not a whole number from 1.")
    return int(value)


def text_of(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InvalidError(f"{what} must be text, not {type(value).__name__}.")
    return value


def texts_of(values: str | Iterable[str], what: str) -> Iterable[str]:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return (text_of(value, what) for value in listed)


def path_of(value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise InvalidError(f"A path must be text, not {type(value).__name__}.")
    return Path(value)
