"""Whole mechanisms. Positions count from 1."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ...curate.assess import read_step
from ...curate.errors import InvalidError
from ...curate.mechanisms.checks import Member
from ...curate.record import Record
from ...curate.rows import assessed_row
from ...curate.steps.engine import ArrowError
from ...curate.vocabulary import Status, chosen_or_none
from ...db.editing import Chemistry
from ...db.mechanisms import arranging, redrawing
from ...db.mechanisms.arranging import NewOrStored
from ...db.mechanisms.reading import find_mechanism, list_mechanisms
from ...db.records import Mechanism, Outcome, StoredStep
from ...db.tables import MECHANISMS
from ...db.tagging import set_tag
from .base import Base, WhichStep, number_of, text_of, texts_of

WhichMechanism = Mechanism | str | int  # as it was seen; or as it is now, by name or number
NewStep = WhichStep | Record | str  # one that is stored, or one to store


class Mechanisms(Base):
    def mechanisms(self, text: str | None = None, status: str | None = None) -> list[Mechanism]:
        """Each with its findings, the oldest first. `text` is looked for in names, citations, conditions and tags."""
        wanted = chosen_or_none(Status, status or None)
        found = list_mechanisms(self._checked, text and text_of(text, "A search"))
        return [mechanism for mechanism in found if wanted in (None, mechanism.status)]

    def mechanism(self, which: WhichMechanism) -> Mechanism:
        """As it is now."""
        if isinstance(which, Mechanism):
            which = which.id
        return find_mechanism(self._checked, which if isinstance(which, str) else number_of(which))

    def create_mechanism(
        self, name: str, steps: Iterable[NewStep], overall: str = "", conditions: str = "", citation: str = ""
    ) -> Outcome:
        """`overall` is the reaction that the steps should add up to, as `reactants>reagents>products`."""
        if isinstance(steps, str) or not isinstance(steps, Iterable):
            raise InvalidError("A mechanism's steps are given as a list.")
        about = _texts(name=name, overall=overall, conditions=conditions, citation=citation)
        return arranging.create(self._checked, self.reviewer, list(map(self._new_or_stored, steps)), about)

    def describe_mechanism(
        self,
        which: WhichMechanism,
        name: str | None = None,
        overall: str | None = None,
        conditions: str | None = None,
        citation: str | None = None,
    ) -> Outcome:
        """Rename it, or state things of it as a whole. What is left out stays, and empty text takes a value away."""
        about = _texts(name=name, overall=overall, conditions=conditions, citation=citation)
        return arranging.describe(self._checked, self.reviewer, self._as_seen(which), about)

    def reorder_mechanism(self, which: WhichMechanism, positions: Sequence[int]) -> Outcome:
        """`positions` lists the present positions in their new order. The steps are numbered afresh."""
        if not isinstance(positions, Iterable):
            raise InvalidError("The new order is a list of positions.")
        return arranging.reorder(self._checked, self.reviewer, self._as_seen(which), list(map(number_of, positions)))

    def insert_step(self, which: WhichMechanism, step: NewStep, position: int | None = None) -> Outcome:
        """By default at the end."""
        mechanism = self._as_seen(which)
        position = len(mechanism.members) + 1 if position is None else position
        return arranging.insert_step(self._checked, self.reviewer, mechanism, position, self._new_or_stored(step))

    def remove_step(self, which: WhichMechanism, position: int) -> Outcome:
        """From the mechanism. The step stays in the project."""
        return arranging.remove_step(self._checked, self.reviewer, self._as_seen(which), position)

    def copy_mechanism(self, which: WhichMechanism, name: str) -> Outcome:
        """A variant, which shares the steps until they are edited within it."""
        return arranging.copy(self._checked, self.reviewer, self._as_seen(which), text_of(name, "A name"))

    def delete_mechanism(self, which: WhichMechanism) -> Outcome:
        """Its steps stay in the project."""
        return arranging.delete(self._checked, self.reviewer, self._as_seen(which))

    def tag_mechanism(self, which: WhichMechanism, tag: str, remove: bool = False) -> Outcome:
        mechanism, action = self._as_seen(which), "untag" if remove else "tag"
        with arranging.mechanism_transaction(
            self._checked, mechanism, self.reviewer, action, text_of(tag, "A tag")
        ) as writer:
            set_tag(writer, MECHANISMS, [mechanism.id], tag, wanted=not remove)
        return writer.outcome()

    def edit_in_mechanism(
        self,
        which: WhichMechanism,
        position: int,
        text: str,
        carry: bool = True,
        source: str | None = None,
        sink: str | None = None,
    ) -> Outcome:
        """Replace a step, and `carry` its new products through the later ones. Other mechanisms keep the old steps."""
        new = Chemistry(_readable(text_of(text, "A step")), source, sink)
        return redrawing.edit_step(self._checked, self.reviewer, self._as_seen(which), position, new, carry)

    def carry_spectator(self, which: WhichMechanism, molecule: str, start: int = 1, remove: bool = False) -> Outcome:
        """Add it to the step at `start` and those after, up to one in which it reacts; or take it from them."""
        mechanism, molecule = self._as_seen(which), text_of(molecule, "A molecule")
        return redrawing.carry_spectator(self._checked, self.reviewer, mechanism, start, molecule, remove)

    def split_step(self, step: WhichStep, into: Iterable[str]) -> Outcome:
        """Replace a lumped step by several, in each of its mechanisms, or else in a new one."""
        number, revision = self._seen_one(step)
        return redrawing.split_step(self._checked, self.reviewer, number, revision, list(texts_of(into, "A step")))

    def _as_seen(self, which: WhichMechanism) -> Mechanism:
        return which if isinstance(which, Mechanism) else self.mechanism(which)

    def _new_or_stored(self, step: NewStep) -> NewOrStored:
        if isinstance(step, str | Record):
            return assessed_row(Record(_readable(step), "python") if isinstance(step, str) else step, self.rules)
        return step.id if isinstance(step, StoredStep | Member) else number_of(step)


def _readable(text: str) -> str:
    """A flawed step can be stored and mended, but text that is no step at all is a slip of the hand."""
    with suppress(ArrowError):  # of MechSMILES, whose arrows are pushed as it is read
        read_step(text)
    return text


def _texts(**values: str | None) -> dict[str, str | None]:
    return {name: text_of(value, f"The {name}") for name, value in values.items() if value is not None}
