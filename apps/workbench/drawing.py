"""Pictures of steps and mechanisms."""

from ...curate.assess import Assessment
from ...curate.describe.labels import labelled_atom
from ...curate.errors import InvalidError
from ...curate.steps.step import parse_reaction
from ...db.records import Mechanism
from .checking import Checking
from .steps import Steps


class Drawing(Steps, Checking):
    def draw(self, what: Mechanism | Assessment | int | str) -> str:
        """SVG of a mechanism, or of a step: stored, by its number, or as text."""
        from ...curate.draw.picture import draw_mechanism, draw_step

        if isinstance(what, Mechanism):
            return draw_mechanism(
                list(map(parse_reaction, what.steps)),
                title=what.name,
                conditions="\n".join(what.conditions),
                citation="\n".join(what.citations),
            )
        step = what if isinstance(what, Assessment) else self.check(what) if isinstance(what, str) else self.step(what)
        if not step.step:
            raise InvalidError(f"The step cannot be drawn. {step.findings[0].message}")
        return draw_step(parse_reaction(step.step), labelled_atom(step.source), labelled_atom(step.sink))
