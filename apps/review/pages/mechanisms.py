"""The queue of flagged steps, the worst first."""

from contextlib import suppress
from typing import Any

import streamlit as st

from ....curate.draw.picture import draw_step
from ....curate.errors import UnreadableError
from ....curate.record import Record
from ....curate.rows import assessed_row, findings_of
from ....curate.steps.engine import ArrowError
from ....curate.steps.step import Step
from ....curate.vocabulary import Mode
from ....db import decisions
from ....db.overview import open_findings
from ....db.search import Query, fetch_step, search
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
        codes = st.session_state["codes"] = sorted({*st.session_state.get("codes", ()), *open_findings(visit.project)})
        code = choice("Finding", "code", codes)
    with cells[2]:
        mode = choice("Mode", "mode", (mode.value for mode in Mode))
    query = Query(flagged=True, severity=severity, code=code, mode=mode)
    queue = search(visit.project, query)
    if not len(queue):
        show.message(
            "No flagged step matches." if severity or code or mode else "No flagged step is waiting.", "success"
        )
        visit.link("overview", "See the overview")
        return
    actions, moves = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with moves, st.container(horizontal=True, vertical_alignment="center"):
        row = fetch_step(visit.project, queue["id"][position(repr(query), len(queue))])
        visit.link("step", f"Step {row['id']}", step=row["id"])
    with actions:
        _actions(visit, row)
    _evidence(visit, row)


def _actions(visit: Visit, row: dict[str, Any]) -> None:
    project, seen, key = visit.project, {row["id"]: row["revision"]}, f"{row['id']}-{row['revision']}"
    fix = _fix(row)

    def reason() -> str:
        return str(st.session_state.get(f"reason-{row['id']}") or ", ".join(dict.fromkeys(row["codes"])))

    visit.button(
        "Apply fix",
        f"fix-{key}",
        lambda: fix and decisions.apply_fix(project, row["id"], row["revision"], fix, visit.who),
        f"Step {row['id']} is mended.",
        shortcut="F",
        type="primary",
        disabled=not fix,
    )
    visit.button(
        "Accept",
        f"accept-{key}",
        lambda: decisions.accept(project, seen, visit.who, reason()),
        f"Step {row['id']} is accepted.",
        shortcut="A",
        disabled=row["severity"] == "error",
    )
    rejected = f"Step {row['id']} is rejected."
    visit.button(
        "Reject", f"reject-{key}", lambda: decisions.reject(project, seen, visit.who, reason()), rejected, shortcut="X"
    )
    if st.button("Edit", key=f"edit-{key}", shortcut="E"):
        visit.go("editor", step=row["id"])
    hint = "Reason to accept or reject (by default, the finding)"
    st.text_input("Reason", key=f"reason-{row['id']}", placeholder=hint, label_visibility="collapsed")


def _fix(row: dict[str, Any]) -> str | None:
    return next((finding.fix for finding in findings_of(row) if finding.fix), None)


def _evidence(visit: Visit, row: dict[str, Any]) -> None:
    show.findings(findings_of(row))
    given = None
    if "wrong-products" in row["codes"]:
        with suppress(ArrowError, UnreadableError):
            recorded = Step.parse(row["step"])
            given = Step.from_arrows(recorded.reactants, recorded.arrows)
    fix = _fix(row)
    panes = st.columns(2, border=True) if given or fix else [st.container(border=True)]
    with panes[0]:
        st.caption("As recorded")
        show.step(row, narrow=len(panes) > 1)
    if given:
        fixed = fix and Step.parse(fix).plain_products == given.plain_products
        with panes[1]:
            st.caption("What the arrows give, which is the proposed fix" if fixed else "What the arrows give")
            show.svg(draw_step(given, max_width=700))
        fix = None if fixed else fix
    if fix:
        with st.container(border=True) if given else panes[1]:
            st.caption("Proposed fix")
            show.step(assessed_row(Record(fix), visit.project.rules), narrow=not given)
    show.legend("atoms of a finding")
    show.facts(show.facts_of(row) | {"text": row["step"]})
