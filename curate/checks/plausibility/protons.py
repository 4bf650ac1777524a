"""Proton transfers that run far uphill."""

from collections.abc import Iterator

from ...molecules.tables import Row
from .case import Case, Doubt, graded

# In pKa units. Enolisation by an amine or acetate is some 15 uphill, and leads on to a product.
_HARMLESS, _LIMIT = 6, 20
# A bare proton stands for whatever the flask holds: a strong acid gives it, and a base like an alkoxide takes it.
_GIVES_BARE_PROTON = Row("", -8, "a strong acid")
_TAKES_BARE_PROTON = Row("", 16, "an unnamed base")


def uphill_proton_transfers(case: Case) -> Iterator[Doubt]:
    flow = case.flow
    for shift in flow.shifts:
        if shift.breaks and shift.loser is not None and case.element(shift.loser) == 1:
            if shift.makes or not flow.resting_place(shift):  # an elimination or addition pays for the proton
                continue
            taking = flow.previous(shift)
            if taking and any(earlier.makes for earlier in flow.upstream(taking)):
                continue
            acid = case.tables.acids.at(case.before, shift.pivot)
            made = case.tables.acids.at(case.after, taking.pivot) if taking else _TAKES_BARE_PROTON
            yield from _compare(case, acid, made, (shift.pivot, shift.loser, *([taking.pivot] if taking else [])))
        elif shift.makes and shift.gainer is not None and case.element(shift.gainer) == 1 and not flow.following(shift):
            made = case.tables.acids.at(case.after, shift.pivot)
            yield from _compare(case, _GIVES_BARE_PROTON, made, (shift.gainer, shift.pivot))


def _compare(case: Case, acid: Row | None, made: Row | None, atoms: tuple[int, ...]) -> Iterator[Doubt]:
    if acid and made and (uphill := acid.value - made.value) > _HARMLESS:
        message = (
            f"This proton transfer is about {uphill:.0f} pKa units uphill: it takes the proton from"
            f" {case.name(atoms[0])}, {acid.name} (pKa {acid.value:g}), to make {made.name} (pKa {made.value:g})."
        )
        yield Doubt("uphill-proton-transfer", graded(uphill, _HARMLESS, _LIMIT), message, atoms)
