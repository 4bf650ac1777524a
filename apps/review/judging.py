"""What the queues of steps share: the keys that decide the step shown, and the evidence for it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from ...curate.errors import UnreadableError
from ...curate.steps.engine import ArrowError
from ...curate.steps.step import Step
from ...curate.vocabulary import ACTIVE_STATUSES, Status, Verdict
from ..workbench import Query, StoredStep
from . import show
from .queue import Queue, hold
from .visit import Visit

_NOBODY = " "  # no reviewer has this name, so a visitor who has given none sees all that waits
_CLOSED = (Status.MERGED, Status.REMOVED)


def awaiting(visit: Visit, query: Query) -> Query:
    return replace(query, awaiting=visit.bench.reviewer or _NOBODY)


def step_queue(visit: Visit, waiting: Sequence[int], about: object, usual_reason: str = "") -> StoredStep | None:
    """The buttons and keys of a queue, and the step that they act on. None if nothing waits."""
    queue = hold(visit, waiting, about)
    if not queue.shown:
        return None
    step, coming = visit.bench.stored([queue.shown, queue.coming() or queue.shown])
    with st.container(horizontal=True, vertical_alignment="center"):
        decision_buttons(visit, step, queue.go_on, usual_reason or ", ".join(step.codes))
    queue_line(visit, queue, step)
    has_two_panes = bool(_fix(coming)) or "wrong-products" in coming.codes
    visit.afterwards.append(partial(show.draw_ahead, coming, narrow=has_two_panes))
    return step


def _fix(step: StoredStep) -> str | None:
    return next((finding.fix for finding in step.findings if finding.fix), None)


def queue_line(visit: Visit, queue: Queue, step: StoredStep) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        queue.buttons(visit)
        visit.step_link(step.id)
        for place in step.mechanisms[:2]:
            visit.link("mechanism", f"No. {place.position} of {show.literal(place.name[:40])}", id=place.mechanism)
    if step.id not in queue.waiting:
        show.message(f"Step {step.id} is {step.status}, and no longer waits here. {_last_votes(step)}", "info")
    elif step.id in queue.colleagues:
        show.message(f"{queue.colleagues[step.id]} is looking at this step too.", "info")


def _last_votes(step: StoredStep) -> str:
    return " ".join(f"{show.vote_in_words(vote)}." for vote in step.votes if vote.is_current)


def decision_buttons(visit: Visit, step: StoredStep, then: Callable[[], object] = bool, usual_reason: str = "") -> None:
    key, own = f"{step.id}-{step.revision}", step.vote_of(visit.bench.reviewer)

    def vote(verdict: Verdict, shortcut: str, possible: bool) -> None:
        visit.button(
            verdict.title(),
            f"{verdict}-{key}",
            lambda bench: bench.vote(step, verdict, st.session_state.get(f"reason-{step.id}") or usual_reason),
            f"You voted to {verdict}.",
            then,
            shortcut=shortcut,
            disabled=not possible or step.status in _CLOSED or (own is not None and own.verdict == verdict),
        )

    has_fix = step.status in ACTIVE_STATUSES and any(finding.fix or finding.split_into for finding in step.findings)
    fix = {"shortcut": "F", "type": "primary", "disabled": not has_fix}
    visit.button("Apply fix", f"fix-{key}", lambda bench: bench.apply_fix(step), "Mended.", then, **fix)
    vote(Verdict.ACCEPT, "A", step.severity != "error")
    vote(Verdict.REJECT, "X", True)
    st.button("Edit", key=f"edit-{key}", shortcut="E", on_click=lambda: visit.go_next("editor", step=step.id))
    hint = f"Reason to accept or reject (by default: {usual_reason})" if usual_reason else "Reason to accept or reject"
    st.text_input("Reason", key=f"reason-{step.id}", placeholder=hint, label_visibility="collapsed")


def evidence(visit: Visit, step: StoredStep) -> None:
    """The step with its findings, beside what its arrows give and what would mend it."""
    show.findings(step.findings)
    given = _what_the_arrows_give(step)
    fix = _fix(step)
    panes = st.columns(2, border=True) if given or fix else [st.container(border=True)]
    with panes[0]:
        st.caption("As recorded")
        show.step(step, narrow=len(panes) > 1)
    if given:
        is_the_fix = fix and Step.parse(fix).plain_products == given.plain_products
        with panes[1]:
            st.caption("What the arrows give, which is the proposed fix" if is_the_fix else "What the arrows give")
            show.step(str(given), narrow=True)
        fix = None if is_the_fix else fix
    if fix:
        with st.container(border=True) if given else panes[1]:
            st.caption("Proposed fix")
            show.step(visit.bench.check(fix), narrow=not given)
    elif run := next((finding.split_into for finding in step.findings if finding.split_into), None):
        with st.container(border=True):
            st.caption(f"Proposed fix: split it into {len(run)} steps")
            show.mechanism(run)
    show.legend("atoms of a finding")
    show.facts(show.facts_of(step) | {"text": step.step})


def _what_the_arrows_give(step: StoredStep) -> Step | None:
    if step.step and "wrong-products" in step.codes:
        with suppress(ArrowError, UnreadableError):
            recorded = Step.parse(step.step)
            return Step.from_arrows(recorded.reactants, recorded.arrows)
    return None
