"""Groups of duplicates, side by side."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ....curate.draw.differences import differing_atoms
from ....curate.duplicates import RELATIONS, DuplicateGroup
from ....curate.steps.step import parse_reaction
from ....curate.vocabulary import Status
from ....curate.wording import counted, named
from ...workbench import Workbench
from .. import address, show
from ..queue import hold
from ..visit import Visit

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
    first = next((name for name, count in counts.items() if count), "exact")
    chosen = st.query_params["kind"] if st.query_params.get("kind") in _TITLES else first
    address.write(kind=chosen)
    with st.container(horizontal=True, gap="xxsmall"):
        for name, title in _TITLES.items():
            st.button(
                f"{title} ({counts[name]:,})",
                key=f"kind-{name}",
                type="primary" if name == chosen else "secondary",
                on_click=partial(address.write, kind=name),
            )
    relation = next(relation for relation in RELATIONS if relation.name == chosen)
    groups = visit.cached(relation, lambda: visit.bench.duplicates(relation.name))
    by_first_step = {min(group.ids): group for group in groups}
    queue = hold(visit, list(by_first_step), chosen, "group")
    if not queue.shown:
        show.message("No group of this kind is waiting.", "success")
        return
    if relation.name == "exact":
        _resolve_all(visit, groups)
    actions = st.container(horizontal=True, vertical_alignment="center")
    with actions:
        queue.buttons(visit, "DuplicateGroup")
    _group(visit, by_first_step[queue.shown], actions)


def _group(visit: Visit, group: DuplicateGroup, actions: DeltaGenerator) -> None:
    found = visit.bench.stored(group.ids)
    steps, key = found[:_MOST_DRAWN], str([(step.id, step.revision) for step in found])

    def merge_into(keeper: int, bench: Workbench) -> str:
        outcome = bench.merge_steps(sorted(found, key=lambda step: step.id != keeper))
        merged = [number for number, status in outcome.statuses.items() if status == Status.MERGED]
        sources = counted(len(bench.step(keeper).sources), "source")
        return f"Merged {named(merged)} into step {keeper}, which now has {sources}."

    def keep_distinct(bench: Workbench) -> str:
        return f"Steps {named(bench.keep_distinct(found, group.relation.name).steps)} are kept as distinct."

    with actions:
        if keeper := group.keeper:
            visit.button(
                f"Merge into {keeper}", f"merge-{key}", partial(merge_into, keeper), shortcut="M", type="primary"
            )
        visit.button("Keep as distinct", f"distinct-{key}", keep_distinct, shortcut="D")
    remarks = [group.relation.reason]
    if len(steps) < len(found):
        remarks.append(f"The first {len(steps)} of {len(found):,} are shown.")
    if group.keeper:
        remarks.append("The keeper gains every source, with its citation, and each place in a mechanism.")
    show.text(" ".join(remarks), muted=True)

    facts = [{"status": step.status, "findings": ", ".join(step.codes)} | show.facts_of(step) for step in steps]
    for own, step in zip(facts, steps, strict=True):
        own["arrows"] = "inferred" if step.inferred else "drawn"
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
                    visit.button("Keep this one instead", f"keep-{step.id}-{key}", partial(merge_into, step.id))
            show.step(step, atoms, narrow=True)
            show.facts(dict.fromkeys(names) | own, differing)
    show.legend("where they differ")


def _resolve_all(visit: Visit, groups: list[DuplicateGroup]) -> None:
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
            f"merge-all-{hash(tuple((step.id, step.revision) for step in found.values()))}",
            lambda bench: bench.merge_steps(*([found[step] for step in group.ids] for group in groups)),
            "Merged.",
            type="primary",
        )
