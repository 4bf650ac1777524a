"""Groups of duplicates, side by side."""

from functools import partial
from typing import Any

import streamlit as st

from ....curate.draw.differences import differing_atoms
from ....curate.duplicates import RELATIONS, Group
from ....curate.steps.step import parse_reaction
from ....curate.wording import counted
from .. import show
from ..visit import Visit, position

_TITLES = {
    "exact": "Exact",
    "spectators": "Other spectators",
    "arrows": "Other arrows",
    "resonance": "Resonance forms",
    "reverse": "Reverses",
    "competing": "Competing",
    "near": "Near",
}
_MOST_DRAWN = 12


def page(visit: Visit) -> None:
    st.title("Duplicates")
    counts = visit.cached("group counts", visit.bench.duplicate_counts)
    first = next((name for name in (st.query_params.get("kind"), *counts) if counts.get(name or "")), "exact")
    chosen = st.session_state.setdefault("kind", first)
    with st.container(horizontal=True, gap="xsmall"):
        for name, title in _TITLES.items():
            kind = "primary" if name == chosen else "secondary"
            select = {"on_click": st.session_state.update, "kwargs": {"kind": name}}
            st.button(f"{title} ({counts[name]:,})", key=f"kind-{name}", type=kind, **select)  # type: ignore[arg-type]
    relation = next(relation for relation in RELATIONS if relation.name == chosen)
    groups = visit.cached(relation, lambda: visit.bench.duplicates(relation.name))
    if not groups:
        show.message("No group of this kind is waiting.", "success")
        return
    if relation.name == "exact":
        _resolve_all(visit, groups)
    actions = st.container(horizontal=True, vertical_alignment="center")
    with actions:
        group = groups[position(relation.name, len(groups), "Group")]
    _group(visit, group, actions)


def _group(visit: Visit, group: Group, actions: Any) -> None:
    found = visit.bench.stored(group.ids)
    steps, key = found[:_MOST_DRAWN], str([(step.id, step.revision) for step in found])

    def merge_into(keeper: int) -> None:
        visit.bench.merge_steps(sorted(found, key=lambda step: step.id != keeper))

    with actions:
        if keeper := group.keeper:
            done = f"Merged into step {keeper}."
            visit.button(
                f"Merge into {keeper}", f"merge-{key}", lambda: merge_into(keeper), done, shortcut="M", type="primary"
            )
        visit.button(
            "Keep as distinct",
            f"distinct-{key}",
            lambda: visit.bench.keep_distinct(found, group.relation.name),
            "Kept as distinct.",
            shortcut="D",
        )
    more = f" The first {len(steps)} of {len(found):,} are shown." * (len(steps) < len(found))
    show.text(
        group.relation.reason + more + " Merging moves citations and notes to the keeper." * bool(group.keeper),
        muted=True,
    )

    facts = [{"status": step.status, "findings": ", ".join(step.codes)} | show.facts_of(step) for step in steps]
    names = dict.fromkeys(name for each in facts for name in each)
    differing = {name for name in names if len({each.get(name) or None for each in facts}) > 1} - {"from"}
    ringed = differing_atoms([parse_reaction(str(step.step)) for step in steps])
    panes = [pane for _ in steps[::2] for pane in st.columns(2)]
    for pane, step, own, atoms in zip(panes, steps, facts, ringed, strict=False):
        with pane, st.container(border=True, height="stretch"):
            with st.container(horizontal=True, vertical_alignment="center"):
                visit.link("step", f"Step {step.id}", step=step.id)
                if step.id == group.keeper:
                    st.badge("Proposed keeper", color="blue")
                elif group.keeper:
                    done = f"Merged into step {step.id}."
                    visit.button("Keep this one instead", f"keep-{step.id}-{key}", partial(merge_into, step.id), done)
            show.step(step, atoms, narrow=True)
            show.facts(dict.fromkeys(names) | own, differing)
    show.legend("where they differ")


def _resolve_all(visit: Visit, groups: list[Group]) -> None:
    surplus = sum(len(group.ids) - 1 for group in groups)
    if not st.toggle(f"Preview merging all {counted(len(groups), 'exact group')}"):
        return
    found = {step.id: step for step in visit.bench.stored(step for group in groups for step in group.ids)}
    with st.container(border=True):
        preview = [
            {"keeper": g.ids[0], "merged into it": ", ".join(map(str, g.ids[1:])), "step": found[g.ids[0]].step}
            for g in groups
        ]
        st.dataframe(preview, hide_index=True)
        visit.button(
            f"Merge all {counted(surplus, 'surplus step')}",
            f"merge-all-{visit.bench.version()}",
            lambda: visit.bench.merge_steps(*([found[step] for step in group.ids] for group in groups)),
            f"Merged {counted(surplus, 'step')}.",
            type="primary",
        )
