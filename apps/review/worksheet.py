"""The editor's unsaved work. All of it can be written into the address, and read back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from ...curate.assess import Assessment, assess, read_step
from ...curate.checks.maps import arrows_are_placed
from ...curate.errors import CurlyarrowError
from ...curate.formats.mechsmiles import is_mechsmiles
from ...curate.inference.infer import infer_step
from ...curate.molecules.smiles import read_smiles
from ...curate.reagents.typed import read_flask
from ...curate.record import Record
from ...curate.steps.arrows import Arrows, Site, format_arrows, parse_arrows
from ...curate.steps.draft import Draft, with_recorded_stereo
from ...curate.steps.step import Step, reactants_of
from ...curate.vocabulary import Mode
from ..workbench import StoredStep

FIELDS = ("name", "conditions", "citation", "notes", "origin", "source", "sink")  # `name` is the mechanism's
_LABELS = ("source", "sink")
_NO_ARROWS = "none"
_serial = count()


@dataclass
class Worksheet:
    step: StoredStep | None = None  # the one that is being edited, as it was opened
    text: str = ""
    draft: Draft | None = None
    problem: str | None = None  # why the text cannot be read
    remarks: list[str] = field(default_factory=list)  # on how its names were read
    written: Step | None = None  # the step in the text, with any arrows that were inferred
    flaws: Assessment | None = None  # of that step, if it has an error
    overall: str | None = None  # an overall reaction has no arrows to draw, so its text is all there is
    fields: dict[str, str] = field(default_factory=dict)
    last_draft: Draft | None = None  # so that a slip of the keyboard does not cost the arrows
    last_sketch: str = ""
    opened_with: dict[str, str] = field(default_factory=dict)
    # For widgets' keys: a new number empties the widget.
    identity: int = field(default_factory=_serial.__next__)
    typed: int = 0
    sketched: int = 0

    @classmethod
    def new(cls, text: str = "", **fields: str) -> Worksheet:
        sheet = cls(fields=fields)
        sheet.load(text)
        sheet.opened_with = sheet._values()
        return sheet

    @classmethod
    def of(cls, step: StoredStep) -> Worksheet:
        said = step.sources[0].fields if step.sources else {}
        sheet = cls.new(step.step or step.text)
        sheet.fields = {name: said.get(name, "") for name in ("conditions", "citation", "notes")}
        sheet.fields["source"] = (step.given_source and step.source) or ""
        sheet.fields["sink"] = (step.given_sink and step.sink) or ""
        sheet.step, sheet.opened_with = step, sheet._values()
        return sheet

    def _values(self) -> dict[str, str]:
        arrows = format_arrows(self.draft.arrows) if self.draft else ""
        return {"text": self.text, "arrows": arrows} | {name: self.fields.get(name, "") for name in FIELDS}

    def changes(self) -> dict[str, str]:
        """Since it was opened."""
        return {name: value for name, value in self._values().items() if value != self.opened_with[name]}

    def address(self) -> dict[str, str | None]:
        changes = self.changes()
        if changes.keys() & {"text", "arrows"}:
            changes["arrows"] = self._values()["arrows"] or _NO_ARROWS
        revision = str(self.step.revision) if self.step and changes else None
        return {name: changes.get(name) for name in self.opened_with} | {"revision": revision}

    def restore(self, address: Mapping[str, str]) -> None:
        if "text" in address:
            self.load(address["text"])
        if self.draft and "arrows" in address:
            self._redraw(() if address["arrows"] == _NO_ARROWS else parse_arrows(address["arrows"]))
        self.fields |= {name: address[name] for name in FIELDS if name in address}
        if self.step and address.get("revision", "").isdecimal():
            self.step = replace(self.step, revision=int(address["revision"]))

    def load(self, text: str) -> None:
        """Keep as much as can be read: the whole step, else its reactants. Arrows that were drawn stay if they can."""
        drawn, written_before = self.draft or self.last_draft, self.written
        self.text, self.last_draft = text, drawn if text.strip() else None
        self.draft = self.problem = self.flaws = self.overall = None
        self.remarks = []
        has_arrows_of_its_own = False
        try:
            has_arrows_of_its_own = self._read(text)
        except CurlyarrowError as error:
            self.problem = str(error)
        if has_arrows_of_its_own and written_before and self.written:
            has_arrows_of_its_own = self.written.arrows != written_before.arrows
        if drawn and drawn.arrows and self.draft and not has_arrows_of_its_own:
            self.draft = drawn.carried_to(self.draft)
        self.fields |= dict.fromkeys(_LABELS, "")

    def _read(self, text: str) -> bool:
        """Whether it gave arrows. A step that was written before stays on, for the stereo of its products."""
        if text.lower().split()[-1:] == [Mode.OVERALL]:
            self.overall = str(read_step(text))
            return False
        if text.strip() and not is_mechsmiles(text):
            flask = read_flask(text)
            text, self.remarks = flask.smiles, flask.remarks
            reactants = reactants_of(text)
            read_smiles(reactants)
            self.draft = Draft(reactants)
        if ">" not in text.replace("->", "") and not is_mechsmiles(text):
            return False
        step = read_step(text)
        assert isinstance(step, Step)
        if not step.arrows and (inferred := infer_step(step)):
            step = replace(inferred, stereo_groups=step.stereo_groups)
        self.written, self.draft = step, Draft(step.reactants, step.arrows if arrows_are_placed(step) else ())
        if (result := assess(str(step))).severity == "error":
            self.flaws = result
        return bool(self.draft.arrows)

    def click(self, site: Site, electrons: int, transfer: bool) -> None:
        if self.draft and set(site) <= set(self.draft.numbers):
            clicked = self.draft.clicked(site, electrons, transfer)
            self._redraw(clicked.arrows)
            self.draft = clicked

    def keep_arrows(self, end: int) -> None:
        if self.draft:
            self._redraw(self.draft.arrows[:end])

    def _redraw(self, arrows: Arrows) -> None:
        assert self.draft
        if arrows != self.draft.arrows:
            self.fields |= dict.fromkeys(_LABELS, "")
        placed = {atom for arrow in arrows for atom in arrow.source + arrow.target} <= set(self.draft.numbers)
        self.draft = Draft(self.draft.reactants, arrows if placed else ())

    def is_as_written(self) -> bool:
        """Otherwise the products are those that the arrows give."""
        written, draft = self.written, self.draft
        if not written or not draft or self.flaws:
            return bool(self.overall)
        return (written.reactants, written.arrows) == (draft.reactants, draft.arrows)

    def _chemistry(self) -> str | None:
        if not self.draft or not self.draft.arrows:
            return self.overall
        if self.is_as_written():
            return str(self.written)
        drawn = self.draft.step()
        if not self.written:
            return str(drawn)
        kept = with_recorded_stereo(drawn, self.written)
        if assess(str(kept)).severity == "error":  # the recorded stereo was the fault
            kept = replace(drawn, stereo_groups=self.written.stereo_groups)
        return str(kept)

    def record(self) -> Record | None:
        """None until there is an arrow. Raises `ArrowError` while the arrows do not work."""
        if not (text := self._chemistry()):
            return None
        said = {name: value for name, value in self.fields.items() if value and name not in ("name", *_LABELS)}
        source, sink = (self.fields.get(name) or None for name in _LABELS)
        return Record(text, "editor", source=source, sink=sink, metadata=said)
