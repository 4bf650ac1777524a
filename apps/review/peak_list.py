"""An uploaded peak list. It is too long for the address, so the server keeps it under a digest that is there."""

from typing import NamedTuple

import streamlit as st

from ...curate.describe.identity import digest
from ...curate.formats.peaks import Peak
from ...curate.wording import counted
from ...train.pathways.question import peaks_in
from . import address, show

_MOST_KEPT = 50  # of all reviewers' lists


class _Upload(NamedTuple):
    file: str
    peaks: list[Peak]


@st.cache_resource(max_entries=_MOST_KEPT, show_spinner=False)
def _kept(key: str, _upload: _Upload | None = None) -> _Upload:
    if not _upload:
        raise KeyError(key)  # which is not cached
    return _upload


def peak_list() -> list[Peak]:
    if key := st.query_params.get("peaks"):
        try:
            return _shown(_kept(key))
        except KeyError:
            show.message("The app no longer has the peak list that this address names: upload it again.", "warning")
    if file := st.file_uploader("A peak list, with a column named m/z and any intensities"):
        upload = _Upload(file.name, peaks_in(file.name, file.getvalue()))
        key = digest(repr(upload))
        _kept(key, upload)
        address.write(peaks=key)
        st.rerun()
    return []


def _shown(upload: _Upload) -> list[Peak]:
    with st.container(horizontal=True, vertical_alignment="center"):
        show.text(f"{counted(len(upload.peaks), 'peak')} from {upload.file}")
        st.button("Remove the peak list", on_click=lambda: address.write(peaks=None))
    return upload.peaks
