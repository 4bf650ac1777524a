"""The editor's unsaved work."""

from dataclasses import dataclass, field
from itertools import count

from ...curate.assess import assess, read_step
from ...curate.checks.maps import arrows_are_placed
from ...curate.errors import CurlyarrowError
from ...curate.formats.mechsmiles import is_mechsmiles
from ...curate.inference.infer import infer_step
from ...curate.molecules.smiles import read_smiles
from ...curate.record import Record
from ...curate.steps.arrows import Site
from ...curate.steps.draft import Draft
from ...curate.steps.step import Step, reactants_of
from ...curate.vocabulary import Mode
from ..workbench import StoredStep, Workbench

_serial = count()


@dataclass
class Worksheet:
    step: StoredStep | None = None  # the one that is being edited, as it was opened
    text: str = ""
    draft: Draft | None = None
    problem: str | None = None
    sketch: str = ""
    recorded: str | None = None  # a sound step as it was loaded, whose products may have more stereo than arrows give
    labels: dict[str, str | None] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)
    # For widget keys: one number for this sheet, and one that moves on whenever its chemistry changes.
    identity: int = field(default_factory=_serial.__next__)
    version: int = field(default_factory=_serial.__next__)

    @classmethod
    def of(cls, step: StoredStep) -> "Worksheet":
        sheet = cls(step, metadata=dict(step.sources[0].fields) if step.sources else {})
        sheet.load(step.step or step.text)
        sheet.labels = {"source": step.given_source and step.source, "sink": step.given_sink and step.sink}
        return sheet

    def load(self, text: str) -> None:
        """Keep as much as can be read: the whole step, else its reactants."""
        self.text, self.draft, self.problem, self.recorded = text, None, None, None
        self._changed()
        try:
            if text.lower().split()[-1:] == [Mode.OVERALL]:  # it has no arrows to draw, so its text is all there is
                self.recorded = str(read_step(text))
                return
            if text.strip():
                reactants = reactants_of(text.partition("|")[0])
                read_smiles(reactants)
                self.draft = Draft(reactants)
            if ">" in text.replace("->", "") or is_mechsmiles(text):
                step = read_step(text)
                assert isinstance(step, Step)
                step = step if step.arrows else infer_step(step) or step
                self.draft = Draft(step.reactants, step.arrows if arrows_are_placed(step) else ())
                self.recorded = str(step) if step.arrows and assess(str(step)).severity != "error" else None
        except CurlyarrowError as error:
            self.problem = str(error)

    def _changed(self) -> None:
        self.labels, self.version = {}, next(_serial)

    def click(self, site: Site, electrons: int) -> None:
        if self.draft and set(site) <= set(self.draft.numbers):
            self._redraw(self.draft.clicked(site, electrons))

    def keep_arrows(self, end: int) -> None:
        if self.draft:
            self._redraw(Draft(self.draft.reactants, self.draft.arrows[:end]))

    def _redraw(self, draft: Draft) -> None:
        if self.draft and draft.arrows != self.draft.arrows:
            self.recorded = self.problem = None
            self._changed()
        self.draft = draft

    def describe(self, name: str, value: str) -> None:
        self.metadata[name] = value.strip()
        if name == "mechanism" and value.strip():
            self.metadata["step_number"] = self.metadata.get("step_number") or "1"

    def record(self) -> Record | None:
        """None until there is an arrow. Raises `ArrowError` while the arrows do not work."""
        if not (text := self.recorded or (self.draft and self.draft.arrows and str(self.draft.step()))):
            return None
        metadata = {name: value for name, value in self.metadata.items() if value}
        return Record(text, "editor", source=self.labels.get("source"), sink=self.labels.get("sink"), metadata=metadata)

    def save(self, bench: Workbench) -> int:
        """Returns the step's number."""
        if not (record := self.record()):
            raise CurlyarrowError("There is no arrow yet, so nothing was saved.")
        if not self.step:
            return bench.add_drawn(record).id
        fields = self.metadata if self.step.sources else None
        bench.edit(self.step, record.text, source=record.source, sink=record.sink, fields=fields)
        return self.step.id

    def next_step(self) -> "Worksheet":
        """The products as the reactants of the mechanism's next step."""
        record = self.record()
        assert record
        number = self.metadata.get("step_number", "")
        carried = {name: self.metadata.get(name, "") for name in ("mechanism", "conditions", "citation")}
        sheet = Worksheet(metadata=carried | {"step_number": str(int(number) + 1) if number.isdecimal() else ""})
        sheet.load(read_step(record.text).plain_products)
        return sheet
