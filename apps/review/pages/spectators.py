"""Adding spectators to one step, or to all that match a filter."""

from functools import partial
from typing import Any

import streamlit as st

from ....curate.record import Record
from ....curate.rows import assessed_row, findings_of
from ....curate.spectators.edit import common_molecules, molecule_named
from ....curate.wording import counted
from ....db import decisions
from ....db.related import spectator_suggestions
from ....db.search import Query, fetch_step, search
from .. import show
from ..filters import search_form, seen_in, seen_key
from ..sketch import sketched
from ..visit import Visit, position, step_in_address

_PREVIEWED = 5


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
                st.session_state["bare_steps"] = search(visit.project, Query(without_spectators=True))["id"].to_list()
            if not (queue := st.session_state["bare_steps"]):
                show.message("No step is without spectators.", "success")
                return
            number = queue[position("spectators", len(queue), "Without spectators:")]
        row = fetch_step(visit.project, number)
        visit.link("step", f"Step {number}", step=number)
    with st.container(border=True):
        show.step(row)
    show.findings(findings_of(row))
    if row["key"]:
        _choices(visit, row)


def _choices(visit: Visit, row: dict[str, Any]) -> None:
    def button(label: str, smiles: str, remove: bool = False, **options: Any) -> None:
        action = partial(_change, visit, {row["id"]: row["revision"]}, smiles, remove)
        key = f"{label[:6]}-{smiles}-{row['id']}-{row['revision']}"
        visit.button(label, key, action, "Spectator removed." if remove else "Spectator added.", **options)

    with st.container(horizontal=True):
        for smiles in dict.fromkeys(row["spectators"]):
            button(f"Remove `{smiles}`", smiles, remove=True)
    st.caption("Suggested spectators")
    suggestions = spectator_suggestions(visit.project, row)
    cells = [cell for _ in suggestions[::6] for cell in st.columns(6)]
    for number, (cell, suggestion) in enumerate(zip(cells, suggestions, strict=False), 1):
        with cell, st.container(border=True, gap="xxsmall", height="stretch", vertical_alignment="bottom"):
            show.molecules(suggestion.smiles)
            about = ", ".join(filter(None, (suggestion.name, suggestion.reason)))
            show.text(". ".join((about, *suggestion.warnings)), muted=True)
            shortcut = str(number) if number < 10 else None
            button("Add", suggestion.smiles, shortcut=shortcut, width="stretch")
    if smiles := _molecule():
        for _, record in decisions.spectator_edits(visit.project, {row["id"]: row["revision"]}, smiles, remove=False):
            _preview(visit, record)
            button("Put it on both sides", smiles, type="primary")


def _change(visit: Visit, seen: dict[int, int], smiles: str, remove: bool) -> None:
    decisions.change_spectator(visit.project, seen, smiles, visit.who, remove)


def _preview(visit: Visit, record: Record) -> None:
    after = assessed_row(record, visit.project.rules)
    with st.container(border=True):
        show.step(after, small=True)
        show.findings(findings_of(after))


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
        changed, flagged = visit.cached(
            key, lambda: decisions.preview_spectator(visit.project, seen_in(found), smiles, remove)
        )
    tone: show.Tone = "warning" if flagged else "info"
    steps = counted(len(changed), "step")
    show.message(f"{steps} would change, and {len(flagged):,} of them would gain a warning.", tone)
    visit.button(
        f"{'Remove from' if remove else 'Add to'} {steps}",
        f"bulk-{key}",
        partial(_change, visit, seen_in(found), smiles, remove),
        f"Changed {steps}.",
        type="primary",
        disabled=not changed,
    )
    for record in (flagged + [record for record in changed[:_PREVIEWED] if record not in flagged])[:_PREVIEWED]:
        _preview(visit, record)
