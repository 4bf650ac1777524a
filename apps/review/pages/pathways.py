"""Searching for routes, here or in the background."""

import json
from functools import partial
from typing import Any

import streamlit as st

from ....curate.molecules.masses import ADDUCTS, AS_IT_IS
from ....curate.vocabulary import ELEMENTARY_MODES
from ....curate.wording import counted
from ....train.pathways.question import Question, peaks_in, questions_in
from ....train.pathways.report import about_route, pathway_report, routes_by_target
from .. import show
from ..models import model_names, reactants_input
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Pathways")
    if (job := st.query_params.get("job", "")).isdecimal():
        _answer(visit, visit.bench.job_answer(int(job[:15])))
        return
    if not (names := model_names(visit, overall=False)):
        return
    question = _question(names)
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Search", type="primary", disabled=not question.reactants)
        with st.popover("In the background"):
            _background(visit, question)
    if pressed:
        st.session_state.pop("answer", None)
        bar = st.progress(0.0, "Searching…")
        st.session_state["answer"] = visit.bench.answer(question, report=partial(show.progress, bar, "Searching"))
        bar.empty()
    if answer := st.session_state.get("answer"):
        _answer(visit, answer)


def _question(names: list[str]) -> Question:
    reactants = reactants_input("pathways", "All that is in the flask, such as CC(=O)Cl.NCc1ccccc1")
    with st.container(horizontal=True):
        hints = {"Structures": "SMILES", "Formulas": "C9H11NO", "m/z": "150.0913 231", "Neutral masses": "149.084"}
        structures, formulas, mzs, masses = (
            st.text_input(name, placeholder=hint).split() for name, hint in hints.items()
        )
    st.caption("Separate targets with spaces. With none, the likeliest end products are listed.")
    with st.expander("Settings and peak list"):
        with st.container(horizontal=True):
            limits = (
                st.number_input("Branching", 1, 50, Question.branching),
                st.number_input("Depth", 1, 30, Question.depth),
                st.number_input("Seconds", 1, 3600, int(Question.seconds)),
                st.number_input("Extra equivalents", 0, 10, 0),
            )
        with st.container(horizontal=True):
            model = st.selectbox("Model", names)
            mode = st.selectbox("Mode", ELEMENTARY_MODES, None, format_func=str, placeholder="Automatic")
            tolerance = st.text_input("Tolerance", placeholder="From the digits; or 5 ppm, 0.01 Da") or None
            adducts = st.multiselect("Adducts", [*ADDUCTS, AS_IT_IS], placeholder="All")
        if peaks := st.file_uploader("A peak list, with a column named m/z"):
            mzs += peaks_in(peaks.name, peaks.getvalue())
    return Question(reactants, structures, formulas, mzs, masses, tolerance, adducts, *limits, model, mode)


def _background(visit: Visit, question: Question) -> None:
    table = st.file_uploader("Many searches: a table with id, reactants, and target, formula, mz or mass")
    email = st.text_input("Email the reports to", placeholder="As in the project's settings") or None

    def submit() -> None:
        questions = questions_in(table.name, table.getvalue(), question) if table else {1: question}
        visit.bench.submit_searches(questions, table.name if table else "", email)

    key = f"submit-{table and table.file_id}-{email}-{question}"
    visit.button("Submit", key, submit, "Submitted: see the Jobs page.", disabled=not table and not question.reactants)
    visit.link("jobs", "Jobs")


def _answer(visit: Visit, answer: dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        tried = f"{counted(answer['mixtures_tried'], 'mixture')} in {answer['seconds']:.1f} s"
        show.text(f"From {answer['reactants']}, {answer['model']} tried {tried}.", muted=True)
        st.download_button("Save as HTML", partial(pathway_report, [answer]), "pathways.html")
        st.download_button("Save as JSON", json.dumps([answer], indent=2), "pathways.json")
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
                lambda: visit.bench.add_routes([(answer, route)]),
                "It is in the Mechanisms queue.",
                disabled=not route["steps"],
            )
    for number, step in enumerate(route["steps"] if drawn else ()):
        added = "".join(f", after another equivalent of {smiles}" for smiles in route["added"][number])
        show.text(f"Step {number + 1}, {route['probabilities'][number]:.0%}{added}", muted=True)
        show.step(step, small=True)
