"""Whole mechanisms made by varying the substrates and reagents of each template's examples."""

import random
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import islice
from math import ceil

from ..generation.choices import Lists, filled, shuffled_choices, sites_in
from .explanation import Explanation
from .language import MechanismTemplate, mechanism_templates
from .matching import explain_by_template

_TRIES = 3  # for each mechanism wanted, before a template that mostly fails is given up
_EXAMPLES_PER_SHARE = 4


@cache
def _lists() -> Lists:
    return tomllib.loads(files(__package__).joinpath("sites.toml").read_text("utf-8"))


def plain_examples(template: MechanismTemplate) -> list[str]:
    """Each with the first choice at every site."""
    return [
        filled(example, {site: members[0] for site, members in sites_in(example, _lists()).items()})
        for example in template.examples
    ]


def varied_reactions(template: MechanismTemplate, rng: random.Random) -> Iterator[str]:
    """Every way to fill the examples, as `flask>>product`, taking the examples in turn."""
    choices = {example: shuffled_choices(sites_in(example, _lists()), rng) for example in template.examples}
    while choices:
        for example, remaining in list(choices.items()):
            if (choice := next(remaining, None)) is None:
                del choices[example]
            else:
                yield filled(example, choice)


def explain_example(template: MechanismTemplate, reaction: str) -> Explanation | None:
    flask, _, product = reaction.partition(">>")
    return explain_by_template(flask, product, [template])


def varied_mechanisms(
    per_template: int, seed: int, templates: Iterable[MechanismTemplate] | None = None
) -> Iterator[Explanation]:
    """A template with many examples gives `per_template` for every few of them."""
    for template in mechanism_templates() if templates is None else templates:
        wanted = per_template * ceil(len(template.examples) / _EXAMPLES_PER_SHARE)
        reactions = islice(varied_reactions(template, random.Random(f"{seed} {template.name}")), _TRIES * wanted)
        yield from islice(filter(None, (explain_example(template, reaction) for reaction in reactions)), wanted)
