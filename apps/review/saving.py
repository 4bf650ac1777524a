"""Where the editor's work goes: a new step, a stored one, or a place in a mechanism."""

from dataclasses import dataclass

from ...curate.assess import read_step
from ...curate.errors import ConflictError, UnreadableError
from ...curate.mechanisms.numbering import unused_name
from ...curate.record import Record
from ..workbench import Mechanism, Workbench
from .reports import outcome_in_words
from .worksheet import Worksheet


@dataclass(frozen=True)
class Destination:
    """As the address gives it."""

    step: int | None = None  # to edit
    mechanism: int | None = None
    at: int | None = None  # the position in the mechanism; for a new step, by default the end

    def position(self, mechanism: Mechanism) -> int:
        """A step that is edited is found by its number, wherever it has been moved to."""
        places = [n for n, member in enumerate(mechanism.members, 1) if member.id == self.step]
        if self.step and not places:
            raise ConflictError(f"Step {self.step} is no longer in the mechanism '{mechanism.name}'.")
        if self.step:
            return self.at if self.at in places else places[0]
        return min(self.at or len(mechanism.members) + 1, len(mechanism.members) + 1)

    def open(self, bench: Workbench, mechanism: Mechanism | None) -> Worksheet:
        """A new step of a mechanism starts from the products of the one before, under the same conditions."""
        if self.step:
            return Worksheet.of(bench.step(self.step))
        if not mechanism or (position := self.position(mechanism)) == 1:
            return Worksheet.new()
        before = bench.step(mechanism.members[position - 2].id)
        own = next((source.fields for source in before.sources if source.mechanism == mechanism.name), {})
        try:
            products = read_step(before.step or "").plain_products
        except UnreadableError:
            products = ""
        return Worksheet.new(products, **{name: own.get(name, "") for name in ("conditions", "citation")})


@dataclass(frozen=True)
class Saved:
    words: str
    step: int
    mechanism: int | None = None
    position: int = 0


def save_edit(bench: Workbench, sheet: Worksheet, record: Record) -> Saved:
    assert sheet.step
    fields = {name: value for name, value in sheet.changes().items() if name in ("conditions", "citation", "notes")}
    outcome = bench.edit(sheet.step, record.text, source=record.source, sink=record.sink, fields=fields)
    return Saved(outcome_in_words("Saved.", outcome), sheet.step.id)


def save_edit_within(
    bench: Workbench, sheet: Worksheet, record: Record, mechanism: Mechanism, position: int, carry: bool
) -> Saved:
    assert sheet.step
    if mechanism.members[position - 1].revision != sheet.step.revision:
        raise ConflictError(f"Step {sheet.step.id} has been changed since you opened it, so nothing was saved.")
    outcome = bench.edit_in_mechanism(mechanism, position, record.text, carry, record.source, record.sink)
    step = bench.mechanism(mechanism).members[position - 1].id  # a new one, if other mechanisms share the old
    return Saved(outcome_in_words("Saved.", outcome), step, mechanism.id, position)


def save_within(bench: Workbench, record: Record, mechanism: Mechanism, position: int) -> Saved:
    bench.insert_step(mechanism, record, position)
    return _saved_at(bench.mechanism(mechanism), position)


def save_as_mechanism(bench: Workbench, record: Record, name: str) -> Saved:
    name = name or _new_name(bench)
    bench.create_mechanism(name, [record])
    return _saved_at(bench.mechanism(name), 1)


def save_run(
    bench: Workbench, sheet: Worksheet, steps: tuple[str, ...], mechanism: Mechanism | None, position: int
) -> Saved:
    """The steps that the sheet lumps together: in place of its stored step, or else as or within a mechanism."""
    if sheet.step:
        outcome = bench.split_step(sheet.step, steps)
        return Saved(
            outcome_in_words(f"Split into {len(steps)} steps.", outcome),
            sheet.step.id,
            mechanism.id if mechanism else None,
        )
    said = {name: value for name in ("conditions", "citation", "notes") if (value := sheet.fields.get(name))}
    records = [Record(step, "editor", metadata=said) for step in steps]
    if not mechanism:
        name = sheet.fields.get("name") or _new_name(bench)
        bench.create_mechanism(name, records)
        mechanism, position = bench.mechanism(name), 1
    else:
        for place, record in enumerate(records, position):
            bench.insert_step(mechanism, record, place)
            mechanism = bench.mechanism(mechanism)
    words = f"Saved {len(steps)} steps in '{mechanism.name}'."
    return Saved(words, mechanism.members[position - 1].id, mechanism.id, position)


def _new_name(bench: Workbench) -> str:
    return unused_name("New mechanism", [other.name for other in bench.mechanisms("New mechanism")])


def save_alone(bench: Workbench, record: Record) -> Saved:
    stored = bench.add_drawn(record)
    if stored.added:
        return Saved(f"Saved as step {stored.id}.", stored.id)
    return Saved(f"This is step {stored.id}, which was stored already and is {stored.status}.", stored.id)


def _saved_at(mechanism: Mechanism, position: int) -> Saved:
    member = mechanism.members[position - 1]
    words = f"Saved as no. {position} of '{mechanism.name}'. It is step {member.id}, which is {member.status}."
    return Saved(words, member.id, mechanism.id, position)
