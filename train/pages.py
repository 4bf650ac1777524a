"""Reports as single HTML files that need no network. Jinja escapes every value but the drawings."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..curate.draw.drawing import Drawing
from ..curate.draw.options import Caption, Style
from ..curate.draw.picture import draw_molecules, draw_step
from ..curate.molecules.smiles import read_smiles
from ..curate.steps.step import parse_reaction

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def _step(text: str, width: int = 1000) -> Markup:
    return Markup(draw_step(parse_reaction(text), numbers=False, max_width=width))


def _mechanism(steps: list[str], notes: dict[int, str]) -> Markup:
    return Markup(Drawing(tuple(steps), Style(1000), caption=Caption(notes=notes)).svg())


_TEMPLATES.filters |= {
    "step": _step,
    "mechanism": _mechanism,
    "molecules": lambda smiles: Markup(draw_molecules(read_smiles(smiles))),
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
