"""Choosing the acid or base for a proton transfer: from the flask if it has one, else the one a chemist would add."""

from collections.abc import Iterator
from typing import NamedTuple

from rdkit import Chem

from ..molecules.elements import CARBON
from .flask import DoesNotRunError, Flask
from .species import Species
from .strengths import (
    ACID_CATALYSED,
    BASIC,
    DRIVEN,
    FREE,
    STRONG_ACID,
    STRONG_BASE,
    WATER_PKA,
    AcidOrBase,
    pka_at,
    sites,
)

# By how many pKa units a partner must be stronger than an ordinary one that is there, to be chosen instead.
_FURTHER_EQUIVALENT = 2
_SUBSTRATE = 6
_UNUSUAL = 9  # an ether or a ketone holds a proton only in passing, and carbon gives one up slowly

_LARGEST_REAGENT = 12  # skeleton atoms
_AMINE = "[NX3;!$(N[!$([CX4]);!#1;!N])]"

WATER = "O"
_HYDROXIDE, _HYDRONIUM, _CARBONATE = "[OH-]", "[OH3+]", "O=C([O-])[O-]"  # for the work-up
_USUAL_ACID = "Cl"
# The usual base for an acid of up to this pKa. A protic solvent would quench hydride, so carbonate serves there.
_POTASH, _LDA = "O=C([O-])[O-].[K+].[K+]", "CC(C)[N-]C(C)C.[Li+]"
_USUAL_BASES = ((6, "CCN(CC)CC"), (13, _POTASH), (19, "[H-].[Na+]"), (40, _LDA))
_USUAL_BASES_IN_PROTIC = ((6, "CCN(CC)CC"), (19, _POTASH), (40, _LDA))


class Partner(NamedTuple):
    """An acid or a base: an atom among the reacting ones, or one of a molecule that has yet to react."""

    atom: int
    pka: float
    kind: Species | None = None
    handicap: float = 0


