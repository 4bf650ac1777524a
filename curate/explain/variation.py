"""Whole mechanisms made by varying the substrates and reagents of each template's examples."""

import random
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import islice
from math import ceil

from ..generation.choices import Lists, filled, shuffled_choices, sites_in
from ..molecules.smiles import plain_smiles, read_smiles
from .explanation import Explanation
from .language import MechanismTemplate, mechanism_templates
from .matching import explain_by_template
from .partners import WATER

_TRIES = 3  # for each mechanism wanted, before a template that mostly fails is given up
_EXAMPLES_PER_SHARE = 4
_SWAPPED, _WORKED_UP = 0.3, 0.2  # shares of the reagents, and of the flasks
_WORKUPS = ("O", "O.Cl", "O.[NH4+].[Cl-]", "[OH3+]")  # chemists list these with the reagents


@cache
def _lists() -> Lists:
    return tomllib.loads(files(__package__).joinpath("sites.toml").read_text("utf-8"))


@cache
def _alike() -> dict[str, list[str]]:
    lines = tomllib.loads(files(__package__).joinpath("alike.toml").read_text("utf-8")).values()
    return {member: line.split() for line in lines for member in line.split()}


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
    if templates is None:
        templates = mechanism_templates()
    for template in templates:
        wanted = per_template * ceil(len(template.examples) / _EXAMPLES_PER_SHARE)
        rng = random.Random(f"{seed} {template.name}")
        reactions = islice(varied_reactions(template, rng), _TRIES * wanted)
        yield from islice(filter(None, (_in_another_flask(template, reaction, rng) for reaction in reactions)), wanted)


def _in_another_flask(template: MechanismTemplate, reaction: str, rng: random.Random) -> Explanation | None:
    """With some reagents swapped for their like, or with a work-up that cannot have been there from the start."""
    flask, _, product = reaction.partition(">>")
    molecules = flask.split(".")
    swaps = {m: rng.choice(_alike()[m]) for m in dict.fromkeys(molecules) if m in _alike() and rng.random() < _SWAPPED}
    other = ".".join(swaps.get(molecule, molecule) for molecule in molecules)
    if WATER not in molecules and rng.random() < _WORKED_UP:
        found = _in_complete_flask(template, f"{other}.{rng.choice(_WORKUPS)}", product)
        if found and any(held.smiles in (WATER, "[OH3+]") for held in found.held_back):
            return found
    if other != flask and (found := _in_complete_flask(template, other, product)):
        return found
    return _in_complete_flask(template, flask, product)


def _in_complete_flask(template: MechanismTemplate, flask: str, product: str) -> Explanation | None:
    """A reagent added at the start would teach a model that the flask is inert without it, which was not meant."""
    if not (found := explain_by_template(flask, product, [template])):
        return None
    added = {plain_smiles(read_smiles(reagent.partition(".")[0])) for reagent in found.added} - {WATER}
    return found if added.isdisjoint(found.steps[0].plain_reactants.split(".")) else None
