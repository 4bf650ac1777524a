"""Ranked next steps, to follow one at a time."""

from functools import partial

import streamlit as st

from ....curate.record import Record
from ....curate.steps.step import parse_reaction
from ....curate.vocabulary import MODEL_MADE, Mode, chosen_or_none
from ....train.familiarity import cautions
from ....train.model import Proposal, about_inertness
from ...workbench import Imported, Query, StoredStep, Workbench
from .. import address, show
from ..flask_input import draw_back, flask_input
from ..models import model_names
from ..visit import Notice, Visit

_PRECEDENTS = 3
_MOST_CANDIDATES = 30  # for them, since duplicates count once
_LEAST_LIKENESS = 0.3  # of the reaction centres, as in a search for similar steps


def page(visit: Visit) -> None:
    heading, *cells = st.columns((3, 3, 2, 1), vertical_alignment="bottom")
    heading.title("Predict")
    names = model_names(visit)
    with cells[0]:
        model = address.one_of("Model", "model", names)
    predictor = visit.bench.predictor(model)
    modes = [mode for mode in Mode if mode in predictor.saved]
    with cells[1]:
        mode = chosen_or_none(Mode, address.choice("Mode", "mode", modes, "Automatic"))
    with cells[2]:
        top = int(address.one_of("Show", "top", (5, 10, 20)))
    is_overall = modes == [Mode.OVERALL]
    hint = "Such as CC=C(C)C.Br>CCOCC" if is_overall else "SMILES and names, such as CC(=O)Cl, NaOMe, THF"
    stages = flask_input(visit, hint, with_additions=not is_overall)
    trail = _trail(visit, stages)
    if not stages[0]:
        return
    draw_back(stages)
    _steps_taken(trail)
    text = parse_reaction(trail[-1]).plain_products if trail else _start(visit, stages, mode, model)
    mixture = predictor.read(text)
    ((used, forecast),) = predictor.forecast([mixture], top, mode)
    proposals = forecast.proposals
    if verdict := about_inertness(forecast.no_reaction, forecast.lacks):
        show.message(verdict)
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


def _start(visit: Visit, stages: list[str], mode: Mode | None, model: str) -> str:
    flask, *then = stages
    if not then:
        return flask
    with st.spinner("Following the earlier stages…"):
        staged = visit.kept(
            "staged", (stages, mode, model), lambda: visit.bench.mixture_after(flask, then, mode, model)
        )
    for caution in staged.cautions:
        show.message(caution, "warning")
    return staged.mixture


def _trail(visit: Visit, stages: list[str]) -> list[str]:
    """The steps taken so far. Other reactants start a new trail."""
    linked = [] if "trail" in visit.memory.on_page else st.query_params.get("trail", "").splitlines()
    trail = visit.kept("trail", stages, lambda: linked)
    address.write(trail="\n".join(trail) or None)
    return trail


def _steps_taken(trail: list[str]) -> None:
    for number, taken in enumerate(trail):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(f"Back to before step {number + 1}", on_click=trail.__delitem__, args=(slice(number, None),))
            with st.container():
                show.step(taken, small=True)


def _result(visit: Visit, rank: int, proposal: Proposal, trail: list[str], model: str) -> None:
    record = Record(proposal.step, "prediction", metadata={"origin": MODEL_MADE, "model": model})
    step = visit.bench.check(proposal.step)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{proposal.probability:.1%}** {step.reaction_type or ''}")
        st.button("Continue reacting", key=f"continue-{proposal.step}", on_click=trail.append, args=(proposal.step,))
        visit.button("Send to review", f"send-{proposal.step}", partial(_send, record))
        visit.link("editor", "Open in the editor", start=proposal.step, predicted=1)
        with_precedents = st.toggle("Precedents", rank == 1, key=f"precedents-{rank}")
    show.step(step, small=True)
    show.findings(step.findings)
    if with_precedents and step.key:
        _precedents(visit, proposal.step, step.mode)


def _send(record: Record, bench: Workbench) -> Notice:
    stored: list[Imported] = []
    bench.add_records([record], "add prediction", each=stored.append)
    (step,) = stored
    if step.added:
        return Notice(f"It is step {step.id}, and waits for review.")
    return Notice(f"It was stored already, as step {step.id}, which is {step.status}.", "warning", step.id)


def _precedents(visit: Visit, text: str, mode: str | None) -> None:
    query = Query(similar=text, min_similarity=_LEAST_LIKENESS, mode=mode, curated=True)
    found = visit.bench.search(query).head(_MOST_CANDIDATES)
    distinct: dict[object, tuple[StoredStep, float]] = {}
    for step, alike in zip(visit.bench.stored(found["id"]), found["similarity"], strict=True):
        distinct.setdefault(step.relatives.resonance_key if step.relatives else step.id, (step, alike))
    if not distinct:
        show.message("No curated step is like this one, so trust it less.", "warning")
    for cell, (step, alike) in zip(st.columns(_PRECEDENTS), distinct.values(), strict=False):
        with cell:
            visit.link("step", f"Step {step.id}, {alike:.0%} alike", step=step.id)
            show.step(step, (), small=True, narrow=True)
