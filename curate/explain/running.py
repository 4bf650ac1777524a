"""Running a template in a flask, from holding back what would quench it to working up the product."""

import re
from collections.abc import Sequence

from .binding import Binding
from .flask import Flask, Portion
from .language import ACID, BASE, Instruction
from .protons import Protons
from .pushing import push_paths
from .species import Species

# Records list the work-up with the reagents. These pKa values tell which cannot have been there together.
_STRONG_ACID, _WEAK_ACID, _PROTIC = 1, 11, 20
_WEAK_BASE, _MILD_BASE, _STRONG_BASE, _SUPERBASE = 3, 6, 15, 24
_QUENCHES = 10  # pKa units downhill
# Those that are there in bulk even when a template gives them a part: water, small alcohols, acids and their salts.
_BULK_REAGENT = (
    "[$([X0,OH2,OH-,NH3,ClH,BrH,IH,Li,Mg]),$([O;X1,H1][CH3,$([CH2][CH3]),$([CH]=O),$(C(=O)[CH3,$(C(F)F),O-]),S,N+])]"
)
_HINDERED_AMINE = "[NH;$(N([CX4]([CH3])[CH3])[CX4]([CH3])[CH3]),$(N([Si])[Si]):1]"
_ALKYLLITHIUM = "[CX4][Li]"
_ENOLISABLE = "[CH3]C(=O)[#6,OX2]"  # ethyl acetate and acetone
_WET = "[$([OH2,OH3]),$([OH-]),$([OH][CX4]),$([OH]C(=O)[O-]),$([NH4+])]"
# A concerted transfer has no pKa. Any base will do, as templates ask for a stronger one; an acid must be a real one.
_ANY_BASE, _WEAK_ACCEPTOR = -5, -6


def _quenchability(kind: Species) -> float:
    """Its basicity, with aluminium hydrides counted among the strongest bases."""
    return _SUPERBASE if kind.matches("[Al;!H0]") else kind.basicity


