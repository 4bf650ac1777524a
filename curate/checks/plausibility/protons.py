"""Proton transfers that run far uphill."""

from collections.abc import Iterator

from ...molecules.tables import TableEntry
from ...steps.flow import Shift
from .case import Case, Doubt, graded

# In pKa units. Enolisation by an amine or acetate is some 15 uphill, and leads on to a product.
_HARMLESS, _LIMIT = 6, 20
# A bare proton stands for whatever the flask holds: a strong acid gives it, and a base like an alkoxide takes it.
_GIVES_BARE_PROTON = TableEntry("", -8, "a strong acid")
_TAKES_BARE_PROTON = TableEntry("", 16, "an unnamed base")


def uphill_proton_transfers(case: Case) -> Iterator[Doubt]:
    for shift in case.flow.shifts:
        if shift.breaks and shift.loser is not None and case.element(shift.loser) == 1:
            yield from _deprotonation(case, shift, shift.loser)
        elif (
            shift.makes
            and shift.gainer is not None
            and case.element(shift.gainer) == 1
            and not case.flow.following(shift)
        ):
            made = case.tables.acids.at(case.after, shift.pivot)
            yield from _compare(case, _GIVES_BARE_PROTON, made, (shift.gainer, shift.pivot))


def _deprotonation(case: Case, shift: Shift, proton: int) -> Iterator[Doubt]:
    # An elimination or addition that follows pays for the proton, but a C–H pair that attacks is just a carbanion.
    is_paid_for = case.element(shift.pivot) != 6 if shift.makes else not case.flow.resting_place(shift)
    if is_paid_for:
        return
    acid = case.tables.acids.at(case.before, shift.pivot)
    if not acid or (case.findings_only and acid.value - _LIMIT < case.tables.acids.lowest):
        return
    if not (taking := case.flow.previous(shift)):
        yield from _compare(case, acid, _TAKES_BARE_PROTON, (shift.pivot, proton))
        return
    *_, first = chain = [taking, *case.flow.upstream(taking)]
    if first == taking or not (taking.breaks or any(earlier.makes for earlier in chain[1:])):
        made = case.tables.acids.at(case.after, taking.pivot)
        yield from _compare(case, acid, made, (shift.pivot, proton, taking.pivot))
    elif first.loser is None and case.element(shift.pivot) == 6:  # a relay is no stronger than what drives it
        yield from _compare(case, acid, case.basicity(case.before, first.pivot), (shift.pivot, proton, first.pivot))


def _compare(case: Case, acid: TableEntry | None, made: TableEntry | None, atoms: tuple[int, ...]) -> Iterator[Doubt]:
    if acid and made and (uphill := acid.value - made.value) > _HARMLESS:
        message = (
            f"This proton transfer is about {uphill:.0f} pKa units uphill: it takes the proton from"
            f" {case.name(atoms[0])}, {acid.name} (pKa {acid.value:g}), to make {made.name} (pKa {made.value:g})."
        )
        yield Doubt("uphill-proton-transfer", graded(uphill, _HARMLESS, _LIMIT), message, atoms)
