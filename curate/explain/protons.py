"""Proton transfers, by the acids and bases that are really in the flask."""

from contextlib import suppress

from rdkit import Chem

from ..molecules.electrons import NON_METALS, free_electrons
from ..molecules.elements import CARBON, NITROGEN, OXYGEN, SULFUR
from ..molecules.smiles import smarts
from ..steps.engine import ArrowError, push
from ..steps.paths import ElectronPath
from .conjugation import alternating, sources
from .flask import DoesNotRunError, Flask, Portion
from .partners import WATER, Partner, Partners
from .pushing import push_paths
from .strengths import BASIC, DRIVEN, FREE, STRONG_ACID, STRONG_BASE, AcidOrBase, pka_at

_SHUTTLE = 8.0  # pKa units uphill, past which a proton moves within a molecule directly


class Protons:
    """The verbs of the template language. Atoms are indices among the flask's reacting atoms."""

    def __init__(self, flask: Flask) -> None:
        self.flask = flask
        self.partners = Partners(flask)

    def atom(self, index: int) -> Chem.Atom:
        return self.flask.mol.GetAtomWithIdx(index)

    def pka(self, index: int, role: AcidOrBase) -> float:
        return pka_at(self.flask.mol, index, role)

    def _take(self, base: Partner, carrier: int, to: int) -> int:
        if self.flask.in_workup and base.pka >= BASIC:
            self._use_up("acid", base, carrier)
        atom = self.partners.engage(base)
        if base.pka > STRONG_BASE:
            atom = self._keto_end(atom)
        tail: list[int | str] = ["~", to] if to != carrier else self._onward(carrier)
        push_paths(self.flask, [["~", atom, "+", self.flask.hydrogen_on(carrier), "-", carrier, *tail]])
        return atom

    def _give(self, acid: Partner, index: int) -> int:
        if self.flask.in_workup and acid.pka <= STRONG_ACID:
            self._use_up("base", acid, index)
            self.partners.is_acidified = True
        atom = self.partners.engage(acid)
        push_paths(self.flask, [["~", index, "+", self.flask.hydrogen_on(atom), "-", atom, *self._onward(atom)]])
        return atom

    def _onward(self, carrier: int) -> list[int | str]:
        """A carbon that loses a proton passes the pair on to its best acceptor."""
        return ["~"] if self.atom(carrier).GetAtomicNum() == CARBON else []

    def _use_up(self, role: AcidOrBase, quench: Partner, beside: int) -> None:
        """A work-up first spends what is left of a strong acid or base."""
        while quench.kind and (left := self.partners.strong_leftover(role, beside)):
            ends = [self.partners.engage(left), self.partners.engage(quench)]
            base, acid = ends if role == "base" else ends[::-1]
            push_paths(self.flask, [["~", base, "+", self.flask.hydrogen_on(acid), "-", acid]])

    def quench(self, acid: Portion) -> None:
        """A strong acid, as of a hydrochloride, meets the flask's base before anything else happens."""
        carrier = self.flask.atom(acid, min(acid.kind.acids, key=acid.kind.acids.__getitem__))
        self._take(self.partners.base_for(carrier, acid.kind.acidity), carrier, carrier)
        self.partners.scarce.add(acid.kind)

    def _carrier(self, index: int) -> int | None:
        """Where the atom's proton is: on it, or across a conjugated system, as in an imidazole."""
        if self.atom(index).GetTotalNumHs(includeNeighbors=True):
            return index
        for path in alternating(self.flask.mol, index, True, ()):
            far = self.atom(path[-1])
            if len(path) % 2 and far.GetAtomicNum() != CARBON and far.GetTotalNumHs(includeNeighbors=True):
                return path[-1]
        return None

    def _is_anion(self, index: int) -> bool:
        atom = self.atom(index)
        on_metal = atom.GetAtomicNum() == CARBON and any(
            n.GetAtomicNum() not in NON_METALS for n in atom.GetNeighbors()
        )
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
        self._take(self.partners.base_for(carrier, self.pka(carrier, "acid")), carrier, index)

    def basify(self, index: int) -> None:
        """Deprotonate, but only if a base that is there will do it unaided, or the atom cannot attack otherwise."""
        if self.atom(index).GetFormalCharge() < 0 or (carrier := self._carrier(index)) is None:
            return
        base = self.partners.best("base", carrier)
        if base and base.pka >= self.pka(carrier, "acid") - FREE and not self._is_anion(index):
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
        if atom.GetAtomicNum() == CARBON:
            return False
        if not atom.GetTotalNumHs(includeNeighbors=True):
            return free_electrons(atom) >= 2
        acylated = any(
            n.GetAtomicNum() > NITROGEN or _is_acyl(n) for n in atom.GetNeighbors() if n.GetAtomicNum() != OXYGEN
        )
        return atom.GetAtomicNum() == NITROGEN and not atom.GetIsAromatic() and not acylated

    def protonate(self, index: int) -> None:
        if self.atom(index).GetFormalCharge() <= 0:
            self._give(self.partners.acid_for(index, self._basicity(index)), index)

    def _basicity(self, index: int) -> float:
        """An enolate's carbon is as basic as the carbanion."""
        mol = self.flask.mol
        for path in sources(mol, index, True, ())[:1]:
            if len(path) % 2 and len(path) > 1:
                with suppress(ArrowError):
                    mol = push(mol, ElectronPath(path, breaks_first=False).arrows())
        return pka_at(mol, index, "base")

    def acidify(self, index: int) -> None:
        """Protonate, but only if an acid that is there can."""
        acid = self.partners.best("acid", index)
        can_take = self.atom(index).GetFormalCharge() <= 0 and free_electrons(self.atom(index)) >= 2
        if acid and can_take and acid.pka <= self._basicity(index) + DRIVEN:
            self._give(acid, index)

    def neutralise(self, index: int, by_solvent: bool = False) -> None:
        """An ion that the template has finished with is left as it is, unless the flask would change it unaided."""
        needed = index in self.partners.busy or self.flask.in_workup
        if self.atom(index).GetFormalCharge() > 0:
            if (carrier := self._carrier(index)) is not None:
                base, pka = self.partners.best("base", carrier), self.pka(carrier, "acid")
                if needed or (base and base.pka >= pka - FREE):
                    self._take(self.partners.base_for(carrier, pka), carrier, index)
        elif self._is_anion(index):
            acid, pka = self.partners.best("acid", index), self._basicity(index)
            if needed or (acid and (acid.pka < pka or (by_solvent and acid.kind and acid.pka == pka))):
                self._give(self.partners.acid_for(index, pka), self._keto_end(index))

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
        routes = [(_SHUTTLE, "direct", Partner(donor, gives))]
        routes += [
            (max(gives - base.pka, base.pka - takes), "base", base) for base in self.partners.shuttles("base", donor)
        ]
        if self._is_anion(acceptor) or not self.atom(donor).GetFormalCharge():
            routes += [
                (max(acid.pka - takes, gives - acid.pka), "acid", acid)
                for acid in self.partners.shuttles("acid", donor)
            ]
        _, route, shuttle = min(routes, key=lambda route: route[0])
        if route == "base":
            self._give(Partner(self._take(shuttle, donor, donor), shuttle.pka), acceptor)
        elif route == "acid":
            self._take(Partner(self._give(shuttle, acceptor), shuttle.pka), donor, donor)
        else:
            push_paths(self.flask, [["~", acceptor, "+", self.flask.hydrogen_on(donor), "-", donor]])

    def _was_anion(self, donor: int, acceptor: int) -> bool:
        """A nucleophile that attacked as an anion has no proton to spare."""
        return not self.atom(donor).GetFormalCharge() and self.atom(acceptor).GetFormalCharge() < 0

    def tautomerise(self, donor: int, acceptor: int) -> None:
        """Move a proton across a conjugated system, as from an enol's oxygen to its carbon."""
        base, acid = self.partners.best("base", donor), self.partners.best("acid", acceptor)
        off = self.pka(donor, "acid") - base.pka if base else float("inf")
        on = acid.pka - self._basicity(acceptor) if acid else float("inf")
        if not acid or on >= off or on > DRIVEN:
            if not base or off > 2 * DRIVEN:
                base = self.partners.added(WATER, "base")
            self._give(Partner(self._take(base, donor, donor), base.pka), acceptor)
        elif self.atom(donor).GetAtomicNum() == CARBON:
            self._take(Partner(self._give(acid, acceptor), acid.pka), donor, acceptor)
        else:
            shuttle = self.partners.engage(acid)
            push_paths(self.flask, [[donor, "~", acceptor, "+", self.flask.hydrogen_on(shuttle), "-", shuttle]])
            self._take(Partner(shuttle, acid.pka), donor, donor)


def _is_acyl(atom: Chem.Atom) -> bool:
    doubled = (bond.GetOtherAtom(atom) for bond in atom.GetBonds() if bond.GetBondTypeAsDouble() == 2)
    return any(other.GetAtomicNum() in (OXYGEN, SULFUR) for other in doubled)
