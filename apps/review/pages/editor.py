"""Drawing and mending steps by clicking, alone or one after another as a mechanism."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import streamlit as st

from ....curate.assess import Assessment
from ....curate.describe.labels import orbitals_on_arrows
from ....curate.draw.picture import draw_clickable
from ....curate.errors import NotFoundError
from ....curate.record import Record
from ....curate.steps.engine import ArrowError
from ....curate.steps.step import Step
from ....curate.vocabulary import MODEL_MADE
from ...workbench import Mechanism, Query, Workbench
from .. import address, saving, show
from ..bridging import offer_run
from ..canvas import canvas
from ..saving import Destination, Saved
from ..sketch import sketched
from ..visit import Visit
from ..worksheet import Worksheet

# The electrons that an arrow moves, and whether they jump without making a bond.
_ARROWS = {"Pairs": (2, False), "Fish-hooks": (1, False), "Electron transfer": (1, True)}
_PROMPTS = (
    "Click where the electrons start: an atom or a bond.",
    "Now click where they go.",
    "Which end of the bond makes the new one? Click that atom.",
)
_MOST_TWINS = 3


@dataclass
class Work:
    destination: Destination
    sheet: Worksheet
    sheets: dict[Destination, Worksheet]  # all that this tab has left unsaved
    mechanism: Mechanism | None  # the one that is open, or the stored one whose name has been typed

    @property
    def position(self) -> int:
        assert self.mechanism
        return self.destination.position(self.mechanism)


def page(visit: Visit) -> None:
    work = _open(visit)
    sheet = work.sheet
    header = st.container(horizontal=True, vertical_alignment="center")
    with header:
        st.title(f"Edit step {work.destination.step}" if work.destination.step else "Draw a step")
    _molecules(sheet)
    flawed = _flawed(sheet)
    with st.container():
        if flawed:
            show.findings(flawed.findings, "As recorded")
            offer_run(visit, sheet, flawed.findings, partial(_save_run, visit, work))
        elif sheet.problem:
            show.message(sheet.problem, "error")
        elif sheet.remarks:
            show.message("\n".join(sheet.remarks))
    left, right = st.columns(2)
    with left:
        with st.container(border=True):
            _arrows(sheet)
        details = st.container()
    with right:
        with st.container(border=True):
            record, result = _outcome(visit, sheet)
            has_twins = _twins(visit, sheet, result)
        if flawed and flawed.step and not sheet.is_as_written():
            with st.container(border=True):
                st.caption("As recorded")
                show.step(flawed, narrow=True)
        _conflict(visit, sheet)
        _scheme(visit, work, result)
    with details:
        _details(work, result)
    with header:
        _buttons(visit, work, record if result and result.severity != "error" else None, has_twins)
    address.write(**sheet.address())


def _open(visit: Visit) -> Work:
    """This tab's unsaved work, else what the address holds. One that is untouched follows the store."""
    destination = Destination(*map(address.number, ("step", "mechanism", "at")))
    mechanism = visit.bench.mechanism(destination.mechanism) if destination.mechanism else None
    sheets: dict[Destination, Worksheet] = st.session_state.setdefault("worksheets", {})
    revisions = mechanism and mechanism.revision, destination.step and visit.bench.step(destination.step).revision
    target_before, revisions_before = visit.memory.on_page.get("opened", (None, None))
    visit.memory.on_page["opened"] = destination, revisions
    has_arrived, is_outdated = destination != target_before, revisions != revisions_before
    if start := st.query_params.pop("start", None):  # from a prediction or a report
        sheets[destination] = Worksheet.new()
        origin = MODEL_MADE if st.query_params.pop("predicted", None) else ""
        sheets[destination].restore({"text": start, "origin": origin})
    elif destination not in sheets or ((has_arrived or is_outdated) and not sheets[destination].changes()):
        sheets[destination] = destination.open(visit.bench, mechanism)
        if has_arrived:
            sheets[destination].restore(st.query_params)
    if not mechanism and not destination.step and (name := sheets[destination].fields.get("name")):
        with suppress(NotFoundError):
            mechanism = visit.bench.mechanism(name)
    return Work(destination, sheets[destination], sheets, mechanism)


