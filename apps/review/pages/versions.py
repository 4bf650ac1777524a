"""Snapshots: make, compare, verify, restore and download."""

import math
import shutil
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from ....curate.vocabulary import Format, Mode, Scheme, Split
from ....curate.wording import tally
from ...workbench import Snapshot
from .. import show
from ..visit import Visit, position

_LIVE = "The live data"
_PAGE_SIZE = 8
_ENDINGS = {"tokens": "zip", "pmechdb": "csv", "pmechdb-labelled": "csv", "rmechdb": "csv"}


def page(visit: Visit) -> None:
    st.title("Versions")
    snapshots = {snapshot.name: snapshot for snapshot in reversed(visit.bench.snapshots())}
    with st.expander("New snapshot", expanded=not snapshots):
        _create(visit, len(snapshots))
    if not snapshots:
        return
    left, right = st.columns(2)
    snapshot = snapshots[left.selectbox("Snapshot", list(snapshots))]
    other = right.selectbox("Compare with", [_LIVE, *(name for name in snapshots if name != snapshot.name)])
    about, actions = st.columns(2, border=True)
    with about:
        _describe(snapshot)
    with actions:
        _downloads(visit, snapshot)
        _verify_and_restore(visit, snapshot)
    _differences(visit, snapshot, snapshots.get(other))


def _create(visit: Visit, existing: int) -> None:
    state, suggested = st.session_state, f"v{existing + 1}"

    def create() -> None:
        scheme = Scheme.SCAFFOLD if state["by_scaffold"] else Scheme.FAMILY
        name = state["snapshot_name"].strip() or suggested
        visit.bench.create_snapshot(
            name, state["snapshot_message"], state["accepted_only"], scheme, state["with_generated"]
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", key="snapshot_name", placeholder=suggested, width=140)
        st.text_input("Message", key="snapshot_message")
        st.checkbox("Accepted steps only", key="accepted_only")
        st.checkbox("With generated steps", key="with_generated")
        st.checkbox("Split by scaffold", key="by_scaffold")
        visit.button("Create", f"snapshot-{existing}", create, "Snapshot made.", type="primary")


def _describe(snapshot: Snapshot) -> None:
    manifest = snapshot.manifest
    leaks = {f"{split} steps with a relative in train": found["any"] for split, found in manifest["leaks"].items()}
    show.facts(
        {
            "message": manifest["message"],
            "made": f"{manifest['created'][:10]} by {manifest['author']}",
            "hash": snapshot.hash,
            "parent": manifest["parent"] and manifest["parent"]["name"],
            "splits": tally(manifest["counts"]["split"]),
            "modes": tally(manifest["counts"]["mode"]),
            "left out": tally(manifest["left_out"]),
            "leaks": tally(leaks),
        }
    )


def _downloads(visit: Visit, snapshot: Snapshot) -> None:
    with st.container(horizontal=True):
        form = Format(st.selectbox("Format", [form.value for form in Format]))
        split = st.selectbox(
            "Split", [s.value for s in Split if s in snapshot.manifest["counts"]["split"]], None, placeholder="All"
        )
        mode = st.selectbox(
            "Mode", [m.value for m in Mode if m in snapshot.manifest["counts"]["mode"]], None, placeholder="All"
        )
    if form == Format.MECHSMILES:
        st.caption("MechSMILES leaves out steps with single electrons or product stereo.")
    name = "-".join(filter(None, (snapshot.name, split, mode)))
    with st.container(horizontal=True):
        st.download_button(
            "Download", partial(_exported, visit, snapshot, form, split, mode), f"{name}.{_ENDINGS.get(form, form)}"
        )
        st.download_button("Dataset card", visit.bench.dataset_card(snapshot), f"{snapshot.name}.md")


def _exported(visit: Visit, snapshot: Snapshot, form: Format, split: str | None, mode: str | None) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, "files", "steps.src")
        path.parent.mkdir()
        visit.bench.export(snapshot, path, form, split=split, mode=mode)
        return Path(
            shutil.make_archive(f"{folder}/pair", "zip", path.parent) if form == Format.TOKENS else path
        ).read_bytes()


def _verify_and_restore(visit: Visit, snapshot: Snapshot) -> None:
    with st.container(horizontal=True):
        verify = st.button("Verify")
        with st.popover("Restore"):
            st.write("Every step goes back to how it was at this snapshot. Undo takes that back.")
            key = f"restore-{snapshot.name}-{visit.bench.version()}"
            visit.button("Restore the live data", key, lambda: visit.bench.restore(snapshot), "Restored.")
    if verify:
        snapshot.verify()
        show.message("The snapshot is intact.", "success")


def _differences(visit: Visit, old: Snapshot, new: Snapshot | None) -> None:
    names = (old.name, new and new.name)
    found = visit.cached(names, lambda: visit.bench.diff(old, new))
    st.subheader(f"{len(found.added):,} added, {len(found.removed):,} removed, {len(found.changed):,} changed")
    if not (total := len(found.added) + len(found.removed) + len(found.changed)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        start = _PAGE_SIZE * position(repr(names), math.ceil(total / _PAGE_SIZE), "Page")
    for entry in islice(found.entries(), start, start + _PAGE_SIZE):
        with st.container(border=True):
            visit.link("step", f"Step {entry['id']}: {entry['change']}", step=entry["id"])
            fields = entry.get("fields", {})
            for pane, when in zip(st.columns(2 if fields else 1), ("before", "after"), strict=False):
                with pane:
                    own = {name: values[when] for name, values in fields.items()}
                    show.step(own.get("step", entry["step"]), small=True)
                    show.facts(own, own)
