"""Adding spectators to one step, or to all that match a filter."""

from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from ....curate.assess import Assessment
from ....curate.reagents.table import reagents
from ....curate.spectators.edit import molecule_named
from ....curate.wording import counted
from ...workbench import Outcome, Query, StoredStep, Workbench
from .. import address, show
from ..filters import matches, search_form, seen_key
from ..queue import hold
from ..sketch import sketched
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Spectators")
    scopes = ("One step", "All that match a filter")
    if address.tab("Scope", "for", scopes) == scopes[0]:
        _one_step(visit)
    else:
        _many_steps(visit)


def _molecule() -> str | None:
    names = [reagent.name for reagent in reagents()]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Choose a name, or type a SMILES"
        typed = address.choice("Molecule", "molecule", names, hint, accept_new_options=True)
        sketching = st.toggle("Sketch")
    text = sketched("spectator") if sketching else typed
    return molecule_named(text) if text else None


def _one_step(visit: Visit) -> None:
    bare = visit.bench.search(Query(without_spectators=True))["id"].to_list()
    queue = hold(visit, bare, None, deal=False)  # a step stays in view when it gains its first spectator
    if not queue.shown:
        show.message("No step is without spectators.", "success")
        return
    step = visit.bench.step(queue.shown)
    with st.container(horizontal=True, vertical_alignment="center"):
        queue.buttons(visit, "Without spectators:")
        visit.step_link(step.id)
    with st.container(border=True):
        show.step(step)
    show.findings(step.findings)
    if step.key:
        _choices(visit, step)


def _choices(visit: Visit, step: StoredStep) -> None:
    def button(label: str, smiles: str, remove: bool = False, **options: Any) -> None:
        action = partial(_change, step, smiles, remove)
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


def _change(steps: StoredStep | pl.DataFrame, smiles: str, remove: bool, bench: Workbench) -> Outcome:
    return bench.change_spectator(steps, smiles, remove)


def _preview(after: Assessment) -> None:
    with st.container(border=True):
        show.step(after, small=True)
        show.findings(after.findings)


def _many_steps(visit: Visit) -> None:
    found = matches(visit, search_form(visit))
    smiles = _molecule()
    remove = address.tab("Action", "action", ("Add", "Remove")) == "Remove"
    st.caption(f"The filter matches {counted(len(found), 'step')}.")
    key = f"{remove}-{smiles}-{seen_key(found)}"
    if not smiles or not len(found) or not (st.button("Preview") or st.session_state.get("previewed") == key):
        return
    st.session_state["previewed"] = key
    with st.spinner("Checking each step…"):
        preview = visit.cached(key, lambda: visit.bench.preview_spectator(found, smiles, remove))
    tone: show.Tone = "warning" if preview.flagged or preview.reopened else "info"
    steps = counted(preview.steps, "step")
    warned = f"{steps} would change, and {preview.flagged:,} of them would gain a warning."
    reopened = f"Accepted steps that would need review again: {preview.reopened:,}."
    show.message(f"{warned} {reopened}" if preview.reopened else warned, tone)
    visit.button(
        f"{'Remove from' if remove else 'Add to'} {steps}",
        f"bulk-{key}",
        partial(_change, found, smiles, remove),
        "Spectator removed." if remove else "Spectator added.",
        type="primary",
        disabled=not preview.steps,
    )
    for after in preview.examples:
        _preview(after)