def _flawed(sheet: Worksheet) -> Assessment | None:
    """The record, if the editor shows something else in its place, which may well look sound."""
    step = sheet.step
    if step and "text" not in sheet.changes() and (step.severity == "error" or "label-mismatch" in step.codes):
        return step
    return sheet.flaws


def _molecules(sheet: Worksheet) -> None:
    key = f"text-{sheet.identity}-{sheet.sketched}"

    def typed() -> None:
        sheet.load(st.session_state[key])
        sheet.typed += 1

    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Reactants as SMILES or names, a reaction, or a whole step"
        st.text_input("Molecules", sheet.text, key=key, placeholder=hint, on_change=typed)
        sketching = st.toggle("Sketch")
    with st.container():
        start = sheet.draft.plain_reactants if sheet.draft else ""
        drawn = sketched(f"editor-{sheet.identity}-{sheet.typed}", start) if sketching else ""
    if drawn and drawn != sheet.last_sketch:
        sheet.load(drawn)
        sheet.last_sketch, sheet.sketched = drawn, sheet.sketched + 1
        st.rerun()


def _arrows(sheet: Worksheet) -> None:
    if not (draft := sheet.draft):
        show.text(
            "An overall reaction has no arrows." if sheet.overall else "Type or sketch the reactants.", muted=True
        )
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.segmented_control(
            "Arrow", list(_ARROWS), default="Pairs", required=True, key="arrow", label_visibility="collapsed"
        )
        hydrogens = st.toggle("Hydrogens")
    st.caption(_PROMPTS[len(draft.selected)])
    picture = draw_clickable(draft.shown(hydrogens), draft.arrows, draft.selected)
    canvas(picture, lambda site: sheet.click(site, *_ARROWS[st.session_state["arrow"]]))
    with st.container(horizontal=True, gap="xsmall"):
        no_arrows = not draft.arrows
        st.button("Remove last", on_click=sheet.keep_arrows, args=(-1,), disabled=no_arrows, shortcut="Backspace")
        st.button("Clear", on_click=sheet.keep_arrows, args=(0,), disabled=no_arrows)


def _outcome(visit: Visit, sheet: Worksheet) -> tuple[Record | None, Assessment | None]:
    st.caption("The step" if sheet.is_as_written() else "What the arrows give")
    try:
        record = sheet.record()
    except ArrowError as error:
        show.message(f"{error} Go on drawing, or remove an arrow.", "warning")
        return None, None
    if record is None:
        show.text("The products appear here as you draw.", muted=True)
        return None, None
    result = visit.bench.check(record)
    show.step(result, narrow=True)
    show.findings(result.findings)
    show.facts({"class": show.facts_of(result)["class"]})
    return record, result


def _twins(visit: Visit, sheet: Worksheet, result: Assessment | None) -> bool:
    if not result or not result.relatives:
        return False
    alike = visit.bench.search(Query(resonance_key=result.relatives.resonance_key))["id"]
    twins = [number for number in alike if not sheet.step or number != sheet.step.id]
    for twin in visit.bench.stored(twins[:_MOST_TWINS]):
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = "is exactly this step" if twin.key == result.key else "is the same transformation"
            show.message(f"Step {twin.id} {kind}, and is already stored.", "warning")
            visit.step_link(twin.id)
    return bool(twins)


def _conflict(visit: Visit, sheet: Worksheet) -> None:
    if not sheet.step or (latest := visit.bench.step(sheet.step.id)).revision == sheet.step.revision:
        return
    with st.container(border=True):
        show.message(f"{latest.author} changed this step after you opened it. Your work is kept above.", "warning")
        show.step(latest, small=True, narrow=True)
        st.button("I have seen their change; let me save over it", on_click=setattr, args=(sheet, "step", latest))


def _scheme(visit: Visit, work: Work, result: Assessment | None) -> None:
    """The mechanism as it will be, with the step in hand in its place."""
    if not (mechanism := work.mechanism):
        return
    steps, index = list(mechanism.steps), work.position - 1
    if result and result.step:
        steps[index : index + 1 if work.destination.step else index] = [result.step]
    with st.container(border=True):
        visit.link("mechanism", f"No. {work.position} of **{show.literal(mechanism.name)}**", id=mechanism.id)
        show.mechanism(steps, narrow=True)


