"""Searching, with actions on many steps at once."""

import math

import polars as pl
import streamlit as st

from ....curate.wording import counted
from ....db import decisions
from ....db.search import fetch_found
from .. import show
from ..filters import search_form, seen_in, seen_key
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
    rows = fetch_found(visit.project, listed)
    for row in rows.iter_rows(named=True):
        with st.container(border=True):
            about, picture = st.columns((2, 5), vertical_alignment="center")
        with about:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.checkbox(f"Tick step {row['id']}", key=f"tick-{row['id']}", label_visibility="collapsed")
                visit.link("step", f"Step {row['id']}", step=row["id"])
            similarity = f"{row['similarity']:.2f}" if "similarity" in row else None
            state = {"similarity": similarity, "status": row["status"], "findings": ", ".join(row["codes"])}
            show.facts(state | show.facts_of(row))
        with picture:
            show.step(row, small=True)


def _bulk_actions(visit: Visit, steps: pl.DataFrame, which: str) -> None:
    project, key, count = visit.project, seen_key(steps), f"{len(steps):,}"

    def typed() -> str:
        return str(st.session_state["bulk_text"])

    with st.popover(f"Act on {count} {which}", key="bulk"):
        st.text_input("Reason or tag", key="bulk_text")
        for verb, action in (
            ("Accept", lambda: decisions.accept(project, seen_in(steps), visit.who, typed())),
            ("Reject", lambda: decisions.reject(project, seen_in(steps), visit.who, typed())),
            ("Tag", lambda: decisions.tag(project, seen_in(steps), typed(), visit.who)),
        ):
            done = f"Changed {counted(len(steps), 'step')}."
            visit.button(f"{verb} {count}", f"{verb}-{key}", action, done, width="stretch")
