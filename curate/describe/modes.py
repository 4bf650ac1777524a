"""Polar, radical or pericyclic."""

from ..steps.engine import bond_order
from ..steps.paths import ElectronPath
from ..steps.step import Step
from ..vocabulary import Mode


def mode_of(step: Step) -> Mode:
    if any(arrow.electrons == 1 for arrow in step.arrows):
        return Mode.RADICAL
    if step.paths and _is_ring(step, step.paths[0]):
        return Mode.PERICYCLIC
    return Mode.POLAR


def sigma_changes(step: Step, path: ElectronPath) -> tuple[int, int]:
    """How many σ bonds the path makes, and how many it breaks."""
    orders = [(made, order_between(step, *bond)) for bond, made in path.bonds()]
    return orders.count((True, 0)), orders.count((False, 1))


def order_between(step: Step, a: int, b: int) -> float:
    """The reactants' bond order between two map numbers."""
    return bond_order(step.reactant_mol, (step.reactant_atoms[a].GetIdx(), step.reactant_atoms[b].GetIdx()))


def _is_ring(step: Step, path: ElectronPath) -> bool:
    first, last = path.atoms[0], path.atoms[-1]
    if first == last:
        return True
    # A 1,3-dipole's own bond closes the ring of a [3+2] cycloaddition or its reverse.
    closes = len(path.atoms) == 5 and not path.breaks_first and order_between(step, first, last) > 0
    return closes and sigma_changes(step, path) in ((2, 0), (0, 2))
