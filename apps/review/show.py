"""Pictures and text on a page. Users' text is always escaped here, and never passes through Markdown."""

from collections.abc import Container, Iterable, Mapping
from html import escape
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ...curate.assess import Assessment
from ...curate.checks.findings import AtomRef, Finding
from ...curate.describe.labels import labelled_atom
from ...curate.draw.drawing import Drawing
from ...curate.draw.options import Marks, Style
from ...curate.draw.picture import draw_molecules
from ...curate.molecules.smiles import read_smiles
from ..workbench import StoredStep
from .picture import framed

Tone = Literal["error", "warning", "success", "info"]


def text(content: str, muted: bool = False) -> None:
    st.html(f"<div class='plain{' muted' * muted}'>{escape(content)}</div>")


def message(content: str, tone: Tone = "info") -> None:
    st.html(f"<div class='plain message {tone}' role='status'>{escape(content)}</div>")


def progress(bar: DeltaGenerator, stage: str, done: float) -> None:
    bar.progress(min(done, 1.0), f"{stage}…")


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


def facts_of(step: Assessment) -> dict[str, object]:
    described: dict[str, object] = {
        "class": step.mode and " · ".join(filter(None, (step.mode, step.reaction_type, step.orbital_pair))),
        "spectators": ", ".join(step.spectators),
        "arrows": step.inferred and "inferred, not drawn",
    }
    if not isinstance(step, StoredStep):
        return described
    places = (f"{source.file}, line {source.line}" if source.line else source.file for source in step.sources)
    described |= {
        "from": "\n".join(dict.fromkeys(places)),
        "mechanism": "\n".join(f"{place.name}, step {place.position}" for place in step.mechanisms),
        "tags": ", ".join(step.tags),
    }
    for name in dict.fromkeys(name for source in step.sources for name in source.fields):
        said = dict.fromkeys(source.fields[name] for source in step.sources if name in source.fields)
        described[f"{name}_" if name in described else name] = "\n".join(said)
    return described


def svg(markup: str, small: bool = False) -> None:
    """The renderer escapes all text. `st.html` would strip its output."""
    st.markdown(framed(markup, size="small" if small else ""), unsafe_allow_html=True)


def drawing(shown: Drawing, small: bool = False) -> None:
    """Steps, which can also be downloaded for ChemDraw and Marvin."""
    st.markdown(framed(shown.svg(), shown, "small" if small else ""), unsafe_allow_html=True)


def step(
    shown: Assessment | str, ringed: Iterable[AtomRef] | None = None, small: bool = False, narrow: bool = False
) -> None:
    """The atoms of its findings are ringed unless others are given. An unreadable record is shown as text."""
    if isinstance(shown, str):
        shown = Assessment((), shown)
    if not shown.step:
        if isinstance(shown, StoredStep):
            st.code(shown.text[:3000], language=None, wrap_lines=True)
        return
    atoms = [atom for finding in shown.findings for atom in finding.atoms] if ringed is None else ringed
    source, sink, width = labelled_atom(shown.source), labelled_atom(shown.sink), 700 if narrow else 1200
    drawing(Drawing((shown.step,), Style(width), Marks(source, sink, list(atoms), numbers=not small)), small)


def molecules(smiles: str) -> None:
    st.markdown(framed(draw_molecules(read_smiles(smiles)), size="tiny"), unsafe_allow_html=True)


def legend(ringed: str, remark: str = "") -> None:
    marks = "<i class='source'></i>electron source<i class='sink'></i>electron sink"
    marks += f"<i class='ringed'></i>{ringed}" if ringed else f". {escape(remark)}"
    st.html(f"<div class='legend muted'>{marks}</div>")
