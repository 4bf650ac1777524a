"""One step, at an address of its own, with its history."""

from functools import partial
from typing import Any

import streamlit as st

from ....curate.rows import assessed_row, findings_of, to_record
from ....db import decisions, history
from ....db.search import fetch_step
from .. import show
from ..visit import Visit, step_in_address

_CHEMISTRY = ("text", "given_source", "given_sink")


def page(visit: Visit) -> None:
    if not (number := step_in_address()):
        visit.go("browse")
        return
    row = fetch_step(visit.project, number)
    project, seen, key = visit.project, {number: row["revision"]}, f"{number}-{row['revision']}"
    st.title(f"Step {number}")
    with st.container(horizontal=True, vertical_alignment="center"):
        acceptable = row["severity"] != "error" and row["status"] != "accepted"
        accept, reject = (
            (lambda: decisions.accept(project, seen, visit.who)),
            (lambda: decisions.reject(project, seen, visit.who)),
        )
        visit.button("Accept", f"accept-{key}", accept, "Accepted.", shortcut="A", disabled=not acceptable)
        visit.button("Reject", f"reject-{key}", reject, "Rejected.", shortcut="X", disabled=row["status"] == "rejected")
        visit.link("editor", "Edit", step=number)
        if row["key"]:
            visit.link("spectators", "Spectators", step=number)
            visit.link("browse", "Similar steps", similar=row["step"])
        if row["source"]:
            visit.link("generate", "Make a template", step=number)
    show.findings(findings_of(row))
    with st.container(border=True):
        show.step(row)
    show.legend("atoms of a finding")
    show.facts(
        {name: row[name] for name in ("status", "source", "sink", "key")} | show.facts_of(row) | {"text": row["step"]}
    )

    st.subheader("History")
    revisions = history.step_history(project, number)
    for after, before in zip(revisions, [*revisions[1:], None], strict=True):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                when = f"{after['made_at']:%Y-%m-%d %H:%M} UTC"
                show.text(f"Revision {after['revision']}: {after['action']} by {after['who']}, {when}. {after['why']}")
                if after["revision"] != row["revision"]:
                    revert = partial(_revert, visit, row, after["revision"])
                    visit.button("Revert to this", f"revert-{after['revision']}-{key}", revert, "Reverted.")
            if before:
                _before_and_after(visit, before, after)


def _revert(visit: Visit, row: dict[str, Any], wanted: int) -> None:
    history.revert(visit.project, row["id"], row["revision"], wanted, visit.who)


def _before_and_after(visit: Visit, *revisions: dict[str, Any]) -> None:
    values = [
        to_record(r).metadata | {name: r[name] for name in ("status", "kept_distinct", "given_split", *_CHEMISTRY[1:])}
        for r in revisions
    ]
    changed = [name for name in values[0] | values[1] if values[0].get(name) != values[1].get(name)]
    redrawn = any(revisions[0][name] != revisions[1][name] for name in _CHEMISTRY)
    for pane, title, revision, own in zip(st.columns(2), ("Before", "After"), revisions, values, strict=True):
        with pane:
            st.caption(title)
            if redrawn:
                show.step(assessed_row(to_record(revision), visit.project.rules), small=True)
            show.facts({name: own.get(name) for name in changed}, changed)
