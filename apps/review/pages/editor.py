"""Drawing and mending steps by clicking."""

from typing import Any

import streamlit as st

from ....curate.assess import Assessment
from ....curate.describe.labels import orbitals_on_arrows
from ....curate.draw.picture import draw_clickable
from ....curate.steps.engine import ArrowError
from ....curate.steps.step import Step
from ....curate.vocabulary import MODEL_MADE
from ...workbench import Query
from .. import show
from ..canvas import canvas
from ..sketch import sketched
from ..visit import Visit, step_in_address
from ..worksheet import Worksheet

_FIELDS = {
    "mechanism": "Mechanism",
    "step_number": "Step number",
    "conditions": "Conditions",
    "citation": "Citation",
    "notes": "Notes",
}


def page(visit: Visit) -> None:
    number = step_in_address()
    sheets = st.session_state.setdefault("worksheets", {})
    if start := st.query_params.pop("start", None):  # from a prediction or a report
        sheets[None] = Worksheet(metadata={"origin": MODEL_MADE} if st.query_params.pop("predicted", None) else {})
        sheets[None].load(start)
    if number not in sheets:
        sheets[number] = Worksheet.of(visit.bench.step(number)) if number else Worksheet()
    sheet: Worksheet = sheets[number]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(f"Edit step {number}" if number else "Draw a step")
        st.button("Discard changes" if number else "Start afresh", on_click=sheets.pop, args=(number, None))
        if saved := st.session_state.get("saved"):
            visit.link("step", f"Last saved: step {saved}", step=saved)
    _molecules(sheet)
    if not sheet.draft and not sheet.recorded:
        return
    panes = st.columns(2 if sheet.draft else 1, border=True)
    if sheet.draft:
        with panes[0]:
            _arrows(sheet)
    with panes[-1]:
        step = _outcome(visit, sheet)
    _details(sheet, step)
    if step:
        _saving(visit, sheet, step)


def _molecules(sheet: Worksheet) -> None:
    key = f"text-{sheet.version}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Reactants as SMILES, a reaction, or a whole step"
        st.text_input(
            "Molecules", sheet.text, key=key, placeholder=hint, on_change=lambda: sheet.load(st.session_state[key])
        )
        sketching = st.toggle("Sketch")
    if (
        sketching
        and (drawn := sketched("editor", sheet.draft.reactants if sheet.draft else ""))
        and drawn != sheet.sketch
    ):
        sheet.sketch = drawn
        sheet.load(drawn)
        st.rerun()
    if sheet.problem:
        show.message(sheet.problem, "error")


def _arrows(sheet: Worksheet) -> None:
    draft = sheet.draft
    assert draft
    with st.container(horizontal=True, vertical_alignment="center"):
        hydrogens, fish_hooks = st.toggle("Hydrogens"), st.toggle("Fish-hooks")
        st.button(
            "Remove last", on_click=sheet.keep_arrows, args=(-1,), disabled=not draft.arrows, shortcut="Backspace"
        )
        st.button("Clear", on_click=sheet.keep_arrows, args=(0,), disabled=not draft.arrows)
    prompts = (
        "Click where the electrons start: an atom or a bond.",
        "Now click where they go.",
        "Which end of the bond makes the new one? Click that atom.",
    )
    st.caption(prompts[len(draft.selected)])
    canvas(
        draw_clickable(draft.shown(hydrogens), draft.arrows, draft.selected),
        lambda site: sheet.click(site, 2 - fish_hooks),
    )


def _outcome(visit: Visit, sheet: Worksheet) -> Assessment | None:
    st.caption("The step")
    try:
        record = sheet.record()
    except ArrowError as error:
        show.message(f"{error} Go on drawing, or remove an arrow.", "warning")
        return None
    if record is None:
        show.text("The products appear here as you draw.", muted=True)
        return None
    step = visit.bench.check(record)
    show.step(step, narrow=True)
    show.findings(step.findings)
    show.facts({"class": show.facts_of(step)["class"]})
    return step


def _details(sheet: Worksheet, step: Assessment | None) -> None:
    def field(name: str) -> None:
        key = f"{name}-{sheet.identity}-{name == 'step_number' and bool(sheet.metadata.get('mechanism'))}"
        st.text_input(
            _FIELDS[name],
            sheet.metadata.get(name, ""),
            key=key,
            width=110 if name == "step_number" else "stretch",
            on_change=lambda: sheet.describe(name, st.session_state[key]),
        )

    def label(role: str, options: list[Any]) -> None:
        key, choices = f"{role}-{sheet.version}", list(map(str, options))
        index = choices.index(given) if (given := sheet.labels.get(role)) in choices else None
        keep = lambda: sheet.labels.update({role: st.session_state[key]})  # noqa: E731
        st.selectbox(
            role.title(),
            choices,
            index,
            key=key,
            placeholder=f"{step and getattr(step, role)} (from the arrows)",
            on_change=keep,
        )

    with st.container(horizontal=True):
        for name in _FIELDS:
            if not sheet.step or name not in ("mechanism", "step_number"):
                field(name)
    if step and step.step and step.source:
        with st.container(horizontal=True):
            for role, options in zip(("source", "sink"), orbitals_on_arrows(Step.parse(step.step)), strict=True):
                label(role, options)


def _saving(visit: Visit, sheet: Worksheet, step: Assessment) -> None:
    number = sheet.step.id if sheet.step else None
    twins = []
    if step.relatives:
        alike = visit.bench.search(Query(resonance_key=step.relatives.resonance_key))
        twins = [n for n in alike["id"] if n != number]
    for twin in visit.bench.stored(twins[:3]):
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = "is exactly this step" if twin.key == step.key else "is the same transformation"
            show.message(f"Step {twin.id} {kind}, and is already stored.", "warning")
            visit.link("step", f"Step {twin.id}", step=twin.id)
    verb = "Save anyway" if twins else "Save"
    if sheet.step and (latest := visit.bench.step(sheet.step.id)).revision != sheet.step.revision:
        show.message(
            f"{latest.author} changed this step after you opened it. Your work is kept above.",
            "warning",
        )
        show.step(latest, small=True)
        st.button(
            "I have seen their change; let me save over it",
            on_click=setattr,
            args=(sheet, "step", latest),
        )

    def save(carry_on: bool) -> None:
        saved = sheet.save(visit.bench)
        sheets = st.session_state["worksheets"]
        del sheets[number]
        if carry_on or not sheet.step:
            sheets[None] = sheet.next_step() if carry_on else Worksheet()
            st.query_params.clear()
        st.session_state["saved"] = saved

    key, blocked = f"{sheet.version}-{sheet.step and sheet.step.revision}", step.severity == "error"
    with st.container(horizontal=True):
        visit.button(verb, f"save-{key}", lambda: save(False), "Saved.", type="primary", shortcut="S", disabled=blocked)
        visit.button(f"{verb} and draw the next step", f"carry-{key}", lambda: save(True), "Saved.", disabled=blocked)
