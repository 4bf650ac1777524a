"""One reviewer's view of the project, and the one way in which actions are carried out and reported."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import streamlit as st

from ...curate.errors import CurlyarrowError, Remedy
from ...curate.vocabulary import Status
from ..workbench import ImportSummary, Outcome, StaleError, Workbench
from . import show
from .reports import import_in_words, outcome_in_words

_DOUBLE_PRESS = 1.5  # seconds after an action, within which the same button is taken to have been hit twice
_REMEDIES = {
    Remedy.IMPORT_STEPS: ("import", "Import steps"),
    Remedy.FIND_STEP: ("browse", "Browse the steps"),
    Remedy.REVIEW_STEPS: ("review", "Review steps"),
    Remedy.LIST_MECHANISMS: ("mechanisms", "See the mechanisms"),
    Remedy.LIST_SNAPSHOTS: ("versions", "See the snapshots"),
    Remedy.MAKE_SNAPSHOT: ("versions", "Make a snapshot"),
    Remedy.GENERATE_STEPS: ("generate", "Generate steps"),
    Remedy.LIST_MODELS: ("train", "See the models"),
    Remedy.TRAIN_MODEL: ("train", "Train a model"),
    Remedy.PROMOTE_MODEL: ("train", "Choose the current model"),
    Remedy.LIST_JOBS: ("jobs", "See the jobs"),
}
_ADVICE = {
    Remedy.INCLUDE_GENERATED: "Tick “With generated steps” to include them.",
    Remedy.NAME_COLUMN: "Name it under “Reaction column”.",
}


@dataclass(frozen=True)
class Notice:
    """What became of the last action."""

    text: str
    tone: show.Tone = "success"
    step: int | None = None  # one that the reviewer should see
    remedy: Remedy | None = None
    made: float = field(default_factory=time.monotonic)

    @classmethod
    def of_error(cls, error: CurlyarrowError) -> Notice:
        advice = _ADVICE.get(error.remedy, "") if error.remedy else ""
        step = error.step_id if isinstance(error, StaleError) else None
        return cls(f"{error} {advice}".strip(), "error", step, error.remedy)


Action = Callable[[Workbench], Outcome | ImportSummary | Notice | str]


@dataclass
class Memory:
    """What a tab keeps between runs. It is a plain object, since Streamlit may cut a callback short at any use of
    `st.session_state`, and an action that has been carried out must still be reported."""

    page: str = ""
    on_page: dict[str, Any] = field(default_factory=dict)  # until another page is opened
    notice: Notice | None = None
    last_press: tuple[str, float] = ("", 0)
    not_undoable: set[int] = field(default_factory=set)  # changes that later work rests on
    last_queue: tuple[str, dict[str, str]] | None = None  # its page and parameters
    go_to: tuple[str, dict[str, object]] | None = None  # where an action leads
    is_being_sent: bool = False  # to another page, by the server and not by the browser


@st.cache_resource(max_entries=24, show_spinner=False)
def _remembered(key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()


@dataclass
class Visit:
    bench: Workbench  # under the reviewer's name
    name_now: Callable[[], str]  # at the moment of an action, as one typed just before a press arrives with it
    memory: Memory
    pages: dict[str, st.Page] = field(default_factory=dict)
    afterwards: list[Callable[[], None]] = field(default_factory=list)  # what can wait until the page has been sent

    @cached_property
    def _version(self) -> Hashable:
        return self.bench.version()

    def cached[Value](self, what: Hashable, compute: Callable[[], Value]) -> Value:
        """Shared by all reviewers, and worked out again only once the store has changed."""
        value: Value = _remembered(repr((what, self._version)), compute)
        return value

    def kept[Value](self, name: str, about: object, start: Callable[[], Value]) -> Value:
        """A value that lasts while this page is open, and is about the same thing."""
        if name not in self.memory.on_page or self.memory.on_page[name][0] != about:
            self.memory.on_page[name] = about, start()
        value: Value = self.memory.on_page[name][1]
        return value

    def button(
        self, label: str, key: str, action: Action, did: str = "", then: Callable[[], object] = bool, **options: Any
    ) -> None:
        """`key` names the records that are shown, with their revisions, and `action` acts on those very records.

        `did` opens the report of an `Outcome`. `then` is called if the action was not refused.
        """
        st.button(label, key=key, on_click=self._act, args=(key, action, did, then), **options)

    def _act(self, key: str, action: Action, did: str, then: Callable[[], object]) -> None:
        pressed, at = self.memory.last_press
        if pressed == key and time.monotonic() - at < _DOUBLE_PRESS:
            return
        try:
            result = action(self.bench.as_reviewer(self.name_now()))
        except CurlyarrowError as error:
            self.memory.notice = Notice.of_error(error)
            return
        self.memory.notice, self.memory.last_press = _notice(result, did), (key, time.monotonic())
        then()

    def show_remedy(self, remedy: Remedy | None) -> None:
        if remedy in _REMEDIES:
            self.link(*_REMEDIES[remedy])

    def link(self, page: str, label: str, /, **parameters: object) -> None:
        """The label is Markdown, so users' text in it goes through `show.literal`."""
        st.page_link(self.pages[page], label=label, icon=None, query_params=_as_text(parameters))

    def step_link(self, number: int) -> None:
        self.link("step", f"Step {number}", step=number)

    def go(self, page: str, /, **parameters: object) -> None:
        self.memory.is_being_sent = True
        st.switch_page(self.pages[page], query_params=_as_text(parameters))

    def go_next(self, page: str, /, **parameters: object) -> None:
        """As `go`, from within an action."""
        self.memory.go_to = page, parameters


def _as_text(parameters: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in parameters.items() if value is not None}


def _notice(result: Outcome | ImportSummary | Notice | str, did: str) -> Notice:
    if isinstance(result, Outcome):
        surprising = result.reopened or Status.DISPUTED in result.statuses.values()
        return Notice(outcome_in_words(did, result), "warning" if surprising else "success")
    if isinstance(result, ImportSummary):
        return Notice(f"{import_in_words(result)} {did}".strip(), "success" if result.added else "warning")
    return result if isinstance(result, Notice) else Notice(result)
