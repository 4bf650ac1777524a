"""Groups that are too basic to leave, given what pushes them out."""

from collections.abc import Iterator
from typing import NamedTuple

from ...molecules.electrons import free_electrons
from ...steps.flow import Shift
from .case import Case, Doubt, graded


class Push(NamedTuple):
    limit: float  # a group whose conjugate acid has this pKa or more does not leave
    description: str


_NOTHING = Push(9, "by itself")
_CHARGE_RELIEF = Push(13, "from a cation")
_SUBSTITUTION = Push(14, "in a substitution")
_SUBSTITUTION_OF_SOFT_GROUP = Push(8, "in a substitution")  # cyanide and thiolates hold on harder than their pKa says
_ELIMINATION = Push(14, "in an elimination")
_ETHER = Push(14, "with only a neutral lone pair to push it")
_AMINE = Push(22, "with only a neutral amine to push it")
_STRONG_ELIMINATION = Push(22, "in an elimination")
_ANION = Push(33, "even with an anion to push it")  # enolates, acetylides and trihalomethyl anions do leave
_AMIDE_HYDROLYSIS = Push(39, "even from a tetrahedral intermediate")
_AT_HETEROATOM = Push(33, "from a heteroatom")

_GRADED_OVER = 12  # pKa units below the limit at which the penalty starts
_RING_STRAIN = {3: 23, 4: 15}  # in pKa units: about 27 kcal/mol is released, less of it early in the larger ring
_CLOSE_RIVAL, _FAR_BETTER_RIVAL = 10, 30  # pKa units
_ACIDIC = 30  # a proton below this pKa is as good as gone before the group leaves
_STRONG_BASE = 34
_AMIDE_HYDRATE = "[CX4]([O;H1,-])([O;H1,-])N"
_CHICHIBABIN_ADDUCT = "[CX4]1[$([N-]),$(N[Li,Na,K])][#6]=,:[#6][#6]=,:[#6]1"  # aromaticity pays for the hydride
_ALWAYS_LEAVES = {17, 35, 53}
_LOSES_GROUPS_TO_ANIONS = {5, 14, 15, 32, 33}  # B, Si, P, Ge and As, through their ate complexes


def poor_leaving_groups(case: Case) -> Iterator[Doubt]:
    for shift in case.flow.shifts:
        centre, group = shift.loser, shift.pivot
        if centre is None or not shift.breaks or case.element(centre) == 1 or not _leaves(case, shift):
            continue
        is_oxonium = case.element(group) == 8 and case.charge(group) > 0
        if case.element(group) in _ALWAYS_LEAVES or is_oxonium or case.is_metal(centre) or case.is_metal(group):
            continue
        acid = case.group_basicity(group, centre)
        if not acid or acid.value <= _NOTHING.limit - _GRADED_OVER:
            continue
        if not (push := _push_on(case, shift, centre)):
            continue
        basicity = acid.value - _RING_STRAIN.get(case.smallest_ring(centre, group), 0)
        penalty, reason = graded(basicity, push.limit - _GRADED_OVER, push.limit), ""
        rival = min(_rivals(case, centre), default=None) if basicity > _CHARGE_RELIEF.limit else None
        if rival and (outdone := graded(basicity - rival[0], _CLOSE_RIVAL, _FAR_BETTER_RIVAL)):
            penalty, reason = max(penalty, outdone), f" {case.name(rival[1])} (pKa {rival[0]:g}) would leave first."
        if penalty:
            message = (
                f"{case.name(group)} is too basic to leave {push.description}: its conjugate acid, {acid.name},"
                f" has pKa {acid.value:g}, and the limit here is about {push.limit:g}.{reason}"
            )
            yield Doubt("poor-leaving-group", penalty, message, (centre, group))


def _leaves(case: Case, shift: Shift) -> bool:
    """Whether the group is left holding the pair, as opposed to migrating or passing it on to another group."""
    if shift.makes:  # unless it is displaced from carbon, the group is a nucleophile
        attack = case.flow.previous(shift)
        if not attack or not attack.makes or attack.loser is not None or attack.gainer is None:
            return False
        return case.element(attack.gainer) == 6 and case.element(shift.pivot) in (1, 6)
    if any(other.loser == shift.pivot and other.breaks for other in case.flow.shifts):
        return False  # it sheds a group of its own, as an acyl chloride does to become carbon monoxide
    return case.flow.resting_place(shift) is not None


