"""The mechanism of an overall reaction, and of every one that is stored."""

import streamlit as st

from ....curate.draw.options import Caption
from ....curate.reagents.typed import is_reaction
from ....curate.record import Record
from ....curate.vocabulary import Mode
from ...workbench import Explained, Query
from .. import address, show
from ..flask_input import draw_back, flask_input
from ..models import follow_jobs
from ..visit import Visit


def page(visit: Visit) -> None:
    st.title("Explain")
    stages = flask_input(visit, "SMILES and names, such as CCOC(=O)c1ccccc1, NaOH, water", "Flask")
    flask, *then = stages
    product = address.text("Product", "product", "Such as OC(=O)c1ccccc1")
    if flask:
        draw_back(stages, product)
    if flask and (product or is_reaction(flask)):
        reaction = flask if is_reaction(flask) else f"{flask}>>{product}"
        with st.spinner("Looking for a mechanism…"):
            result = visit.kept("explained", (reaction, then), lambda: visit.bench.explain(reaction, then))
        _mechanism(visit, result)
    else:
        show.text("Give the flask and its product, or paste a whole reaction as the flask.", muted=True)
    _stored(visit)


def _mechanism(visit: Visit, result: Explained) -> None:
    found = result.explanation
    assert found
    with st.container(horizontal=True, vertical_alignment="center"):
        show.text(found.summary())
        visit.button(
            "Send to review",
            f"send-{result.record.text}-{result.flask}",
            lambda bench: bench.add_explanations([result]),
            "It is among the mechanisms, marked as model-made.",
            type="primary",
        )
    caption = Caption(conditions=found.conditions, notes={found.workup_from: "work-up"})
    show.mechanism([str(step) for step in found.steps], caption)
    for number, step in enumerate(found.steps, 1):
        record = Record(str(step), metadata={"conditions": found.conditions})
        show.findings(visit.bench.check(record).findings, f"Step {number}")


def _stored(visit: Visit) -> None:
    if count := visit.cached("overall reactions", lambda: len(visit.bench.search(Query(mode=Mode.OVERALL)))):
        st.divider()
        visit.button(
            f"Explain the {count:,} stored overall reactions" if count > 1 else "Explain the stored overall reaction",
            f"explain-stored-{count}",
            lambda bench: f"Job {bench.submit_explaining()} has started. Its mechanisms will wait for review.",
        )
    follow_jobs(visit, "explain")
