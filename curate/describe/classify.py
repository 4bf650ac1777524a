"""A step's common name, from the shape of its electron path."""

from ..steps.paths import ElectronPath
from ..steps.step import Step
from ..vocabulary import Mode
from .labels import SINK_KINDS, SOURCE_KINDS, Labels
from .metals import METAL_NAMES, name_at_metal
from .modes import order_between, sigma_changes

_RING_NAMES = {
    (0, 0): "resonance",
    (1, 0): "electrocyclisation",
    (0, 1): "electrocyclic opening",
    (1, 1): "sigmatropic shift",
    (2, 0): "cycloaddition",
    (0, 2): "cycloreversion",
    (2, 1): "ene reaction",
    (1, 2): "syn elimination",
}
_RADICAL_NAMES = {(0, 0): "resonance", (1, 0): "radical addition", (0, 1): "β-scission", (1, 1): "abstraction"}
_OTHER_NAMES = (
    *("proton transfer", "addition", "elimination", "substitution", "heterolysis", "hydride transfer", "1,2-shift"),
    *("fragmentation", "homolysis", "recombination", "disproportionation", "radical substitution"),
    *("electron transfer", "group transfer", "insertion"),
)
REACTION_TYPES = tuple(sorted({*_RING_NAMES.values(), *_RADICAL_NAMES.values(), *_OTHER_NAMES, *METAL_NAMES}))
ORBITAL_PAIRS = tuple(f"{source}→{sink}" for source in SOURCE_KINDS[:3] for sink in SINK_KINDS[:3])  # the polar ones


def orbital_pair(labels: Labels) -> str:
    """Such as `n→pi*`. The nine polar pairs are the classes of PMechDB's portal."""
    return f"{labels.source.kind}→{labels.sink.kind}"


def common_name(step: Step, mode: Mode, labels: Labels) -> str:
    if not step.paths:
        return "electron transfer"
    path = step.paths[0]
    if not path.radical and (name := name_at_metal(step, path) or _returning_name(step, path)):
        return name
    made, broken = sigma_changes(step, path)
    if mode == Mode.PERICYCLIC:
        return _RING_NAMES.get((made, broken), "group transfer")
    if mode == Mode.POLAR:
        return _polar_name(step, labels, made, broken)
    if len(path.atoms) % 2 == 0 and (made or broken):  # radicals are made or used up in pairs
        if path.breaks_first:
            return "homolysis"
        return "disproportionation" if broken else "recombination"
    return _RADICAL_NAMES.get((made, broken), "radical substitution")


def _returning_name(step: Step, path: ElectronPath) -> str | None:
    """For a path with a three-membered loop, named for what the atom that it passes twice does."""
    atoms = path.atoms + path.atoms[1:3] if path.atoms[0] == path.atoms[-1] else path.atoms
    loops = [atoms[i : i + 3] for i in range(len(atoms) - 3) if atoms[i] == atoms[i + 3]]
    if not loops:
        return None
    bonded, a, b = min((bool(order_between(step, x, a)) + bool(order_between(step, x, b)), a, b) for x, a, b in loops)
    if bonded:
        return "1,2-shift" if bonded == 1 else None
    if order_between(step, a, b) == 1:
        return "insertion"
    return "cycloaddition" if path.atoms[0] == path.atoms[-1] else "addition"


def _polar_name(step: Step, labels: Labels, made: int, broken: int) -> str:
    source, sink = labels
    moving, attacked = (step.reactant_atoms[orbital.atoms[0]].GetAtomicNum() for orbital in labels)
    if not made:
        if broken > 1:
            return "fragmentation"
        return "resonance" if not broken else "heterolysis" if len(step.touched) == 2 else "elimination"
    if source.kind == "sigma" and order_between(step, source.atoms[1], sink.atoms[0]):
        return "1,2-shift"
    if attacked == 1:
        return "elimination" if broken > 1 + (source.kind == "sigma") else "proton transfer"
    if moving == 1:
        return "hydride transfer"
    return "substitution" if broken > (source.kind == "sigma") else "addition"
