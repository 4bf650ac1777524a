"""The queue of every step that waits for your vote: by filter, or as a random sample."""

import random
from dataclasses import dataclass

import polars as pl
import streamlit as st

from .. import address, show
from ..filters import folded_search_form
from ..judging import awaiting, evidence, step_queue
from ..visit import Visit

_LARGEST_SEED = 10**6
_LARGEST_SAMPLE = 100_000


@dataclass(frozen=True)
class ReviewSample:
    """The steps up to `last` in a shuffle of all step numbers. It stays the same sample as its steps are decided."""

    seed: int
    last: int

    @classmethod
    def drawn(cls, steps: pl.Series, size: int) -> ReviewSample:
        seed = random.randint(1, _LARGEST_SEED)
        return cls(seed, steps.gather(steps.hash(seed).arg_sort()).head(size)[-1])

    def of(self, steps: pl.Series) -> pl.Series:
        end = pl.Series([self.last], dtype=steps.dtype).hash(self.seed)[0]
        within = steps.filter(steps.hash(self.seed) <= end)
        return within.gather(within.hash(self.seed).arg_sort())


def page(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Review")
        query = folded_search_form(visit)
        waiting = visit.bench.search(awaiting(visit, query))["id"]
        sample = _sample(waiting)
    if step := step_queue(visit, (sample.of(waiting) if sample else waiting).to_list(), (query, sample)):
        evidence(visit, step)
    else:
        show.message("This sample is done." if sample else "No such step waits for your vote.", "success")
        visit.link("overview", "See the overview")


def _sample(waiting: pl.Series) -> ReviewSample | None:
    size = address.count("Sample size", "size", 1, _LARGEST_SAMPLE, 20, width=130, label_visibility="collapsed")
    if st.button("Draw a random sample", disabled=not len(waiting)):
        address.write(**vars(ReviewSample.drawn(waiting, size)))
    seed, last = address.number("seed"), address.number("last")
    if not seed or not last:
        return None
    st.button("Leave the sample", on_click=address.write, kwargs={"seed": None, "last": None})
    return ReviewSample(seed, last)
