"""The names of steps at a metal, or at boron, which the shape of the path alone would mistake for organic ones."""

from ..molecules.electrons import NON_METALS
from ..steps.arrows import Site
from ..steps.paths import ElectronPath
from ..steps.step import Step
from .modes import order_between

METAL_NAMES = (
    *("oxidative addition", "reductive elimination", "transmetalation", "migratory insertion", "β-elimination"),
    *("hydroboration", "halogen–metal exchange", "σ-bond metathesis", "coordination"),
)
_METALLOIDS = {5, 14, 32, 50}  # B, Si, Ge and Sn hand their groups to metals
_HALOGENS = {9, 17, 35, 53}
_MAIN_GROUP = {3, 11, 12, 13, 19, 20, 30, 37, 55}  # whose bonds to carbon react as carbanions do


def name_at_metal(step: Step, path: ElectronPath) -> str | None:
    elements = {number: int(step.reactant_atoms[number].GetAtomicNum()) for number in path.atoms}
    metals = [number for number, element in elements.items() if element not in NON_METALS or element == 5]
    if not metals:
        return None
    made = [bond for bond, makes in path.bonds() if makes and not order_between(step, *bond)]
    broken = [bond for bond, makes in path.bonds() if not makes and order_between(step, *bond) == 1]
    metals.sort(key=lambda number: elements[number] in _MAIN_GROUP | _METALLOIDS)
    gained, lost = (_partners(bonds, metals[0]) for bonds in (made, broken))
    others = {number for number, element in elements.items() if number in metals[1:] or element in _METALLOIDS}
    if any(_partners(broken, group) & (others - {metals[0]}) for group in gained if elements[group] in (1, 6)):
        return "transmetalation"
    if path.atoms[0] == path.atoms[-1]:
        return _cyclic_name(elements, metals[0], made, broken)
    if elements[metals[0]] in _MAIN_GROUP | _METALLOIDS:
        return None
    if gained and path.atoms[0] == metals[0] and any(_partners(broken, group) for group in gained):
        return "oxidative addition"
    if lost and path.atoms[-1] == metals[0] and any(_partners(made, group) for group in lost):
        return "reductive elimination"
    return "migratory insertion" if gained and lost and path.atoms.count(min(gained)) == 2 else None


def _partners(bonds: list[Site], atom: int) -> set[int]:
    return {other for bond in bonds if atom in bond for other in bond} - {atom}


def _cyclic_name(elements: dict[int, int], metal: int, made: list[Site], broken: list[Site]) -> str | None:
    gained, lost = _partners(made, metal), _partners(broken, metal)
    if len(gained) == 2 and not lost:
        return "oxidative addition" if broken else "coordination" if len(elements) == 3 else None
    if len(lost) == 2 and not gained:
        return "reductive elimination" if made else None
    if len(gained) != 1 or len(lost) != 1:
        return None
    if len(elements) == 3:
        return "migratory insertion"
    if len(elements) != 4:
        return None
    if elements[metal] in _MAIN_GROUP and len(made) > len(broken):
        return "addition"
    if len(made) > len(broken):
        return "hydroboration" if (elements[metal], elements[min(lost)]) == (5, 1) else "migratory insertion"
    if len(made) < len(broken):
        return "β-elimination"
    (taken,) = (
        elements[atom] for atom in elements.keys() - gained - lost - {metal}
    )  # by the group that was on the metal
    if taken in _HALOGENS and elements[min(lost)] == 6:
        return "halogen–metal exchange"
    if elements[metal] in _MAIN_GROUP:
        return "proton transfer" if taken == 1 else "substitution"
    return "σ-bond metathesis"
