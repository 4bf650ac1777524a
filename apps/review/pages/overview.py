"""Counts, progress and coverage. Every figure leads to its steps."""

import math
import re
from collections.abc import Iterable

import streamlit as st

from ....curate.describe.classify import ORBITAL_PAIRS, REACTION_TYPES
from ....curate.duplicates import RELATIONS
from ....curate.vocabulary import Mode
from .. import show
from ..visit import Visit

_USUAL_ELEMENTS = "C N O S P F Cl Br I B Si Se Li Na K Mg Al Zn Cu Sn Ti".split()  # noqa: SIM905


def page(visit: Visit) -> None:
    st.title("Overview")
    counts = visit.cached("overview", lambda: visit.bench.overview(coverage=True))
    if not counts.by_status:
        show.message("This project has no steps yet.")
        visit.link("import", "Import a file")
        visit.link("editor", "Draw a step")
        return
    groups = visit.cached("group counts", visit.bench.duplicate_counts)
    waiting, total = sum(counts.flagged.values()), sum(counts.by_status.values())
    decided = total - counts.by_status.get("pending", 0)
    headlines: tuple[tuple[str, int, str, dict[str, str]], ...] = (
        ("Steps", counts.steps, "browse", {}),
        ("With errors", counts.flagged.get("error", 0), "mechanisms", {"severity": "error"}),
        ("Warnings to judge", counts.flagged.get("warning", 0), "mechanisms", {"severity": "warning"}),
        ("Duplicate groups", sum(groups[r.name] for r in RELATIONS if r.is_duplicate), "duplicates", {}),
    )
    for column, (label, number, target, parameters) in zip(st.columns(4, border=True), headlines, strict=True):
        with column:
            st.metric(label, f"{number:,}")
            visit.link(target, "Open", **parameters)
    st.progress(decided / total, f"{decided:,} of {total:,} steps decided; {waiting:,} flagged ones wait")

    left, middle, right = st.columns(3)
    with left:
        _figures(visit, "Status", "browse", "status", counts.by_status)
        _figures(visit, "Mode", "browse", "mode", counts.by_mode, Mode)
        _figures(visit, "Open findings", "mechanisms", "code", counts.by_finding)
    with middle:
        _figures(visit, "Reaction type", "browse", "reaction_type", counts.by_reaction_type, REACTION_TYPES)
    with right:
        _figures(visit, "Orbital pair", "browse", "orbital_pair", counts.by_orbital_pair, ORBITAL_PAIRS)
        _figures(visit, "Element", "browse", "element", counts.by_element, _USUAL_ELEMENTS, in_rows=True)


def _figures(
    visit: Visit,
    title: str,
    target: str,
    name: str,
    counts: dict[str, int],
    expected: Iterable[str] = (),
    in_rows: bool = False,
) -> None:
    """What is expected but absent is listed too, so that gaps show."""
    st.markdown(f"**{title}**")
    with st.container(horizontal=in_rows, gap=None):
        for value, count in (counts | {str(value): 0 for value in expected if value not in counts}).items():
            bar = "" if in_rows else f" :gray[{'━' * math.ceil(10 * count / max(counts.values(), default=1))}]"
            figure = f"**{count:,}**{bar}" if count else ":red[**none**]"
            visit.link(target, re.sub(r"\W", lambda mark: f"&#{ord(mark[0])};", value) + f" {figure}", **{name: value})
