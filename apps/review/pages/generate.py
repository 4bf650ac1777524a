"""Templates: from a curated step or built in, with a drawn preview, into the project."""

from collections.abc import Sequence

import streamlit as st

from ....curate.assess import Assessment
from ....curate.describe.identity import digest
from ....curate.errors import InvalidError
from ....curate.generation.elementary import built_in_texts, read_templates
from ....curate.generation.from_step import template_text
from ....curate.generation.overall import ReactionType, reaction_types
from ....curate.generation.sampling import Template
from ....curate.generation.substrates import enumerated
from ....curate.rows import assessment_fields
from .. import address, show
from ..visit import Visit

_PREVIEWED = 6
_SOURCES = ("From a curated step", "Built-in elementary", "Overall reactions")


def page(visit: Visit) -> None:
    st.title("Generate")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        linked = visit.kept("linked step", None, lambda: address.number("step"))
        source = address.tab("Template", "template", _SOURCES, first=0 if linked else 1)
        if source == _SOURCES[2]:
            types = {f"{kind.family}: {kind.name}": kind for kind in _overall_types()}
            templates: Sequence[Template] = [types[address.one_of("Reaction", "reaction", types)]]
        elif source == _SOURCES[1]:
            text = built_in_texts()[address.one_of("Step", "built_in", built_in_texts())]
        elif number := st.number_input("Step number", 1, 10**14, None, key="step", bind="query-params"):
            step = visit.bench.step(number)
            if not step.step or step.severity == "error":
                raise InvalidError(f"Step {number} has an error: mend it first.")
            text = template_text(f"like step {number}", step.step)
        else:
            return
    if source != _SOURCES[2]:
        hint = "Each {site} takes the groups listed for it; @alkyl stands for a built-in list. Exclusions are SMARTS."
        text = st.text_area(hint, text, height="content", key=f"edited_{digest(text)[:6]}", bind="query-params")
        templates = read_templates("The template", text)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = address.count("At most", "size", 1, 5000, 100, width=160)
        visit.button(
            "Add to the project",
            f"generate-{size}-{templates[0].name if source == _SOURCES[2] else text}",
            lambda bench: bench.add_generated(bench.generate(templates, size), templates[0].name),
            "Generated steps stay out of snapshots unless you ask for them.",
            type="primary",
        )
        if source != _SOURCES[2]:
            show.download("Save the template", text, "template.toml")
    _preview(visit, templates)


@st.cache_resource(show_spinner="Listing substrates…")
def _overall_types() -> list[ReactionType]:
    return reaction_types(enumerated(range(1, 11)))


def _preview(visit: Visit, templates: Sequence[Template]) -> None:
    for sample in visit.bench.generate(templates[:3], _PREVIEWED).values():
        for reason, count in sample.dropped.most_common(2):
            show.message(
                f"{count:,} of {sample.tried:,} tried were dropped. {reason}", "info" if sample.rows else "error"
            )
        cells = [cell for _ in sample.rows[::2] for cell in st.columns(2, border=True)]
        for cell, row in zip(cells, sample.rows, strict=False):
            with cell:
                show.step(Assessment(**assessment_fields(row)), small=True)
