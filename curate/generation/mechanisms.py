"""Drawing whole mechanisms from the mechanism templates."""

import random
from collections.abc import Callable
from functools import partial
from itertools import chain, islice

from ..checks.species import Rules
from ..explain.language import mechanism_templates
from ..explain.variation import explain_example, varied_reactions
from ..parallel import map_chunks
from ..rows import assessed_row, findings_of
from ..vocabulary import GENERATED
from .sampling import TemplateSample

_TRIES = 3  # for each mechanism wanted
_TEMPLATES_PER_CHUNK = 8


def sample_mechanisms(size: int, seed: int, rules: Rules, report: Callable[[float], None]) -> dict[str, TemplateSample]:
    """The steps of up to `size` from each template, leaving out any mechanism that has a finding."""
    names = [template.name for template in mechanism_templates()]
    drawn = map_chunks(partial(_samples, size, seed, rules), range(len(names)), _TEMPLATES_PER_CHUNK)
    samples, lines = {}, 0
    for name, sample in zip(names, chain.from_iterable(drawn), strict=True):
        sample.rows = [row | {"line": line} for line, row in enumerate(sample.rows, lines + 1)]
        samples[name], lines = sample, lines + len(sample.rows)
        report(len(samples) / len(names))
    return samples


def _samples(size: int, seed: int, rules: Rules, places: list[int]) -> list[TemplateSample]:
    return [sample_template(place, size, seed, rules) for place in places]


def sample_template(place: int, size: int, seed: int, rules: Rules) -> TemplateSample:
    """The template is given by its place in the list, which costs less to send to a worker."""
    template, sample, products = mechanism_templates()[place], TemplateSample(), set[str]()
    for reaction in islice(varied_reactions(template, random.Random(f"{seed} {template.name}")), _TRIES * size):
        if not (explanation := explain_example(template, reaction)):
            sample.dropped["The template does not run on this substrate."] += 1
        elif explanation.product in products:
            sample.dropped["It is a duplicate."] += 1
        else:
            name, flask = f"{explanation.template}: {explanation.product}", reaction.partition(">>")[0]
            rows = [assessed_row(record, rules) for record in explanation.records(name, flask, GENERATED, GENERATED)]
            if flagged := [row for row in rows if row["codes"]]:
                sample.dropped[findings_of(flagged[0])[0].message] += 1
            else:
                products.add(explanation.product)
                sample.rows += rows
        if len(products) == size:
            break
    return sample
