"""Rings of arrows that orbital symmetry forbids in the dark."""

from collections.abc import Iterator

from .case import ABSURD, Case, Doubt

_ANTARAFACIAL = 0.3  # allowed with a twist, which a long enough chain can make
_THROUGH_LONE_PAIR = 0.6  # drawn as a ring, but really an attack by a heteroatom's lone pair


def forbidden_rings(case: Case) -> Iterator[Doubt]:
    shifts = case.flow.shifts
    made, broken = sum(shift.makes for shift in shifts), sum(shift.breaks for shift in shifts)
    electrons = 2 * len(shifts)
    if electrons % 4 or case.light or made + broken < 2:  # an electrocyclic step can always turn the allowed way
        return
    atoms = tuple(dict.fromkeys(atom for shift in shifts for atom in (shift.loser, shift.pivot) if atom is not None))
    if len(atoms) < electrons:  # an atom that the arrows pass twice uses two orbitals, and breaks the ring
        return
    rows = (case.tables.four_electron_rings.at(side, atom) for atom in atoms for side in (case.before, case.after))
    penalty = min([ABSURD, *(row.value for row in rows if row)])
    if made == broken == 1:
        if electrons > 4:
            penalty = min(penalty, _ANTARAFACIAL)
        elif _passes_between_heteroatoms(case):
            penalty = min(penalty, _THROUGH_LONE_PAIR)
    message = (
        f"A ring of {electrons} electrons is thermally forbidden. Draw it as separate steps, or, if it is"
        " photochemical, name the light in the conditions."
    )
    yield Doubt("forbidden-pericyclic", penalty, message, atoms)


def _passes_between_heteroatoms(case: Case) -> bool:
    """A proton or acyl group that moves from one N or O to another."""
    old = next({shift.loser, shift.pivot} for shift in case.flow.shifts if shift.breaks)
    new = next({shift.gainer, shift.pivot} for shift in case.flow.shifts if shift.makes)
    ends, moving = old ^ new, [case.before.GetAtomWithIdx(index) for index in old & new if index is not None]
    heteroatoms = all(index is not None and case.element(index) in (7, 8) for index in ends)
    return heteroatoms and any(atom.GetTotalDegree() < 4 for atom in moving)
