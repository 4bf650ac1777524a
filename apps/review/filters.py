"""The search form that Browse, Review and Spectators share."""

from typing import get_args

import polars as pl
import streamlit as st

from ...curate.checks.findings import ERROR_CODES, WARNING_CODES
from ...curate.describe.classify import ORBITAL_PAIRS, REACTION_TYPES
from ...curate.describe.structures import Scope
from ...curate.vocabulary import Mode, Status
from ..workbench import Query
from . import address
from .visit import Visit

_TYPED = ("element", "tag", "mechanism", "reviewer")
_FOLDED = {"status", "mode", "reaction_type", "orbital_pair", "code", *_TYPED}


def search_form(visit: Visit) -> Query:
    structures = _structure_fields()
    # Whether it starts open is settled once, or it would snap shut as its last filter is cleared.
    is_open = visit.kept("more filters", None, lambda: bool(_FOLDED & st.query_params.keys()))
    with st.expander("More filters", expanded=is_open):
        return Query.of(**structures, **_other_fields(visit, with_status=True))


def folded_search_form(visit: Visit) -> Query:
    """For a page that needs the room, and takes pending steps only."""
    chosen = sum(bool(st.query_params.get(name)) for name in (*_FOLDED, "text", "substructure", "similar"))
    with st.popover(f"Filters ({chosen})" if chosen else "Filters", key="filters"), st.container(width=660):
        return Query.of(**_structure_fields(), **_other_fields(visit, with_status=False))


def _structure_fields() -> dict[str, str | None]:
    with st.container(horizontal=True):
        return {
            "text": address.text("Text", "text", "In notes, citations, SMILES…") or None,
            "substructure": address.text("Substructure", "substructure", "SMILES or SMARTS") or None,
            "scope": address.one_of("Found in", "scope", get_args(Scope), width=140),
            "similar": address.text("Similar to", "similar", "Reactants, or a whole step") or None,
        }


def _other_fields(visit: Visit, with_status: bool) -> dict[str, str | None]:
    values: dict[str, str | None] = {}
    with st.container(horizontal=True):
        if with_status:
            values["status"] = address.choice("Status", "status", Status, "Any in use")
        values["mode"] = address.choice("Mode", "mode", Mode)
        values["reaction_type"] = address.choice("Reaction type", "reaction_type", REACTION_TYPES)
        values["orbital_pair"] = address.choice("Orbital pair", "orbital_pair", ORBITAL_PAIRS)
    with st.container(horizontal=True):
        codes = ERROR_CODES | WARNING_CODES | {rule.code for rule in visit.bench.rules.species}
        values["code"] = address.choice("Finding", "code", sorted(codes))
        return values | {name: address.text(name.title(), name) or None for name in _TYPED}


def matches(visit: Visit, query: Query) -> pl.DataFrame:
    return visit.cached(query, lambda: visit.bench.search(query))


def seen_key(found: pl.DataFrame) -> str:
    """Tells one set of steps and revisions from another, for a bulk action's button."""
    return f"{len(found)}-{found.select('id', 'revision').hash_rows().sum()}"
