"""A mechanism as training needs it: each step in its whole flask, and what each step leaves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rdkit import Chem

from ...curate.explain.explanation import Explanation
from ...curate.inference.sequence import split_arrows
from ...curate.molecules.smiles import flat_spelling, read_smiles
from ...curate.steps.paths import is_one_step
from ...curate.steps.step import Step
from ..chain.examples import Example, Molecules
from ..families import change_key
from ..mechanistic.sites import heavy_skeleton
from ..model import AT_REST, MORE
from ..pathways.workup import organic_size, worked_up


class CorpusMechanism(NamedTuple):
    name: str  # of its template, or whatever else groups it with its like
    steps: tuple[Example, ...]
    outcomes: tuple[Molecules, ...]
    keys: tuple[int, ...]  # each step's `change_key`
    product: str = ""  # known only if it runs to the end of the reaction
    added: tuple[str, ...] = ()  # reagents that the record left out; a salt is one
    held_back: Molecules = ()
    by_products: Molecules = ()  # what its reagents and leaving groups become, worked up

    @classmethod
    def of_steps(cls, name: str, steps: Sequence[Step]) -> CorpusMechanism:
        steps = [part for step in steps for part in _in_single_steps(step)]
        examples = tuple(map(Example.of, steps))
        outcomes = tuple(flask_of(step.product_mol) for step in steps)
        pairs = zip(examples, outcomes, strict=True)
        return cls(name, examples, outcomes, tuple(change_key(".".join(e.flask), ".".join(o)) for e, o in pairs))

    @classmethod
    def explained(cls, explanation: Explanation) -> CorpusMechanism | None:
        """Models are told of no light, so a photochemical one starts after the step that needs it, if it can."""
        if not (steps := explanation.steps[1:] if explanation.conditions else explanation.steps):
            return None
        plain = cls.of_steps(explanation.template or "search", steps)
        product = ".".join(_molecules([explanation.product]))
        made = set(map(worked_up, plain.outcomes[-1])) - set(map(worked_up, (product, *plain.steps[0].flask)))
        return plain._replace(
            product=product,
            by_products=tuple(sorted(filter(organic_size, made))),
            added=tuple(".".join(_molecules([reagent])) for reagent in explanation.added),
            held_back=_molecules([held.smiles for held in explanation.held_back]),
        )

    @classmethod
    def from_json(cls, values: list[Any]) -> CorpusMechanism:
        name, steps, outcomes, keys, product, *molecules = values
        examples = tuple(map(Example.from_json, steps))
        return cls(name, examples, tuple(map(tuple, outcomes)), tuple(keys), product, *map(tuple, molecules))

    def examples(self, as_recorded: bool) -> Iterator[Example]:
        """Each mixture on the way, with its right moves or its ending.

        `as_recorded` has the flask as a patent gives it: with the work-up's reagents in it from the start, and
        without those that were left out, until the step that needs one.
        """
        extra = Counter(self.held_back if as_recorded else ())
        missing = Counter(".".join(self.added).split(".") if as_recorded else ()) & Counter(self.steps[0].flask)
        before = Counter(self.steps[0].flask)
        for number, (step, outcome) in enumerate(zip(self.steps, self.outcomes, strict=True)):
            joining = Counter(step.flask) - before
            wanted, extra = joining - extra, extra - joining
            flask = Counter(step.flask) + extra
            if any(not Counter(move.reactants) <= flask - missing for move in step.moves):
                wanted, missing = wanted + missing, Counter()
            if wanted:
                waiting = _sorted(flask - wanted - missing)
                if self.product and self._is_made_in(waiting):  # only the work-up is left
                    yield Example(waiting, endings=(AT_REST,))
                    return
                if self.product and waiting:
                    yield Example(waiting, endings=(self._ending_for(wanted),))
            if step.moves:
                # A later step whose reactants are there already could as well come first.
                present = _sorted(flask - missing)
                later = (move for other in self.steps[number + 1 : number + 3] for move in other.moves)
                spare = Counter(present) - Counter(step.moves[0].reactants)
                independent = (move for move in later if Counter(move.reactants) <= spare)
                yield Example(present, tuple(dict.fromkeys((*step.moves, *independent))))
            before = Counter(outcome)
        if self.product:
            yield Example(_sorted(before + extra - missing), endings=(AT_REST,))

    def _is_made_in(self, flask: Molecules) -> bool:
        return worked_up(self.product) in map(worked_up, flask)

    def _ending_for(self, wanted: Counter[str]) -> str:
        new = sorted(reagent for reagent in self.added if not wanted.keys().isdisjoint(reagent.split(".")))
        return ".".join(new) if new else MORE


def _in_single_steps(step: Step) -> Sequence[Step]:
    return (step,) if is_one_step(step.arrows) else split_arrows(step) or (step,)


def flask_of(mol: Chem.Mol) -> Molecules:
    return tuple(sorted(flat_spelling(heavy_skeleton(mol))[0].split(".")))


def _molecules(mixtures: Sequence[str]) -> Molecules:
    return flask_of(read_smiles(".".join(mixtures))) if mixtures else ()


def _sorted(molecules: Counter[str]) -> Molecules:
    return tuple(sorted(molecules.elements()))
