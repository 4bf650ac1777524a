"""Counts, progress and coverage. Every figure leads to its steps."""

import math
from collections.abc import Iterable, Mapping

import streamlit as st

from ....curate.describe.classify import ORBITAL_PAIRS, REACTION_TYPES
from ....curate.duplicates import RELATIONS
from ....curate.vocabulary import Mode
from ....curate.wording import counted
from ...workbench import AgreementScore, Overview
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
    disputed = counts.by_status.get("disputed", 0)
    decided = total - counts.by_status.get("pending", 0) - disputed
    headlines: tuple[tuple[str, int, str, dict[str, str]], ...] = (
        ("Steps", counts.steps, "browse", {}),
        ("Mechanisms", counts.mechanisms, "mechanisms", {}),
        ("With errors", counts.flagged.get("error", 0), "flagged", {"severity": "error"}),
        ("Warnings", counts.flagged.get("warning", 0), "flagged", {"severity": "warning"}),
        ("Disputes", disputed, "disputes", {}),
        ("Duplicates", sum(groups[r.name] for r in RELATIONS if r.is_duplicate), "duplicates", {}),
    )
    for column, (label, number, target, parameters) in zip(
        st.columns(len(headlines), border=True), headlines, strict=True
    ):
        with column:
            st.metric(label, f"{number:,}")
            visit.link(target, "Open", **parameters)
    progress = (
        f"Of {total:,} steps, {decided:,} are decided and {counts.mended:,} mended; {waiting:,} flagged ones wait"
    )
    st.progress((decided + counts.mended) / total, progress)
    if counts.by_reviewer:
        _reviewers(visit, counts)

    left, middle, right = st.columns(3)
    with left:
        _figures(visit, "Status", "browse", "status", counts.by_status)
        _figures(visit, "Mode", "browse", "mode", counts.by_mode, Mode)
        _figures(visit, "Open findings", "flagged", "code", counts.by_finding)
    with middle:
        _figures(visit, "Reaction type", "browse", "reaction_type", counts.by_reaction_type, REACTION_TYPES)
    with right:
        _figures(visit, "Orbital pair", "browse", "orbital_pair", counts.by_orbital_pair, ORBITAL_PAIRS)
        _figures(visit, "Element", "browse", "element", counts.by_element, _USUAL_ELEMENTS, in_rows=True)


def _reviewers(visit: Visit, counts: Overview) -> None:
    left, middle, right = st.columns(3)
    with left:
        st.markdown(f"**Reviewers** :gray[{counted(counts.votes_needed, 'vote')} to decide a step]")
        shares = (
            (name, f"{n:,}", f"{n / sum(counts.by_status.values()):.0%}") for name, n in counts.by_reviewer.items()
        )
        show.table(("Reviewer", "Steps voted on", "Of all"), shares)
    agreement = visit.cached("agreement", visit.bench.agreement)
    with middle:
        st.markdown("**Agreement** :gray[Krippendorff's α]")
        if not agreement.overall.steps:
            show.text("No step has two votes yet.", muted=True)
            return
        pairs = {" and ".join(pair): score for pair, score in agreement.by_pair.items()}
        _scores("Reviewers", {"All": agreement.overall} | pairs)
    with right:
        st.markdown("**Agreement by finding**")
        _scores("Finding", agreement.by_finding)


def _scores(title: str, scores: Mapping[str, AgreementScore]) -> None:
    rows = (
        (name, f"{score.steps:,}", f"{score.agreed:,}", "–" if score.alpha is None else f"{score.alpha:.2f}")
        for name, score in scores.items()
    )
    show.table((title, "Steps", "Alike", "α"), rows)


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
            visit.link(target, f"{show.literal(value)} {figure}", **{name: value})
