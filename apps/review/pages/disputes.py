"""Steps on which votes differ, or which two merged projects have both edited, to be settled with a reason."""

import streamlit as st

from ....curate.record import Record
from ....curate.vocabulary import Status, Verdict
from ...workbench import Query, StoredStep
from .. import show
from ..judging import evidence, queue_line
from ..queue import Queue, hold
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Disputes")
    queue = hold(visit, visit.bench.search(Query(status=Status.DISPUTED))["id"].to_list(), None, deal=False)
    if not queue.shown:
        show.message("No step is disputed.", "success")
        return
    step = visit.bench.step(queue.shown)
    with st.container(horizontal=True, vertical_alignment="center"):
        _settling(visit, queue, step)
    queue_line(visit, queue, step)
    show.votes(step.votes)
    if rival := step.rival:
        theirs = visit.bench.check(Record(rival.text, source=rival.given_source, sink=rival.given_sink))
        edits = (f"This project's edit, by {step.author}", step), (f"The other edit, by {rival.author}", theirs)
        for pane, (title, edit) in zip(st.columns(2, border=True), edits, strict=True):
            with pane:
                show.text(title, muted=True)
                show.step(edit, narrow=True)
                show.findings(edit.findings)
        show.facts(show.facts_of(step))
    else:
        evidence(visit, step)


def _settling(visit: Visit, queue: Queue, step: StoredStep) -> None:
    key = f"{step.id}-{step.revision}"

    def button(label: str, verdict: Verdict, shortcut: str, possible: bool = True, rival: bool = False) -> None:
        visit.button(
            label,
            f"settle-{shortcut}-{key}",
            lambda bench: bench.settle(step, verdict, st.session_state.get(f"reason-{step.id}", ""), rival),
            "Settled.",
            queue.go_on,
            shortcut=shortcut,
            disabled=not possible or step.status != Status.DISPUTED,
        )

    hint = "Why you settle it this way"
    st.text_input("Reason", key=f"reason-{step.id}", placeholder=hint, label_visibility="collapsed")
    button("Settle as accepted", Verdict.ACCEPT, "A", step.severity != "error")
    if step.rival:
        button("Accept the other edit", Verdict.ACCEPT, "O", rival=True)
    button("Settle as rejected", Verdict.REJECT, "X")
    st.button("Edit", key=f"edit-{key}", shortcut="E", on_click=lambda: visit.go_next("editor", step=step.id))
