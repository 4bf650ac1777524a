"""The fields for a flask and its later additions, and the picture of how they were read."""

from functools import lru_cache
from html import escape
from itertools import count

import streamlit as st

from ...curate.draw.picture import draw_molecules
from ...curate.errors import UnreadableError
from ...curate.molecules.smiles import plain_smiles, read_smiles
from ...curate.reagents.table import name_of
from ...curate.reagents.typed import Ingredient, read_flask
from ...curate.steps.step import reactants_of
from . import address, show
from .sketch import sketched
from .visit import Visit

_REMEMBERED = 500  # pictures


def flask_input(visit: Visit, hint: str, label: str = "Reactants", with_additions: bool = True) -> list[str]:
    """The flask, typed or sketched, and then each later addition. The flask is empty until one is given."""
    name, page = label.lower(), visit.memory.page
    row = st.container(horizontal=True, vertical_alignment="bottom")
    if st.session_state.get(f"sketching-{page}"):
        drawn = sketched(page, _for_the_sketcher(st.query_params.get(name, "")))
        if drawn and drawn != visit.memory.on_page.get("drawn"):
            st.session_state[name] = visit.memory.on_page["drawn"] = drawn
    with row:
        stages = [address.text(label, name, hint)]
        st.toggle("Sketch", key=f"sketching-{page}")
    if with_additions:
        stages += _additions()
    return stages


def _additions() -> list[str]:
    """There is always one more field than has been filled in."""
    typed: list[str] = []
    with st.container(horizontal=True):
        for number in count(1):
            label = "Then add" if number == 1 else f"Then add ({number})"
            typed.append(address.text(label, f"then{number}", "Optional: what goes in once it has reacted"))
            if not typed[-1] and not st.query_params.get(f"then{number + 1}"):
                break
    return [text for text in typed if text]


def _for_the_sketcher(text: str) -> str:
    try:
        return reactants_of(read_flask(text).smiles)
    except UnreadableError:  # the page says why
        return ""


def draw_back(stages: list[str], product: str = "") -> None:
    """Each ingredient over the words that it was read from. Raises `UnreadableError` for a faulty one."""
    flasks = [read_flask(stage) for stage in stages]
    markup = "<span class='muted'>then</span>".join(_figures(flask.contents) for flask in flasks)
    if product:
        flasks.append(read_flask(product))
        markup += f"<span class='muted'>gives</span>{_figures(flasks[-1].contents)}"
    st.markdown(f"<div class='flask' aria-label='The flask as it was read'>{markup}</div>", unsafe_allow_html=True)
    if remarks := dict.fromkeys(remark for flask in flasks for remark in flask.remarks):
        show.message("\n".join(remarks))


def _figures(ingredients: list[Ingredient]) -> str:
    return "".join(_figure(each) for each in ingredients if each.smiles)


@lru_cache(_REMEMBERED)
def _figure(ingredient: Ingredient) -> str:
    mol = read_smiles(ingredient.smiles)
    caption = ingredient.typed if ingredient.typed != ingredient.smiles else name_of(plain_smiles(mol)) or ""
    picture = draw_molecules(mol, abbreviate=False)  # BnOH drawn as BnOH would confirm nothing
    return f"<figure>{picture}<figcaption class='muted'>{escape(caption)}</figcaption></figure>"
