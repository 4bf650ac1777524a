"""Searching, with actions on many steps at once."""

import math

import polars as pl
import streamlit as st

from ....curate.wording import counted
from .. import show
from ..filters import search_form, seen_key
from ..visit import Visit, position

_PAGE_SIZE = 10


def page(visit: Visit) -> None:
    st.title("Browse")
    query, found = search_form(visit)
    if not len(found):
        show.message("No step matches.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(found), 'step')}**", width="content")
        listed = found.slice(_PAGE_SIZE * position(repr(query), math.ceil(len(found) / _PAGE_SIZE), "Page"), _PAGE_SIZE)
        ticked = listed.filter(pl.col("id").is_in([n for n in listed["id"] if st.session_state.get(f"tick-{n}")]))
        _bulk_actions(visit, ticked if len(ticked) else found, "ticked" if len(ticked) else "matching")
    for step, match in zip(visit.bench.stored(listed["id"]), listed.iter_rows(named=True), strict=True):
        with st.container(border=True):
            about, picture = st.columns((2, 5), vertical_alignment="center")
        with about:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.checkbox(f"Tick step {step.id}", key=f"tick-{step.id}", label_visibility="collapsed")
                visit.link("step", f"Step {step.id}", step=step.id)
            similarity = f"{match['similarity']:.2f}" if "similarity" in match else None
            state = {"similarity": similarity, "status": step.status, "findings": ", ".join(step.codes)}
            show.facts(state | show.facts_of(step))
        with picture:
            show.step(step, small=True)


def _bulk_actions(visit: Visit, steps: pl.DataFrame, which: str) -> None:
    key, count = seen_key(steps), f"{len(steps):,}"

    def typed() -> str:
        return str(st.session_state["bulk_text"])

    with st.popover(f"Act on {count} {which}", key="bulk"):
        st.text_input("Reason or tag", key="bulk_text")
        for verb, action in (
            ("Accept", lambda: visit.bench.accept(steps, typed())),
            ("Reject", lambda: visit.bench.reject(steps, typed())),
            ("Tag", lambda: visit.bench.tag(steps, typed())),
        ):
            done = f"Changed {counted(len(steps), 'step')}."
            visit.button(f"{verb} {count}", f"{verb}-{key}", action, done, width="stretch")
