"""Ranked next steps, to follow one at a time."""

import streamlit as st

from ....curate.record import Record
from ....curate.vocabulary import MODEL_MADE, Mode
from ....train.familiarity import cautions
from ....train.model import Proposal
from ...workbench import Query
from .. import show
from ..models import model_names, reactants_input
from ..visit import Visit

_PRECEDENTS = 3


def page(visit: Visit) -> None:
    heading, *cells = st.columns((3, 3, 2, 1), vertical_alignment="bottom")
    heading.title("Predict")
    if not (names := model_names(visit)):
        return
    predictor = visit.bench.predictor(cells[0].selectbox("Model", names))
    modes = [mode for mode in Mode if mode in predictor.saved]
    mode = cells[1].selectbox("Mode", modes, None, format_func=str, placeholder="Automatic")
    top = cells[2].selectbox("Show", (5, 10, 20))
    hint = (
        "Such as CC=C(C)C.Br>CCOCC" if modes == [Mode.OVERALL] else "All that is in the flask, such as CC(=O)Cl.C[O-]"
    )
    text = reactants_input("predict", hint)
    trail = _trail(text)
    if not text:
        return
    mixture = predictor.read(trail[-1].products if trail else text)
    ((used, proposals),) = predictor.propose([mixture], top, mode)
    for caution in cautions(predictor.saved[used].card, mixture):
        show.message(caution, "warning")
    if picture := predictor.sites_picture(mixture, used, proposals):
        show.svg(picture, small=True)
        show.legend("", f"Percentages from {predictor.saved[used].name}. A hydrogen's is shown on its atom.")
    if not proposals:
        show.message("The model finds no step.")
    for rank, proposal in enumerate(proposals, 1):
        with st.container(border=True):
            _result(visit, rank, proposal, trail, predictor.saved[used].name)


def _trail(text: str) -> list[Proposal]:
    """The steps taken so far, with a button to go back to each. Other reactants start a new trail."""
    if st.session_state.get("trail_from") != text:
        st.session_state["trail_from"], st.session_state["trail"] = text, []
    trail: list[Proposal] = st.session_state["trail"]
    for number, taken in enumerate(trail):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(f"Back to before step {number + 1}", on_click=trail.__delitem__, args=(slice(number, None),))
            with st.container():
                show.step(taken.step, small=True)
    return trail


def _result(visit: Visit, rank: int, proposal: Proposal, trail: list[Proposal], model: str) -> None:
    record = Record(proposal.step, "prediction", metadata={"origin": MODEL_MADE, "model": model})
    step = visit.bench.check(proposal.step)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{proposal.probability:.1%}** {step.reaction_type or ''}")
        st.button("Continue reacting", key=f"continue-{proposal.step}", on_click=trail.append, args=(proposal,))
        visit.button(
            "Send to review",
            f"send-{proposal.step}",
            lambda: visit.bench.add_records([record], "add prediction"),
            "It is in the Mechanisms queue.",
        )
        visit.link("editor", "Open in the editor", start=proposal.step, predicted=1)
        with_precedents = st.toggle("Precedents", rank == 1, key=f"precedents-{rank}")
    show.step(step, small=True)
    show.findings(step.findings)
    if with_precedents and step.key:
        _precedents(visit, proposal.step, step.mode)


def _precedents(visit: Visit, text: str, mode: str | None) -> None:
    found = visit.bench.search(Query(similar=text, min_similarity=0.1, mode=mode, curated=True)).head(_PRECEDENTS)
    if not len(found):
        show.message("No curated step is like this one, so trust it less.", "warning")
    steps = visit.bench.stored(found["id"])
    for cell, precedent, alike in zip(st.columns(_PRECEDENTS), steps, found["similarity"], strict=False):
        with cell:
            visit.link("step", f"Step {precedent.id}, {alike:.0%} alike", step=precedent.id)
            show.step(precedent, (), small=True, narrow=True)
