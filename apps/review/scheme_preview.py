"""A file's mechanisms as they were understood, before it is imported."""

import streamlit as st

from ...curate.draw.options import Caption
from ...curate.wording import counted
from ..workbench import ImportPreview, PreviewedScheme
from . import show

_PER_PAGE = 5  # each takes a moment to draw


def show_schemes(preview: ImportPreview) -> None:
    if not preview.schemes:
        return
    st.subheader("Schemes, as they were read")
    starts, total = range(0, len(preview.schemes), _PER_PAGE), len(preview.schemes)
    start = 0
    if len(starts) > 1:
        start = st.radio(
            "Schemes", starts, format_func=lambda first: f"{first + 1}–{min(first + _PER_PAGE, total)}", horizontal=True
        )
    for scheme in preview.schemes[start : start + _PER_PAGE]:
        with st.container(border=True):
            _scheme(scheme)


def _scheme(scheme: PreviewedScheme) -> None:
    broken = sum(assessment.severity == "error" for _, assessment in scheme.steps)
    state = f"{broken:,} left for the editor" if broken else "no errors"
    show.text(f"{scheme.name}: {counted(len(scheme.steps), 'step')}, {state}.")
    conditions = {i: text for i, (record, _) in enumerate(scheme.steps) if (text := record.metadata.get("conditions"))}
    show.mechanism([assessment.step or record.text for record, assessment in scheme.steps], Caption(notes=conditions))
    for number, (record, assessment) in enumerate(scheme.steps, 1):
        if reading := record.metadata.get("reading"):
            show.text(f"Step {number}: {reading}", muted=True)
        show.findings([finding for finding in assessment.findings if finding.severity == "error"], f"Step {number}")
