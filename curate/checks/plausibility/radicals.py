"""Radical steps that trade a strong bond for a weak one, or for none."""

from collections.abc import Iterator

from ...steps.arrows import Arrows
from ...steps.paths import electron_transfer
from .case import UNLIKELY, Case, Doubt, graded

# In kcal/mol. A bromine atom takes hydrogen from methane, 18 uphill; an iodine atom, at 25 to 34, takes none.
_HARMLESS, _LIMIT = 6, 22
_EXCITED_CARBONYL = "[OX1+0]-[#6X3v3+0]"  # which has the light's energy to spend
_TIN = 50  # the one metal whose bonds the table holds
_WEAK_BOND, _STRONG_BOND = 55, 85  # heat alone splits peroxides and halogens, but not an alkane


def uphill_radical_steps(case: Case, arrows: Arrows) -> Iterator[Doubt]:
    bonds = {tuple(sorted(site)) for arrow in arrows for site in (arrow.source, arrow.target) if len(site) == 2}
    broken = [bond for bond in bonds if not case.after.GetBondBetweenAtoms(*bond)]
    made = [bond for bond in bonds if not case.before.GetBondBetweenAtoms(*bond)]
    if len(broken) != 1 or any(case.is_metal(atom) and case.element(atom) != _TIN for bond in bonds for atom in bond):
        return
    if electron_transfer(arrows):  # the electron pays for the bond, and the table knows no potentials
        return
    if len(bonds) == 1:
        yield from _homolysis(case, *broken[0])
    elif len(bonds) == 2 and made and len(shared := set(broken[0]) & set(made[0])) == 1:
        (moving,), (old,), (new,) = shared, set(broken[0]) - shared, set(made[0]) - shared
        yield from _abstraction(case, new, moving, old)


def _homolysis(case: Case, a: int, b: int) -> Iterator[Doubt]:
    bond = case.tables.bonds.between(case.before, a, b)
    if bond and bond.value > _WEAK_BOND and not case.light:
        message = f"Without light, {case.name(a)}–{case.name(b)} is too strong to split: {bond.name} is worth"
        penalty = graded(bond.value, _WEAK_BOND, _STRONG_BOND)
        yield Doubt("strong-bond-homolysis", penalty, f"{message} {bond.value:g} kcal/mol.", (a, b))


def _abstraction(case: Case, radical: int, moving: int, left: int) -> Iterator[Doubt]:
    atom = case.before.GetAtomWithIdx(moving)
    if atom.GetAtomicNum() == 6 and atom.GetTotalDegree() == 4 and case.smallest_ring(moving, left) not in (3, 4):
        message = f"A radical takes an outer atom, and cannot displace a group from the saturated {case.name(moving)}."
        yield Doubt("unreactive-site", UNLIKELY, message, (radical, moving, left))
    if case.matches(_EXCITED_CARBONYL, radical):
        return
    old = case.tables.bonds.between(case.before, moving, left)
    new = case.tables.bonds.between(case.after, moving, radical)
    if old and new and (uphill := old.value - new.value) > _HARMLESS:
        message = (
            f"This abstraction is about {uphill:.0f} kcal/mol uphill: it breaks {old.name} ({old.value:g})"
            f" to make {new.name} ({new.value:g})."
        )
        yield Doubt("uphill-abstraction", graded(uphill, _HARMLESS, _LIMIT), message, (radical, moving, left))
