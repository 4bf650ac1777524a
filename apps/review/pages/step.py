"""One step, at an address of its own, with its history."""

import streamlit as st

from ...workbench import StepEvent, StoredStep
from .. import show
from ..visit import Visit, step_in_address


def page(visit: Visit) -> None:
    if not (number := step_in_address()):
        visit.go("browse")
        return
    step = visit.bench.step(number)
    key = f"{number}-{step.revision}-{step.votes}"
    st.title(f"Step {number}")
    with st.container(horizontal=True, vertical_alignment="center"):
        acceptable = step.severity != "error" and step.status != "accepted"
        accept, reject = (
            (lambda: visit.bench.accept(step)),
            (lambda: visit.bench.reject(step)),
        )
        visit.button("Accept", f"accept-{key}", accept, "Accepted.", shortcut="A", disabled=not acceptable)
        visit.button("Reject", f"reject-{key}", reject, "Rejected.", shortcut="X", disabled=step.status == "rejected")
        visit.link("editor", "Edit", step=number)
        if step.key:
            visit.link("spectators", "Spectators", step=number)
            visit.link("browse", "Similar steps", similar=step.step)
        if step.source:
            visit.link("generate", "Make a template", step=number)
    show.findings(step.findings)
    with st.container(border=True):
        show.step(step)
    show.legend("atoms of a finding")
    show.facts(
        {name: getattr(step, name) for name in ("status", "source", "sink", "key")}
        | show.facts_of(step)
        | {"text": step.step}
    )

    st.subheader("History")
    for event in visit.bench.step_history(number):
        with st.container(border=True):
            _event(visit, step, event)


def _event(visit: Visit, step: StoredStep, event: StepEvent) -> None:
    change, revision = event.change, event.revision
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = f"Revision {revision}: {change.action}" if revision else change.action.capitalize()
        show.text(f"{heading} by {event.author}, {change.made_at:%Y-%m-%d %H:%M} UTC. {change.why}")
        if revision and revision != step.revision:
            key = f"revert-{change.id}-{step.id}-{step.revision}"
            visit.button("Revert to this", key, lambda: visit.bench.revert(step, revision), "Reverted.")
    if revision == 1:
        return
    for pane, title, values in zip(st.columns(2), ("Before", "After"), (event.before, event.after), strict=True):
        with pane:
            st.caption(title)
            if "text" in values:
                show.step(visit.bench.check(values["text"]), small=True)
            show.facts(values, values)
