"""What a user has typed or chosen lives in the address, so that reload, Back and links work."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import parse_qs

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_MOST_DIGITS = 15


def number(name: str) -> int | None:
    """A whole number from 1, or None if the parameter is anything else."""
    value = st.query_params.get(name, "")
    return int(value) or None if value.isdecimal() and len(value) <= _MOST_DIGITS else None


def write(**values: object) -> None:
    """For parameters that no field is bound to. None takes one away."""
    for name, value in values.items():
        if value is None:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != str(value):
            st.query_params[name] = str(value)


def as_sent() -> dict[str, list[str]]:
    """The parameters that came from the browser. Streamlit drops any that the page before had a field for."""
    run = get_script_run_ctx()
    return parse_qs(run.query_string) if run else {}


def text(label: str, name: str, placeholder: str = "", **options: Any) -> str:
    typed: str = st.text_input(label, key=name, placeholder=placeholder, bind="query-params", **options)
    return typed.strip()


def choice(label: str, name: str, choices: Iterable[str], anything: str = "Any", **options: Any) -> str | None:
    """None until one is chosen. A link's value counts even if it is not on offer, or a filter would silently widen."""
    offered = dict.fromkeys([*map(str, choices), *filter(None, st.query_params.get_all(name))])
    chosen: str | None = st.selectbox(
        label, list(offered), None, key=name, placeholder=anything, bind="query-params", **options
    )
    return chosen


def one_of(label: str, name: str, choices: Iterable[object], **options: Any) -> str:
    """The first, until another is chosen."""
    return str(st.selectbox(label, list(map(str, choices)), key=name, bind="query-params", **options))


def tab(label: str, name: str, choices: Sequence[str], first: int = 0) -> str:
    """As `one_of`, with every choice in view."""
    return st.segmented_control(
        label,
        choices,
        default=choices[first],
        required=True,
        key=name,
        bind="query-params",
        label_visibility="collapsed",
    )


def count(label: str, name: str, least: int, most: int, usual: int, **options: Any) -> int:
    return int(st.number_input(label, least, most, usual, key=name, bind="query-params", **options))
