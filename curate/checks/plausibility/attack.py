"""Nucleophiles at sites that cannot take them."""

from collections.abc import Iterator

from rdkit import Chem

from ...molecules.smiles import same_molecule
from ...steps.flow import Shift
from .case import ABSURD, UNLIKELY, UNUSUAL, WARNING_PENALTY, Case, Doubt, graded

# By the pKa of the carbanion that an addition leaves. Enolates and sulfoxide anions are below the limit.
_STABLE_CARBANION, _CARBANION_LIMIT = 26, 36
_CONJUGATED_CARBANION = 44
_STRONG_NUCLEOPHILE = 34
_NEIGHBOURING_GROUP = 0.2
_ENDOCYCLIC_REACH = 7  # atoms in the ring
_HALOGENS = {17, 35, 53}  # fluoride does add
_PLAIN_CARBONYL = "[CX3;!$(*[F,Cl,Br,I,S,n,+]);!$(*O[!#6;!#1]);!$(*O[#6X3])]=[OX1+0]"  # with no group to trade
_QUINONE_CARBON = "C1(=O)[#6]=,:[#6]C(=O)[#6]=,:[#6]1"
_BESIDE_ACCEPTOR = "[#6;$(*[$(C=O),$(C#N),$([N+]=O),$(S=O)])]"
_STRAINED_PI = "[#6;$([X2;r5,r6,r7,r8]),$([X3;r3]=[r3])]"


def unreactive_sites(case: Case) -> Iterator[Doubt]:
    """Substitution in one step, where the back of the bond cannot be reached."""
    for attack, centre, leaving in _attacks(case):
        if not leaving.breaks or case.element(centre) not in (6, 7) or case.is_metal(leaving.pivot):
            continue
        if _is_anionic_shift(case, attack, centre, leaving):
            message = (
                "A 1,2-shift to a carbanion is a ring of 4 electrons, and thermally forbidden: it goes by radicals."
            )
            yield Doubt("forbidden-pericyclic", UNLIKELY, message, (attack.pivot, centre, leaving.pivot))
        if leaving.makes and leaving.gainer in (attack.pivot, attack.loser):  # an insertion, from the front
            continue
        if case.findings_only and case.tables.sites.highest_at(case.before, centre) < WARNING_PENALTY:
            continue
        site = case.tables.sites.at(case.before, centre)
        if not site:
            continue
        penalty = site.value
        if set(case.neighbours(centre)) & set(case.neighbours(attack.pivot)):  # a 1,2-shift, or a neighbour's help
            penalty = min(penalty, _NEIGHBOURING_GROUP)
        elif case.smallest_ring(centre, leaving.pivot) == 3:  # the bond is already bent and stretched
            penalty = 0 if case.charge(leaving.pivot) > 0 else min(penalty, UNUSUAL)
        elif _is_endocyclic(case, attack.pivot, centre, leaving.pivot):
            penalty = max(penalty, UNUSUAL)
        message = f"{case.name(attack.pivot)} cannot displace a group from {case.name(centre)}: it is {site.name}."
        yield Doubt("unreactive-site", penalty, message, (attack.pivot, centre, leaving.pivot))


def _is_anionic_shift(case: Case, attack: Shift, centre: int, leaving: Shift) -> bool:
    from_carbanion = attack.loser is None and case.element(attack.pivot) == 6 and case.charge(attack.pivot) < 0
    stays = leaving.gainer is None and leaving.pivot in case.neighbours(attack.pivot)
    return from_carbanion and stays and not case.light and case.matches("[CX4]", centre)


def _is_endocyclic(case: Case, nucleophile: int, centre: int, group: int) -> bool:
    """The nucleophile hangs from the leaving group, on a chain too short to reach round behind the centre."""
    chain = Chem.GetShortestPath(case.before, centre, nucleophile)
    return len(chain) <= _ENDOCYCLIC_REACH and chain[1:2] == (group,)


def unactivated_additions(case: Case) -> Iterator[Doubt]:
    """Addition to a π bond whose pair has nowhere good to go."""
    for attack, centre, displaced in _attacks(case):
        if case.element(attack.pivot) in _HALOGENS and not displaced.breaks and displaced.gainer is None:
            yield from _halide_at_carbonyl(case, attack, centre, displaced.pivot)
        if displaced.breaks or displaced.makes or case.element(displaced.pivot) != 6:
            continue
        end = case.flow.resting_place(displaced)
        if not end:
            continue
        if case.element(centre) in (7, 8):
            yield _at_heteroatom(case, attack, centre, displaced.pivot)
        elif case.element(centre) == 6 and end.gainer is None and case.element(end.pivot) == 6:
            yield from _to_carbanion(case, attack, centre, end.pivot)


