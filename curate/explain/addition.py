"""The order of addition. Records list the work-up with the reagents, though they cannot have been there together."""

from collections.abc import Collection

from .flask import Portion
from .protons import Protons
from .species import Species
from .strengths import STRONG_ACID, STRONG_BASE

_WEAK_BASE, _MILD_BASE, _SUPERBASE = 3, 6, 24  # acetate, an amine, a lithium amide
_WEAK_ACID, _PROTIC = 11, 20  # an ammonium ion, an alcohol
_QUENCHES = 20  # pKa units downhill

_WET = "[$([OH2,OH3]),$([OH-]),$([OH][CX4]),$([OH]C(=O)[O-]),$([NH4+])]"
_CARBONATE = "[O-]C(=O)O"
_ENOLISABLE = "[CH3]C(=O)[#6,OX2]"  # ethyl acetate and acetone
_ALUMINIUM_HYDRIDE = "[Al;!H0]"
_ALKYLLITHIUM = "[CX4][Li]"
_HINDERED_AMINE = "[NH;$(N([CX4]([CH3])[CH3])[CX4]([CH3])[CH3]),$(N([Si])[Si]):1]"


def charge_flask(protons: Protons, verbs: Collection[str], reacting: Collection[Species]) -> None:
    """Hold back what would spoil a template with these verbs, and let the rest meet before it starts.

    What the template needs is reserved by now. `reacting` is the part of that whose atoms it names.
    """
    flask = protons.flask
    present = [portion for portion in flask.portions if portion.enters is not None]
    needed = {portion.kind for portion in present if portion.reserved}
    others = [portion for portion in present if portion.kind not in needed]

    def hold_back(portions: list[Portion]) -> None:
        for portion in portions:
            portion.enters = None
        others[:] = [portion for portion in others if portion.enters is not None]

    if "dry" in verbs:
        hold_back([portion for portion in others if portion.kind.matches(_WET)])
    if "acidic" in verbs:
        hold_back([portion for portion in others if _is_base(portion.kind)])
        return
    if any(kind.acidity <= STRONG_ACID for kind in needed):
        hold_back([portion for portion in others if portion.kind.basicity >= STRONG_BASE])
    strongest = max(map(_quenchability, [*needed, *(portion.kind for portion in others)]))
    hold_back([portion for portion in others if _quenches(portion.kind, strongest)])
    _make_lithium_amide(protons, others, reacting)
    if any(portion.kind.basicity >= _SUPERBASE for portion in present):
        # The electrophile goes in once the anion has been made.
        hold_back([p for p in present if p.reserved and p.kind.basicity < _SUPERBASE and p.kind in flask.recorded])
    acids = [portion for portion in others if portion.kind.acidity <= STRONG_ACID]
    if any(portion.kind.basicity >= _WEAK_BASE for portion in others):
        for acid in acids:
            protons.quench(acid)
    elif "protonate" not in verbs and "acidify" not in verbs:
        hold_back(acids)


def _is_base(kind: Species) -> bool:
    return (kind.basicity >= _MILD_BASE and kind.acidity > STRONG_ACID) or bool(kind.matches(_CARBONATE))


def _quenchability(kind: Species) -> float:
    """Its basicity, with aluminium hydrides counted among the strongest bases."""
    return _SUPERBASE if kind.matches(_ALUMINIUM_HYDRIDE) else kind.basicity


def _quenches(kind: Species, basicity: float) -> bool:
    if basicity >= _SUPERBASE:
        return kind.acidity <= max(_PROTIC, basicity - _QUENCHES) or bool(kind.matches(_ENOLISABLE))
    return basicity >= STRONG_BASE and kind.acidity <= _WEAK_ACID


def _make_lithium_amide(protons: Protons, others: list[Portion], reacting: Collection[Species]) -> None:
    """Butyllithium with diisopropylamine stands for LDA."""
    amines = [(portion, atom) for portion in others for ((_, atom),) in portion.kind.matches(_HINDERED_AMINE)]
    lithiums = {portion.kind for portion in protons.flask.portions if portion.kind.matches(_ALKYLLITHIUM)}
    if amines and lithiums and lithiums.isdisjoint(reacting):
        protons.deprotonate(protons.flask.atom(*amines[0]))
        protons.partners.scarce |= lithiums
