"""Pictures and text on a page. Users' text is always escaped here, and never passes through Markdown."""

import json
from collections.abc import Container, Iterable, Mapping
from html import escape
from typing import Any, Literal

import streamlit as st

from ...curate.checks.findings import AtomRef, Finding
from ...curate.draw.picture import draw_molecules
from ...curate.molecules.smiles import read_smiles
from ...curate.rows import findings_of
from ..pictures import row_picture

Tone = Literal["error", "warning", "success", "info"]


def text(content: str, muted: bool = False) -> None:
    st.html(f"<div class='plain{' muted' * muted}'>{escape(content)}</div>")


def message(content: str, tone: Tone = "info") -> None:
    st.html(f"<div class='plain message {tone}' role='status'>{escape(content)}</div>")


def findings(found: Iterable[Finding]) -> None:
    lines = (
        f"<div class='plain message {f.severity}'><b>{f.severity.title()}.</b> {escape(f.message)} "
        f"<code>{escape(f.code)}</code></div>"
        for f in found
    )
    if markup := "".join(lines):
        st.html(markup)


def facts(values: Mapping[str, object], marked: Container[str] = ()) -> None:
    def cell(name: str, value: object) -> str:
        return f"<mark>{escape(str(value or 'none'))}</mark>" if name in marked else escape(str(value))

    rows = (
        f"<tr><th>{escape(name.replace('_', ' '))}</th><td class='plain'>{cell(name, value)}</td></tr>"
        for name, value in values.items()
        if value or name in marked
    )
    st.html(f"<table class='facts'>{''.join(rows)}</table>")


def facts_of(row: Mapping[str, Any]) -> dict[str, object]:
    described = {
        "class": row["mode"] and " · ".join(filter(None, (row["mode"], row["reaction_type"], row["orbital_pair"]))),
        "spectators": ", ".join(row["spectators"]),
        "arrows": row["inferred"] and "inferred, not drawn",
        "from": row["file"] + f", line {row['line']}" * bool(row["line"]),
    }
    return described | {name + "_" * (name in described): value for name, value in json.loads(row["metadata"]).items()}


def svg(markup: str, small: bool = False) -> None:
    """The renderer's output holds only shapes and numbers. `st.html` would strip it."""
    st.markdown(f"<div class='picture{' small' * small}'>{markup}</div>", unsafe_allow_html=True)


def step(
    row: Mapping[str, Any], ringed: Iterable[AtomRef] | None = None, small: bool = False, narrow: bool = False
) -> None:
    """The atoms of the row's findings are ringed unless others are given. An unreadable record is shown as text."""
    if not row["step"]:
        st.code(row["text"][:3000], language=None, wrap_lines=True)
        return
    atoms = [atom for finding in findings_of(row) for atom in finding.atoms] if ringed is None else ringed
    svg(row_picture(row, atoms, numbers=not small, max_width=700 if narrow else 1200), small)


def molecules(smiles: str) -> None:
    st.markdown(f"<div class='picture tiny'>{draw_molecules(read_smiles(smiles))}</div>", unsafe_allow_html=True)


def legend(ringed: str, remark: str = "") -> None:
    marks = "<i class='source'></i>electron source<i class='sink'></i>electron sink"
    marks += f"<i class='ringed'></i>{ringed}" if ringed else f". {escape(remark)}"
    st.html(f"<div class='legend muted'>{marks}</div>")
