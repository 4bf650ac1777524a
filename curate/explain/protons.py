"""Proton transfers, by the acids and bases that are really in the flask."""

from collections.abc import Iterator
from typing import NamedTuple

from rdkit import Chem

from ..molecules.electrons import NON_METALS, free_electrons
from ..molecules.smiles import smarts
from ..steps.engine import push
from ..steps.paths import ElectronPath
from .conjugation import alternating, sources
from .flask import DoesNotRunError, Flask, Portion
from .pushing import push_paths
from .species import Species
from .strengths import Role, pka_at, sites

# How far uphill, in pKa units, a transfer may go.
_DRIVEN = 10  # if the next step drains the equilibrium, as when carbonate deprotonates an amide
_ACID_CATALYSED = 12  # as when acetic acid protonates a ketone
_FREE = 3  # if nothing does

_FURTHER_EQUIVALENT = 2  # what is there is preferred to more of something this much stronger
_SHUTTLE = 8.0  # if it is one of the two that move a proton within a molecule

_SUBSTRATE = 6  # a substrate is spent as an acid or base only if it is this much stronger
_UNUSUAL = 9  # an ether or a ketone holds a proton only in passing, and carbon gives one up slowly
_LARGEST_REAGENT = 12  # skeleton atoms
_AMINE = "[NX3;!$(N[!$([CX4]);!#1;!N])]"

# What a chemist would have used, by the pKa that it must reach.
_POTASH = "O=C([O-])[O-].[K+].[K+]"
_IMPLIED_BASES = ((6, "CCN(CC)CC"), (13, _POTASH), (19, "[H-].[Na+]"), (40, "CC(C)[N-]C(C)C.[Li+]"))
_IMPLIED_ACID = "Cl"
_WATER, _HYDROXIDE, _HYDRONIUM, _CARBONATE = "O", "[OH-]", "[OH3+]", "O=C([O-])[O-]"  # for the work-up
_WATER_PKA, _BASIC = 16, 9
_STRONG_ACID, _STRONG_BASE = 1, 15


class Partner(NamedTuple):
    """An acid or a base: an atom among the reacting ones, or one of a molecule that has yet to react."""

    merit: float
    pka: float
    atom: int
    kind: Species | None = None


