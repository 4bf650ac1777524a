"""The queue of steps that a model which never saw them finds least likely."""

from functools import partial

import streamlit as st

from ...workbench import StoredStep
from .. import show
from ..models import follow_jobs
from ..visit import Visit, position


def page(visit: Visit) -> None:
    suspects = visit.bench.suspects()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Suspects")

        def start() -> None:
            visit.bench.submit_suspects()

        label = "Find suspects" if suspects is None else "Rank afresh"
        visit.button(label, f"suspects-{len(visit.bench.jobs())}", start, "The search has started.")
    follow_jobs(visit, "suspects", ended=int(suspects is None))
    if suspects is None:
        show.message("This trains small models and ranks each step by one that never saw it. It takes some minutes.")
        return
    if not len(suspects):
        show.message("No suspect is waiting.", "success")
        return
    actions = st.container(horizontal=True, vertical_alignment="center")
    with st.container(horizontal=True, vertical_alignment="center"):
        suspect = suspects.row(position("suspects", len(suspects)), named=True)
        step = visit.bench.step(suspect["id"])
        visit.link("step", f"Step {step.id}", step=step.id)
    with actions:
        _actions(visit, step, suspect["instead"])
    recorded, instead = st.columns(2, border=True)
    with recorded:
        st.caption(f"As recorded: probability {suspect['probability']:.2g}")
        show.step(step, narrow=True)
    with instead:
        st.caption(f"What the model would do instead: probability {suspect['instead_probability']:.2g}")
        show.step(suspect["instead"], narrow=True)
    show.facts(show.facts_of(step) | {"text": step.step})


def _actions(visit: Visit, step: StoredStep, instead: str) -> None:
    key = f"{step.id}-{step.revision}"

    def vote(verdict: str) -> None:
        visit.bench.vote(step, verdict, "judged as a suspect")

    for label, shortcut in (("Accept", "A"), ("Reject", "X")):
        action = partial(vote, label.lower())
        visit.button(label, f"{label}-{key}", action, f"Step {step.id} is {label.lower()}ed.", shortcut=shortcut)
    if st.button("Edit", key=f"edit-{key}", shortcut="E"):
        visit.go("editor", step=step.id)
    visit.link("editor", "Open the model's step in the editor", start=instead, predicted=1)
