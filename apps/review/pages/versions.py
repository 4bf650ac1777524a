"""Snapshots: make, compare, verify, restore and download."""

import shutil
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from ....curate.errors import ConflictError
from ....curate.vocabulary import Format, Mode, Split, SplitScheme
from ....curate.wording import counted, named, tally
from ...workbench import Exported, Snapshot, Workbench
from .. import address, show
from ..queue import pager
from ..visit import Visit

_LIVE = "The live data"
_PAGE_SIZE = 8
_MOST_EXPORTED_UNASKED = 20_000  # steps, which take a second or two in the slower formats
_ENDINGS = {"tokens": "zip", "pmechdb": "csv", "pmechdb-labelled": "csv", "pmechdb-quoted": "csv", "rmechdb": "csv"}


def page(visit: Visit) -> None:
    st.title("Versions")
    snapshots = {snapshot.name: snapshot for snapshot in reversed(visit.bench.snapshots())}
    with st.expander("New snapshot", expanded=not snapshots):
        _create(visit, len(snapshots))
    if not snapshots:
        return
    with st.container(horizontal=True):
        snapshot = snapshots[address.one_of("Snapshot", "snapshot", snapshots)]
        others = [_LIVE, *(name for name in snapshots if name != snapshot.name)]
        other = snapshots.get(address.one_of("Compare with", "with", others))
    about, actions = st.columns(2, border=True)
    with about:
        _describe(snapshot)
    with actions:
        _downloads(visit, snapshot)
        _verify_and_restore(visit, snapshot)
    names = list(snapshots)
    if other and names.index(other.name) > names.index(snapshot.name):
        _differences(visit, other, snapshot)  # always from the older to the newer
    else:
        _differences(visit, snapshot, other)


def _create(visit: Visit, existing: int) -> None:
    state, suggested = st.session_state, f"v{existing + 1}"

    def create(bench: Workbench) -> str:
        scheme = SplitScheme.SCAFFOLD if state["by_scaffold"] else SplitScheme.FAMILY
        name = state["snapshot_name"].strip() or suggested
        made = bench.create_snapshot(
            name, state["snapshot_message"], state["accepted_only"], scheme, state["with_generated"]
        )
        return f"Snapshot {made.name} is made: {tally(made.manifest['counts']['split'])}."

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", key="snapshot_name", placeholder=suggested, width=140)
        st.text_input("Message", key="snapshot_message")
        st.checkbox("Accepted steps only", key="accepted_only")
        st.checkbox("With generated steps", key="with_generated")
        st.checkbox("Split by scaffold", key="by_scaffold")
        visit.button("Create", f"snapshot-{existing}", create, type="primary")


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
    counts = snapshot.manifest["counts"]
    with st.container(horizontal=True):
        form = Format(address.one_of("Format", "format", Format))
        split = address.choice("Split", "split", (split for split in Split if split in counts["split"]), "All")
        mode = address.choice("Mode", "mode", (mode for mode in Mode if mode in counts["mode"]), "All")
    name, request = "-".join(filter(None, (snapshot.name, split, mode))), (snapshot.hash, form, split, mode)
    buttons = st.container(horizontal=True)
    # The file is made before it is offered, since a download that fails cannot say why.
    is_ready = visit.memory.on_page.get("file", [None])[0] == request
    if is_ready or sum(counts["split"].values()) <= _MOST_EXPORTED_UNASKED or buttons.button("Prepare the file"):
        try:
            data, exported = visit.kept("file", request, lambda: _exported(visit, snapshot, form, split, mode))
        except ConflictError as error:
            show.message(str(error), "warning")
        else:
            with buttons:
                show.download("Download", data, f"{name}.{_ENDINGS.get(form, form)}")
            _omissions(exported)
    with buttons:
        show.download("Dataset card", lambda: visit.bench.dataset_card(snapshot), f"{snapshot.name}.md")


def _omissions(exported: Exported) -> None:
    if exported.left_out:
        show.message(
            f"This format cannot hold {counted(exported.left_out, 'step')}, so the file lacks them.", "warning"
        )
    if exported.incomplete:
        show.message(f"Mechanisms that are not whole in the file: {named(exported.incomplete)}.", "warning")


def _exported(
    visit: Visit, snapshot: Snapshot, form: Format, split: str | None, mode: str | None
) -> tuple[bytes, Exported]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "files", "steps.src")
        path.parent.mkdir()
        exported = visit.bench.export(snapshot, path, form, split=split, mode=mode)
        if form == Format.TOKENS:
            path = Path(shutil.make_archive(f"{folder}/pair", "zip", path.parent))
        return path.read_bytes(), exported


def _verify_and_restore(visit: Visit, snapshot: Snapshot) -> None:
    with st.container(horizontal=True):
        verify = st.button("Verify")
        with st.popover("Restore"):
            st.write("Every step goes back to how it was at this snapshot. Undo takes that back.")
            visit.button(
                "Restore the live data",
                f"restore-{snapshot.name}",
                lambda bench: f"Restored {snapshot.name}: {counted(bench.restore(snapshot).steps, 'step')} changed.",
            )
    if verify:
        snapshot.verify()
        show.message("The snapshot is intact.", "success")


def _differences(visit: Visit, old: Snapshot, new: Snapshot | None) -> None:
    names = (old.name, new and new.name)
    found = visit.cached(names, lambda: visit.bench.diff(old, new))
    titles = old.name, new.name if new else _LIVE
    counts = f"{len(found.added):,} added, {len(found.removed):,} removed, {len(found.changed):,} changed"
    st.subheader(f"From {show.literal(old.name)} to {show.literal(new.name) if new else _LIVE.lower()}: {counts}")
    mechanisms: dict[str, list[str]] = {}
    for mechanism in found.mechanisms:
        mechanisms.setdefault(f"mechanisms {mechanism.change}", []).append(mechanism.name)
    show.facts({change: named(names) for change, names in mechanisms.items()})
    if not (total := len(found.added) + len(found.removed) + len(found.changed)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        part = pager(visit, total, _PAGE_SIZE, names)
    for entry in islice(found.entries(), part.start, part.stop):
        with st.container(border=True):
            visit.link("step", f"Step {entry.id}: {entry.change}", step=entry.id)
            if not entry.fields:
                show.text(f"Only in {titles[1] if entry.change == 'added' else titles[0]}", muted=True)
                show.step(entry.step, small=True)
                continue
            for pane, title, when in zip(st.columns(2), titles, ("before", "after"), strict=True):
                with pane:
                    own = {name: getattr(values, when) for name, values in entry.fields.items()}
                    show.text(title, muted=True)
                    show.step(own.get("step", entry.step), small=True, narrow=True)
                    show.facts(own, own)
