"""The queue of flagged steps, the worst first."""

import streamlit as st

from ....curate.vocabulary import Mode
from ...workbench import Query
from .. import address, show
from ..judging import awaiting, evidence, step_queue
from ..visit import Visit


def page(visit: Visit) -> None:
    heading, *cells = st.columns((3, 2, 3, 2), vertical_alignment="bottom")
    heading.title("Flagged")
    with cells[0]:
        severity = address.choice("Severity", "severity", ("error", "warning"))
    with cells[1]:
        code = address.choice("Finding", "code", visit.kept("codes", None, visit.bench.open_findings))
    with cells[2]:
        mode = address.choice("Mode", "mode", Mode)
    query = Query(flagged=True, severity=severity, code=code, mode=mode)
    if step := step_queue(visit, visit.bench.search(awaiting(visit, query))["id"].to_list(), query):
        evidence(visit, step)
        return
    show.message("No flagged step matches." if severity or code or mode else "No flagged step is waiting.", "success")
    visit.link("review", "Review the other steps")
    visit.link("overview", "See the overview")
