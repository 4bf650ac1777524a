"""Carbocations that are too high in energy for the way in which they are made."""

from collections.abc import Iterator

from rdkit import Chem

from ...molecules.smiles import set_charge
from ...steps.flow import Shift
from .case import WARNING_PENALTY, Case, Doubt

_SUPERB = -12  # the pKa of the conjugate acid: dinitrogen, triflate and iodobenzene
_WHEN_FORCED = 0.5  # the most that is charged where such a group leaves, or an alkyne has no better way to react
_ANTI_MARKOVNIKOV = 0.7
_CLEARLY_BETTER = 0.2  # as a tertiary cation is than a secondary one


def unstable_cations(case: Case) -> Iterator[Doubt]:
    for shift in case.flow.shifts:
        centre = shift.loser
        if centre is None or case.charge_after(centre) != 1 or case.element(centre) != 6:
            continue
        if not (cation := case.tables.cations.at(case.after, centre)):
            continue
        penalty, reason = cation.value, ""
        if penalty >= WARNING_PENALTY and shift.breaks and not shift.makes:
            acid = case.group_basicity(shift.pivot, centre)
            if acid and acid.value <= _SUPERB:
                penalty = _WHEN_FORCED
            elif acid:
                reason = f" Only a group like N₂ or triflate leaves it, not one from {acid.name} (pKa {acid.value:g})."
        elif not shift.breaks:
            if case.before.GetAtomWithIdx(centre).GetTotalDegree() == 2:
                penalty = min(penalty, _WHEN_FORCED)
            elif shift.makes and penalty > _CLEARLY_BETTER and _other_end_is_better(case, shift, centre, penalty):
                penalty += _ANTI_MARKOVNIKOV
                reason = f" Addition the other way round would leave a better cation at {case.name(shift.pivot)}."
        if penalty:
            message = f"The step makes {cation.name} at {case.name(centre)}.{reason}"
            yield Doubt("unstable-cation", penalty, message, (centre,))


def _other_end_is_better(case: Case, shift: Shift, centre: int, penalty: float) -> bool:
    """Markovnikov's rule, where no ring decides the matter."""
    assert shift.gainer is not None
    bond = case.before.GetBondBetweenAtoms(centre, shift.pivot)
    if bond.GetBondType() != Chem.BondType.DOUBLE or Chem.GetShortestPath(case.before, centre, shift.gainer):
        return False
    other = Chem.RWMol(case.before)
    set_charge(other.GetAtomWithIdx(shift.pivot), 1)
    other.GetBondBetweenAtoms(centre, shift.pivot).SetBondType(Chem.BondType.SINGLE)
    other.UpdatePropertyCache(strict=False)
    rival = case.tables.cations.at(other, shift.pivot)
    return rival is not None and rival.value < penalty - _CLEARLY_BETTER
