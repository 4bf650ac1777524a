"""What the pages that use models share: choosing one, entering reactants, and following background jobs."""

import streamlit as st

from ...train.presets import KINDS
from ..workbench import Job
from . import show
from .sketch import sketched
from .visit import Visit


def model_names(visit: Visit, overall: bool = True) -> list[str]:
    """The kinds that have a current model, then each saved one. With none, the page says what to do."""
    models = visit.bench.models()
    kinds = [kind for kind in KINDS if any(model.current and model.model == kind for model in models)]
    names = [*kinds, *(model.name for model in reversed(models))]
    if not (names := [name for name in names if overall or not name.startswith("seq2seq")]):
        show.message("There is no trained model yet.")
        visit.link("train", "Train one")
    return names


def reactants_input(page: str, hint: str) -> str:
    """Typed or sketched, and kept while other pages are visited. `?reactants=` in the address fills it in."""
    state, key = st.session_state, f"reactants-{page}"
    if "reactants" in st.query_params:
        state[key] = st.query_params.pop("reactants")
    state.setdefault(key, state.get(f"kept-{key}", ""))
    row = st.container(horizontal=True, vertical_alignment="bottom")
    if state.get(f"sketching-{page}") and (drawn := sketched(page, state[key])) and drawn != state.get(f"drawn-{page}"):
        state[key] = state[f"drawn-{page}"] = drawn
    state[f"kept-{key}"] = row.text_input("Reactants", key=key, placeholder=hint).strip()
    row.toggle("Sketch", key=f"sketching-{page}")
    return str(state[f"kept-{key}"])


def job_line(visit: Visit, job: Job) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show.text(f"Job {job.id}, {job.state}: {job.kind} {job.title}")
        if job.is_open:
            visit.button("Cancel", f"cancel-{job.id}", lambda: visit.bench.cancel_job(job.id), "Cancelled.")
        elif job.state == "done" and job.kind == "pathway":
            visit.link("pathways", "Open", job=job.id)
    if job.state == "running":
        st.progress(min(job.done, 1.0), job.stage or "Starting")
    elif job.outcome:
        show.text(f"{job.outcome}\nMail: {job.mail}" if job.mail else job.outcome, muted=True)


def follow_jobs(visit: Visit, kind: str | None, ended: int) -> None:
    """The open jobs and the latest that have ended. The page is drawn afresh when the last one ends."""

    def read() -> tuple[list[Job], list[Job]]:
        jobs = [job for job in visit.bench.jobs() if kind in (None, job.kind)]
        waiting = [job for job in reversed(jobs) if job.is_open]
        return waiting, [job for job in jobs if not job.is_open]

    were_open = bool(read()[0])

    @st.fragment(run_every=1.5 if were_open else None)
    def listing() -> None:
        waiting, others = read()
        if were_open and not waiting:
            st.rerun()
        for job in waiting[:10] + others[:ended]:
            with st.container(border=True, gap="xsmall"):
                job_line(visit, job)
        if not kind:
            st.caption(f"{len(waiting):,} open and {len(others):,} ended. `curlyarrow jobs` lists them all.")

    listing()
