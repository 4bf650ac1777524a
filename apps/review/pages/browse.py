"""Searching, with actions on many steps at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from ....curate.wording import counted
from ...workbench import Outcome, StoredStep, Workbench
from .. import show
from ..filters import matches, search_form
from ..queue import pager
from ..visit import Visit

_PAGE_SIZE = 10
_DID = {"accept": "You voted to accept.", "reject": "You voted to reject.", "tag": "Tagged."}


@dataclass
class TickedSteps:
    """Revisions by step number, as they were when they were chosen."""

    ticked: dict[int, int] = field(default_factory=dict)  # on any page
    everything: dict[int, int] | None = None  # every match, while the reviewer is asked to confirm
    round: int = 0  # for the tick boxes' keys, which is how they are emptied

    def tick(self, step: StoredStep, key: str) -> None:
        if st.session_state[key]:
            self.ticked[step.id] = step.revision
        else:
            self.ticked.pop(step.id, None)

    def clear(self) -> None:
        self.ticked, self.everything, self.round = {}, None, self.round + 1


def page(visit: Visit) -> None:
    st.title("Browse")
    query = search_form(visit)
    if not len(found := matches(visit, query)):
        show.message("No step matches.")
        return
    selection = visit.kept("selection", query, TickedSteps)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(len(found), 'step')}**", width="content")
        listed = found[pager(visit, len(found), _PAGE_SIZE, query)]
        st.space("stretch")
        st.button(
            f"Act on all {len(found):,} matches…",
            key="act-on-all",
            on_click=lambda: setattr(selection, "everything", dict(found.select("id", "revision").rows())),
        )
    with st.container():
        _actions(visit, selection)
    for step, match in zip(visit.bench.stored(listed["id"]), listed.iter_rows(named=True), strict=True):
        with st.container(border=True):
            about, picture = st.columns((2, 4), vertical_alignment="center")
        with about:
            with st.container(horizontal=True, vertical_alignment="center"):
                key = f"tick-{step.id}-{selection.round}-{hash(query)}"
                tick = {"key": key, "on_change": partial(selection.tick, step, key), "label_visibility": "collapsed"}
                st.checkbox(f"Tick step {step.id}", step.id in selection.ticked, **tick)  # type: ignore[arg-type]
                visit.step_link(step.id)
            similarity = f"{match['similarity']:.2f}" if "similarity" in match else None
            state = {"similarity": similarity, "status": step.status, "findings": ", ".join(step.codes)}
            show.facts(state | show.facts_of(step))
        with picture:
            show.step(step, small=True, narrow=True)


def _actions(visit: Visit, selection: TickedSteps) -> None:
    """The buttons never fall back from the ticked steps to all matches."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text_input("Reason or tag", key="bulk_text", placeholder="Reason or tag", label_visibility="collapsed")
        _buttons(visit, selection, dict(selection.ticked), f"{len(selection.ticked):,} ticked", bool(selection.ticked))
        st.button("Untick all", on_click=selection.clear, disabled=not selection.ticked)
    if everything := selection.everything:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            sure = st.checkbox(f"Yes, I mean all {len(everything):,} matching steps", key=f"sure-{id(everything)}")
            _buttons(visit, selection, everything, f"all {len(everything):,}", sure)
            st.button("Cancel", on_click=setattr, args=(selection, "everything", None))


def _buttons(visit: Visit, selection: TickedSteps, steps: Mapping[int, int], which: str, enabled: bool) -> None:
    def act(verb: str, bench: Workbench) -> Outcome:
        typed = st.session_state["bulk_text"]
        return bench.tag(steps, typed) if verb == "tag" else bench.vote(steps, verb, typed)

    for verb, did in _DID.items():
        key = f"{verb}-{which}-{hash(tuple(steps.items()))}"
        visit.button(f"{verb.title()} {which}", key, partial(act, verb), did, selection.clear, disabled=not enabled)
