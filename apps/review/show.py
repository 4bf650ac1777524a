"""Pictures and text on a page. Users' text is always escaped here, and never passes through Markdown."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ...curate.assess import Assessment
from ...curate.checks.findings import AtomRef, Finding
from ...curate.describe.labels import labelled_atom
from ...curate.draw.drawing import Drawing
from ...curate.draw.options import Caption, Marks, Style
from ...curate.draw.picture import draw_molecules
from ...curate.errors import UnreadableError
from ...curate.mechanisms.checks import MechanismFinding
from ...curate.mechanisms.flow import NetReaction
from ...curate.molecules.smiles import read_smiles
from ...curate.steps.step import Reaction, parse_reaction
from ...curate.vocabulary import Mode, Verdict
from ..workbench import StoredStep, Vote
from .picture import framed

Tone = Literal["error", "warning", "success", "info"]

_REMEMBERED = 500  # pictures, so that a click does not draw the whole page again
_MOST_QUOTED = 3000  # characters of a record that cannot be drawn
_NARROW, _WIDE = 640, 1100  # a picture is laid out for this width, and then scaled to its pane


def text(content: str, muted: bool = False) -> None:
    st.html(f"<div class='plain {'muted' if muted else ''}'>{escape(content)}</div>")


def one_line(content: str) -> None:
    st.html(f"<div class='muted one-line' title='{escape(content)}'>{escape(content)}</div>")


def title(content: str) -> None:
    st.html(f"<h1 class='plain'>{escape(content)}</h1>")


def literal(content: str) -> str:
    """For the labels of links and buttons, which Streamlit reads as Markdown."""
    return re.sub(r"[\W_]", lambda mark: f"&#{ord(mark[0])};", content)


def message(content: str, tone: Tone = "info") -> None:
    st.html(f"<div class='plain message {tone}' role='status'>{escape(content)}</div>")


def passing_message(content: str, serial: float) -> None:
    """It goes by itself. `serial` tells it from an earlier one with the same words."""
    st.html(f"<div class='plain message success passing' role='status' id='n{serial}'>{escape(content)}</div>")


def download(label: str, content: str | bytes | Callable[[], str], file_name: str) -> None:
    # By default the click redraws the page, which can withdraw the file before the browser has asked for it.
    st.download_button(label, content, file_name, on_click="ignore")


def progress(bar: DeltaGenerator, stage: str, done: float) -> None:
    bar.progress(min(done, 1.0), literal(f"{stage}…"))


def findings(found: Iterable[Finding | MechanismFinding], about: str = "") -> None:
    lines = (
        f"<div class='plain message {f.severity}'><b>{f'{about}: {f.severity}' if about else f.severity.title()}.</b> "
        f"{escape(f.message)} <code>{escape(f.code)}</code></div>"
        for f in found
    )
    if markup := "".join(lines):
        st.html(markup)


def vote_in_words(vote: Vote) -> str:
    if vote.verdict is None:
        return f"{vote.reviewer} has voted, which stays hidden until you have"
    words = (
        f"{vote.reviewer} settled it as {vote.verdict}ed" if vote.settles else f"{vote.reviewer} {vote.verdict}ed it"
    )
    return f"{words}: {vote.reason}" if vote.reason else words


def votes(cast: Iterable[Vote]) -> None:
    """Those on the chemistry as it is now, side by side."""
    tones = {Verdict.ACCEPT: "success", Verdict.REJECT: "error", None: "info"}
    cards = (
        f"<div class='plain vote {tones[vote.verdict]}'>{escape(vote_in_words(vote))}\n"
        f"<span class='muted'>{vote.cast_at:%Y-%m-%d %H:%M} UTC</span></div>"
        for vote in cast
        if vote.is_current
    )
    if markup := "".join(cards):
        st.html(f"<div class='votes'>{markup}</div>")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    head = "".join(f"<th>{escape(header)}</th>" for header in headers)
    body = "".join(f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in row)}</tr>" for row in rows)
    st.html(f"<table class='figures'><tr>{head}</tr>{body}</table>")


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
        "mechanism": "\n".join(f"{place.name}, no. {place.position}" for place in step.mechanisms),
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
    st.markdown(framed(_svg(repr(shown), shown), shown, "small" if small else ""), unsafe_allow_html=True)


@st.cache_resource(max_entries=_REMEMBERED, show_spinner=False)
def _svg(key: str, _shown: Drawing) -> str:
    return _shown.svg()


def step(
    shown: Assessment | str, ringed: Iterable[AtomRef] | None = None, small: bool = False, narrow: bool = False
) -> None:
    """The atoms of its findings are ringed unless others are given. An unreadable record is shown as text."""
    if isinstance(shown, str) and _readable(shown):
        shown = Assessment((), shown)
    if isinstance(shown, Assessment) and shown.step:
        drawing(_drawing_of(shown, ringed, small, narrow), small)
    elif isinstance(shown, str | StoredStep):
        written = shown if isinstance(shown, str) else shown.text
        st.code(written[:_MOST_QUOTED], language=None, wrap_lines=True)


def draw_ahead(coming: Assessment, narrow: bool) -> None:
    """So that `step` finds it ready."""
    if coming.step:
        picture = _drawing_of(coming, None, False, narrow)
        _svg(repr(picture), picture)


def _drawing_of(shown: Assessment, ringed: Iterable[AtomRef] | None, small: bool, narrow: bool) -> Drawing:
    atoms = [atom for finding in shown.findings for atom in finding.atoms] if ringed is None else list(ringed)
    marks = Marks(labelled_atom(shown.source), labelled_atom(shown.sink), atoms, numbers=not small)
    return Drawing((str(shown.step),), Style(_NARROW if narrow else _WIDE), marks)


def mechanism(steps: Sequence[str], caption: Caption | None = None, narrow: bool = False) -> None:
    """One scheme. A step that cannot be read is left out, and its note moves to the next joint."""
    caption, drawn, notes = caption or Caption(), list[str](), dict[int, str]()
    for index, step_text in enumerate(steps):
        if index in caption.notes:
            notes[len(drawn)] = "\n".join(filter(None, (notes.get(len(drawn)), caption.notes[index])))
        if _readable(step_text):
            drawn.append(step_text)
    if drawn:
        drawing(Drawing(tuple(drawn), Style(_NARROW if narrow else _WIDE), caption=replace(caption, notes=notes)))


def net_reaction(net: NetReaction) -> None:
    if net.reactants and net.products:
        step(f"{net} {Mode.OVERALL}", small=True, narrow=True)


def _readable(step_text: str) -> Reaction | None:
    try:
        return parse_reaction(step_text)
    except UnreadableError:
        return None


def molecules(smiles: str) -> None:
    st.markdown(framed(draw_molecules(read_smiles(smiles)), size="tiny"), unsafe_allow_html=True)


def legend(ringed: str, remark: str = "") -> None:
    marks = "<i class='source'></i>electron source<i class='sink'></i>electron sink"
    marks += f"<i class='ringed'></i>{ringed}" if ringed else f". {escape(remark)}"
    st.html(f"<div class='legend muted'>{marks}</div>")
