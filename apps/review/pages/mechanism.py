"""One mechanism as a scheme: voting on it, rearranging it and describing it."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import streamlit as st

from ....curate.vocabulary import Verdict
from ....curate.wording import counted
from ...workbench import Mechanism, Outcome, Workbench
from .. import address, show
from ..reports import outcome_in_words
from ..visit import Action, Visit


def page(visit: Visit) -> None:
    if not (number := address.number("id")):
        visit.go("mechanisms")
        return
    mechanism = visit.bench.mechanism(number)
    show.title(mechanism.name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _voting(visit, mechanism)
        for label, form in (("Describe", _describing), ("Spectator", _spectator), ("Copy", _copying)):
            with st.popover(label):
                form(visit, mechanism)
    show.findings(finding for finding in mechanism.findings if not finding.position)
    notes = defaultdict(list)
    for finding in mechanism.findings:
        if finding.position:
            notes[finding.position - 1].append(f"⚠ {finding.message}")
    with st.container(border=True):
        at_joints = {index: "\n".join(lines) for index, lines in notes.items()}
        show.mechanism(mechanism.steps, replace(mechanism.caption, title="", notes=at_joints))
    show.findings(finding for finding in mechanism.findings if finding.position)
    _summary(mechanism)
    st.subheader("Steps")
    for position in range(1, len(mechanism.members) + 1):
        with st.container(border=True):
            _member(visit, mechanism, position)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _inserting(visit, mechanism)


def _button(visit: Visit, mechanism: Mechanism, label: str, action: Action, did: str, **options: object) -> None:
    seen = mechanism.id, mechanism.revision, [member.revision for member in mechanism.members]
    visit.button(label, f"{label}-{did}-{seen}", action, did, bool, **options)


def _field(mechanism: Mechanism, name: str) -> str:
    """The key of a field, which starts afresh when the mechanism changes."""
    return f"{name}-{mechanism.id}-{mechanism.revision}"


def _typed(mechanism: Mechanism, name: str) -> str:
    return str(st.session_state.get(_field(mechanism, name)) or "")


def _voting(visit: Visit, mechanism: Mechanism) -> None:
    def vote(verdict: Verdict, bench: Workbench) -> Outcome | str:
        outcome = bench.vote(mechanism, verdict, _typed(mechanism, "reason"))
        if spared := {member.id for member in mechanism.members} - set(outcome.steps):
            shared = f"Spared, as other mechanisms share them: {counted(len(spared), 'step')}."
            return f"{outcome_in_words(f'You voted to {verdict}.', outcome)} {shared}"
        return outcome

    has_error = any(member.severity == "error" for member in mechanism.members)
    for verdict, shortcut, impossible in ((Verdict.ACCEPT, "A", has_error), (Verdict.REJECT, "X", False)):
        label, did = f"{verdict.title()} all", f"You voted to {verdict}."
        _button(visit, mechanism, label, partial(vote, verdict), did, shortcut=shortcut, disabled=impossible)
    st.text_input("Reason", key=_field(mechanism, "reason"), placeholder="Reason", label_visibility="collapsed")


def _describing(visit: Visit, mechanism: Mechanism) -> None:
    fields = {
        "name": ("Name", mechanism.name),
        "overall": ("Overall reaction, as reactants>reagents>products", mechanism.overall),
        "conditions": ("Conditions", mechanism.stated_conditions),
        "citation": ("Citation", mechanism.stated_citation),
    }
    for name, (label, value) in fields.items():
        st.text_input(show.literal(label), value or "", key=_field(mechanism, name), width=480)

    def save(bench: Workbench) -> Outcome:
        return bench.describe_mechanism(mechanism, **{name: _typed(mechanism, name) for name in fields})

    _button(visit, mechanism, "Save", save, "The description is saved.", type="primary")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Tag", key=_field(mechanism, "tag"))
        for label, did, remove in (("Add tag", "Tagged.", False), ("Remove tag", "The tag is removed.", True)):
            _button(visit, mechanism, label, partial(_tag, mechanism, remove), did)


def _tag(mechanism: Mechanism, remove: bool, bench: Workbench) -> Outcome:
    return bench.tag_mechanism(mechanism, _typed(mechanism, "tag"), remove)


def _spectator(visit: Visit, mechanism: Mechanism) -> None:
    def carry(remove: bool, bench: Workbench) -> Outcome:
        return bench.carry_spectator(mechanism, _typed(mechanism, "molecule"), int(_typed(mechanism, "from")), remove)

    st.text_input("Molecule", key=_field(mechanism, "molecule"), placeholder="A name such as THF, or a SMILES")
    st.number_input("From step", 1, len(mechanism.members), key=_field(mechanism, "from"))
    with st.container(horizontal=True):
        _button(visit, mechanism, "Carry it through", partial(carry, False), "The spectator is added.")
        _button(visit, mechanism, "Take it out", partial(carry, True), "The spectator is removed.")


def _copying(visit: Visit, mechanism: Mechanism) -> None:
    def copy(bench: Workbench) -> str:
        name = _typed(mechanism, "copy")
        bench.copy_mechanism(mechanism, name)
        visit.go_next("mechanism", id=bench.mechanism(name).id)
        return f"This is the copy, '{name}'."

    st.text_input("Name of the copy", f"{mechanism.name}, variant", key=_field(mechanism, "copy"), width=360)
    st.caption("Editing a step within the copy leaves this mechanism as it is.")
    _button(visit, mechanism, "Make a copy", copy, "", type="primary")


def _summary(mechanism: Mechanism) -> None:
    net = mechanism.net_reaction()
    about, picture = st.columns(2)
    with about:
        show.facts(
            {
                "status": mechanism.status,
                "conditions": "\n".join(mechanism.conditions),
                "citation": "\n".join(mechanism.citations),
                "tags": ", ".join(mechanism.tags),
                "stated overall": mechanism.overall,
                "net reaction": str(net),
                "catalysts": ", ".join(net.catalysts),
                "by-products": ", ".join(net.by_products),
            }
        )
    with picture:
        show.net_reaction(net)


def _member(visit: Visit, mechanism: Mechanism, position: int) -> None:
    member, last = mechanism.members[position - 1], len(mechanism.members)

    def swap(other: int, bench: Workbench) -> Outcome:
        order = list(range(1, last + 1))
        order[position - 1], order[other - 1] = other, position
        return bench.reorder_mechanism(mechanism, order)

    about, picture = st.columns((2, 3), vertical_alignment="center")
    with about:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"**No. {position}**", width="content")
            visit.step_link(member.id)
            show.text(", ".join(filter(None, (member.status, member.severity))), muted=True)
        with st.container(horizontal=True, gap="xsmall"):
            for label, other in (("Up", position - 1), ("Down", position + 1)):
                did = f"Step {member.id} is now no. {other}."
                _button(visit, mechanism, label, partial(swap, other), did, disabled=not 1 <= other <= last)
            did = f"Step {member.id} is no longer no. {position}, and stays in the project."
            _button(visit, mechanism, "Remove", lambda bench: bench.remove_step(mechanism, position), did)
        with st.container(horizontal=True, gap="xsmall"):
            visit.link("editor", "Edit", mechanism=mechanism.id, step=member.id, at=position)
            visit.link("editor", "Draw a step before", mechanism=mechanism.id, at=position)
            if position == last:
                visit.link("editor", "Draw the next step", mechanism=mechanism.id)
    with picture:
        show.step(member.step, small=True, narrow=True)


def _inserting(visit: Visit, mechanism: Mechanism) -> None:
    def insert(bench: Workbench) -> Outcome | str:
        step, position = int(_typed(mechanism, "stored") or 0), int(_typed(mechanism, "position"))
        bench.insert_step(mechanism, step, position)
        return f"Step {step} is now no. {position}."

    end = len(mechanism.members) + 1
    chosen = st.number_input("A stored step's number", 1, 10**14, None, key=_field(mechanism, "stored"), width=200)
    st.number_input("As no.", 1, end, end, key=_field(mechanism, "position"), width=130)
    _button(visit, mechanism, "Insert", insert, "", disabled=not chosen)
    st.space("stretch")
    visit.button(
        "Delete the mechanism",
        _field(mechanism, "delete"),
        lambda bench: bench.delete_mechanism(mechanism),
        f"The mechanism '{mechanism.name}' is deleted. Its steps stay in the project.",
        lambda: visit.go_next("mechanisms"),
    )
