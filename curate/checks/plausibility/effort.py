"""What makes a possible step less likely than its rivals. None of this is ever a finding."""

from rdkit import Chem

from .case import Case, graded

_MOST = 0.7  # for each of the parts below
_PER_EXTRA_CHANGE = 0.3
_USUAL_SIGMA_CHANGES = 3  # an E2 elimination
_DEAROMATISATION = 0.25
# The pKa units between a nucleophile and the anion that it makes: from harmless to steep.
_IN_ADDITION, _IN_SUBSTITUTION = (14, 45), (8, 26)


def effort(case: Case) -> float:
    return _crowding(case) + _uphill_attack(case)


def _crowding(case: Case) -> float:
    """Many bonds changing at once, or three molecules meeting."""
    shifts = case.flow.shifts
    changes = sum(shift.breaks + shift.makes for shift in shifts)
    if len({shift.pivot for shift in shifts}) < len(shifts):  # one atom is handed over, by a peracid or carbenoid
        changes -= 2
    penalty = min(_MOST, _PER_EXTRA_CHANGE * max(0, changes - _USUAL_SIGMA_CHANGES))
    if sum(shift.makes for shift in shifts) > 1:
        atoms = {atom for shift in shifts for atom in shift[:3]}
        if sum(not atoms.isdisjoint(molecule) for molecule in Chem.GetMolFrags(case.before)) > 2:
            penalty += _PER_EXTRA_CHANGE
    return penalty


def _uphill_attack(case: Case) -> float:
    """A weak nucleophile that makes a strong base, as chloride does at a ketone."""
    for attack in case.flow.shifts:
        if not attack.makes or attack.loser is not None or attack.gainer is None or case.element(attack.gainer) == 1:
            continue
        *_, end = attack, *case.flow.downstream(attack)
        if end.gainer is not None or case.charge_after(end.pivot) >= 0:
            continue
        aromatic = case.before.GetAtomWithIdx(attack.gainer).GetIsAromatic()
        penalty = _DEAROMATISATION if aromatic else 0.0
        nucleophile, anion = case.basicity(case.before, attack.pivot), case.basicity(case.after, end.pivot)
        if nucleophile and anion:
            penalty += graded(anion.value - nucleophile.value, *(_IN_SUBSTITUTION if end.breaks else _IN_ADDITION))
        return min(_MOST, penalty)
    return 0.0
