"""From mechanisms to the examples that the built-in model is trained on."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..chain.examples import Example, Flask
from ..model import AT_REST, MORE
from ..pathways.workup import organic_size
from .inert import APROTIC_SOLVENTS, SOLVENTS, inert_examples
from .mechanisms import Mechanism
from .variants import bare, with_bare_proton, with_bonded_salt, with_substituents

# A template's mechanisms beyond this many give ever fewer examples, so that amide couplings do not drown the rest.
_PLENTY = 120
_DECISIVE = 3  # how much likelier a flask's first step and its endings are to be kept than the steps between
_AS_RECORDED, _ALSO_BARE, _BARE_PROTON, _BONDED_SALT = 0.7, 0.25, 0.6, 0.06  # shares of the examples
_FRAGMENT_COPIES = 3  # as they hold most of the variety
_INERT_SHARE = 0.05
_LARGEST_FLASK = 600  # characters of SMILES; the cost grows with the square
_ENDINGS, _LEAST_SEEN = 64, 4
_COUNTER_IONS = ("[Li+]", "[Na+]", "[K+]")


def corpus_examples(whole: Sequence[Mechanism], fragments: Sequence[Mechanism], seed: int) -> list[Example]:
    """`whole` mechanisms run to the end of their reactions, and `fragments` are steps with few spectators or none."""
    rng = random.Random(seed)
    counts = Counter(mechanism.name for mechanism in whole)
    examples: list[Example] = []
    for mechanism in whole:
        examples += _of_whole(mechanism, (_PLENTY / counts[mechanism.name]) ** 0.5, rng)
    for mechanism in fragments:
        examples += _of_fragment(mechanism, rng)
    molecules = {m for mechanism in whole for m in (mechanism.product, *mechanism.steps[0].flask) if organic_size(m)}
    reacting = {example.flask for example in examples if example.moves}
    inert = inert_examples(sorted(molecules), int(_INERT_SHARE * len(examples)), rng)
    examples += (example for example in inert if example.flask not in reacting)
    respelt = ((rng.random() < _BONDED_SALT and with_bonded_salt(example, rng)) or example for example in examples)
    return _merged(example for example in respelt if sum(map(len, example.flask)) <= _LARGEST_FLASK)


def usual_endings(examples: Iterable[Example]) -> list[str]:
    counts = Counter(ending for example in examples for ending in example.endings if ending not in (AT_REST, MORE))
    return [AT_REST, MORE, *(ending for ending, count in counts.most_common(_ENDINGS - 2) if count >= _LEAST_SEEN)]


def usual_by_products(whole: Sequence[Mechanism]) -> dict[str, int]:
    """What reagents and protecting groups turn into, and beside how many products. It tells them from the product."""
    beside: dict[str, set[str]] = {}
    for mechanism in whole:
        for molecule in mechanism.by_products():
            beside.setdefault(molecule, set()).add(mechanism.product)
    wanted = Counter(mechanism.product for mechanism in whole)
    counts = {molecule: len(products) for molecule, products in sorted(beside.items()) if organic_size(molecule)}
    return {molecule: count for molecule, count in counts.items() if count > 1 + 2 * wanted[molecule]}


def _of_whole(mechanism: Mechanism, share: float, rng: random.Random) -> Iterator[Example]:
    has_solvent = not set(mechanism.steps[0].flask).isdisjoint(SOLVENTS)
    solvents = [] if has_solvent else rng.sample(APROTIC_SOLVENTS, rng.choice((0, 0, 1, 1, 2)))
    for number, example in enumerate(mechanism.examples(as_recorded=rng.random() < _AS_RECORDED)):
        if rng.random() < share * (_DECISIVE if not number or example.endings else 1):
            yield example.beside(solvents)
    for step in mechanism.steps:
        if step.moves and rng.random() < min(share, 1) * _ALSO_BARE:
            yield from _bare_forms(step, rng)


def _of_fragment(mechanism: Mechanism, rng: random.Random) -> Iterator[Example]:
    for example in mechanism.examples(as_recorded=False):
        yield from _bare_forms(example, rng)
        yield example
        for _ in range(_FRAGMENT_COPIES):
            spectators = rng.sample(APROTIC_SOLVENTS, rng.choice((0, 0, 1, 2)))
            if sum(m.count("-]") - m.count("+]") for m in example.flask) > 0 and rng.random() < 0.5:
                spectators.append(rng.choice(_COUNTER_IONS))
            yield with_substituents(example.moves[0], rng).beside(spectators)


def _bare_forms(example: Example, rng: random.Random) -> Iterator[Example]:
    yield bare(example.moves[0])
    if rng.random() < _BARE_PROTON and (variant := with_bare_proton(example.moves[0])):
        yield variant


def _merged(examples: Iterable[Example]) -> list[Example]:
    """One for each flask, with all that is right for it."""
    merged: dict[Flask, Example] = {}
    for example in examples:
        known = merged.get(example.flask, example)
        moves, endings = dict.fromkeys(known.moves + example.moves), dict.fromkeys(known.endings + example.endings)
        merged[example.flask] = Example(example.flask, tuple(moves), tuple(endings))
    return list(merged.values())
