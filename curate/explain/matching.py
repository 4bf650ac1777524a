"""Choosing the template, or the few templates in a row, that best explain an overall reaction."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from .binding import Binder, Binding
from .explanation import Explanation
from .flask import DoesNotRunError, Flask, Portion
from .language import MechanismTemplate, Variant, mechanism_templates, vocabulary
from .partners import WATER
from .protons import Protons
from .running import follow
from .salts import as_ions
from .species import Connectivity, Species, species
from .workup import has_skeletons_of, intermediate_in, work_up

_MOST_RUNS = 12

# What an explanation costs. Each recorded reagent that it makes use of earns 1.
_ADDED_REAGENT = 10
_ADDED_CATALYST = 8  # patents' records leave these out most often
_SOLVENT_REACTS = 9
_CATALYST = "[Pd,Pt;X0]"
_SOLVENTS = {
    "CCOC(C)=O",
    "ClCCl",
    "ClC(Cl)Cl",
    "ClCCCl",
    "ClC(Cl)(Cl)Cl",
    "CC(C)=O",
    "CC#N",
    "C1CCOC1",
    "CCOCC",
    "Cc1ccccc1",
}

# A record may hold several reactions, such as the loss of two protecting groups.
# The families that are left out fit by chance in a chain.
_EVERYDAY = {
    "acylation",
    "alkenes",
    "aromatic",
    "carbonyl",
    "cleavage",
    "heterocycles",
    "metals",
    "reduction",
    "substitution",
}
_MOST_STAGES = 3
_FIRST_STAGES = 4  # that are tried, of those that come nearest to the product
_LIKENESS_RADII = (0, 1, 2)


class _Stage(NamedTuple):
    binding: Binding
    leaves: Connectivity


class _Attempt(NamedTuple):
    cost: float
    flask: Flask
    name: str


def explain_by_template(
    flask: str, product: str, templates: Sequence[MechanismTemplate] | None = None
) -> Explanation | None:
    """The mechanism that adds least to the record and accounts for most of its reagents. Maps are ignored."""
    recorded = [species(smiles) for smiles in as_ions(flask).split(".")]
    made = [species(smiles) for smiles in as_ions(product).split(".")]
    target = max(made, key=lambda kind: (kind not in recorded and kind.is_organic, kind.size))
    if target in recorded:
        return None
    variants = [variant for template in templates or mechanism_templates() for variant in template.variants]
    best = _Matcher(recorded, target, variants).last_stage((), None)
    if not best and not templates:
        everyday = [variant for variant in variants if variant.family in _EVERYDAY]
        best = _Matcher(recorded, target, everyday, idle=_SOLVENTS).several_stages((), None)
    given = {kind.shape for kind in recorded}
    others = [kind for kind in made if kind != target and kind.is_organic and kind.shape not in given]
    if not best or not has_skeletons_of(best.flask.mol, others):
        return None
    return best.flask.explanation(best.name, target.smiles)


class _Matcher:
    def __init__(
        self, recorded: Sequence[Species], target: Species, variants: Sequence[Variant], idle: Container[str] = ()
    ) -> None:
        self._recorded, self._target, self._variants = recorded, target, variants
        self._kinds = [kind for kind in dict.fromkeys(recorded) if kind.smiles not in idle]

    def _bindings(self, intermediate: Species | None, least_size: int) -> Iterator[Binding]:
        binder = Binder([intermediate, *self._kinds] if intermediate else self._kinds)
        for variant in self._variants:
            for binding in binder.bindings(variant, least_size):
                if not intermediate or sum(kind == intermediate for kind, _ in binding.molecules) == 1:
                    yield binding

    def _overlooks_a_reagent(self, binding: Binding) -> bool:
        """As it would be to add one oxidant where the record has another."""
        used = {kind for kind, _ in binding.molecules}
        added = {kind for kind, part in binding.molecules if part.implied and kind not in self._recorded}
        for patterns in vocabulary().rivals:
            members = {kind for kind in (*added, *self._recorded) if any(map(kind.matches, patterns))}
            if members & added and members - used:
                return True
        return False

    def _cost(self, binding: Binding) -> float:
        parts = {(kind, bool(part.implied)) for kind, part in binding.molecules if kind.smiles != WATER}
        added = {kind for kind, may_be_added in parts if may_be_added and kind not in self._recorded}
        solvents = {kind for kind, part in binding.molecules if not part.reagent and kind.smiles in _SOLVENTS}
        used = {kind for kind, _ in parts} - added - solvents
        reagents = sum(_ADDED_CATALYST if kind.matches(_CATALYST) else _ADDED_REAGENT for kind in added)
        return reagents + _SOLVENT_REACTS * len(solvents) - len(used)

    def _run_through(self, stages: Sequence[_Stage]) -> tuple[Protons, Portion | None]:
        protons, intermediate = Protons(Flask(self._recorded)), None
        for binding, leaves in stages:
            follow(binding, protons, intermediate)
            intermediate = intermediate_in(protons, leaves)
        return protons, intermediate

    def last_stage(self, earlier: Sequence[_Stage], intermediate: Species | None) -> _Attempt | None:
        fitting = [b for b in self._bindings(intermediate, self._target.size) if b.gives(self._target)]
        best = None
        for binding in sorted(fitting, key=self._cost)[:_MOST_RUNS]:
            expected = self._cost(binding)
            if self._overlooks_a_reagent(binding):
                continue
            if best and best.cost <= expected:
                break
            try:
                protons, portion = self._run_through(earlier)
                known = {*protons.flask.salts, *(kind for kind, _ in binding.molecules), species(WATER)}
                follow(binding, protons, portion)
                work_up(protons, self._target)
            except DoesNotRunError:
                continue
            from_start = {portion.kind for portion in protons.flask.portions if portion.enters == 0}
            cost = expected + _ADDED_REAGENT * len(from_start & protons.flask.salts.keys() - known)
            # So many pairs of templates fit by chance that different ones may add no reagent.
            is_repeat = all(stage.binding.variant.template == binding.variant.template for stage in earlier)
            is_far_fetched = not is_repeat and _adds(protons.flask)
            if protons.flask.moves and not is_far_fetched and (not best or cost < best.cost):
                names = [stage.binding.variant.name for stage in earlier] + [binding.variant.name]
                best = _Attempt(cost, protons.flask, ", then ".join(names))
        return best

    def several_stages(self, earlier: Sequence[_Stage], intermediate: Species | None) -> _Attempt | None:
        for stage in self._promising(intermediate)[: 1 if earlier else _FIRST_STAGES]:
            stages = [*earlier, stage]
            try:
                _, portion = self._run_through(stages)
            except DoesNotRunError:
                continue
            assert portion
            if found := self.last_stage(stages, portion.kind):
                return found
            if len(stages) + 1 < _MOST_STAGES and (found := self.several_stages(stages, portion.kind)):
                return found
        return None

    def _promising(self, intermediate: Species | None) -> list[_Stage]:
        """Stages that bring the molecule most like the product nearer to it: the cheapest way to each skeleton."""
        if not self._kinds:
            return []
        wanted = _environments(self._target.skeleton)

        def distance(skeleton: Connectivity) -> int:
            found = _environments(skeleton)
            return (found - wanted).total() + (wanted - found).total()

        nearest = intermediate or max(self._kinds, key=lambda kind: (_environments(kind.skeleton) & wanted).total())
        now, size_gap = distance(nearest.skeleton), abs(nearest.size - self._target.size)
        ranked: dict[int, tuple[tuple[bool, int, float], _Stage]] = {}
        for binding in self._bindings(intermediate, nearest.size):
            cost = self._cost(binding)
            is_involved = any(kind == nearest for kind, _ in binding.molecules)
            if not is_involved or "workup" in binding.variant.verbs or cost > 2 * _ADDED_REAGENT:
                continue
            left = max(binding.skeletons(), key=lambda skeleton: len(skeleton.atoms))
            is_near = abs(len(left.atoms) - self._target.size) <= max(size_gap, self._target.size // 2)
            if is_near and (apart := distance(left)) < now:
                entry = (cost > 0, apart, cost), _Stage(binding, left)
                if (shape := left.shape()) not in ranked or entry[0] < ranked[shape][0]:
                    ranked[shape] = entry
        return [stage for _, stage in sorted(ranked.values(), key=lambda entry: entry[0])]


def _environments(skeleton: Connectivity) -> Counter[int]:
    return Counter(colour for radius in _LIKENESS_RADII for colour in skeleton.environments(radius))


def _adds(flask: Flask) -> set[Species]:
    """Before the work-up, and apart from water."""
    early = (p for p in flask.portions if p.enters is not None and p.enters < (flask.workup_from or len(flask.moves)))
    return {portion.kind for portion in early} & flask.salts.keys() - {species(WATER)}
