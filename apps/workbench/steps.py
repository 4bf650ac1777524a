"""Finding, reading and changing stored steps."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

lazy import polars as pl

from ...curate.duplicates import RELATIONS, DuplicateGroup, relations_named
from ...curate.errors import ConflictError
from ...curate.spectators.suggest import Suggestion
from ...curate.vocabulary import Split, chosen_or_none
from ...db import duplicates, editing, overview, spectators
from ...db.editing import Annotation, Chemistry
from ...db.mechanisms.redrawing import split_step
from ...db.records import Outcome, Source, StoredStep
from ...db.search import Query, search
from ...db.steps import fetch_steps, steps_frame
from ...db.tables import STEPS
from ...db.tagging import set_tag
from ...db.writer import Change, Writer
from .base import Base, SomeSteps, WhichStep, number_of, text_of, texts_of


class Steps(Base):
    def search(self, query: Query) -> pl.DataFrame:
        """The `id` and `revision` of each match in order, and its `similarity` if that was asked for."""
        return search(self._checked, query)

    def steps(self, **conditions: Any) -> pl.DataFrame:
        """Whole rows for the steps that meet the conditions, which are the fields of `Query`."""
        return self.rows_of(self.search(Query.of(**conditions)))

    def rows_of(self, found: pl.DataFrame) -> pl.DataFrame:
        """Whole rows for a search's result, or a part of it."""
        return steps_frame(self._checked, found)

    def step(self, number: int) -> StoredStep:
        return self.stored([number])[0]

    def stored(self, numbers: Iterable[int]) -> list[StoredStep]:
        """In the order asked for."""
        return fetch_steps(self._checked, list(map(number_of, numbers)), self.reviewer)

    def overview(self, coverage: bool = False) -> overview.Overview:
        return overview.overview(self._checked, coverage)

    def open_findings(self) -> list[str]:
        """The codes of the findings that wait for review."""
        return overview.open_findings(self._checked)

    def edit(
        self,
        step: WhichStep,
        text: str | None = None,
        *,
        source: str | None = None,
        sink: str | None = None,
        fields: Mapping[str, str] | None = None,
        of: Source | None = None,
        split: str | None = None,
    ) -> Outcome:
        """Replace the chemistry with `text`, give it other labels, and set `fields` or a `split`, in one change.

        The fields are those `of` one source, by default the first. Votes stand unless the chemistry changes.
        """
        number, revision = self._seen_one(step)
        if text is None and (source or sink):
            stored = self._as_stored(step)
            text, source, sink = stored.text, source or stored.given_source, sink or stored.given_sink
        chemistry = None if text is None else Chemistry(text_of(text, "A step"), source, sink)
        annotation = None
        if fields or split:
            if not (sources := self._as_stored(step).sources):
                raise ConflictError(f"Step {number} has been merged or removed, so it has no source to describe.")
            values = {name: text_of(value, f"The field {name}") for name, value in (fields or {}).items()}
            annotation = Annotation(of or sources[0], values, chosen_or_none(Split, split))
        change = Change(self.reviewer, "edit" if chemistry else "describe")
        return editing.edit(self._checked, change, number, revision, chemistry, annotation)

    def apply_fix(self, step: WhichStep) -> Outcome:
        """The fix that its findings propose, which may be to split it into several steps."""
        number, revision = self._seen_one(step)
        findings = self._as_stored(step).findings
        if fix := next((finding.fix for finding in findings if finding.fix), None):
            change = Change(self.reviewer, "apply fix")
            return editing.edit(self._checked, change, number, revision, Chemistry(fix), None)
        if run := next((finding.split_into for finding in findings if finding.split_into), None):
            return split_step(self._checked, self.reviewer, number, revision, run)
        raise ConflictError(f"No fix is proposed for step {number}.")

    def tag(self, steps: SomeSteps, tag: str, remove: bool = False) -> Outcome:
        seen, change = self._seen(steps), Change(self.reviewer, "untag" if remove else "tag", text_of(tag, "A tag"))
        with Writer(self._checked, change).transaction() as writer:
            writer.standing_steps(seen, "no tag was changed")
            set_tag(writer, STEPS, list(seen), tag, wanted=not remove)
        return writer.outcome()

    def duplicates(self, kinds: str | Iterable[str] = ()) -> list[DuplicateGroup]:
        """The groups that wait for a decision: of these kinds, or of all."""
        return duplicates.duplicate_groups(self._checked, relations_named(texts_of(kinds, "A kind")))

    def duplicate_counts(self) -> dict[str, int]:
        """How many groups of each kind wait."""
        return duplicates.group_counts(self._checked, RELATIONS)

    def merge_steps(self, *groups: SomeSteps) -> Outcome:
        """In each group the first step is kept, and gains the others' sources, tags and places in mechanisms."""
        return duplicates.merge_steps(self._checked, list(map(self._seen, groups)), self.reviewer)

    def keep_distinct(self, steps: SomeSteps, kind: str, reason: str = "") -> Outcome:
        (relation,) = relations_named([text_of(kind, "A kind")])
        return duplicates.keep_distinct(self._checked, self._seen(steps), relation, self.reviewer, reason)

    def suggest_spectators(self, step: WhichStep) -> Sequence[Suggestion]:
        return spectators.spectator_suggestions(self._checked, self._as_stored(step))

    def preview_spectator(self, steps: SomeSteps, molecule: str, remove: bool = False) -> spectators.SpectatorPreview:
        return spectators.preview_spectator(self._checked, self._seen(steps), text_of(molecule, "A molecule"), remove)

    def change_spectator(self, steps: SomeSteps, molecule: str, remove: bool = False) -> Outcome:
        """Add a molecule, by name or SMILES, to both sides of each step that lacks it; or take it away."""
        seen, molecule = self._seen(steps), text_of(molecule, "A molecule")
        return spectators.change_spectator(self._checked, seen, molecule, remove, self.reviewer)

    def _as_stored(self, step: WhichStep) -> StoredStep:
        return step if isinstance(step, StoredStep) else self.step(self._seen_one(step)[0])
