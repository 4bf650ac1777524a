"""Background jobs of every kind."""

import streamlit as st

from ....curate.wording import counted
from ...workbench import Job
from .. import address
from ..models import answer_downloads, live_jobs
from ..queue import pager
from ..visit import Visit

_PAGE_SIZE = 15
_STATES = ("queued", "running", "done", "failed", "cancelled")


def page(visit: Visit) -> None:
    jobs = visit.bench.jobs()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Jobs")
        text = address.text("Search", "text", "In reactants, ids and outcomes").lower()
        who = address.choice("Owner", "who", sorted({job.who for job in jobs}), width=170)
        state = address.choice("State", "state", _STATES, width=150)

    def matching(jobs: list[Job]) -> list[Job]:
        chosen = (job for job in jobs if who in (None, job.who) and state in (None, job.state))
        return [job for job in chosen if text in f"{job.kind} {job.title} {job.outcome}".lower()]

    found = matching(jobs)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(found), 'job')}**, {sum(job.is_open for job in found):,} open", width="content")
        part = pager(visit, len(found), _PAGE_SIZE, (text, who, state))
        st.space("stretch")
        _downloads(visit, [job.id for job in reversed(found) if job.kind == "pathway" and job.state == "done"])
    live_jobs(visit, lambda jobs: matching(jobs)[part])


def _downloads(visit: Visit, searches: list[int]) -> None:
    if not searches:
        return
    st.caption(f"Routes of {counted(len(searches), 'finished job')}:", width="content")
    answer_downloads(lambda: list(map(visit.bench.job_answer, searches)))