class Run:
    def __init__(self, recorded: Sequence[Species]) -> None:
        self.flask = Flask(recorded)
        self.protons = Protons(self.flask)
        self._portions: list[Portion] = []

    def follow(self, binding: Binding, intermediate: Portion | None = None) -> None:
        """Raises `DoesNotRunError` if the flask cannot. A later stage acts on the intermediate that the last left."""
        flask, variant = self.flask, binding.variant
        self._binding, self._portions = binding, []
        for kind, participant in binding.molecules:
            if intermediate and kind == intermediate.kind and intermediate not in self._portions:
                self._portions.append(intermediate)
                continue
            if participant.implied and kind not in flask.recorded:
                flask.supply(participant.implied, participant.at_workup)
            portion = flask.portion_of(kind, participant.at_workup)
            portion.reserved = True
            if (
                participant.at_workup
                and not intermediate
                and not any(k == kind and not p.at_workup for k, p in binding.molecules)
            ):
                portion.enters = None
            self._portions.append(portion)
        labelled = {place for place, _ in binding.labels.values()}
        self._labelled = [self._portions[place] for place in labelled]
        parts = (portion.kind for portion in self._labelled)
        self.protons.substrates |= {kind for kind in parts if not kind.matches(_BULK_REAGENT)}
        if not intermediate:
            self._hold_back(variant.verbs)
        for place, portion in enumerate(self._portions):
            portion.reserved = place in labelled
        for instruction, ahead in zip(variant.instructions, variant.labels_ahead, strict=True):
            self._perform(instruction, ahead)
        self.protons.busy = set()

    def _hold_back(self, verbs: set[str]) -> None:
        present = [portion for portion in self.flask.portions if portion.enters is not None]
        needed = {portion.kind for portion in present if portion.reserved}
        others = [portion for portion in present if portion.kind not in needed]
        for portion in others:
            kind = portion.kind
            is_base = (kind.basicity >= _MILD_BASE and kind.acidity > _STRONG_ACID) or kind.matches("[O-]C(=O)O")
            if ("acidic" in verbs and is_base) or ("dry" in verbs and kind.matches(_WET)):
                portion.enters = None
        if "acidic" in verbs:
            return
        if any(kind.acidity <= _STRONG_ACID for kind in needed):
            for portion in others:
                if portion.kind.basicity >= _STRONG_BASE:
                    portion.enters = None
        strongest = max(_quenchability(portion.kind) for portion in present if portion.enters is not None)
        if strongest >= _STRONG_BASE:
            limit = max(_PROTIC, strongest - 2 * _QUENCHES) if strongest >= _SUPERBASE else _WEAK_ACID
            for portion in others:
                if portion.kind.acidity <= limit or (strongest >= _SUPERBASE and portion.kind.matches(_ENOLISABLE)):
                    portion.enters = None
        self._make_lithium_amide(others)
        if any(
            portion.kind.basicity >= _SUPERBASE for portion in present
        ):  # the electrophile goes in once the anion has been made
            for portion in present:
                if portion.reserved and portion.kind.basicity < _SUPERBASE and portion.kind in self.flask.recorded:
                    portion.enters = None
        for acid in [p for p in others if p.enters is not None and p.kind.acidity <= _STRONG_ACID]:
            if any(p.enters is not None and p.kind.basicity >= _WEAK_BASE for p in others):
                self.protons.quench(acid)
            elif verbs.isdisjoint({"protonate", "acidify"}):
                acid.enters = None

    def _make_lithium_amide(self, others: Sequence[Portion]) -> None:
        """Butyllithium with diisopropylamine stands for LDA."""
        amines = [(portion, match[0][1]) for portion in others for match in portion.kind.matches(_HINDERED_AMINE)]
        lithiums = {portion.kind for portion in self.flask.portions if portion.kind.matches(_ALKYLLITHIUM)}
        if amines and lithiums and lithiums.isdisjoint(portion.kind for portion in self._labelled):
            self.protons.deprotonate(self.flask.atom(*amines[0]))
            self.protons.substrates |= lithiums

    def _atom(self, label: str) -> int:
        place, index = self._binding.labels[int(label)]
        return self.flask.atom(self._portions[place], index)

    def _perform(self, instruction: Instruction, ahead: set[int]) -> None:
        verb, arguments = instruction
        if verb == "workup":
            self.flask.begin_workup()
        if verb == "light":
            self.flask.is_lit = True
        if not arguments:
            return
        atoms = [self._atom(label) for label in re.findall(r"\d+", " ".join(arguments))]
        places = (self._binding.labels[label] for label in ahead)
        self.protons.busy = {self._portions[p].indices[i] for p, i in places if self._portions[p].reacts is not None}
        if verb in ("pairs", "radical"):
            self.protons.busy.update(atoms)
            self._push(arguments, atoms[0], radical=verb == "radical")
        elif verb == "tautomerise":
            self.protons.tautomerise(atoms[0], atoms[-1])
        else:
            getattr(self.protons, verb)(*atoms)

    def _push(self, paths: Sequence[str], beside: int, radical: bool) -> None:
        known = dict[str, int]()

        def atom(token: str) -> int:
            if token not in known:
                if token == BASE:
                    known[token] = self.protons.engage(self.protons.base_for(beside, _ANY_BASE))
                elif token == ACID:
                    known[token] = self.protons.engage(self.protons.acid_for(beside, _WEAK_ACCEPTOR))
                elif token.startswith("H"):
                    known[token] = self.flask.hydrogen_on(atom(token[1:]))
                else:
                    known[token] = self._atom(token)
            return known[token]

        tokenised = [re.findall(r"\w+|[-+~>]", f"~{path}" if path[0] == BASE else path) for path in paths]
        push_paths(self.flask, [[t if t in "-+~>" else atom(t) for t in path] for path in tokenised], radical)