class Protons:
    def __init__(self, flask: Flask) -> None:
        self.flask = flask
        self.busy = set[int]()  # atoms that the template has yet to use, whose molecules are left alone
        self.substrates = set[Species]()  # of which no more is to be had
        self._is_acidified = False

    def atom(self, index: int) -> Chem.Atom:
        return self.flask.mol.GetAtomWithIdx(index)

    def pka(self, index: int, role: Role) -> float:
        return pka_at(self.flask.mol, index, role)

    def best(self, role: Role, beside: int) -> Partner | None:
        return max(self._partners(role, beside), key=lambda partner: partner.merit, default=None)

    def _partners(self, role: Role, beside: int) -> Iterator[Partner]:
        flask, sign = self.flask, 1 if role == "base" else -1
        possible = set(sites(flask.mol, role))
        for members in Chem.GetMolFrags(flask.mol):
            if beside in members:
                continue
            is_busy = not self.busy.isdisjoint(members)
            for index in sorted(possible.intersection(members) - self.busy):
                if not is_busy or sign * self.atom(index).GetFormalCharge() < 0:
                    pka = self.pka(index, role)
                    yield Partner(_merit(self.atom(index), sign, pka, is_idle=False), pka, index)
        spare = {p.kind for p in flask.portions if p.reacts is None and not p.reserved}
        for kind in dict.fromkeys(p.kind for p in flask.portions if p.enters is not None or self._in_workup):
            if kind in spare or (self._is_plentiful(kind) and not self._is_quenched(kind)):
                cost = _SUBSTRATE if kind.size > _LARGEST_REAGENT or kind in self.substrates else 0
                yield from _partners_in(kind, role, cost + (0 if kind in spare else _FURTHER_EQUIVALENT))

    def _is_plentiful(self, kind: Species) -> bool:
        return kind not in self.substrates and kind.size <= _LARGEST_REAGENT

    def _is_quenched(self, kind: Species) -> bool:
        """Water ends the strongest bases, and an acid work-up the strong ones."""
        return self._in_workup and kind.basicity >= (_STRONG_BASE if self._is_acidified else _WATER_PKA + 1)

    def _more_amine(self) -> Partner | None:
        """Where the flask has no base, the amine is used in excess."""
        amines = (kind for kind in self.substrates if kind.size <= _LARGEST_REAGENT and kind.matches(_AMINE))
        return max((partner for kind in amines for partner in _partners_in(kind, "base", 0)), default=None)

    @property
    def _in_workup(self) -> bool:
        return self.flask.workup_from is not None

    def engage(self, partner: Partner) -> int:
        return self.flask.atom(self.flask.portion_of(partner.kind), partner.atom) if partner.kind else partner.atom

    def _implied(self, salt: str, role: Role) -> Partner:
        first = self.flask.supply(salt)
        strengths = first.bases if role == "base" else first.acids
        index = max(strengths, key=lambda index: strengths[index] if role == "base" else -strengths[index])
        return Partner(0, strengths[index], index, first)

    def base_for(self, index: int, pka: float) -> Partner:
        """One that is strong enough, added if need be."""
        base = self.best("base", index)
        if not self._in_workup and (not base or base.pka < pka - _FREE) and (amine := self._more_amine()):
            base = amine if not base or amine.pka > base.pka else base
        if base and base.pka >= pka - (_FREE if self._in_workup else _DRIVEN):
            return base
        if self._in_workup:
            return self._implied(_WATER if pka <= 0 else _CARBONATE if pka <= _BASIC + _FREE else _HYDROXIDE, "base")
        idle = (p.kind for p in self.flask.portions if p.enters == 0 and p.reacts is None and not p.reserved)
        if pka <= _BASIC + _DRIVEN and pka > _IMPLIED_BASES[0][0] and any(k.acidity <= _WATER_PKA for k in idle):
            return self._implied(_POTASH, "base")  # a protic solvent would quench anything stronger
        for reach, salt in _IMPLIED_BASES:
            if pka <= reach:
                return self._implied(salt, "base")
        raise DoesNotRunError("No base is strong enough.")

    def acid_for(self, index: int, pka: float) -> Partner:
        acid = self.best("acid", index)
        if acid and acid.pka <= pka + (_FREE if self._in_workup else _ACID_CATALYSED):
            return acid
        base = None if self._in_workup else self.best("base", index)
        if pka >= _WATER_PKA - _FREE or (base and base.pka >= _BASIC):
            return acid if acid and acid.pka <= _WATER_PKA else self._implied(_WATER, "acid")
        return self._implied(_HYDRONIUM if self._in_workup else _IMPLIED_ACID, "acid")

    def _take(self, base: Partner, carrier: int, to: int) -> int:
        if self._in_workup and base.pka >= _BASIC:
            self._use_up("acid", base, carrier)
        atom = self.engage(base)
        tail = ["~", to] if to != carrier else ["~"] if self.atom(carrier).GetAtomicNum() == 6 else []
        push_paths(self.flask, [["~", atom, "+", self.flask.hydrogen_on(carrier), "-", carrier, *tail]])
        return atom

    def _give(self, acid: Partner, index: int) -> int:
        if self._in_workup and acid.pka <= _STRONG_ACID:
            self._use_up("base", acid, index)
            self._is_acidified = True
        atom = self.engage(acid)
        tail = ["~"] if self.atom(atom).GetAtomicNum() == 6 else []
        push_paths(self.flask, [["~", index, "+", self.flask.hydrogen_on(atom), "-", atom, *tail]])
        return atom

    def _use_up(self, role: Role, quench: Partner, beside: int) -> None:
        """A work-up first spends what is left of a strong acid or base."""
        while quench.kind:
            left = (partner for partner in self._partners(role, beside) if self._is_present(partner))
            strong = (p for p in left if (p.pka <= _STRONG_ACID if role == "acid" else p.pka >= _STRONG_BASE))
            if not (found := next(strong, None)):
                return
            ends = [self.engage(found), self.engage(quench)]
            base, acid = ends if role == "base" else ends[::-1]
            push_paths(self.flask, [["~", base, "+", self.flask.hydrogen_on(acid), "-", acid]])

    def _is_present(self, partner: Partner) -> bool:
        idle = (p for p in self.flask.portions if p.reacts is None and p.enters is not None and not p.reserved)
        return not partner.kind or any(portion.kind == partner.kind for portion in idle)

    def quench(self, acid: Portion) -> None:
        """A strong acid, as of a hydrochloride, meets the flask's base before anything else happens."""
        carrier = self.flask.atom(acid, min(acid.kind.acids, key=acid.kind.acids.__getitem__))
        self._take(self.base_for(carrier, acid.kind.acidity), carrier, carrier)
        self.substrates.add(acid.kind)

    def _carrier(self, index: int) -> int | None:
        """Where the atom's proton is: on it, or across a conjugated system, as in an imidazole."""
        if self.atom(index).GetTotalNumHs(includeNeighbors=True):
            return index
        for path in alternating(self.flask.mol, index, True, ()):
            far = self.atom(path[-1])
            if len(path) % 2 and far.GetAtomicNum() != 6 and far.GetTotalNumHs(includeNeighbors=True):
                return path[-1]
        return None

    def _is_anion(self, index: int) -> bool:
        atom = self.atom(index)
        on_metal = atom.GetAtomicNum() == 6 and any(n.GetAtomicNum() not in NON_METALS for n in atom.GetNeighbors())
        if atom.GetFormalCharge() < 0 or on_metal:
            return True
        ends = (path[-1] for path in alternating(self.flask.mol, index, True, ()) if len(path) == 3)
        return any(self.atom(end).GetFormalCharge() < 0 for end in ends)

    def deprotonate(self, index: int) -> None:
        if not self._is_anion(index):
            self._force_off(index)

    def _force_off(self, index: int) -> None:
        if (carrier := self._carrier(index)) is None:
            raise DoesNotRunError("There is no proton to take.")
        self._take(self.base_for(carrier, self.pka(carrier, "acid")), carrier, index)

    def basify(self, index: int) -> None:
        """Deprotonate, but only if a base that is there will do it unaided, or the atom cannot attack otherwise."""
        if self.atom(index).GetFormalCharge() < 0 or (carrier := self._carrier(index)) is None:
            return
        base = self.best("base", carrier)
        if base and base.pka >= self.pka(carrier, "acid") - _FREE and not self._is_anion(index):
            self._take(base, carrier, index)
        elif carrier == index and self._starts_without_lone_pair(index):
            self._force_off(index)

    def _starts_without_lone_pair(self, index: int) -> bool:
        """As an ammonium salt does, and a pyrrole, whose pair is part of the ring."""
        atom = self.atom(index)
        is_as_recorded = all(index not in move.atoms() for move in self.flask.moves)
        return is_as_recorded and (atom.GetIsAromatic() or atom.GetFormalCharge() > 0)

    def activate(self, index: int) -> None:
        """Make a nucleophile. Amines, phosphines, sulfides and pyridines are that as they are."""
        atom = self.atom(index)
        if atom.GetFormalCharge() > 0:
            self._force_off(index)
        self.basify(index)
        if not self._is_anion(index) and not self._attacks_when_neutral(index):
            self._force_off(index)

    def _attacks_when_neutral(self, index: int) -> bool:
        atom = self.atom(index)
        if atom.GetAtomicNum() == 6:
            return False
        if not atom.GetTotalNumHs(includeNeighbors=True):
            return free_electrons(atom) >= 2
        acylated = any(n.GetAtomicNum() > 7 or _is_acyl(n) for n in atom.GetNeighbors() if n.GetAtomicNum() != 8)
        return atom.GetAtomicNum() == 7 and not atom.GetIsAromatic() and not acylated

    def protonate(self, index: int) -> None:
        if self.atom(index).GetFormalCharge() <= 0:
            self._give(self.acid_for(index, self._basicity(index)), index)

    def _basicity(self, index: int) -> float:
        """An enolate's carbon is as basic as the carbanion."""
        mol = self.flask.mol
        for path in sources(mol, index, True, ())[:1]:
            if len(path) % 2 and len(path) > 1:
                mol = push(mol, ElectronPath(path, breaks_first=False).arrows())
        return pka_at(mol, index, "base")

    def acidify(self, index: int) -> None:
        """Protonate, but only if an acid that is there can."""
        acid = self.best("acid", index)
        can_take = self.atom(index).GetFormalCharge() <= 0 and free_electrons(self.atom(index)) >= 2
        if acid and can_take and acid.pka <= self._basicity(index) + _DRIVEN:
            self._give(acid, index)

    def neutralise(self, index: int, by_solvent: bool = False) -> None:
        """An ion that the template has finished with is left as it is, unless the flask would change it unaided."""
        needed = index in self.busy or self._in_workup
        if self.atom(index).GetFormalCharge() > 0:
            if (carrier := self._carrier(index)) is not None:
                base, pka = self.best("base", carrier), self.pka(carrier, "acid")
                if needed or (base and base.pka >= pka - _FREE):
                    self._take(self.base_for(carrier, pka), carrier, index)
        elif self._is_anion(index):
            acid, pka = self.best("acid", index), self._basicity(index)
            if needed or (acid and (acid.pka < pka or (by_solvent and acid.kind and acid.pka == pka))):
                self._give(self.acid_for(index, pka), self._keto_end(index))

    def _keto_end(self, index: int) -> int:
        """An imidate takes its proton on nitrogen."""
        found = self.flask.mol.GetSubstructMatches(smarts("[O-]C=N"))
        return next((nitrogen for oxygen, _, nitrogen in found if oxygen == index), index)

    def shift(self, donor: int, acceptor: int) -> None:
        """By way of an acid or base if the flask has one that suits both transfers, and otherwise directly."""
        if not self.atom(donor).GetTotalNumHs(includeNeighbors=True) or self._was_anion(donor, acceptor):
            self.neutralise(donor)
            self.neutralise(acceptor)
            return
        gives, takes = self.pka(donor, "acid"), self._basicity(acceptor)
        routes = [(_SHUTTLE, "direct", Partner(0, 0, donor))]
        routes += [(max(gives - base.pka, base.pka - takes), "base", base) for base in self._shuttles("base", donor)]
        if self._is_anion(acceptor) or not self.atom(donor).GetFormalCharge():
            routes += [
                (max(acid.pka - takes, gives - acid.pka), "acid", acid) for acid in self._shuttles("acid", donor)
            ]
        _, route, shuttle = min(routes, key=lambda route: route[0])
        if route == "base":
            self._give(Partner(0, shuttle.pka, self._take(shuttle, donor, donor)), acceptor)
        elif route == "acid":
            self._take(Partner(0, shuttle.pka, self._give(shuttle, acceptor)), donor, donor)
        else:
            push_paths(self.flask, [["~", acceptor, "+", self.flask.hydrogen_on(donor), "-", donor]])

    def _shuttles(self, role: Role, beside: int) -> list[Partner]:
        """Those that chemists would draw: not a ketone as a base or as an acid."""
        sign = 1 if role == "base" else -1
        usual = [partner for partner in self._partners(role, beside) if partner.merit > sign * partner.pka - _SUBSTRATE]
        if role == "acid" and any(partner.pka <= _STRONG_ACID for partner in usual):
            return [partner for partner in usual if partner.pka < _STRONG_BASE]  # no alkoxide forms in strong acid
        if role == "base" and any(partner.pka >= _BASIC for partner in usual):
            return [partner for partner in usual if partner.pka > _STRONG_ACID]  # nor hydronium in base
        return usual

    def _was_anion(self, donor: int, acceptor: int) -> bool:
        """A nucleophile that attacked as an anion has no proton to spare."""
        return not self.atom(donor).GetFormalCharge() and self.atom(acceptor).GetFormalCharge() < 0

    def tautomerise(self, donor: int, acceptor: int) -> None:
        """Move a proton across a conjugated system, as from an enol's oxygen to its carbon."""
        base, acid = self.best("base", donor), self.best("acid", acceptor)
        off = self.pka(donor, "acid") - base.pka if base else float("inf")
        on = acid.pka - self._basicity(acceptor) if acid else float("inf")
        if acid and on < min(off, _DRIVEN + 1) and self.atom(donor).GetAtomicNum() == 6:
            self._take(Partner(0, acid.pka, self._give(acid, acceptor)), donor, acceptor)
        elif acid and on < min(off, _DRIVEN):
            shuttle = self.engage(acid)
            push_paths(self.flask, [[donor, "~", acceptor, "+", self.flask.hydrogen_on(shuttle), "-", shuttle]])
            self._take(Partner(0, 0, shuttle), donor, donor)
        else:
            shuttle = self._take(base if base and off <= 2 * _DRIVEN else self._implied(_WATER, "base"), donor, donor)
            self._give(Partner(0, 0, shuttle), acceptor)


def _partners_in(kind: Species, role: Role, cost: float) -> Iterator[Partner]:
    sign = 1 if role == "base" else -1
    for index, pka in (kind.bases if role == "base" else kind.acids).items():
        yield Partner(_merit(kind.mol.GetAtomWithIdx(index), sign, pka, is_idle=True) - cost, pka, index, kind)


def _merit(atom: Chem.Atom, sign: int, pka: float, is_idle: bool) -> float:
    """Its strength, but less for a carbon acid, and for a weak neutral base that is neither water nor the solvent."""
    if sign < 0:
        return -pka - (_UNUSUAL if atom.GetAtomicNum() == 6 else 0)
    hydrogens = atom.GetTotalNumHs(includeNeighbors=True)
    is_usual = pka > 0 or atom.GetFormalCharge() or hydrogens == 2 or (hydrogens and is_idle)
    return pka - (0 if is_usual else _UNUSUAL)


def _is_acyl(atom: Chem.Atom) -> bool:
    doubled = (bond.GetOtherAtom(atom) for bond in atom.GetBonds() if bond.GetBondTypeAsDouble() == 2)
    return any(other.GetAtomicNum() in (8, 16) for other in doubled)
