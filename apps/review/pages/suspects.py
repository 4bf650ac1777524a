"""The queue of steps that the built-in model finds least likely."""

import streamlit as st

from .. import show
from ..judging import step_queue
from ..models import follow_jobs
from ..visit import Visit


def page(visit: Visit) -> None:
    suspects = visit.bench.suspects()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Suspects")
        label = "Find suspects" if suspects is None else "Rank afresh"
        visit.button(label, "find-suspects", lambda bench: f"The search is job {bench.submit_suspects()}.")
    follow_jobs(visit, "suspects", with_last_ended=suspects is None)
    if suspects is None:
        show.message("This ranks the steps by how unlikely the built-in model finds them.")
        return
    if not (step := step_queue(visit, suspects["id"].to_list(), None, "judged as a suspect")):
        show.message("No suspect is waiting.", "success")
        return
    recorded, instead = st.columns(2, border=True)
    suspect = next(suspects.filter(id=step.id).iter_rows(named=True), None)
    with recorded:
        st.caption(f"As recorded: probability {suspect['probability']:.2g}" if suspect else "As recorded")
        show.step(step, narrow=True)
    if suspect:
        with instead:
            st.caption(f"What the model would do instead: probability {suspect['instead_probability']:.2g}")
            show.step(suspect["instead"], narrow=True)
            visit.link("editor", "Open the model's step in the editor", start=suspect["instead"], predicted=1)
    show.facts(show.facts_of(step) | {"text": step.step})
