"""The list of whole mechanisms."""

import streamlit as st

from ....curate.vocabulary import Status
from ....curate.wording import counted
from ...workbench import Mechanism
from .. import address, show
from ..queue import pager
from ..visit import Visit

_PAGE_SIZE = 10
_STATUSES = (Status.PENDING, Status.ACCEPTED, Status.DISPUTED, Status.REJECTED)
_FINDINGS = {"error": ("error",), "warning": ("warning",), "any": ("error", "warning"), "none": (None,)}


def page(visit: Visit) -> None:
    heading, *cells = st.columns((3, 4, 2, 2), vertical_alignment="bottom")
    heading.title("Mechanisms")
    with cells[0]:
        text = address.text("Search", "text", "In names, citations, conditions and tags")
    with cells[1]:
        status = address.choice("Status", "status", _STATUSES)
    with cells[2]:
        findings = address.choice("Findings", "findings", _FINDINGS, "With or without")
    found = visit.cached(("mechanisms", text, status), lambda: visit.bench.mechanisms(text, status))
    if findings:
        found = [mechanism for mechanism in found if mechanism.severity in _FINDINGS.get(findings, ())]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(found), 'mechanism')}**", width="content")
        listed = found[pager(visit, len(found), _PAGE_SIZE, (text, status, findings))]
        visit.link("editor", "Draw a mechanism")
    if not found and not (text or status or findings):
        show.message("Draw one step after step, or import a table with the columns mechanism and step_number.")
    for mechanism in listed:
        with st.container(border=True):
            _entry(visit, mechanism)


def _entry(visit: Visit, mechanism: Mechanism) -> None:
    about, picture = st.columns((2, 3), vertical_alignment="center")
    with about:
        visit.link("mechanism", f"**{show.literal(mechanism.name)}**", id=mechanism.id)
        show.facts(
            {
                "status": f"{mechanism.status}, {counted(len(mechanism.members), 'step')}",
                "findings": ", ".join(dict.fromkeys(finding.code for finding in mechanism.findings)),
                "citation": "\n".join(mechanism.citations[:2]),
                "tags": ", ".join(mechanism.tags),
            },
            marked=["findings"] if mechanism.findings else (),
        )
    with picture:
        show.net_reaction(mechanism.net_reaction())
