"""Pictures of steps, mechanisms and routes."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...curate.assess import Assessment
from ...curate.describe.labels import labelled_atom
from ...curate.draw.options import Caption, Marks, Style
from ...curate.errors import InvalidError, NotFoundError
from ...curate.limits import MAX_DRAWN_STEPS
from ...db.records import Mechanism, StoredStep
from .base import AnyPath, number_of, path_of, text_of
from .checking import Checking
from .mechanisms import Mechanisms
from .steps import Steps
lazy from ...curate.draw.drawing import Drawing

OneStep = Assessment | int | str  # as it was found, by its number, or as text
HasSteps = Mapping[str, Any]  # with `steps`, as a search or an explanation gives it
_WIDTHS = range(200, 20_001)


class Drawings(Mechanisms, Steps, Checking):
    def draw(
        self,
        what: OneStep | Mechanism | HasSteps | Iterable[OneStep],
        output: AnyPath | None = None,
        *,
        plain: bool = False,
        abbreviate: bool = True,
        width: int = Style.max_width,
        title: str | None = None,
        conditions: str | None = None,
        citation: str | None = None,
        overwrite: bool = False,
    ) -> Drawing:
        """A step, a mechanism or its name, a route, or a list of steps. It is also saved if there is an `output`.

        The title, conditions and citation are those on record unless they are given.
        """
        if number_of(width) not in _WIDTHS:
            raise InvalidError(f"A drawing's width is from {_WIDTHS[0]} to {_WIDTHS[-1]:,} pixels.")
        if isinstance(what, str):
            what = self._mechanism_or_text(what)
        if isinstance(what, Mechanism):
            steps, marks, caption = what.steps, Marks(), what.caption
        else:
            steps, marks, caption = _parts(self._assessed(what))
        if not steps:
            raise InvalidError("There is no step to draw.")
        given = {"title": title, "conditions": conditions, "citation": citation}
        texts: dict[str, Any] = {name: text_of(text, f"The {name}") for name, text in given.items() if text is not None}
        drawing = Drawing(steps, Style(width, plain, abbreviate), marks, replace(caption, **texts))
        if output is not None:
            drawing.save(path_of(output), overwrite)
        return drawing

    def _mechanism_or_text(self, text: str) -> Mechanism | str:
        if ">" not in text and "|" not in text:  # neither reaction SMILES nor MechSMILES
            return self.mechanism(text)
        with suppress(NotFoundError):
            return self.mechanism(text)
        return text

    def _assessed(self, what: OneStep | HasSteps | Iterable[OneStep]) -> list[Assessment]:
        listed = what.get("steps", ()) if isinstance(what, Mapping) else what
        steps = list(listed) if isinstance(listed, Iterable) and not isinstance(listed, str) else [listed]
        if len(steps) > MAX_DRAWN_STEPS:
            raise InvalidError(f"A drawing can have {MAX_DRAWN_STEPS} steps at most.")
        return list(map(self._assessment_of, steps))

    def _assessment_of(self, step: OneStep) -> Assessment:
        if isinstance(step, Assessment):
            return step
        return self.check(step) if isinstance(step, str) else self.step(step)


def _parts(steps: list[Assessment]) -> tuple[tuple[str, ...], Marks, Caption]:
    texts = []
    for position, step in enumerate(steps, 1):
        if not step.step:
            which = f"Step {position}" if len(steps) > 1 else "The step"
            raise InvalidError(f"{which} cannot be drawn. {step.findings[0].message}")
        texts.append(step.step)
    sources = [source for step in steps if isinstance(step, StoredStep) for source in step.sources]
    conditions, citation = (
        "\n".join(dict.fromkeys(source.fields[name] for source in sources if name in source.fields))
        for name in ("conditions", "citation")
    )
    marks = Marks()
    if len(steps) == 1:
        marks = Marks(labelled_atom(steps[0].source), labelled_atom(steps[0].sink), numbers=True)
    return tuple(texts), marks, Caption("", conditions, citation)
