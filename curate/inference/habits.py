"""How chemists cut a mechanism into steps. A run is made of such steps only."""

from rdkit import Chem

from ..checks.plausibility.case import WARNING_PENALTY
from ..molecules.acidity import pka_by_atom
from ..molecules.electrons import NON_METALS
from ..molecules.elements import BORON, CARBON, HYDROGEN, NITROGEN, OXYGEN
from ..molecules.smiles import smarts
from ..molecules.tables import Tables
from ..steps.flow import Flow
from ..steps.moves import Move
from ..steps.paths import ElectronPath
from .concerted import sigma_changes
from .guided import OCTET, ReactionCentre
from .mapping import AtomMapping

# Costs, against 1 for a step.
_PER_ATOM = 0.01
_SHORTCUT = 1.2  # substitution at a carbonyl or an arene, in place of addition and elimination
_BUSY_RING = 0.5
_WITHIN_MOLECULE = 0.1
_BARE_PROTON = 0.3
_RESONANCE = 0.3
_NEW_IONS, _IONISATION = 0.15, 0.7
_ALKYL_CLEAVAGE = 2
_CHARGED_CARBON = {"[#6+]": 0.2, "[#6-]": 0.05}  # where there is a choice, every atom is drawn with its octet
_AGAINST_MEDIUM = 0.5
_SOLVENT_BASICITY, _MOST_BASICITY_GAINED = -2, 16  # pKa: a halide cannot make an alkoxide
_REDUCTANT = "[!#1;!#6;!#7;!#8;!#9;!#16;!#17;!#35;!#53;!+]"  # a metal, hydride or phosphine, which can
_ANION, _CATION = "[-]", "[+;#1,#6,#7,#8,#15,#16]"
_ALKYL_BOND = "[CX4;!$(*([#7,#8])[#7,#8,#16]);!r3][#7,#8;+0;!$(*[S,P])]"


def drawing_cost(centre: ReactionCentre, path: ElectronPath) -> float | None:
    """What a chemist would hold against drawing this as a step. None if no chemist would draw it so."""
    atoms, cost = path.atoms, _PER_ATOM * len(path.atoms)
    if path.radical:
        splits_pi_bond = path.breaks_first and centre.bonds[atoms[0]][atoms[1]] > 1
        return None if splits_pi_bond or sigma_changes(centre, path) > 2 else cost
    if atoms[0] == atoms[-1] and len(atoms) == 4 and path.breaks_first and centre.elements[atoms[0]] == CARBON:
        return None  # a carbene falls out
    made = [bond for bond, makes in path.bonds() if makes and bond[1] not in centre.bonds[bond[0]]]
    if len(set(atoms)) < len(atoms):
        through_water = any(centre.elements[atom] == OXYGEN and not _heavy_neighbours(centre, atom) for atom in atoms)
        if not sigma_changes(centre, path) or (atoms[0] != atoms[-1] and any(map(centre.is_hydrogen, atoms))):
            return None
        is_busy_ring = atoms[0] == atoms[-1] and sigma_changes(centre, path) > 2
        return None if through_water else cost + (_BUSY_RING if is_busy_ring else 0)
    is_dipolar_cycloaddition = len(atoms) == 5 and atoms[-1] in centre.bonds[atoms[0]]
    if len(made) > 1 and not (is_dipolar_cycloaddition and not any(map(centre.is_hydrogen, atoms))):
        return None
    if centre.elements[atoms[0]] == HYDROGEN and path.breaks_first:  # a proton falls off, with no base to take it
        return cost + _BARE_PROTON if centre.goal.frees_protons and not made else None
    if not sigma_changes(centre, path):
        separates_charges = centre.charges[atoms[0]] >= 0 and centre.charges[atoms[-1]] <= 0
        return None if separates_charges else cost + _RESONANCE
    if not made:
        return cost
    giver, taker = made[0]
    if _is_unprovoked_shift(centre, atoms, giver):
        return None
    position = atoms.index(taker)
    if centre.elements[taker] == HYDROGEN:
        extra = _proton_transfer(centre, path, position)
        return None if extra is None else cost + extra
    unsaturated = centre.elements[taker] in (CARBON, NITROGEN) and any(
        order > 1 for order in centre.bonds[taker].values()
    )
    could_add = unsaturated or (centre.elements[taker] in (BORON, CARBON) and centre.shells[taker] < OCTET)
    if could_add and position + 1 < len(atoms) and centre.bonds[taker][atoms[position + 1]] == 1:
        return cost + (0 if centre.elements[giver] not in NON_METALS else _SHORTCUT)
    return cost


