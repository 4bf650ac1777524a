"""Going through records one at a time. A queue holds the record that is shown, never a place in a list."""

import math
import time
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from . import address
from .visit import Visit

QueueMove = Literal["next", "previous", "next if done"]

_CLAIM_SECONDS = 300  # after which a reviewer who has done nothing is taken to have left


class _Claim(NamedTuple):
    reviewer: str
    step: int
    since: float


_claims: dict[str, _Claim] = {}  # for the whole server, by browser tab


@dataclass
class Queue:
    shown: int | None = None
    move: QueueMove | None = None
    wanted: int | None = None  # the record of a change that has just been undone
    order: Sequence[int] = field(default_factory=list)  # as it was when the shown record was last in it
    waiting: Sequence[int] = field(default_factory=list)
    colleagues: dict[int, str] = field(default_factory=dict)  # by the step that they are on

    def go_on(self) -> None:
        """After an action: to the next record, unless this one still waits."""
        self.move = "next if done"

    def advance(self, waiting: Sequence[int], keep: bool) -> None:
        """With `keep`, a record that a colleague has dealt with stays in view until the reviewer moves on."""
        present, move, wanted = set(waiting), self.move, self.wanted
        self.waiting, self.move, self.wanted = waiting, None, None
        if self.shown in present:
            self.order = waiting
        if wanted in present:
            self.shown = wanted
        elif move == "previous":
            self.shown = _first(self._others()[::-1], present, ())
        elif move == "next" or (self.shown not in present and (move or not keep or not self.shown)):
            self.shown = _first(self._others(), present, self.colleagues)
        if self.shown in present:
            self.order = waiting

    def coming(self) -> int | None:
        return _first(self._others(), set(self.waiting), self.colleagues)

    def _others(self) -> list[int]:
        """From the one after the shown record, round to that record itself."""
        if self.shown is None or self.shown not in self.order:
            return list(self.waiting)
        after, known = self.order.index(self.shown) + 1, set(self.order)
        return [*self.order[after:], *(n for n in self.waiting if n not in known), *self.order[:after]]

    def buttons(self, visit: Visit, noun: str = "") -> None:
        def move(where: QueueMove) -> None:
            self.move, visit.memory.notice = where, None

        is_waiting = self.shown in self.waiting
        alone = len(self.waiting) == 1 and is_waiting
        st.button("Previous", key="previous", shortcut="P", on_click=move, args=("previous",), disabled=alone)
        st.button("Next", key="next", shortcut="N", on_click=move, args=("next",), disabled=alone)
        place = f"{self.waiting.index(self.shown) + 1:,} of " if is_waiting else "No longer among the "
        st.caption(f"{noun} {place}{len(self.waiting):,}", width="content")


def _first(candidates: Sequence[int], present: Container[int], taken: Container[int]) -> int | None:
    """A step that a colleague is on comes up only if there is no other."""
    waiting = [number for number in candidates if number in present]
    return next((number for number in waiting if number not in taken), next(iter(waiting), None))


def hold(visit: Visit, waiting: Sequence[int], about: object, parameter: str = "step", deal: bool = True) -> Queue:
    """The queue for this page and this filter, which is what it is `about`. The address names the record shown.

    To `deal` is to give each reviewer steps that the others are not on.
    """
    before, linked = _open_queue(visit), address.number(parameter)
    is_left_over = before is not None and linked == before.shown  # from the filter before
    queue = visit.kept("queue", about, lambda: Queue(None if is_left_over else linked))
    queue.colleagues = _others_steps(visit.bench.reviewer) if deal else {}
    queue.advance(waiting, keep=parameter == "step")
    if deal and visit.bench.reviewer and (tab := get_script_run_ctx()):
        _claims[tab.session_id] = _Claim(visit.bench.reviewer, queue.shown or 0, time.monotonic())
    visit.afterwards.append(partial(address.write, **{parameter: queue.shown}))  # the browser redraws everything for it
    visit.memory.last_queue = visit.memory.page, st.query_params.to_dict() | {parameter: ""}
    return queue


def _others_steps(reviewer: str) -> dict[int, str]:
    for tab, claim in _claims.copy().items():
        if time.monotonic() - claim.since > _CLAIM_SECONDS or not Runtime.instance().is_active_session(tab):
            _claims.pop(tab, None)
    return {claim.step: claim.reviewer for claim in _claims.copy().values() if claim.reviewer != reviewer}


def _open_queue(visit: Visit) -> Queue | None:
    queue: Queue | None = visit.memory.on_page.get("queue", (None, None))[1]
    return queue


def shown_step(visit: Visit) -> int | None:
    queue = _open_queue(visit)
    return queue.shown if queue else address.number("step")


def return_to(visit: Visit, step: int) -> None:
    """If a queue is open, and the step waits in it."""
    if queue := _open_queue(visit):
        queue.wanted = step


def pager(visit: Visit, total: int, size: int, about: object) -> slice:
    """Previous and next buttons for a list that is only read, and the part of it to show."""
    pages = max(math.ceil(total / size), 1)
    # A list holds the number, so that the buttons can change it. Another filter starts at the first page.
    linked = None if "pager" in visit.memory.on_page else address.number("page")
    held = visit.kept("pager", about, lambda: [linked or 1])
    page = held[0] = min(held[0], pages)
    turn: Callable[[int], None] = partial(held.__setitem__, 0)
    if pages > 1:
        st.button("Previous", key="previous", shortcut="P", on_click=turn, args=(page - 1,), disabled=page == 1)
        st.button("Next", key="next", shortcut="N", on_click=turn, args=(page + 1,), disabled=page == pages)
        st.caption(f"Page {page:,} of {pages:,}", width="content")
    address.write(page=page if page > 1 else None)
    return slice(size * (page - 1), size * page)
