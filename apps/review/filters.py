"""The search form that Browse and Spectators share. A link's parameters fill it in."""

from collections.abc import Iterable

import polars as pl
import streamlit as st

from ...curate.checks.findings import ERROR_CODES, WARNING_CODES
from ...curate.describe.classify import ORBITAL_PAIRS, REACTION_TYPES
from ...curate.vocabulary import Mode, Status
from ..workbench import Query
from .visit import Visit


def choice(label: str, name: str, options: Iterable[str], anything: str = "Any") -> str | None:
    linked = st.query_params.get(name)
    choices = list(dict.fromkeys([*options, *filter(None, [linked])]))
    return st.selectbox(label, choices, choices.index(linked) if linked else None, placeholder=anything)


def _typed(label: str, name: str, placeholder: str = "") -> str | None:
    return st.text_input(label, st.query_params.get(name, ""), placeholder=placeholder).strip() or None


def search_form(visit: Visit) -> tuple[Query, pl.DataFrame]:
    with st.container(horizontal=True):
        text = _typed("Text", "text", "In notes, citations, SMILES…")
        substructure = _typed("Substructure", "substructure", "SMILES or SMARTS")
        scope = st.selectbox("Found in", ("reactants", "products", "centre"), width=140)
        similar = _typed("Similar to", "similar", "Reactants, or a whole step")
    with st.expander("More filters", expanded=bool(st.query_params.keys() - {"text", "substructure", "similar"})):
        with st.container(horizontal=True):
            status = choice("Status", "status", (status.value for status in Status), "Pending or accepted")
            mode = choice("Mode", "mode", (mode.value for mode in Mode))
            reaction_type = choice("Reaction type", "reaction_type", REACTION_TYPES)
            orbital_pair = choice("Orbital pair", "orbital_pair", ORBITAL_PAIRS)
        with st.container(horizontal=True):
            codes = ERROR_CODES | WARNING_CODES | {rule.code for rule in visit.bench.rules.species}
            code = choice("Finding", "code", sorted(codes))
            element, tag, reviewer = _typed("Element", "element"), _typed("Tag", "tag"), _typed("Reviewer", "reviewer")
    query = Query(
        text=text,
        substructure=substructure,
        scope=scope,  # type: ignore[arg-type]
        similar=similar,
        status=status,
        mode=mode,
        reaction_type=reaction_type,
        orbital_pair=orbital_pair,
        code=code,
        element=element,
        tag=tag,
        reviewer=reviewer,
    )
    return query, visit.cached(query, lambda: visit.bench.search(query))


def seen_key(found: pl.DataFrame) -> str:
    """Tells one set of steps and revisions from another, for a bulk action's button."""
    return f"{len(found)}-{found.select('id', 'revision').hash_rows().sum()}"
