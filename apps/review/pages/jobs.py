"""Background jobs of every kind."""

import streamlit as st

from ..models import follow_jobs
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Jobs")
    follow_jobs(visit, None, ended=30)
