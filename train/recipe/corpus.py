"""From mechanisms to the examples that the built-in model is trained on."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from ...curate.parallel import map_chunks, map_items
from ...curate.steps.step import Step
from ..chain.examples import Example, Molecules, RightMove
from ..model import AT_REST, MORE
from .inert import APROTIC_SOLVENTS, SOLVENTS, inert_examples
from .mechanisms import CorpusMechanism
from .skeletons import on_other_skeleton, tethered
from .variants import bare, with_bare_proton, with_bonded_salt

_DECISIVE = 3  # how much likelier a flask's first step and its endings are to be kept than the steps between
_AS_RECORDED, _BARE_PROTON, _BONDED_SALT, _TETHERED = 0.7, 0.6, 0.06, 0.3  # shares of the examples
_LARGEST_FLASK = 600  # characters of SMILES; the cost grows with the square
_ENDINGS, _LEAST_SEEN = 64, 4
_COUNTER_IONS = ("[Li+]", "[Na+]", "[K+]")
_SOLUTES_PER_CHUNK = 1000


@dataclass(frozen=True)
class Corpus:
    patents: list[CorpusMechanism]
    varied: list[CorpusMechanism]  # from templates. Like the patents, they run to the end of their reactions
    fragments: list[CorpusMechanism]  # steps with few spectators or none
    calibration: list[Step]  # of kinds that are not trained on, as users' chemistry will not be
    counts: dict[str, int]  # what it was made from, for the card

    @property
    def whole(self) -> list[CorpusMechanism]:
        return [*self.patents, *self.varied]


@dataclass(frozen=True)
class Mix:
    """How many examples each part of a corpus gives."""

    # A template's patents beyond this many give ever fewer, so that amide couplings do not drown the rest.
    plenty: int = 120
    varied_in_flask: float = 0.4  # the share of those steps that are shown in their flasks
    varied_bare: float = 0.5  # and on their own, on another skeleton
    patent_bare: float = 0.15
    fragment_copies: int = 12  # as they hold most of the variety
    inert: float = 0.05  # of all the other examples


def corpus_examples(corpus: Corpus, mix: Mix, seed: int) -> list[Example]:
    counts = Counter(mechanism.name for mechanism in corpus.patents)
    shares = {name: (mix.plenty / count) ** 0.5 for name, count in counts.items()}
    plans = [
        *(partial(_of_whole, m, shares[m.name], min(shares[m.name], 1) * mix.patent_bare) for m in corpus.patents),
        *(partial(_of_whole, m, mix.varied_in_flask, mix.varied_bare) for m in corpus.varied),
        *(partial(_of_fragment, m, mix.fragment_copies) for m in corpus.fragments),
    ]
    examples = list(chain.from_iterable(map_items(partial(_carried_out, seed), enumerate(plans))))
    solutes = sorted({m for mechanism in corpus.whole for m in (mechanism.product, *mechanism.steps[0].flask)})
    random.Random(seed).shuffle(solutes)
    each = partial(_inert_examples, mix.inert * len(examples) / max(len(solutes), 1), seed)
    reacting = {example.flask for example in examples if example.moves}
    inert = chain.from_iterable(map_chunks(each, solutes, _SOLUTES_PER_CHUNK))
    return _merged(chain(examples, (example for example in inert if example.flask not in reacting)))


def _carried_out(seed: int, numbered: tuple[int, partial[Iterator[Example]]]) -> list[Example]:
    """Each plan has its own random numbers, so the result is the same on any number of cores."""
    number, plan = numbered
    rng = random.Random(f"{seed} {number}")
    return _finished(plan(rng), rng)


def _inert_examples(per_solute: float, seed: int, solutes: list[str]) -> list[Example]:
    rng = random.Random(f"{seed} {solutes[0]}")
    return _finished(inert_examples(solutes, round(per_solute * len(solutes)), rng), rng)


def _finished(examples: Iterable[Example], rng: random.Random) -> list[Example]:
    finished = []
    for example in examples:
        bonded = with_bonded_salt(example, rng) if rng.random() < _BONDED_SALT else None
        if sum(map(len, example.flask)) <= _LARGEST_FLASK:
            finished.append(bonded or example)
    return finished


def usual_endings(examples: Iterable[Example]) -> list[str]:
    counts = Counter(ending for example in examples for ending in example.endings if ending not in (AT_REST, MORE))
    return [AT_REST, MORE, *(ending for ending, count in counts.most_common(_ENDINGS - 2) if count >= _LEAST_SEEN)]


def usual_by_products(whole: Sequence[CorpusMechanism]) -> dict[str, int]:
    """What reagents and protecting groups turn into, and beside how many products. It tells them from the product."""
    beside: dict[str, set[str]] = {}
    for mechanism in whole:
        for molecule in mechanism.by_products:
            beside.setdefault(molecule, set()).add(mechanism.product)
    wanted = Counter(mechanism.product for mechanism in whole)
    counts = {molecule: len(products) for molecule, products in sorted(beside.items())}
    return {molecule: count for molecule, count in counts.items() if count > 1 + 2 * wanted[molecule]}


def _of_whole(mechanism: CorpusMechanism, in_flask: float, on_its_own: float, rng: random.Random) -> Iterator[Example]:
    has_solvent = not set(mechanism.steps[0].flask).isdisjoint(SOLVENTS)
    solvents = [] if has_solvent else rng.sample(APROTIC_SOLVENTS, rng.choice((0, 0, 1, 1, 2)))
    for number, example in enumerate(mechanism.examples(as_recorded=rng.random() < _AS_RECORDED)):
        if rng.random() < in_flask * (_DECISIVE if not number or example.endings else 1):
            yield example.beside(solvents)
    for step in mechanism.steps:
        if step.moves and rng.random() < on_its_own:
            yield from _bare_forms(rng.choice((step.moves[0], _reshaped(step.moves[0], rng))), rng)


def _of_fragment(mechanism: CorpusMechanism, copies: int, rng: random.Random) -> Iterator[Example]:
    for example in mechanism.examples(as_recorded=False):
        yield from _bare_forms(example.moves[0], rng)
        yield example
        for _ in range(copies):
            spectators = rng.sample(APROTIC_SOLVENTS, rng.choice((0, 0, 0, 1, 2)))
            if sum(m.count("-]") - m.count("+]") for m in example.flask) > 0 and rng.random() < 0.5:
                spectators.append(rng.choice(_COUNTER_IONS))
            yield rng.choice(_bare_forms(_reshaped(example.moves[0], rng), rng)).beside(spectators)


def _reshaped(move: RightMove, rng: random.Random) -> RightMove:
    closing_a_ring = tethered(move, rng) if rng.random() < _TETHERED else None
    return on_other_skeleton(closing_a_ring or move, rng)


def _bare_forms(move: RightMove, rng: random.Random) -> list[Example]:
    variant = with_bare_proton(move) if rng.random() < _BARE_PROTON else None
    return [bare(move), variant] if variant else [bare(move)]


def _merged(examples: Iterable[Example]) -> list[Example]:
    """One for each flask, with all that is right for it."""
    merged: dict[Molecules, Example] = {}
    for example in examples:
        known = merged.get(example.flask, example)
        moves, endings = dict.fromkeys(known.moves + example.moves), dict.fromkeys(known.endings + example.endings)
        merged[example.flask] = Example(example.flask, tuple(moves), tuple(endings))
    return list(merged.values())
