"""Adding spectators to one step, or to all that match a filter."""

from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from ....curate.assess import Assessment
from ....curate.spectators.edit import common_molecules, molecule_named
from ....curate.wording import counted
from ...workbench import Query, StoredStep
from .. import show
from ..filters import search_form, seen_key
from ..sketch import sketched
from ..visit import Visit, position, step_in_address


def page(visit: Visit) -> None:
    st.title("Spectators")
    scopes = ("One step", "All that match a filter")
    if (
        st.segmented_control("Scope", scopes, default=scopes[0], required=True, label_visibility="collapsed")
        == scopes[0]
    ):
        _one_step(visit)
    else:
        _many_steps(visit)


def _molecule() -> str | None:
    names = [name for group in common_molecules().values() for name in group]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.selectbox(
            "Molecule", names, None, accept_new_options=True, placeholder="Choose a name, or type a SMILES"
        )
        sketching = st.toggle("Sketch")
    text = sketched("spectator") if sketching else typed
    return molecule_named(text) if text else None


def _one_step(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if not (number := step_in_address()):
            # Fixed for the visit, so that a step stays in view when it gains its first spectator.
            if not st.session_state.get("bare_steps"):
                st.session_state["bare_steps"] = visit.bench.search(Query(without_spectators=True))["id"].to_list()
            if not (queue := st.session_state["bare_steps"]):
                show.message("No step is without spectators.", "success")
                return
            number = queue[position("spectators", len(queue), "Without spectators:")]
        step = visit.bench.step(number)
        visit.link("step", f"Step {number}", step=number)
    with st.container(border=True):
        show.step(step)
    show.findings(step.findings)
    if step.key:
        _choices(visit, step)


def _choices(visit: Visit, step: StoredStep) -> None:
    def button(label: str, smiles: str, remove: bool = False, **options: Any) -> None:
        action = partial(_change, visit, step, smiles, remove)
        key = f"{label[:6]}-{smiles}-{step.id}-{step.revision}"
        visit.button(label, key, action, "Spectator removed." if remove else "Spectator added.", **options)

    with st.container(horizontal=True):
        for smiles in dict.fromkeys(step.spectators):
            button(f"Remove `{smiles}`", smiles, remove=True)
    st.caption("Suggested spectators")
    suggestions = visit.bench.suggest_spectators(step)
    cells = [cell for _ in suggestions[::6] for cell in st.columns(6)]
    for number, (cell, suggestion) in enumerate(zip(cells, suggestions, strict=False), 1):
        with cell, st.container(border=True, gap="xxsmall", height="stretch", vertical_alignment="bottom"):
            show.molecules(suggestion.smiles)
            about = ", ".join(filter(None, (suggestion.name, suggestion.reason)))
            show.text(". ".join((about, *suggestion.warnings)), muted=True)
            shortcut = str(number) if number < 10 else None
            button("Add", suggestion.smiles, shortcut=shortcut, width="stretch")
    if typed := _molecule():
        for after in visit.bench.preview_spectator(step, typed).examples:
            _preview(after)
            button("Put it on both sides", typed, type="primary")


def _change(visit: Visit, steps: StoredStep | pl.DataFrame, smiles: str, remove: bool) -> None:
    visit.bench.change_spectator(steps, smiles, remove)


def _preview(after: Assessment) -> None:
    with st.container(border=True):
        show.step(after, small=True)
        show.findings(after.findings)


def _many_steps(visit: Visit) -> None:
    _, found = search_form(visit)
    smiles = _molecule()
    remove = st.radio("Action", ("Add", "Remove"), horizontal=True, label_visibility="collapsed") == "Remove"
    st.caption(f"The filter matches {counted(len(found), 'step')}.")
    key = f"{remove}-{smiles}-{seen_key(found)}"
    if not smiles or not len(found) or not (st.button("Preview") or st.session_state.get("previewed") == key):
        return
    st.session_state["previewed"] = key
    with st.spinner("Checking each step…"):
        preview = visit.cached(key, lambda: visit.bench.preview_spectator(found, smiles, remove))
    tone: show.Tone = "warning" if preview.flagged else "info"
    steps = counted(preview.steps, "step")
    show.message(f"{steps} would change, and {preview.flagged:,} of them would gain a warning.", tone)
    visit.button(
        f"{'Remove from' if remove else 'Add to'} {steps}",
        f"bulk-{key}",
        partial(_change, visit, found, smiles, remove),
        f"Changed {steps}.",
        type="primary",
        disabled=not preview.steps,
    )
    for after in preview.examples:
        _preview(after)
