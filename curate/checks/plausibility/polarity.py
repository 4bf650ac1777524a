"""Bonds that give up their pair the wrong way, or with nothing to make them."""

from collections.abc import Iterator

from ...molecules.electrons import electronegativity, shell_electrons
from ...molecules.smiles import same_molecule
from ...steps.flow import Shift
from .case import ABSURD, UNLIKELY, UNUSUAL, Case, Doubt

_ELECTRONEGATIVE = {7, 8, 9, 16, 17, 35, 53}
_NEVER_TAKES_PAIR = {3, 5, 11, 12, 13, 14, 19, 20, 30}  # Li to Zn: unlike Pd or Hg, carbon cannot reduce them
_DONOR = "[#7X3+0,#8X2+0,#16X2+0,-,$(*[-])]"
_PUSHED_CATION = f"[$(*~{_DONOR}),$(*~*=,:*{_DONOR}),$(*~*=,:*~*=,:*{_DONOR})]"
_EAGER_ELECTROPHILE = "[$([CX2](=*)=*),$(C=C(C#N)C#N),$(C1=CC(=O)[#6]=,:[#6]C1=O),$(C1C(=O)[#6]=,:[#6]C(=O)C=1)]"


def unpushed_pairs(case: Case) -> Iterator[Doubt]:
    """A bond that gives up its pair with nothing to take its place, which leaves one end short of electrons."""
    for shift in case.flow.shifts:
        loser = shift.loser
        if loser is None or case.flow.previous(shift) or shell_electrons(case.after.GetAtomWithIdx(loser)) >= 8:
            continue
        chain = [shift, *case.flow.downstream(shift)]
        drawn_by_cation = chain[-1].gainer is not None or case.charge(chain[-1].pivot) > 0
        if case.element(loser) in _ELECTRONEGATIVE:
            if not drawn_by_cation or (shift.makes and case.element(loser) in (7, 8, 9)):
                yield from _against_polarity(case, shift, loser)
        elif case.element(loser) == 6 and case.charge_after(loser) > 0 and not drawn_by_cation:
            yield from _weak_nucleophile(case, chain, loser)


def reduced_metals(case: Case) -> Iterator[Doubt]:
    """An organometallic reagent or a hydride that reacts as if its carbon or hydrogen were the positive end."""
    for loser, metal, gainer, breaks, _ in case.flow.shifts:
        if loser is not None and breaks and gainer is None and case.element(metal) in _NEVER_TAKES_PAIR:
            ours, theirs = (electronegativity(case.element(index)) for index in (loser, metal))
            if ours > theirs:
                message = (
                    f"The bond {case.name(loser)}–{case.name(metal)} breaks against its polarity: its pair belongs"
                    f" with {case.name(loser)} (electronegativity {ours:g}, against {theirs:g})."
                )
                yield Doubt("wrong-polarity", ABSURD, message, (loser, metal))


def _against_polarity(case: Case, shift: Shift, loser: int) -> Iterator[Doubt]:
    ours, theirs = (electronegativity(case.element(index)) for index in (loser, shift.pivot))
    if ours > theirs or (ours == theirs and shift.breaks and case.element(loser) != 7):
        message = (
            f"The bond {case.name(loser)}–{case.name(shift.pivot)} breaks against its polarity: {case.name(loser)}"
            f" (electronegativity {ours:g}, against {theirs:g}) gives up the pair and is left without an octet."
        )
        yield Doubt("wrong-polarity", ABSURD, message, (loser, shift.pivot))


def _weak_nucleophile(case: Case, chain: list[Shift], cation: int) -> Iterator[Doubt]:
    """A plain C=C, C–C or C–H bond, against a neutral carbon electrophile."""
    attack = next((shift for shift in reversed(chain) if shift.makes), None)
    if not attack or attack.gainer is None or case.element(attack.gainer) != 6:
        return
    if same_molecule(case.before, cation, attack.gainer) or case.matches_after(_PUSHED_CATION, cation):
        return
    if any(case.charge(n) > 0 for shift in case.flow.downstream(attack) for n in case.neighbours(shift.pivot)):
        return
    known = case.matches(_EAGER_ELECTROPHILE, attack.gainer)
    message = (
        f"The bond at {case.name(attack.pivot)} is too weak a nucleophile for the neutral {case.name(attack.gainer)}:"
        " it would leave a carbocation beside an anion. An acid must activate the electrophile first."
    )
    yield Doubt("weak-nucleophile", UNUSUAL if known else UNLIKELY, message, (cation, attack.pivot, attack.gainer))
