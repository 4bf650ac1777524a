"""Running a template's instructions in a flask."""

import re
from collections.abc import Sequence

from .addition import charge_flask
from .binding import Binding
from .flask import Flask, Portion
from .language import ACID, BASE, Instruction
from .protons import Protons
from .pushing import push_paths

# Those that are there in bulk even when a template gives them a part: water, small alcohols, acids and their salts.
_BULK_REAGENT = (
    "[$([X0,OH2,OH-,NH3,ClH,BrH,IH,Li,Mg]),$([O;X1,H1][CH3,$([CH2][CH3]),$([CH]=O),$(C(=O)[CH3,$(C(F)F),O-]),S,N+])]"
)
# A concerted transfer has no pKa. Any base will do, as templates ask for a stronger one; an acid must be a real one.
_ANY_BASE, _WEAK_ACCEPTOR = -5, -6


def follow(binding: Binding, protons: Protons, intermediate: Portion | None = None) -> None:
    """Raises `DoesNotRunError` if the flask cannot. A later stage acts on the intermediate that the last one left."""
    variant, portions = binding.variant, _reserve(binding, protons.flask, intermediate)
    labelled = {place for place, _ in binding.labels.values()}
    reacting = {portions[place].kind for place in labelled}
    protons.partners.scarce |= {kind for kind in reacting if not kind.matches(_BULK_REAGENT)}
    if not intermediate:
        charge_flask(protons, variant.verbs, reacting)
    for place, portion in enumerate(portions):
        portion.reserved = place in labelled
    run = _Run(protons, {label: (portions[place], atom) for label, (place, atom) in binding.labels.items()})
    for instruction, ahead in zip(variant.instructions, variant.labels_ahead, strict=True):
        run.perform(instruction, ahead)
    protons.partners.busy = set()


def _reserve(binding: Binding, flask: Flask, intermediate: Portion | None) -> list[Portion]:
    """A portion for each of the binding's molecules."""
    early = {kind for kind, participant in binding.molecules if not participant.at_workup}
    portions = []
    for kind, participant in binding.molecules:
        if intermediate and kind == intermediate.kind:
            portions.append(intermediate)
            continue
        if participant.implied and kind not in flask.recorded:
            flask.supply(participant.implied, participant.at_workup)
        portion = flask.portion_of(kind, participant.at_workup)
        portion.reserved = True
        if kind not in early and not intermediate:
            portion.enters = None
        portions.append(portion)
    return portions


class _Run:
    def __init__(self, protons: Protons, labels: dict[int, tuple[Portion, int]]) -> None:
        self._protons, self._flask, self._partners, self._labels = protons, protons.flask, protons.partners, labels

    def _atom(self, label: str) -> int:
        return self._flask.atom(*self._labels[int(label)])

    def perform(self, instruction: Instruction, ahead: set[int]) -> None:
        verb, arguments = instruction
        if verb == "workup":
            self._flask.begin_workup()
        if verb == "light":
            self._flask.is_lit = True
        if verb == "opens":
            self._flask.may_open_rings = True
        if verb == "opens" or not arguments:
            return
        atoms = [self._atom(label) for label in re.findall(r"\d+", " ".join(arguments))]
        places = (self._labels[label] for label in ahead)
        self._partners.busy = {portion.indices[atom] for portion, atom in places if portion.reacts is not None}
        if verb in ("pairs", "radical"):
            self._partners.busy.update(atoms)
            self._push(arguments, atoms[0], radical=verb == "radical")
        elif verb in ("tautomerise", "relay"):
            self._protons.tautomerise(atoms[0], atoms[-1])
        else:
            getattr(self._protons, verb)(*atoms)

    def _push(self, paths: Sequence[str], beside: int, radical: bool) -> None:
        known = dict[str, int]()

        def atom(token: str) -> int:
            if token not in known:
                if token == BASE:
                    known[token] = self._partners.engage(self._partners.base_for(beside, _ANY_BASE))
                elif token == ACID:
                    known[token] = self._partners.engage(self._partners.acid_for(beside, _WEAK_ACCEPTOR))
                elif token.startswith("H"):
                    known[token] = self._flask.hydrogen_on(atom(token[1:]))
                else:
                    known[token] = self._atom(token)
            return known[token]

        tokenised = [re.findall(r"\w+|[-+~>]", f"~{path}" if path[0] == BASE else path) for path in paths]
        push_paths(self._flask, [[t if t in "-+~>" else atom(t) for t in path] for path in tokenised], radical)
