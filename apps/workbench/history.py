"""The record of changes, taking them back, and bringing in another project's."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

from ...curate.errors import NotFoundError, Remedy
from ...db import history, undoing
from ...db.merging.apply import MergeReport, merge_project
from ...db.records import ChangeRecord, Outcome, StepEvent
from ...db.writer import Change
from ...train import registry
from .base import AnyPath, Base, WhichStep, number_of, path_of
from .training import PROMOTE, ROLL_BACK


@dataclass(frozen=True)
class Undone:
    change: ChangeRecord  # the one that was taken back
    outcome: Outcome


class History(Base):
    def history(self, limit: int = 20) -> list[ChangeRecord]:
        """The latest changes, the latest first."""
        return history.recent_changes(self._checked, self.reviewer, number_of(limit))

    def step_history(self, step: int) -> list[StepEvent]:
        return history.step_history(self._checked, self.reviewer, number_of(step))

    def version(self) -> Hashable:
        """Differs whenever the store or the settings have changed, so it can key a cache."""
        return history.store_version(self._checked), self.settings

    def undo_and_redo(self, before: int | None = None) -> tuple[ChangeRecord | None, int | None]:
        """Your latest change in force, or the latest `before` that one; and your last undo, if nothing followed."""
        return history.undo_and_redo(self._checked, self.reviewer, before)

    def undo(self, change: int | None = None) -> Undone:
        """By default your latest. Undoing an undo redoes it."""
        if change is not None:
            found = history.find_change(self._checked, self.reviewer, number_of(change))
        elif latest := self.undo_and_redo()[0]:
            found = latest
        else:
            raise NotFoundError(f"{self.reviewer} has no change to undo.", Remedy.LIST_CHANGES)
        also = partial(self._undo_promotion, *undoing.original_change(self.project, found))
        return Undone(found, undoing.undo(self._checked, found, self.reviewer, also))

    def _undo_promotion(self, original: Change, in_force: bool) -> None:
        """Which model is current is kept beside the models, and not in the store."""
        if original.action not in (PROMOTE, ROLL_BACK, history.AUTOMATIC_PROMOTION):
            return
        model = registry.find_model(self.project.models, original.why)
        if (original.action == ROLL_BACK) == in_force:
            registry.promote(self.project.models, model.name)
        else:
            registry.roll_back(self.project.models, *model.roles[0], seen_current=model.name)

    def revert(self, step: WhichStep, to_revision: int) -> Outcome:
        """Give a step the chemistry of an earlier revision, as a new one."""
        number, revision = self._seen_one(step)
        return undoing.revert(self._checked, number, revision, number_of(to_revision), self.reviewer)

    def merge(self, folder: AnyPath, preview: bool = False) -> MergeReport:
        """Bring in another project, or a copy of this one that was worked on apart, as one change."""
        return merge_project(self._checked, path_of(folder), self.reviewer, preview)
