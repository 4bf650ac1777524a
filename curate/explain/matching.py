"""Choosing the template that best explains an overall reaction."""

from collections.abc import Iterable, Sequence

from .binding import Binder, Binding
from .explanation import Explanation
from .flask import DoesNotRunError, Flask
from .language import MechanismTemplate, mechanism_templates
from .running import Run
from .salts import as_ions
from .species import Species, species
from .workup import work_up

_MOST_RUNS = 12
_ADDED_REAGENT = 10  # outweighs any number of recorded reagents that a rival makes use of
_WATER = "O"


def explain_by_template(
    flask: str, product: str, templates: Iterable[MechanismTemplate] | None = None
) -> Explanation | None:
    """The mechanism that adds least to the record and accounts for most of its reagents. Maps are ignored."""
    recorded = [species(smiles) for smiles in as_ions(flask).split(".")]
    made = [species(smiles) for smiles in as_ions(product).split(".")]
    target = max(made, key=lambda kind: (kind not in recorded, kind.size))
    if target in recorded:
        return None
    binder = Binder(list(dict.fromkeys(recorded)))
    candidates = [
        (_expected_cost(binding, recorded), binding)
        for template in (mechanism_templates() if templates is None else templates)
        for variant in template.variants
        for binding in binder.bindings(variant, target.size)
        if binding.gives(target)
    ]
    best: tuple[float, Flask, str] | None = None
    for expected, binding in sorted(candidates, key=lambda candidate: candidate[0])[:_MOST_RUNS]:
        if best and best[0] <= expected:
            break
        run = Run(recorded)
        try:
            run.follow(binding)
            work_up(run.protons, target)
        except DoesNotRunError:
            continue
        foreseen = {kind for kind, _ in binding.molecules}
        unforeseen = {p.kind for p in run.flask.portions if p.enters == 0} & run.flask.salts.keys() - foreseen
        cost = expected + _ADDED_REAGENT * sum(kind.smiles != _WATER for kind in unforeseen)
        if run.flask.moves and (not best or cost < best[0]):
            best = cost, run.flask, binding.variant.name
    return best[1].explanation(best[2], target.smiles) if best else None


def _expected_cost(binding: Binding, recorded: Sequence[Species]) -> float:
    kinds = {kind for kind, _ in binding.molecules if kind.smiles != _WATER}
    return sum(-1 if kind in recorded else _ADDED_REAGENT for kind in kinds)
