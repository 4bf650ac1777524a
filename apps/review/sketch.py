"""The Ketcher sketcher."""

import streamlit as st

from ...curate.steps.step import reactants_of


def sketched(key: str, start: str = "") -> str:
    """The SMILES that was last applied, or nothing. Ketcher also gives nothing if Apply is pressed while it loads."""
    from streamlit_ketcher import st_ketcher  # importing registers it, which needs a running app

    # The starting molecule stays fixed while the sketcher is open, or each rerun would redraw over the user's work.
    if f"sketch-{key}" not in st.session_state:
        st.session_state[f"sketch-start-{key}"] = start
    opened_with = st.session_state.get(f"sketch-start-{key}", start)
    drawn = st_ketcher(opened_with, key=f"sketch-{key}", height=440)
    return reactants_of(drawn) if drawn and drawn != opened_with else ""
