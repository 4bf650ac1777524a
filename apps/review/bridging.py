"""The editor's offer of a run of steps, where what was typed is several in one."""

from collections.abc import Callable, Iterable

import streamlit as st

from ...curate.checks.findings import Finding
from ...curate.inference.arrows import as_formulas
from ..workbench import Workbench
from . import show
from .visit import Visit
from .worksheet import Worksheet


def offer_run(
    visit: Visit, sheet: Worksheet, findings: Iterable[Finding], save: Callable[[tuple[str, ...], Workbench], str]
) -> None:
    if not (finding := next((finding for finding in findings if finding.split_into or finding.added), None)):
        return
    steps = finding.split_into or (finding.fix or "",)
    added = f", with {as_formulas(finding.added)} added" if finding.added else ""
    with st.container(border=True):
        show.text(f"Found {len(steps)} steps{added}:" if finding.split_into else f"Found one step{added}:")
        show.mechanism(steps)
        if not finding.split_into:
            st.button("Use this step", on_click=_use, args=(sheet, steps[0]))
            return
        label = "Split into these steps" if sheet.step else "Save these steps"
        key = f"run-{sheet.identity}-{sheet.text}-{sheet.step and sheet.step.revision}"
        visit.button(label, key, lambda bench: save(steps, bench), type="primary")


def _use(sheet: Worksheet, step: str) -> None:
    sheet.load(step)
    sheet.sketched += 1  # the text box shows it
