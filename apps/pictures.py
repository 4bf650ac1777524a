"""A stored step's row as a picture."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..curate.checks.findings import AtomRef
from ..curate.describe.labels import labelled_atom
from ..curate.draw.picture import draw_step
from ..curate.steps.step import parse_reaction


def row_picture(
    row: Mapping[str, Any], ringed: Iterable[AtomRef] = (), numbers: bool = True, max_width: int = 1100
) -> str:
    source, sink = (labelled_atom(row.get(name)) for name in ("source", "sink"))
    return draw_step(parse_reaction(row["step"]), source, sink, ringed, numbers=numbers, max_width=max_width)
