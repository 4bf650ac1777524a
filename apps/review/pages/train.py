"""Starting a training run, and reading, promoting and rolling back its models."""

from functools import partial

import streamlit as st

from ....db.versions.snapshot import list_snapshots
from ....train import registry
from ....train.presets import KINDS, Preset, Run
from ...jobs.queue import Queue
from ...jobs.tasks import submit_training
from ...training import model_rows
from .. import show
from ..models import embedded_report, follow_jobs
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Train")
    project = visit.project
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [snapshot.name for snapshot in reversed(list_snapshots(project.snapshots))]
        snapshot = st.selectbox("Snapshot", names, None, placeholder="The live data")
        run = Run(st.selectbox("Model", list(KINDS)), Preset(st.selectbox("Preset", list(map(str, Preset)), 1)))
        generated = st.checkbox("With generated steps", disabled=bool(snapshot))

        def start() -> None:
            submit_training(project, "train", run, snapshot, visit.who, generated)

        visit.button("Start", f"train-{len(Queue(project).jobs())}", start, "Training has started.", type="primary")
    follow_jobs(visit, "train", ended=1)
    if not (rows := model_rows(project)[::-1]):
        show.text("No model has been trained yet. A run goes on when you leave this page.", muted=True)
        return
    shares = {
        name: st.column_config.NumberColumn(name.replace("top", "top-"), format="percent") for name in ("top1", "top10")
    }
    st.dataframe(
        rows,
        column_config={"model": None, "mode": None, **shares},
        hide_index=True,
        height=min(35 * len(rows) + 38, 250),
        placeholder="",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Report on", [row["name"] for row in rows])
        saved, state = registry.find_model(project.models, name), [row["current"] for row in rows]
        if state[[row["name"] for row in rows].index(name)]:
            back = partial(registry.roll_back, project.models, *saved.role)
            visit.button("Roll back to the one before", f"back-{name}-{state}", back, "Rolled back.")
        else:
            promote = partial(registry.promote, project.models, name)
            visit.button("Make it current", f"promote-{name}-{state}", promote, "It is now current.")
    if (report := saved.folder / registry.REPORT_FILE).exists():
        embedded_report(report)
    else:
        show.text(
            f"This model has no report. To make one: curlyarrow evaluate --model {name} --report FILE", muted=True
        )
