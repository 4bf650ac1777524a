"""The queue of steps that a model which never saw them finds least likely."""

from functools import partial
from typing import Any

import streamlit as st

from ....db import decisions
from ....db.search import fetch_step, still_pending
from ....train.presets import Run
from ....train.suspects import read_suspects
from ...jobs.queue import Queue
from ...jobs.tasks import submit_training
from .. import show
from ..models import follow_jobs
from ..visit import Visit, position


def page(visit: Visit) -> None:
    suspects = read_suspects(visit.project.models)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Suspects")

        def start() -> None:
            submit_training(visit.project, "suspects", Run(), None, visit.who)

        label = "Find suspects" if suspects is None else "Rank afresh"
        visit.button(label, f"suspects-{len(Queue(visit.project).jobs())}", start, "The search has started.")
    follow_jobs(visit, "suspects", ended=int(suspects is None))
    if suspects is None:
        show.message("This trains small models and ranks each step by one that never saw it. It takes some minutes.")
        return
    queue = still_pending(visit.project, suspects.filter(suspects["instead"].is_not_null()))
    if not len(queue):
        show.message("No suspect is waiting.", "success")
        return
    actions = st.container(horizontal=True, vertical_alignment="center")
    with st.container(horizontal=True, vertical_alignment="center"):
        suspect = queue.row(position("suspects", len(queue)), named=True)
        row = fetch_step(visit.project, suspect["id"])
        visit.link("step", f"Step {row['id']}", step=row["id"])
    with actions:
        _actions(visit, row, suspect["instead"])
    recorded, instead = st.columns(2, border=True)
    with recorded:
        st.caption(f"As recorded: probability {suspect['probability']:.2g}")
        show.step(row, narrow=True)
    with instead:
        st.caption(f"What the model would do instead: probability {suspect['instead_probability']:.2g}")
        show.step({"step": suspect["instead"]}, (), narrow=True)
    show.facts(show.facts_of(row) | {"text": row["step"]})


def _actions(visit: Visit, row: dict[str, Any], instead: str) -> None:
    seen, key = {row["id"]: row["revision"]}, f"{row['id']}-{row['revision']}"
    for label, decide, shortcut in (("Accept", decisions.accept, "A"), ("Reject", decisions.reject, "X")):
        action = partial(decide, visit.project, seen, visit.who, "judged as a suspect")
        visit.button(label, f"{label}-{key}", action, f"Step {row['id']} is {label.lower()}ed.", shortcut=shortcut)
    if st.button("Edit", key=f"edit-{key}", shortcut="E"):
        visit.go("editor", step=row["id"])
    visit.link("editor", "Open the model's step in the editor", start=instead, predicted=1)
