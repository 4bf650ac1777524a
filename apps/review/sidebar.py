"""The reviewer's name, and Undo."""

from dataclasses import replace
from urllib.parse import quote, unquote

import streamlit as st

from ...curate.errors import ConflictError
from ..serving import Access
from ..workbench import ChangeRecord, StaleError, Workbench
from . import queue, show
from .reports import change_in_words, outcome_in_words
from .visit import Notice, Visit

_NAME_COOKIE = "curlyarrow_reviewer"
_A_YEAR = 365 * 24 * 3600


def name_now(access: Access) -> str:
    """Raises if the visitor's personal link has been revoked."""
    fixed = access.reviewer(st.context.headers, st.context.cookies)
    return str(st.session_state.get("your_name", "")) if fixed is None else fixed


def name_field(bench: Workbench, access: Access) -> str:
    if (fixed := access.reviewer(st.context.headers, st.context.cookies)) is not None:
        with st.sidebar:
            show.text(f"Signed in as {fixed}")
        return fixed
    # On a shared server the login is the server's, not the visitor's.
    usual = unquote(st.context.cookies.get(_NAME_COOKIE, "")) or ("" if access.token else bench.reviewer)
    name = st.sidebar.text_input("Your name", usual, key="your_name", placeholder="Needed to make changes").strip()
    # `usual` is from when the page was loaded, so a name that is changed back must be written too.
    st.session_state["renamed"] = st.session_state.get("renamed") or name != usual
    cookie = f"{_NAME_COOKIE}={quote(name, safe='')}; path=/; max-age={_A_YEAR}; samesite=strict"
    script = f"document.cookie = '{cookie}'" if st.session_state["renamed"] else ""
    st.sidebar.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    return name


def undo_buttons(visit: Visit) -> None:
    latest, undone = visit.bench.undo_and_redo()
    while latest and latest.id in visit.memory.not_undoable:
        latest, _ = visit.bench.undo_and_redo(before=latest.id)

    def undo(bench: Workbench) -> Notice:
        assert latest
        try:
            return _take_back(visit, bench, latest)
        except ConflictError as error:
            visit.memory.not_undoable.add(latest.id)
            refusal = f"Not undone: {change_in_words(latest)}. {error} Undo now goes on to your change before that."
            return Notice(refusal, "error", error.step_id if isinstance(error, StaleError) else None)

    with st.sidebar:
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            visit.button("Undo", f"undo-{latest and latest.id}", undo, shortcut="U", disabled=not latest)
            visit.button(
                "Redo", f"redo-{undone}", lambda bench: bench.undo(undone).outcome, "Redone.", disabled=not undone
            )
        show.one_line(f"Last: {change_in_words(latest)}" if latest else "Nothing to undo")


def _take_back(visit: Visit, bench: Workbench, change: ChangeRecord) -> Notice:
    outcome = bench.undo(change.id).outcome
    if change.first_step:
        queue.return_to(visit, change.first_step)
    words = outcome_in_words(f"Undone: {change_in_words(change)}.", replace(outcome, reopened=()))
    return Notice(words, step=change.first_step if change.steps == 1 else None)
