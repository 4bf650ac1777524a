"""The search form that Browse, Review and Spectators share."""

from collections.abc import Iterable, Sequence

import polars as pl
import streamlit as st

from ...curate.checks.findings import ERROR_CODES, WARNING_CODES
from ...curate.describe.classify import ORBITAL_PAIRS, REACTION_TYPES
from ..search_filters import CLASS_FILTERS, RECORD_FILTERS, STRUCTURE_FILTERS, TEXT, SearchFilter
from ..workbench import Query
from . import address
from .visit import Visit

_IN_VIEW = (TEXT, *STRUCTURE_FILTERS)
_FOLDED = (*CLASS_FILTERS, *RECORD_FILTERS)


def search_form(visit: Visit) -> Query:
    values = _row_of_fields(visit, _IN_VIEW)
    # Whether it starts open is settled once, or it would snap shut as its last filter is cleared.
    is_open = visit.kept("more filters", None, lambda: any(each.name in st.query_params for each in _FOLDED))
    with st.expander("More filters", expanded=is_open):
        return Query.of(**values, **_row_of_fields(visit, CLASS_FILTERS), **_row_of_fields(visit, RECORD_FILTERS))


def folded_search_form(visit: Visit) -> Query:
    """For a page that needs the room, and takes pending steps only."""
    rows = _IN_VIEW, [each for each in CLASS_FILTERS if each.name != "status"], RECORD_FILTERS
    chosen = sum(bool(st.query_params.get(each.name)) for row in rows for each in row if each.name != "scope")
    with st.popover(f"Filters ({chosen})" if chosen else "Filters", key="filters"), st.container(width=660):
        return Query.of(**{name: value for row in rows for name, value in _row_of_fields(visit, row).items()})


def _row_of_fields(visit: Visit, filters: Sequence[SearchFilter]) -> dict[str, str | None]:
    with st.container(horizontal=True):
        return {search_filter.name: _field(visit, search_filter) for search_filter in filters}


def _field(visit: Visit, search_filter: SearchFilter) -> str | None:
    name, label = search_filter.name, search_filter.label
    if name == "scope":
        return address.one_of(label, name, search_filter.choices, width=140)
    if choices := search_filter.choices or _known_values(visit).get(name):
        return address.choice(label, name, choices, "Any in use" if name == "status" else "Any")
    hint = search_filter.help.removesuffix(".") if search_filter in _IN_VIEW else ""
    return address.text(label, name, hint) or None


def _known_values(visit: Visit) -> dict[str, Iterable[str]]:
    """Those that the command line takes as text, since listing them would load RDKit for its help."""
    codes = ERROR_CODES | WARNING_CODES | {rule.code for rule in visit.bench.rules.species}
    return {"reaction_type": REACTION_TYPES, "orbital_pair": ORBITAL_PAIRS, "code": sorted(codes)}


def matches(visit: Visit, query: Query) -> pl.DataFrame:
    return visit.cached(query, lambda: visit.bench.search(query))


def seen_key(found: pl.DataFrame) -> str:
    """Tells one set of steps and revisions from another, for a bulk action's button."""
    return f"{len(found)}-{found.select('id', 'revision').hash_rows().sum()}"
