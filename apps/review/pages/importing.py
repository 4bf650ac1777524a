"""Upload a file, preview its findings, confirm."""

from functools import partial

import streamlit as st

from ....curate.formats.columns import ColumnChoice
from ....curate.vocabulary import Level, Split
from ....curate.wording import counted
from ...workbench import ImportPreview, ImportSummary, Workbench
from .. import show
from ..reports import import_in_words
from ..scheme_preview import show_schemes
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Import")
    imported: list[ImportSummary] = visit.kept("imported", None, list)
    with st.container():
        if imported:
            _afterwards(visit, imported[-1])
    upload = st.file_uploader(
        "ChemDraw, Marvin, text, CSV, xlsx, Parquet, JSON, RXN, RDF or Open Reaction Database files; gzip too",
        key=f"upload-{len(imported)}",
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

    def checked() -> ImportPreview:
        bar = st.progress(0.0, "Checking…")
        preview = visit.bench.preview_import(upload.name, upload.getvalue(), choice, split, partial(show.progress, bar))
        bar.empty()
        return preview

    def confirm(bench: Workbench) -> str:
        imported.append(bench.import_previewed(preview))
        return f"Imported {preview.file}."

    with st.container():
        preview = visit.kept("preview", (upload.file_id, choice, split), checked)
    records, expected = counted(preview.records, "record"), preview.summary
    show.message(
        f"{records}, read as {expected.level}. {import_in_words(expected, 'This would add')} "
        f"{_flagged(expected)} Flagged ones are kept for review."
    )
    for remark in preview.remarks:
        show.message(remark, "warning")
    visit.button(f"Import {records}", f"import-{upload.file_id}-{choice}-{split}", confirm, type="primary")
    show.facts(dict(expected.codes.most_common()))
    show_schemes(preview)
    for record, assessment in preview.examples:
        with st.container(border=True):
            st.caption(f"Line {record.line:,}")
            show.findings(assessment.findings)
            show.step(assessment if assessment.step else record.text, small=True)


def _flagged(summary: ImportSummary) -> str:
    return f"Of the new steps: {summary.errors:,} with errors, {summary.warnings:,} with warnings only."


def _afterwards(visit: Visit, summary: ImportSummary) -> None:
    show.message(f"{import_in_words(summary)} {_flagged(summary)}", "success")
    with st.container(horizontal=True):
        if summary.errors or summary.warnings:
            visit.link("flagged", "Review the flagged steps")
        if summary.mechanisms:
            visit.link("mechanisms", "See the mechanisms")
