"""Searching for routes, here or in the background."""

from functools import partial

import streamlit as st

from ....curate.describe.identity import digest
from ....curate.draw.options import Caption
from ....curate.molecules.adducts import ADDUCT_CHOICES
from ....curate.vocabulary import ELEMENTARY_MODES, Mode, chosen_or_none
from ....train.pathways.question import Question, questions_in
from ....train.pathways.report import answer_table
from ....train.pathways.results import Answer, FoundRoute
from ....train.pathways.wording import about_no_reaction, about_route, about_search, mechanisms, step_notes
from ...workbench import Workbench
from .. import address, show
from ..flask_input import draw_back, flask_input
from ..models import answer_downloads, model_names
from ..peak_list import peak_list
from ..visit import Visit

_ASKED_LENGTH = 8  # characters of a question's digest
_REMEMBERED = 20  # tables, so that choosing a mechanism does not draw every structure again


def page(visit: Visit) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.title("Pathways")
    if job := address.number("job"):
        with heading:
            visit.link("jobs", "All jobs")
            visit.link("pathways", "A new search")
        _answer(visit, visit.bench.job_answer(job))
        return
    question = _question(visit)
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Search", type="primary", disabled=not question.reactants)
        with st.popover("In the background"):
            _background(visit, question)
    # An answer is shown only beside its question. The address says that it was asked, so a reload or link asks again.
    asked = digest(repr(question))[:_ASKED_LENGTH]
    answers: dict[str, Answer] = st.session_state.setdefault("answers", {})
    if pressed or (asked not in answers and st.query_params.get("asked") == asked):
        bar = st.progress(0.0, "Searching…")
        answers.clear()
        answers[asked] = visit.bench.answer(question, report=partial(show.progress, bar, "Searching"))
        address.write(asked=asked)
        bar.empty()
    if answer := answers.get(asked):
        _answer(visit, answer)


def _question(visit: Visit) -> Question:
    reactants, *then = flask_input(visit, "All that is in the flask, such as CC(=O)Cl, NCc1ccccc1, Et3N, DCM")
    if reactants:
        draw_back([reactants, *then])
    with st.container(horizontal=True):
        structures = address.text("Structures", "structures", "SMILES").split()
        formulas = address.text("Formulas", "formulas", "C9H11NO").split()
        mzs = address.text("m/z", "mz", "150.0913 231").split()
        masses = address.text("Neutral masses", "masses", "149.084").split()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Separate targets with spaces. With none, the products are listed:", width="content")
        impurities = st.toggle("With traces of impurities", key="impurities", bind="query-params")
        as_is = st.toggle("As they form, not worked up", key="as_is", bind="query-params")
    with st.expander("Settings and peak list", expanded="peaks" in st.query_params):
        peaks = peak_list()
        with st.container(horizontal=True):
            tolerance = address.text("Tolerance", "tolerance", "From the digits; or 5 ppm, 0.01 Da")
            adducts = st.multiselect("Ions", ADDUCT_CHOICES, placeholder="All", key="adducts", bind="query-params")
            excess = address.text("In excess", "excess", "Reagents that are never used up")
        with st.container(horizontal=True):
            question = Question(
                reactants,
                structures,
                formulas,
                mzs,
                masses,
                tolerance=tolerance or None,
                adducts=adducts,
                branching=address.count("Branching", "branching", 1, 50, Question.branching),
                depth=address.count("Depth", "depth", 1, 30, Question.depth),
                seconds=address.count("Seconds", "seconds", 1, 3600, int(Question.seconds)),
                equivalents=address.count("Extra equivalents", "equivalents", 0, 10, 0),
                model=address.one_of("Model", "model", model_names(visit, overall=False)),
                mode=chosen_or_none(Mode, address.choice("Mode", "mode", ELEMENTARY_MODES, "Automatic")),
                then=then,
                excess=[excess] if excess else [],
                work_up=not as_is,
                impurities=impurities,
            )
    return question.with_peaks(peaks) if peaks else question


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


def _answer(visit: Visit, answer: Answer) -> None:
    show.text(f"From {answer['reactants']}, the model {about_search(answer)}", muted=True)
    with st.container(horizontal=True):
        answer_downloads(lambda: [answer])
    if verdict := about_no_reaction(answer):
        show.message(verdict)
    for caution in answer["cautions"]:
        show.message(caution, "warning")
    st.markdown(_table(repr(answer), answer), unsafe_allow_html=True)
    routes = {f"{title} {route['structure']}": route for title, route in mechanisms(answer)}
    if routes:
        _mechanism(visit, answer, routes)


@st.cache_resource(max_entries=_REMEMBERED, show_spinner=False)
def _table(key: str, _answer: Answer) -> str:
    return answer_table(_answer)


def _mechanism(visit: Visit, answer: Answer, routes: dict[str, FoundRoute]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        route = routes[address.one_of("Mechanism", "route", routes)]
        visit.button("Send to review", f"add-{route['steps']}", lambda bench: bench.add_routes([(answer, route)]))
    show.text(about_route(route), muted=True)
    show.mechanism(route["steps"], Caption(notes=step_notes(route)))