def _details(work: Work, result: Assessment | None) -> None:
    sheet, destination = work.sheet, work.destination

    def keep(name: str, key: str) -> None:
        sheet.fields[name] = (st.session_state[key] or "").strip()

    def field(label: str, name: str, hint: str = "") -> None:
        key = f"{name}-{sheet.identity}"
        st.text_input(label, sheet.fields.get(name, ""), key=key, placeholder=hint, on_change=keep, args=(name, key))

    if destination.step and destination.mechanism:
        st.checkbox("Carry the new products through the later steps", True, key="carry")
    else:
        with st.container(horizontal=True):
            if not destination.step and not destination.mechanism:
                field("Mechanism", "name", "Its name, if it has several steps")
            field("Conditions", "conditions")
        with st.container(horizontal=True):
            field("Citation", "citation")
            field("Notes", "notes")
    if not result or not result.step or not result.source:
        return
    with st.container(horizontal=True):
        for role, orbitals in zip(("source", "sink"), orbitals_on_arrows(Step.parse(result.step)), strict=True):
            key, choices = f"{role}-{sheet.identity}-{result.step}", list(map(str, orbitals))
            index = choices.index(given) if (given := sheet.fields.get(role, "")) in choices else None
            hint = f"{getattr(result, role)} (from the arrows)"
            st.selectbox(role.title(), choices, index, key=key, placeholder=hint, on_change=keep, args=(role, key))


def _buttons(visit: Visit, work: Work, record: Record | None, has_twins: bool) -> None:
    sheet, destination = work.sheet, work.destination
    if (saved := st.session_state.get("saved")) and saved != destination.step:
        visit.link("step", f"Last saved: step {saved}", step=saved)
    if destination.step and not destination.mechanism and visit.memory.last_queue:
        visit.link(visit.memory.last_queue[0], "Back to the queue", **visit.memory.last_queue[1])
    key = f"{sheet.identity}-{record and record.text}-{sheet.step and sheet.step.revision}"
    label = "Save anyway" if has_twins else "Save"
    save = partial(_save, visit, work)
    visit.button(label, f"save-{key}", partial(save, False), type="primary", shortcut="S", disabled=not record)
    if not destination.step:
        visit.button("Save and draw the next step", f"carry-{key}", partial(save, True), disabled=not record)

    def start_afresh() -> None:
        work.sheets.pop(destination, None)
        if not destination.step:
            work.sheets[Destination()] = Worksheet.new()
            visit.go_next("editor")

    st.button("Discard changes" if destination.step else "Start afresh", on_click=start_afresh)


def _save(visit: Visit, work: Work, go_on: bool, bench: Workbench) -> str:
    """Fields that were typed just before the press arrive with it, so the record is made only now."""
    session, destination = st.session_state, work.destination
    carry = session.get("carry", True)
    saved = _store(work, bench, go_on, carry)
    work.sheets.pop(destination, None)
    if go_on:
        is_inside = destination.at and work.mechanism and work.position <= len(work.mechanism.members)
        visit.go_next("editor", mechanism=saved.mechanism, at=saved.position + 1 if is_inside else None)
    elif saved.mechanism:
        visit.go_next("mechanism", id=saved.mechanism)
    session["saved"] = saved.step
    return saved.words


def _save_run(visit: Visit, work: Work, steps: tuple[str, ...], bench: Workbench) -> str:
    saved = saving.save_run(bench, work.sheet, steps, work.mechanism, work.position if work.mechanism else 1)
    work.sheets.pop(work.destination, None)
    if saved.mechanism:
        visit.go_next("mechanism", id=saved.mechanism)
    else:
        visit.go_next("step", step=saved.step)
    return saved.words


def _store(work: Work, bench: Workbench, go_on: bool, carry: bool) -> Saved:
    sheet, mechanism, record = work.sheet, work.mechanism, work.sheet.record()
    assert record
    if sheet.step and mechanism:
        return saving.save_edit_within(bench, sheet, record, mechanism, work.position, carry)
    if sheet.step:
        return saving.save_edit(bench, sheet, record)
    name = sheet.fields.get("name", "")
    if mechanism and (work.destination.mechanism or name.lower() == mechanism.name.lower()):
        return saving.save_within(bench, record, mechanism, work.position)
    return saving.save_as_mechanism(bench, record, name) if name or go_on else saving.save_alone(bench, record)
