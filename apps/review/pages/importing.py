"""Upload a file, preview its findings, confirm."""

import streamlit as st

from ....curate.formats.columns import ColumnChoice
from ....curate.vocabulary import Level, Split
from ....curate.wording import counted
from ...workbench import ImportPreview
from .. import show
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Import")
    if outcome := st.session_state.pop("imported", None):
        show.message(outcome, "success")
        visit.link("mechanisms", "Review the flagged steps")
    upload = st.file_uploader(
        "Text, CSV, TSV, xlsx, Parquet, JSON Lines, RXN or RDF; gzip too",
        key=f"upload-{st.session_state.get('uploads', 0)}",
    )
    if not upload:
        return
    with st.container(horizontal=True):
        split = st.selectbox(
            "Split", [split.value for split in Split], None, placeholder="As in the file, or automatic"
        )
        level = st.selectbox("Kind", list(Level), None, format_func=str, placeholder="Found automatically")
        reaction, arrows = (
            st.text_input(f"{name} column", placeholder="Found automatically") or None
            for name in ("Reaction", "Arrows")
        )
        choice = ColumnChoice(reaction, arrows, level)
    source = upload.file_id, choice, split
    if st.session_state.get("previewed_upload") != source:
        bar = st.progress(0.0, "Checking…")
        st.session_state["preview"] = visit.bench.preview_import(
            upload.name, upload.getvalue(), choice, split, lambda stage, done: show.progress(bar, stage, done)
        )
        st.session_state["previewed_upload"] = source
        bar.empty()
    preview: ImportPreview = st.session_state["preview"]

    def confirm() -> None:
        with st.spinner("Importing…"):
            summary = visit.bench.import_previewed(preview)
        st.session_state["imported"] = (
            f"Added {counted(summary.added, 'step')} from {upload.name}, "
            f"and skipped {summary.skipped:,} already stored. They were read as {summary.level}."
        )
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1

    records, expected = counted(preview.records, "record"), preview.summary
    show.message(
        f"{records}: {expected.errors:,} with errors, {expected.warnings:,} with warnings only. "
        f"Flagged ones are kept for review. They are read as {expected.level}."
    )
    visit.button(f"Import {records}", f"import-{upload.file_id}", confirm, "Imported.", type="primary")
    show.facts(dict(expected.codes.most_common()))
    for record, assessment in preview.examples:
        with st.container(border=True):
            st.caption(f"Line {record.line:,}")
            show.findings(assessment.findings)
            show.step(assessment, small=True)
