"""What the pages that use models share: choosing one, saving answers, and following background jobs."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ...curate.wording import named
from ...train.pathways.report import WRITERS, Answers
from ...train.presets import MODEL_KINDS
from ..workbench import Job, Workbench
from . import show
from .visit import Visit

_REFRESH_SECONDS = 1.5
_MOST_FOLLOWED = 10
_TARGETS = {"structures": "", "formulas": "", "mzs": "m/z ", "masses": "mass "}


def model_names(visit: Visit, overall: bool = True) -> list[str]:
    """The kinds that have a current model, then each saved one."""
    models = visit.bench.models()
    kinds = [kind for kind in MODEL_KINDS if any(model.current and model.model == kind for model in models)]
    names = [*kinds, *(model.name for model in reversed(models))]
    return [name for name in names if overall or not name.startswith("seq2seq")]


def answer_downloads(answers: Callable[[], Answers]) -> None:
    """Each file is made only when its button is pressed."""

    def contents(ending: str) -> str:
        return WRITERS[ending](answers())

    for ending in WRITERS:
        show.download(f"Save as {ending[1:].upper()}", partial(contents, ending), f"pathways{ending}")


def job_card(visit: Visit, job: Job) -> None:
    def cancel(bench: Workbench) -> str:
        bench.cancel_job(job.id)
        return f"Job {job.id} is cancelled."

    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            show.text(f"Job {job.id}, {job.state}: {job.kind} {job.title}")
            if job.is_open:
                visit.button("Cancel", f"cancel-{job.id}", cancel)
            elif job.state == "done" and job.kind == "pathway":
                visit.link("pathways", "Open", job=job.id)
        targets = [prefix + value for name, prefix in _TARGETS.items() for value in job.arguments.get(name, ())]
        lines = [f"By {job.who}, {job.submitted[:16].replace('T', ' ')} UTC"]
        if targets:
            lines[0] += f". Targets: {named(targets)}"
        if job.outcome:
            lines.append(job.outcome)
        if job.mail:
            lines.append("Mail: being sent" if job.mail == "due" else f"Mail: {job.mail}")
        show.text("\n".join(lines), muted=True)
        if job.state == "running":
            st.progress(min(job.done, 1.0), show.literal(job.stage or "Starting"))


def live_jobs(visit: Visit, listed: Callable[[list[Job]], list[Job]]) -> None:
    """The `listed` ones among all jobs, kept up to date. The page is drawn afresh as one of them comes to its end."""
    unsettled = {job.id for job in listed(visit.bench.jobs()) if not job.is_settled}

    @st.fragment(run_every=_REFRESH_SECONDS if unsettled else None)
    def cards() -> None:
        jobs = visit.bench.jobs()
        if any(job.id in unsettled and job.is_settled for job in jobs):
            st.rerun()
        for job in listed(jobs):
            job_card(visit, job)

    cards()


def follow_jobs(visit: Visit, kind: str, with_last_ended: bool = True) -> None:
    def listed(jobs: list[Job]) -> list[Job]:
        own = [job for job in jobs if job.kind == kind]
        ended = [job for job in own if not job.is_open][:1] if with_last_ended else []
        return [job for job in reversed(own) if job.is_open][:_MOST_FOLLOWED] + ended

    live_jobs(visit, listed)
