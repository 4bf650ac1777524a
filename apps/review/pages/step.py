"""One step, at an address of its own, with its mechanisms, votes and history."""

import streamlit as st

from ....curate.vocabulary import Status
from ...workbench import Membership, StepEvent, StoredStep
from .. import address, show
from ..judging import decision_buttons, evidence
from ..visit import Visit


def page(visit: Visit) -> None:
    if not (number := address.number("step")):
        visit.go("browse")
        return
    step = visit.bench.step(number)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(f"Step {number}", width="content")
        st.badge(step.status, color="gray")
        st.space("stretch")
        _links(visit, step)
    with st.container(horizontal=True, vertical_alignment="center"):
        decision_buttons(visit, step)
    for place in step.mechanisms:
        _place(visit, place)
    show.votes(step.votes)
    evidence(visit, step)
    show.facts({"source": step.source, "sink": step.sink, "key": step.key})
    st.subheader("History")
    for event in visit.bench.step_history(number):
        with st.container(border=True):
            _event(visit, step, event)


def _links(visit: Visit, step: StoredStep) -> None:
    if step.merged_into:
        visit.link("step", f"Merged into step {step.merged_into}", step=step.merged_into)
    if step.status == Status.DISPUTED:
        visit.link("disputes", "Settle it", step=step.id)
    if step.key:
        visit.link("spectators", "Spectators", step=step.id)
        visit.link("browse", "Similar steps", similar=step.step)
    if step.source:
        visit.link("generate", "Make a template", step=step.id)


def _place(visit: Visit, place: Membership) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        visit.link("mechanism", f"No. {place.position} of **{show.literal(place.name)}**", id=place.mechanism)
        if place.previous:
            visit.link("step", f"← follows step {place.previous}", step=place.previous)
        if place.next:
            visit.link("step", f"leads to step {place.next} →", step=place.next)


def _event(visit: Visit, step: StoredStep, event: StepEvent) -> None:
    change, revision = event.change, event.revision
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = f"Revision {revision}: {change.action}" if revision else change.action.capitalize()
        show.text(f"{heading} by {event.author}, {change.made_at:%Y-%m-%d %H:%M} UTC. {change.why}")
        if revision and revision != step.revision and event.after.get("text", step.text) != step.text:
            key = f"revert-{change.id}-{step.id}-{step.revision}"
            visit.button("Revert to this", key, lambda bench: bench.revert(step, revision), "Reverted.")
    if revision == 1:
        return
    for pane, title, values in zip(st.columns(2), ("Before", "After"), (event.before, event.after), strict=True):
        if values:
            with pane:
                st.caption(title)
                if "text" in values:
                    show.step(visit.bench.check(values["text"]), small=True, narrow=True)
                show.facts(values, values)
