"""Upload a file, preview its findings, confirm."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from tempfile import TemporaryFile
from typing import IO

import streamlit as st

from ....curate.formats.columns import ColumnChoice
from ....curate.formats.read import read_bytes, records_to_import
from ....curate.record import Record
from ....curate.rows import Row, assessed_rows, findings_of
from ....curate.vocabulary import Level, Mode, Split
from ....curate.wording import counted
from ....db.history import Change
from ....db.importing import import_rows
from .. import show
from ..visit import Visit

_DRAWN = 10


@dataclass
class Preview:
    source: tuple[object, ...]
    overall: int = 0
    severities: Counter[str | None] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    examples: list[Row] = field(default_factory=list)  # flagged steps, or the first if there are none
    spool: IO[bytes] = field(default_factory=TemporaryFile)  # every row, so that importing need not check them again

    def rows(self) -> Iterator[Row]:
        self.spool.seek(0)
        return (pickle.load(self.spool) for _ in range(self.severities.total()))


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
    read = partial(read_bytes, upload.name, upload.getvalue(), choice)
    preview = st.session_state.get("preview")
    if not preview or preview.source != (upload.file_id, choice):
        preview = st.session_state["preview"] = _preview(visit, read, (upload.file_id, choice))

    def confirm() -> None:
        rows = (row | {"given_split": split or row["given_split"]} for row in preview.rows())
        with st.spinner("Importing…"):
            summary = import_rows(visit.project, rows, Change(visit.who, "import", upload.name))
        st.session_state["imported"] = (
            f"Added {counted(summary.added, 'step')} from {upload.name}, "
            f"and skipped {summary.skipped:,} already stored. They were read as {summary.level}."
        )
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1

    total, flagged = preview.severities.total(), preview.severities
    show.message(
        f"{counted(total, 'record')}: {flagged['error']:,} with errors, {flagged['warning']:,} with warnings only. "
        "Flagged ones are kept for review."
        + f" Read as overall reactions: {preview.overall:,}."
        * bool(preview.overall)
    )
    visit.button(f"Import {counted(total, 'record')}", f"import-{upload.file_id}", confirm, "Imported.", type="primary")
    show.facts(dict(preview.codes.most_common()))
    for row in preview.examples:
        with st.container(border=True):
            st.caption(f"Line {row['line']:,}")
            show.findings(findings_of(row))
            show.step(row, small=True)


def _preview(visit: Visit, read: Callable[[], Iterator[Record]], source: tuple[object, ...]) -> Preview:
    records, total = records_to_import(read)
    preview, bar, first = Preview(source), st.progress(0.0, "Checking…"), []
    for done, row in enumerate(assessed_rows(records, visit.project.rules)):
        pickle.dump(row, preview.spool)
        preview.severities[row["severity"]] += 1
        preview.overall += row["mode"] == Mode.OVERALL
        preview.codes.update(set(row["codes"]))
        if row["severity"] and len(preview.examples) < _DRAWN:
            preview.examples.append(row)
        if done % 500 == 0:
            first.append(row)
            bar.progress(done / total, "Checking…")
    bar.empty()
    preview.examples = preview.examples or first[:1]
    return preview
