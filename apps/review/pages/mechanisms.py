"""The queue of flagged steps, the worst first."""

from contextlib import suppress

import streamlit as st

from ....curate.errors import UnreadableError
from ....curate.steps.engine import ArrowError
from ....curate.steps.step import Step
from ....curate.vocabulary import Mode
from ...workbench import Query, StoredStep
from .. import show
from ..filters import choice
from ..visit import Visit, position


def page(visit: Visit) -> None:
    heading, *cells = st.columns((3, 2, 3, 2), vertical_alignment="bottom")
    heading.title("Mechanisms")
    with cells[0]:
        severity = choice("Severity", "severity", ("error", "warning"))
    with cells[1]:
        # The list only grows during a visit, so that clearing one kind of finding does not reset the filter.
        codes = st.session_state["codes"] = sorted({*st.session_state.get("codes", ()), *visit.bench.open_findings()})
        code = choice("Finding", "code", codes)
    with cells[2]:
        mode = choice("Mode", "mode", (mode.value for mode in Mode))
    query = Query(flagged=True, severity=severity, code=code, mode=mode, awaiting=visit.bench.reviewer)
    queue = visit.bench.search(query)
    if not len(queue):
        show.message(
            "No flagged step matches." if severity or code or mode else "No flagged step is waiting.", "success"
        )
        visit.link("overview", "See the overview")
        return
    actions, moves = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with moves, st.container(horizontal=True, vertical_alignment="center"):
        step = visit.bench.step(queue["id"][position(repr(query), len(queue))])
        visit.link("step", f"Step {step.id}", step=step.id)
    with actions:
        _actions(visit, step)
    _evidence(visit, step)


def _actions(visit: Visit, step: StoredStep) -> None:
    key = f"{step.id}-{step.revision}"
    fix = _fix(step)

    def reason() -> str:
        return str(st.session_state.get(f"reason-{step.id}") or ", ".join(step.codes))

    visit.button(
        "Apply fix",
        f"fix-{key}",
        lambda: visit.bench.apply_fix(step),
        f"Step {step.id} is mended.",
        shortcut="F",
        type="primary",
        disabled=not fix,
    )
    visit.button(
        "Accept",
        f"accept-{key}",
        lambda: visit.bench.accept(step, reason()),
        f"Step {step.id} is accepted.",
        shortcut="A",
        disabled=step.severity == "error",
    )
    rejected = f"Step {step.id} is rejected."
    visit.button("Reject", f"reject-{key}", lambda: visit.bench.reject(step, reason()), rejected, shortcut="X")
    if st.button("Edit", key=f"edit-{key}", shortcut="E"):
        visit.go("editor", step=step.id)
    hint = "Reason to accept or reject (by default, the finding)"
    st.text_input("Reason", key=f"reason-{step.id}", placeholder=hint, label_visibility="collapsed")


def _fix(step: StoredStep) -> str | None:
    return next((finding.fix for finding in step.findings if finding.fix), None)


def _evidence(visit: Visit, step: StoredStep) -> None:
    show.findings(step.findings)
    given = None
    if step.step and "wrong-products" in step.codes:
        with suppress(ArrowError, UnreadableError):
            recorded = Step.parse(step.step)
            given = Step.from_arrows(recorded.reactants, recorded.arrows)
    fix = _fix(step)
    panes = st.columns(2, border=True) if given or fix else [st.container(border=True)]
    with panes[0]:
        st.caption("As recorded")
        show.step(step, narrow=len(panes) > 1)
    if given:
        fixed = fix and Step.parse(fix).plain_products == given.plain_products
        with panes[1]:
            st.caption("What the arrows give, which is the proposed fix" if fixed else "What the arrows give")
            show.step(str(given), narrow=True)
        fix = None if fixed else fix
    if fix:
        with st.container(border=True) if given else panes[1]:
            st.caption("Proposed fix")
            show.step(visit.bench.check(fix), narrow=not given)
    show.legend("atoms of a finding")
    show.facts(show.facts_of(step) | {"text": step.step})
