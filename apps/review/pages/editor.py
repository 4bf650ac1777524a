"""Drawing and mending steps by clicking."""

from typing import Any

import streamlit as st

from ....curate.describe.labels import orbitals_on_arrows
from ....curate.draw.picture import draw_clickable
from ....curate.rows import Row, assessed_row, findings_of
from ....curate.steps.engine import ArrowError
from ....curate.steps.step import Step
from ....curate.vocabulary import MODEL_MADE
from ....db.search import Query, fetch_step, fetch_steps, search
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
        sheets[number] = Worksheet.of(fetch_step(visit.project, number)) if number else Worksheet()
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
        row = _outcome(visit, sheet)
    _details(sheet, row)
    if row:
        _saving(visit, sheet, row)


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


def _outcome(visit: Visit, sheet: Worksheet) -> Row | None:
    st.caption("The step")
    try:
        record = sheet.record()
    except ArrowError as error:
        show.message(f"{error} Go on drawing, or remove an arrow.", "warning")
        return None
    if record is None:
        show.text("The products appear here as you draw.", muted=True)
        return None
    row = assessed_row(record, visit.project.rules)
    show.step(row, narrow=True)
    show.findings(findings_of(row))
    show.facts({"class": show.facts_of(row)["class"]})
    return row


def _details(sheet: Worksheet, row: Row | None) -> None:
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
            role.title(), choices, index, key=key, placeholder=f"{row and row[role]} (from the arrows)", on_change=keep
        )

    with st.container(horizontal=True):
        for name in _FIELDS:
            field(name)
    if row and row["source"]:
        with st.container(horizontal=True):
            for role, options in zip(("source", "sink"), orbitals_on_arrows(Step.parse(row["step"])), strict=True):
                label(role, options)


def _saving(visit: Visit, sheet: Worksheet, row: Row) -> None:
    twins = [n for n in search(visit.project, Query(resonance_key=row["resonance_key"]))["id"] if n != sheet.step]
    for twin in fetch_steps(visit.project, twins[:3]).iter_rows(named=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = "is exactly this step" if twin["key"] == row["key"] else "is the same transformation"
            show.message(f"Step {twin['id']} {kind}, and is already stored.", "warning")
            visit.link("step", f"Step {twin['id']}", step=twin["id"])
    verb = "Save anyway" if twins else "Save"
    if sheet.step and (latest := fetch_step(visit.project, sheet.step))["revision"] != sheet.revision:
        show.message(
            f"{latest['who']} changed this step ({latest['action']}) after you opened it. Your work is kept above.",
            "warning",
        )
        show.step(latest, small=True)
        st.button(
            "I have seen their change; let me save over it",
            on_click=setattr,
            args=(sheet, "revision", latest["revision"]),
        )

    def save(carry_on: bool) -> None:
        saved = sheet.save(visit.project, visit.who)
        sheets = st.session_state["worksheets"]
        del sheets[sheet.step]
        if carry_on or not sheet.step:
            sheets[None] = sheet.next_step() if carry_on else Worksheet()
            st.query_params.clear()
        st.session_state["saved"] = saved

    key, blocked = f"{sheet.version}-{sheet.revision}", row["severity"] == "error"
    with st.container(horizontal=True):
        visit.button(verb, f"save-{key}", lambda: save(False), "Saved.", type="primary", shortcut="S", disabled=blocked)
        visit.button(f"{verb} and draw the next step", f"carry-{key}", lambda: save(True), "Saved.", disabled=blocked)