class Partners:
    def __init__(self, flask: Flask) -> None:
        self._flask = flask
        self.busy = set[int]()  # atoms that the template has yet to use, whose molecules are left alone
        self.scarce = set[Species]()  # of which there is no further equivalent
        self.is_acidified = False

    def all(self, role: AcidOrBase, beside: int) -> Iterator[Partner]:
        """Apart from the molecule that has the atom `beside`."""
        flask, sign = self._flask, 1 if role == "base" else -1
        possible = set(sites(flask.mol, role)) - self.busy
        for members in Chem.GetMolFrags(flask.mol):
            if beside in members:
                continue
            for index in sorted(possible.intersection(members)):
                atom = flask.mol.GetAtomWithIdx(index)
                if self.busy.isdisjoint(members) or sign * atom.GetFormalCharge() < 0:
                    pka = pka_at(flask.mol, index, role)
                    yield Partner(index, pka, handicap=_handicap(atom, role, pka, is_idle=False))
        spare = {portion.kind for portion in flask.portions if portion.is_spare}
        for kind in dict.fromkeys(p.kind for p in flask.portions if p.enters is not None or flask.in_workup):
            is_substrate = kind in self.scarce or kind.size > _LARGEST_REAGENT
            if kind in spare:
                yield from _partners_in(kind, role, _SUBSTRATE if is_substrate else 0)
            elif not is_substrate and not self._is_quenched(kind):
                yield from _partners_in(kind, role, _FURTHER_EQUIVALENT)

    def _is_quenched(self, kind: Species) -> bool:
        """Water ends the strongest bases, and an acid work-up the strong ones."""
        return self._flask.in_workup and kind.basicity >= (STRONG_BASE if self.is_acidified else WATER_PKA + 1)

    def best(self, role: AcidOrBase, beside: int) -> Partner | None:
        sign = 1 if role == "base" else -1
        return max(self.all(role, beside), key=lambda partner: sign * partner.pka - partner.handicap, default=None)

    def shuttles(self, role: AcidOrBase, beside: int) -> list[Partner]:
        """Those that a chemist would draw carrying a proton from one end of a molecule to the other."""
        usual = [partner for partner in self.all(role, beside) if partner.handicap < _SUBSTRATE]
        if role == "acid" and any(partner.pka <= STRONG_ACID for partner in usual):
            return [partner for partner in usual if partner.pka < STRONG_BASE]  # no alkoxide forms in strong acid
        if role == "base" and any(partner.pka >= BASIC for partner in usual):
            return [partner for partner in usual if partner.pka > STRONG_ACID]  # nor hydronium in base
        return usual

    def strong_leftover(self, role: AcidOrBase, beside: int) -> Partner | None:
        """A strong acid or base that is in the flask now."""
        idle = {portion.kind for portion in self._flask.portions if portion.is_spare and portion.enters is not None}
        for partner in self.all(role, beside):
            is_strong = partner.pka <= STRONG_ACID if role == "acid" else partner.pka >= STRONG_BASE
            if is_strong and (not partner.kind or partner.kind in idle):
                return partner
        return None

    def base_for(self, index: int, pka: float) -> Partner:
        """One that is strong enough, added if need be."""
        base = self.best("base", index)
        if self._flask.in_workup:
            if base and base.pka >= pka - FREE:
                return base
            return self.added(WATER if pka <= 0 else _CARBONATE if pka <= BASIC + FREE else _HYDROXIDE, "base")
        if not base or base.pka < pka - FREE:
            base = max(filter(None, [base, *self._excess_amines()]), key=lambda partner: partner.pka, default=None)
        if base and base.pka >= pka - DRIVEN:
            return base
        is_protic = any(p.enters == 0 and p.is_spare and p.kind.acidity <= WATER_PKA for p in self._flask.portions)
        usual_bases = _USUAL_BASES_IN_PROTIC if is_protic else _USUAL_BASES
        for reach, salt in usual_bases:
            if pka <= reach:
                return self.added(salt, "base")
        raise DoesNotRunError("No base is strong enough.")

    def _excess_amines(self) -> Iterator[Partner]:
        """Where the flask has no base, a small amine that reacts is used in excess."""
        for kind in sorted(self.scarce, key=lambda kind: kind.smiles):
            if kind.size <= _LARGEST_REAGENT and kind.matches(_AMINE):
                yield from _partners_in(kind, "base", 0)

    def acid_for(self, index: int, pka: float) -> Partner:
        """One that is strong enough, added if need be. In a basic flask the solvent must do."""
        in_workup, acid = self._flask.in_workup, self.best("acid", index)
        if acid and acid.pka <= pka + (FREE if in_workup else ACID_CATALYSED):
            return acid
        base = None if in_workup else self.best("base", index)
        if pka >= WATER_PKA - FREE or (base and base.pka >= BASIC):
            return acid if acid and acid.pka <= WATER_PKA else self.added(WATER, "acid")
        return self.added(_HYDRONIUM if in_workup else _USUAL_ACID, "acid")

    def added(self, salt: str, role: AcidOrBase) -> Partner:
        strongest = max if role == "base" else min
        return strongest(_partners_in(self._flask.supply(salt), role, 0), key=lambda partner: partner.pka)

    def engage(self, partner: Partner) -> int:
        """Its index among the reacting atoms, which it joins if it has not."""
        return self._flask.atom(self._flask.portion_of(partner.kind), partner.atom) if partner.kind else partner.atom


def _partners_in(kind: Species, role: AcidOrBase, handicap: float) -> Iterator[Partner]:
    for index, pka in (kind.bases if role == "base" else kind.acids).items():
        yield Partner(index, pka, kind, handicap + _handicap(kind.mol.GetAtomWithIdx(index), role, pka, is_idle=True))


def _handicap(atom: Chem.Atom, role: AcidOrBase, pka: float, is_idle: bool) -> float:
    """For a carbon acid, and for a weak neutral base that is neither water nor a protic solvent."""
    if role == "acid":
        return _UNUSUAL if atom.GetAtomicNum() == CARBON else 0
    hydrogens = atom.GetTotalNumHs(includeNeighbors=True)
    is_usual = pka > 0 or atom.GetFormalCharge() or hydrogens == 2 or (hydrogens and is_idle)
    return 0 if is_usual else _UNUSUAL