def _attacks(case: Case) -> Iterator[tuple[Shift, int, Shift]]:
    """Each new σ bond from a non-metal, the atom that it reaches, and the pair that makes way."""
    for attack in case.flow.shifts:
        displaced = case.flow.following(attack)
        if attack.makes and attack.gainer is not None and displaced and not case.is_metal(attack.pivot):
            yield attack, attack.gainer, displaced


def _halide_at_carbonyl(case: Case, attack: Shift, centre: int, oxygen: int) -> Iterator[Doubt]:
    if attack.loser is not None or case.element(oxygen) != 8 or not case.matches(_PLAIN_CARBONYL, centre):
        return
    halide, alkoxide = case.basicity(case.before, attack.pivot), case.basicity(case.after, oxygen)
    if halide and alkoxide:
        message = (
            f"{case.name(attack.pivot)}, from {halide.name} (pKa {halide.value:g}), is too weak a nucleophile for this"
            f" carbonyl group: it would make the anion of {alkoxide.name} (pKa {alkoxide.value:g}), and leave again."
        )
        yield Doubt("weak-nucleophile", UNLIKELY, message, (attack.pivot, centre, oxygen))


def _at_heteroatom(case: Case, attack: Shift, centre: int, carbon: int) -> Doubt:
    # Phosphites and organometallics do add to the heteroatom of a quinone, α-dicarbonyl compound or α-imino ester.
    known = case.element(attack.pivot) in (6, 15) and case.matches(_BESIDE_ACCEPTOR, carbon)
    known = known or (case.element(attack.pivot) in (1, 6) and case.matches(_QUINONE_CARBON, carbon))  # as with DDQ
    known = known or (case.element(attack.pivot) == 15 and case.flow.shifts[-1].pivot != carbon)
    message = (
        f"{case.name(attack.pivot)} attacks {case.name(centre)}, the electron-rich end of the bond:"
        f" a nucleophile adds at {case.name(carbon)}."
    )
    return Doubt("wrong-polarity", UNUSUAL if known else ABSURD, message, (attack.pivot, centre, carbon))


def _to_carbanion(case: Case, attack: Shift, centre: int, carbanion: int) -> Iterator[Doubt]:
    if case.charge_after(carbanion) >= 0 or any(shift.pivot == carbanion and shift.makes for shift in case.flow.shifts):
        return
    acid = case.basicity(case.after, carbanion)
    if not acid or acid.value <= _STABLE_CARBANION or case.matches(_STRAINED_PI, centre):
        return
    penalty = graded(acid.value, _STABLE_CARBANION, _CARBANION_LIMIT)
    aromatic = case.before.GetAtomWithIdx(centre).GetIsAromatic()
    intramolecular = same_molecule(case.before, attack.pivot, centre)
    if _is_strong(case, attack) and (intramolecular or (acid.value <= _CONJUGATED_CARBANION and not aromatic)):
        penalty = min(penalty, UNUSUAL)
    anion = f"a carbanion at {case.name(carbanion)} whose conjugate acid, {acid.name}, has pKa {acid.value:g}"
    atoms = (attack.pivot, centre, carbanion)
    if not aromatic and case.matches(_BESIDE_ACCEPTOR, centre):
        message = (
            f"{case.name(attack.pivot)} adds at the α carbon of an acceptor, not the β carbon, and leaves {anion}."
        )
        yield Doubt("wrong-polarity", penalty, message, atoms)
    else:
        target = "arene" if aromatic else "π bond"
        message = f"Nothing activates this {target} for attack at {case.name(centre)}: the addition leaves {anion}."
        yield Doubt("unactivated-addition", penalty, message, atoms)


def _is_strong(case: Case, attack: Shift) -> bool:
    """An organolithium, a free carbanion or an amide."""
    if attack.loser is None:
        acid = case.basicity(case.before, attack.pivot)
    elif attack.breaks and case.element(attack.loser) in (3, 11, 19):
        acid = case.group_basicity(attack.pivot, attack.loser)
    else:
        return False
    return acid is not None and acid.value >= _STRONG_NUCLEOPHILE