def _push_on(case: Case, shift: Shift, centre: int) -> Push | None:
    """None if anything can leave."""
    arriving = case.flow.previous(shift)
    if case.element(centre) != 6:
        return _push_at_heteroatom(case, arriving, centre)
    if case.element(shift.pivot) == 1 and case.matches(_CHICHIBABIN_ADDUCT, centre):
        return None
    if arriving is None:
        donors = [n for n in case.neighbours(centre) if n != shift.pivot and _has_lone_pair(case, n)]
        if case.charge(centre) < 0:
            return _ANION
        pushes = [_push_of_lone_pair(case, donor, shift) for donor in donors]
        return max([*pushes, _CHARGE_RELIEF if case.charge(shift.pivot) > 0 else _NOTHING])
    if arriving.makes:
        if case.is_metal(arriving.pivot):
            return None
        if case.before.GetAtomWithIdx(centre).GetTotalDegree() < 4:  # short for addition and elimination
            return _ANION if _is_anionic(case, case.flow.origin(arriving).pivot) else _SUBSTITUTION
        return _SUBSTITUTION_OF_SOFT_GROUP if case.element(shift.pivot) in (6, 16) else _SUBSTITUTION
    origin = case.flow.origin(arriving)
    if origin.loser is None:
        return _push_of_lone_pair(case, origin.pivot, shift)
    if not origin.breaks:  # SN2′, in which a carbanion displaces an alkoxide, as in the [2,3]-Wittig rearrangement
        attack = case.flow.previous(origin)
        by_carbanion = attack and case.element(attack.pivot) == 6 and _is_anionic(case, attack.pivot)
        return _STRONG_ELIMINATION if by_carbanion else _ELIMINATION
    return _push_of_bond(case, origin, origin.loser, shift)


def _has_lone_pair(case: Case, index: int) -> bool:
    donor = case.element(index) in (7, 8, 16) or case.charge(index) < 0
    return donor and case.charge(index) <= 0 and free_electrons(case.before.GetAtomWithIdx(index)) >= 2


def _is_anionic(case: Case, index: int) -> bool:
    """An anion, or its salt written with a bond to the metal."""
    atoms = [index, *case.neighbours(index)]
    return case.charge(index) < 0 or any(case.is_metal(n) or _is_ate_centre(case, n) for n in atoms)


def _is_ate_centre(case: Case, index: int) -> bool:
    return case.charge(index) < 0 and case.element(index) in _LOSES_GROUPS_TO_ANIONS


def _push_of_lone_pair(case: Case, donor: int, leaving: Shift) -> Push:
    if _is_anionic(case, donor):
        return _push_of_anion(case, leaving)
    return _AMINE if case.element(donor) == 7 else _ETHER


def _push_of_anion(case: Case, leaving: Shift) -> Push:
    assert leaving.loser is not None
    is_hydrolysis = case.element(leaving.pivot) == 7 and case.matches(_AMIDE_HYDRATE, leaving.loser)
    return _AMIDE_HYDROLYSIS if is_hydrolysis else _ANION


def _push_of_bond(case: Case, origin: Shift, electrofuge: int, leaving: Shift) -> Push:
    if case.is_metal(electrofuge):
        return _push_of_anion(case, leaving)
    if case.element(electrofuge) != 1:
        return _STRONG_ELIMINATION if case.element(origin.pivot) == 6 else _ANION
    acid = case.tables.acids.at(case.before, origin.pivot)
    if acid and acid.value < _ACIDIC:
        return _STRONG_ELIMINATION if case.element(origin.pivot) == 6 else _push_of_anion(case, leaving)
    taking = case.flow.previous(origin)
    base = taking and case.tables.acids.at(case.after, taking.pivot)
    return _STRONG_ELIMINATION if base and base.value >= _STRONG_BASE else _ELIMINATION


def _push_at_heteroatom(case: Case, arriving: Shift | None, centre: int) -> Push | None:
    if case.matches_after("N#N", centre):
        return None
    origin = arriving and case.flow.origin(arriving)
    if case.element(centre) in _LOSES_GROUPS_TO_ANIONS:
        hypervalent = case.charge(centre) < 0 or case.before.GetAtomWithIdx(centre).GetTotalDegree() > 4
        if hypervalent or (
            origin and _is_anionic(case, origin.pivot) and case.element(origin.pivot) in (1, 6, 7, 8, 9)
        ):
            return None
    if origin and case.is_metal(origin.pivot):
        return None
    if origin and case.element(origin.pivot) == 6 and _is_anionic(case, origin.pivot):
        return None  # one carbanion for another, as in halogen–metal exchange
    return _AT_HETEROATOM


def _rivals(case: Case, centre: int) -> Iterator[tuple[float, int]]:
    """The other groups that a tetrahedral carbon could lose, each after the pKa of its conjugate acid."""
    if case.element(centre) == 6 and case.before.GetAtomWithIdx(centre).GetTotalDegree() == 4:
        moving = {shift.pivot for shift in case.flow.shifts}
        for rival in set(case.neighbours(centre)) - moving:
            could_leave = case.element(rival) not in (1, 6) and case.charge(rival) >= 0
            if could_leave and (acid := case.group_basicity(rival, centre)):
                yield acid.value, rival
