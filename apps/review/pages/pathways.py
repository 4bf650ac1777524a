"""Searching for routes, here or in the background."""

import json
from functools import partial
from typing import Any

import streamlit as st

from ....curate.draw.options import Caption
from ....curate.molecules.masses import ADDUCTS, AS_IT_IS
from ....curate.vocabulary import ELEMENTARY_MODES, Mode, chosen_or_none
from ....curate.wording import counted
from ....train.pathways.question import Question, peaks_in, questions_in
from ....train.pathways.report import about_no_reaction, about_route, pathway_report, routes_by_target
from ...workbench import Workbench
from .. import address, show
from ..models import model_names, reactants_input
from ..visit import Visit


def page(visit: Visit) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.title("Pathways")
    if job := address.number("job"):
        with heading:
            visit.link("jobs", "All jobs")
            visit.link("pathways", "A new search")
        _answer(visit, visit.bench.job_answer(job))
        return
    names = model_names(visit, overall=False)
    question = _question(visit, names)
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Search", type="primary", disabled=not question.reactants)
        with st.popover("In the background"):
            _background(visit, question)
    # Only beside the question that it answers, and also after a visit to another page.
    answers: dict[str, dict[str, Any]] = st.session_state.setdefault("answers", {})
    if pressed:
        bar = st.progress(0.0, "Searching…")
        answers.clear()
        answers[repr(question)] = visit.bench.answer(question, report=partial(show.progress, bar, "Searching"))
        bar.empty()
    if answer := answers.get(repr(question)):
        _answer(visit, answer)


def _question(visit: Visit, names: list[str]) -> Question:
    reactants = reactants_input(visit, "All that is in the flask, such as CC(=O)Cl.NCc1ccccc1")
    with st.container(horizontal=True):
        structures = address.text("Structures", "structures", "SMILES").split()
        formulas = address.text("Formulas", "formulas", "C9H11NO").split()
        mzs = address.text("m/z", "mz", "150.0913 231").split()
        masses = address.text("Neutral masses", "masses", "149.084").split()
    st.caption("Separate targets with spaces. With none, the likeliest end products are listed.")
    with st.expander("Settings and peak list"):
        with st.container(horizontal=True):
            limits = (
                address.count("Branching", "branching", 1, 50, Question.branching),
                address.count("Depth", "depth", 1, 30, Question.depth),
                address.count("Seconds", "seconds", 1, 3600, int(Question.seconds)),
                address.count("Extra equivalents", "equivalents", 0, 10, 0),
            )
        with st.container(horizontal=True):
            model = address.one_of("Model", "model", names)
            mode = chosen_or_none(Mode, address.choice("Mode", "mode", ELEMENTARY_MODES, "Automatic"))
            tolerance = address.text("Tolerance", "tolerance", "From the digits; or 5 ppm, 0.01 Da") or None
            adducts = st.multiselect(
                "Adducts", [*ADDUCTS, AS_IT_IS], placeholder="All", key="adducts", bind="query-params"
            )
        if peaks := st.file_uploader("A peak list, with a column named m/z"):
            mzs += peaks_in(peaks.name, peaks.getvalue())
    return Question(reactants, structures, formulas, mzs, masses, tolerance, adducts, *limits, model, mode)


def _background(visit: Visit, question: Question) -> None:
    table = st.file_uploader("Many searches: a table with id, reactants, and target, formula, mz or mass")
    st.text_input("Email the reports to", placeholder="As in the project's settings", key="email")

    def submit(bench: Workbench) -> str:
        questions = questions_in(table.name, table.getvalue(), question) if table else {1: question}
        jobs = bench.submit_searches(questions, table.name if table else "", st.session_state["email"] or None)
        return f"Submitted as job {jobs[0]}." if len(jobs) == 1 else f"Submitted as jobs {jobs[0]} to {jobs[-1]}."

    key = f"submit-{table and table.file_id}-{question}"
    visit.button("Submit", key, submit, disabled=not table and not question.reactants)
    visit.link("jobs", "Jobs")


def _answer(visit: Visit, answer: dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        tried = f"{counted(answer['mixtures_tried'], 'mixture')} in {answer['seconds']:.1f} s"
        show.text(f"From {answer['reactants']}, {answer['model']} tried {tried}.", muted=True)
        st.download_button("Save as HTML", partial(pathway_report, [answer]), "pathways.html")
        st.download_button("Save as JSON", json.dumps([answer], indent=2), "pathways.json")
    if verdict := about_no_reaction(answer):
        show.message(verdict)
    for caution in answer["cautions"]:
        show.message(caution, "warning")
    for place, (title, routes, nearest) in enumerate(routes_by_target(answer)):
        show.message(
            title if routes else f"{title}: no route was found. {answer['ending']}", "success" if routes else "warning"
        )
        for number, route in enumerate(routes or nearest, 1):
            with st.container(border=True):
                _route(visit, answer, route, f"{number}." if routes else "Nearest miss:", (place, number))


def _route(visit: Visit, answer: dict[str, Any], route: dict[str, Any], label: str, place: tuple[int, int]) -> None:
    key = f"{place}-{route['steps']}"
    picture, words = st.columns((1, 3), vertical_alignment="center")
    with picture:
        show.molecules(route["structure"])
    with words:
        show.text(f"{label} {route['structure']}: {about_route(route)}")
        with st.container(horizontal=True, vertical_alignment="center"):
            drawn = route["steps"] and st.toggle("Mechanism", place == (0, 1), key=f"drawn-{key}")
            visit.button(
                "Send to review",
                f"add-{key}",
                lambda bench: bench.add_routes([(answer, route)]),
                disabled=not route["steps"],
            )
    if drawn:
        notes = {
            index: "\n".join([f"{probability:.0%}", *(f"after adding {smiles}" for smiles in added)])
            for index, (probability, added) in enumerate(zip(route["probabilities"], route["added"], strict=True))
        }
        show.mechanism(route["steps"], Caption(notes=notes))
