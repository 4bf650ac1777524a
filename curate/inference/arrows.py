"""All that can be found for two sides: the single step, or else the run of steps that they lump together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..checks.balance import check_balance
from ..checks.plausibility.judge import check_plausibility, penalty
from ..checks.species import Rules, default_rules
from ..steps.step import Reaction, Step
from ..wording import listed
from .bridge import MAX_STEPS, Bridge, bridge
from .infer import infer_step

_DOUBTFUL = 0.65  # a single step with this penalty may really be several, as a displacement at a tertiary carbon is
# In a sentence, these SMILES would be read as bare atoms, or as carbon monoxide and cyanide.
_FORMULAS = {
    "O": "H₂O",
    "N": "NH₃",
    "S": "H₂S",
    "F": "HF",
    "Cl": "HCl",
    "Br": "HBr",
    "I": "HI",
    "CO": "CH₃OH",
    "CN": "CH₃NH₂",
}


@dataclass(frozen=True)
class Inference:
    step: Step | None  # the one step that joins the sides as they are written
    run: Bridge | None  # only where there is no such step, or the run is the better account
    message: str | None  # None if `step` is all there is to say

    @property
    def steps(self) -> tuple[Step, ...]:
        if self.run:
            return self.run.steps
        return (self.step,) if self.step else ()

    @property
    def added(self) -> tuple[str, ...]:
        return self.run.added if self.run else ()


def infer_arrows(reaction: Reaction, rules: Rules | None = None, conditions: str = "") -> Inference:
    """Any arrows that the reaction has are ignored."""
    rules = rules or default_rules()
    if step := infer_step(reaction):
        step = replace(step, stereo_groups=reaction.stereo_groups)
        if not (run := _better_run(reaction, step, rules, conditions)):
            return Inference(step, None, None)
        return Inference(step, run, f"One step would be doubtful, and {_offer(run)}.")
    if run := bridge(reaction, rules, conditions):
        return Inference(None, run, f"No single step connects the two sides as written, but {_offer(run)}.")
    return Inference(None, None, _why_none(reaction))


def _better_run(reaction: Reaction, step: Step, rules: Rules, conditions: str) -> Bridge | None:
    """Only a substitution at a poor site has another way to the same products: everyday steps, with nothing added.

    Any other finding is about what the step makes, and would be just as true of a longer way round.
    """
    if penalty(step, rules, conditions) < _DOUBTFUL:
        return None
    if any(finding.code != "unreactive-site" for finding in check_plausibility(step, rules, conditions)):
        return None
    run = bridge(reaction, rules, conditions)
    if not run or run.added or len(run.steps) == 1:
        return None
    return run if sum(penalty(part, rules, conditions) for part in run.steps) < _DOUBTFUL else None


def as_formulas(molecules: Iterable[str]) -> str:
    return listed(_FORMULAS.get(smiles, smiles) for smiles in molecules)


def _offer(run: Bridge) -> str:
    steps = "one step does" if len(run.steps) == 1 else f"{len(run.steps)} steps do"
    shuttles = [smiles for smiles in run.added_reactants if smiles in run.added_products]
    parts = [f"{as_formulas(shuttles)} as a proton shuttle"] if shuttles else []
    for side, added in (("reactants", run.added_reactants), ("products", run.added_products)):
        if others := [smiles for smiles in added if smiles not in shuttles]:
            parts.append(f"{as_formulas(others)} added to the {side}")
    return f"{steps} it, with {listed(parts)}" if parts else f"{steps} it"


def _why_none(reaction: Reaction) -> str:
    if any(check_balance(reaction)):
        return "No single step connects two sides that do not balance: write every reactant and by-product."
    if reaction.plain_reactants == reaction.plain_products:
        return "The two sides are the same, so there are no arrows to find."
    return (
        f"No single step, and no plausible run of up to {MAX_STEPS}, was found that connects the two sides:"
        " split it into steps, or draw the arrows."
    )
