"""A drawing whose atoms and bonds can be clicked."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

from ...curate.steps.arrows import Site

_STYLE = """
div { text-align: center; color: var(--st-text-color); }
.site { cursor: pointer; fill: #56b4e9; }
.site:hover { fill-opacity: .3; }
.site.selected { fill-opacity: .6; }
"""


@cache
def _component() -> Any:
    script = files(__package__).joinpath("canvas.js").read_text("utf-8")
    return st.components.v2.component("canvas", html="<div></div>", css=_STYLE, js=script)


def canvas(svg: str, on_click: Callable[[Site], None]) -> None:
    """The component does not sanitise, so `svg` must come from the renderer."""

    def clicked() -> None:
        if site := st.session_state["canvas"].get("clicked"):
            on_click(tuple(map(int, site.split(","))))

    _component()(key="canvas", data=svg, on_clicked_change=clicked)
