"""One reviewer's view of the project, and the way every action is carried out."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from ...curate.errors import CurlyarrowError
from ..workbench import StaleError, Workbench
from . import show

Value = TypeVar("Value")


@st.cache_resource(max_entries=24, show_spinner=False)
def _remembered(key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()


@dataclass
class Visit:
    bench: Workbench
    pages: dict[str, Any]

    def cached(self, what: Hashable, compute: Callable[[], Value]) -> Value:
        """Worked out again only once the store has changed."""
        value: Value = _remembered(repr((what, self.bench.version())), compute)
        return value

    def button(self, label: str, key: str, action: Callable[[], object], done: str, **options: Any) -> None:
        """`key` must name what is acted on and its revision: presses that arrive for the same key act once."""
        st.button(label, key=key, on_click=self._act, args=(key, action, done), **options)

    def _act(self, key: str, action: Callable[[], object], done: str) -> None:
        if st.session_state.get("acted_on") == key:
            return
        # A name typed just before the press arrives with it.
        self.bench = self.bench.as_reviewer(st.session_state.get("reviewer", self.bench.reviewer))
        try:
            action()
        except CurlyarrowError as error:
            st.session_state["notice"] = error
        else:
            st.session_state["acted_on"], st.session_state["notice"] = key, done

    def show_notice(self) -> None:
        """What became of the last action. A refusal shows the other person's change."""
        notice = st.session_state.pop("notice", None)
        if isinstance(notice, str):
            st.toast(notice, duration=2)
        elif notice:
            show.message(str(notice), "error")
        if isinstance(notice, StaleError) and notice.step_id:
            theirs = self.bench.step(notice.step_id)
            with st.container(border=True):
                show.facts({"now": theirs.status, "changed by": notice.who} | show.facts_of(theirs))
                show.step(theirs, small=True)

    def link(self, page: str, label: str, **parameters: object) -> None:
        st.page_link(self.pages[page], label=label, icon=None, query_params={k: str(v) for k, v in parameters.items()})

    def go(self, page: str, **parameters: object) -> None:
        st.switch_page(self.pages[page], query_params={name: str(value) for name, value in parameters.items()})


def step_in_address() -> int | None:
    number = st.query_params.get("step", "")
    return int(number) if number.isdecimal() and len(number) < 18 else None


def position(name: str, total: int, noun: str = "") -> int:
    """Previous and next buttons for a queue, and the place in it. A decision lets the next item move up."""
    key = f"position-{name}"
    place = st.session_state[key] = min(st.session_state.get(key, 0), total - 1)

    def move(by: int) -> None:
        st.session_state[key] = (st.session_state[key] + by) % total

    st.button("Previous", key="previous", shortcut="P", on_click=move, args=(-1,), disabled=total < 2)
    st.button("Next", key="next", shortcut="N", on_click=move, args=(1,), disabled=total < 2)
    st.caption(f"{noun} {place + 1:,} of {total:,}", width="content")
    return int(place)
