"""Starting a training run, and reading, promoting and rolling back its models."""

import streamlit as st

from ....curate.vocabulary import Level
from ....train.presets import BUILTIN, DEFAULT_KIND, MODEL_KINDS, SCRATCH, Preset, Run
from ...workbench import Workbench
from .. import address, show
from ..models import follow_jobs
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Train")
    models = visit.bench.models()[::-1]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [snapshot.name for snapshot in reversed(visit.bench.snapshots())]
        snapshot = address.choice("Snapshot", "snapshot", names, "The live data")
        kind = address.one_of("Model", "model", MODEL_KINDS)
        preset = Preset(address.one_of("Preset", "preset", Preset, index=1))
        run = Run(kind, preset, start=_start_model(kind, [model.name for model in models if model.model == kind]))
        generated = st.checkbox("With generated steps", disabled=bool(snapshot), key="generated", bind="query-params")

        def start(bench: Workbench) -> str:
            return f"Training is job {bench.submit_training(run, snapshot, generated)}."

        visit.button("Start", f"train-{run}-{snapshot}-{generated}", start, type="primary")
    follow_jobs(visit, "train")
    shares = {
        name: st.column_config.NumberColumn(name.replace("top", "top-"), format="percent") for name in ("top1", "top10")
    }
    st.dataframe(
        [vars(model) | {"report": None} for model in models],
        column_config={"model": None, "mode": None, "report": None, **shares},
        hide_index=True,
        height=min(35 * len(models) + 38, 250),
        placeholder="",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by_name = {model.name: model for model in models}
        model = by_name[address.one_of("Report on", "report", by_name)]
        mode = None if model.mode == Level.ELEMENTARY else model.mode
        current = visit.bench.current_in_place_of(model.name)
        if current == model.name:
            visit.button(
                "Roll back to the one before",
                f"back-{current}",
                lambda bench: f"{current} is rolled back: {bench.roll_back(model.model, mode, current)} is current.",
                disabled=current == BUILTIN,
            )
        else:
            visit.button(
                "Make it current",
                f"promote-{model.name}-{current}",
                lambda bench: f"{bench.promote(model.name, current)} is now current.",
            )
    if model.report and (html := visit.bench.model_report(model.name)):
        show.download("Download the report", model.report.read_bytes(), f"{model.name}.html")
        st.iframe(html, height="content")
    elif model.name == BUILTIN:
        show.text("The built-in model has no report. It serves until one of yours is made current.", muted=True)
    else:
        show.text("This model has no report.", muted=True)


def _start_model(kind: str, saved: list[str]) -> str | None:
    """Other kinds always start afresh."""
    if kind != DEFAULT_KIND:
        return None
    return address.one_of("Start from", "from", dict.fromkeys([BUILTIN, *saved, SCRATCH]))