def _is_unprovoked_shift(centre: ReactionCentre, atoms: tuple[int, ...], giver: int) -> bool:
    """A group leaves carbon with its pair, though no anion pushes it, no cation draws it and nothing is displaced."""
    origin = atoms[atoms.index(giver) - 1]
    if giver == atoms[0] or centre.elements[origin] != CARBON or centre.bonds[origin][giver] != 1:
        return False
    is_drawn = (
        centre.shells[atoms[-1]] < OCTET
        or centre.charges[atoms[-1]] > 0
        or centre.elements[atoms[-1]] not in NON_METALS
    )
    displaces = centre.bonds[atoms[-2]].get(atoms[-1]) == 1 and not any(map(centre.is_hydrogen, atoms[-2:]))
    return centre.charges[atoms[0]] >= 0 and not is_drawn and not displaces


def _heavy_neighbours(centre: ReactionCentre, atom: int) -> set[int]:
    return {other for other in centre.bonds[atom] if other in centre.surplus}


def _proton_transfer(centre: ReactionCentre, path: ElectronPath, position: int) -> float | None:
    atoms = path.atoms
    base = atoms[position - 1]
    for (a, b), makes in path.bonds()[: position - 1]:
        if not makes and centre.bonds[a][b] == 1 and centre.elements[a] in NON_METALS and centre.charges[a] >= 0:
            return None  # a group that leaves is protonated before or after
    if position + 1 == len(atoms):
        return 0
    acid = atoms[position + 1]
    beside_base = _heavy_neighbours(centre, base)
    if acid not in beside_base and beside_base.isdisjoint(_heavy_neighbours(centre, acid)):
        return 0
    # A proton that moves to a neighbour, or the next but one, is carried by the solvent. It is drawn as one step
    # only where it passes between heteroatoms and one of them is charged.
    between_heteroatoms = len(atoms) == 3 and CARBON not in (centre.elements[base], centre.elements[acid])
    return _WITHIN_MOLECULE if between_heteroatoms and (centre.charges[base] < 0 or centre.charges[acid] > 0) else None


def charge_cost(move: Move, medium: int) -> float:
    """For a new pair of ions, most of all in acid or base, and for a charge left on carbon."""
    cost = sum(each * max(0, _gain(move, pattern)) for pattern, each in _CHARGED_CARBON.items())
    if _gain(move, _ANION) > 0 and _gain(move, _CATION) > 0:
        flow = Flow(move.reactants, move.arrows, move.products)
        cost += _NEW_IONS if any(shift.makes for shift in flow.shifts) else _IONISATION
        if medium:
            cost += _AGAINST_MEDIUM
    return cost


def _gain(move: Move, pattern: str) -> int:
    query = smarts(pattern)
    return len(move.products.GetSubstructMatches(query)) - len(move.reactants.GetSubstructMatches(query))


def alkyl_cleavage_cost(reactants: Chem.Mol, mapping: AtomMapping) -> float:
    """Where either would explain the products, an acyl group changes partners and an alkyl group does not."""
    firm = {tuple(sorted(match[:2])) for match in reactants.GetSubstructMatches(smarts(_ALKYL_BOND))}
    return _ALKYL_CLEAVAGE * len(firm & mapping.broken)


def is_far_uphill(reactants: Chem.Mol, products: Chem.Mol, tables: Tables) -> bool:
    """Whether the net change is absurd, however gentle the steps that a shuttle could cut it into."""
    if _unstable_cations(products, tables) > _unstable_cations(reactants, tables):
        return True
    if reactants.HasSubstructMatch(smarts(_REDUCTANT)):
        return False
    before, after = (
        max([_SOLVENT_BASICITY, *pka_by_atom(side, "bases", tables.acids).values()]) for side in (reactants, products)
    )
    return after - before > _MOST_BASICITY_GAINED


def _unstable_cations(mol: Chem.Mol, tables: Tables) -> int:
    rows = (tables.cations.at(mol, index) for (index,) in mol.GetSubstructMatches(smarts("[#6+]")))
    return sum(row is not None and row.value >= WARNING_PENALTY for row in rows)
