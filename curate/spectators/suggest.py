"""Spectators that a step could plausibly have."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rdkit import Chem

from ..assess import assess
from ..checks.species import Rules
from ..molecules.smiles import read_smiles
from ..reagents.table import Role, molecules_with_role, name_of
from ..steps.step import Step
from ..wording import counted
from .edit import add_spectator


class Suggestion(NamedTuple):
    smiles: str
    name: str | None
    reason: str
    warnings: tuple[str, ...]  # what adding it would be flagged for


def suggest_spectators(
    step: Step,
    *,
    earlier: Iterable[Step] = (),
    later: Iterable[Step] = (),
    alongside_similar: Iterable[Sequence[str]] = (),
    rules: Rules | None = None,
    limit: int = 12,
) -> list[Suggestion]:
    """From the steps around it in a mechanism, from the spectators of similar steps, then from the common list.

    A molecule that would be flagged is still offered, with its warning, if the mechanism itself puts it there.
    """
    present = {*step.plain_reactants.split("."), *step.plain_products.split(".")}
    known = {finding.message for finding in assess(str(step), rules).findings}
    suggestions: list[Suggestion] = []
    for smiles, reason, in_mechanism in _candidates(step, earlier, later, alongside_similar):
        if smiles not in present and len(suggestions) < limit:
            present.add(smiles)
            findings = assess(str(add_spectator(step, smiles)), rules).findings
            warnings = tuple(finding.message for finding in findings if finding.message not in known)
            if in_mechanism or not warnings:
                suggestions.append(Suggestion(smiles, name_of(smiles), reason, warnings))
    return suggestions


def _candidates(
    step: Step, earlier: Iterable[Step], later: Iterable[Step], alongside_similar: Iterable[Sequence[str]]
) -> Iterator[tuple[str, str, bool]]:
    for other in earlier:
        yield from ((s, "left by the step before", True) for s in other.plain_products.split("."))
    for other in later:
        yield from ((s, "present in the next step", True) for s in other.plain_reactants.split("."))
    seen = Counter(smiles for spectators in alongside_similar for smiles in dict.fromkeys(spectators))
    charge = Chem.GetFormalCharge(step.reactant_mol)
    # An ion is of use only if it balances a charge.
    fitting = (
        s for s, _ in seen.most_common() if (own := Chem.GetFormalCharge(read_smiles(s))) * charge < 0 or not own
    )
    for smiles in islice(fitting, 5):
        yield smiles, f"beside {counted(seen[smiles], 'similar step')}", False
    if charge:
        ions = list(molecules_with_role(Role.ANION if charge > 0 else Role.CATION))
        yield from ((smiles, "a counter-ion", False) for smiles in ions[:3])
    yield from ((smiles, "a common solvent", False) for smiles in molecules_with_role(Role.SOLVENT))
