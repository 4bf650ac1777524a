"""MechSMILES: mapped reactants, a bar, and moves as tuples. The products are implied."""

import re

from rdkit import Chem

from ..errors import CurlyarrowError, UnreadableError
from ..molecules.electrons import has_unpaired_electron
from ..molecules.smiles import plain_smiles
from ..steps.arrows import Arrow, far_end, format_arrows, parse_arrows
from ..steps.engine import kekule_form_for
from ..steps.step import Step

_ATTACK = re.compile(r"\((?:(\d{1,9})|\((\d{1,9}),(\d{1,9})\)),(\d{1,9})\)")
_HOMOLYSIS = re.compile(r"""\(['"]?hv['"]?,\((\d{1,9}),(\d{1,9})\)\)""")


def is_mechsmiles(text: str) -> bool:
    return "|" in text and bool(re.search(r"\S\|\s*\(", text))


def parse_mechsmiles(text: str) -> Step:
    """Moves are made in turn. One that attacks a radical moves single electrons, as a homolysis does."""
    reactants, _, moves = "".join(text.split()).partition("|")
    atoms = Step(reactants, "", ()).reactant_atoms
    radicals = {number for number, atom in atoms.items() if has_unpaired_electron(atom)}
    arrows: list[Arrow] = []
    for move in filter(None, moves.split(";")):
        for arrow in _arrows(move, radicals):
            _append(arrows, arrow)
            if arrow.electrons == 1:
                radicals ^= {site[0] for site in (arrow.source, arrow.target) if len(site) == 1}
    return Step.from_arrows(reactants, parse_arrows(format_arrows(arrows)))


def _arrows(move: str, radicals: set[int]) -> list[Arrow]:
    if match := _HOMOLYSIS.fullmatch(move):
        bond = int(match[1]), int(match[2])
        return [Arrow(bond, (atom,), 1) for atom in bond]
    if not (match := _ATTACK.fullmatch(move)):
        raise UnreadableError(
            f"'{move[:40]}' is not a MechSMILES move: write one like (1, 2), ((2, 3), 3) or (hv, (1, 2))."
        )
    *source, target = (int(number) for number in match.groups() if number)
    if len(source) == 2 and target in source:
        return [Arrow(tuple(source), (target,))]
    made = source[-1], target
    if target not in radicals:
        return [Arrow(tuple(source), made)]
    left_behind = [Arrow(tuple(source), (source[0],), 1)] if len(source) == 2 else []
    return [Arrow((target,), made, 1), Arrow(tuple(source), made, 1), *left_behind]


def _append(arrows: list[Arrow], new: Arrow) -> None:
    """An electron that one move leaves on an atom, and a later one takes from it, makes one fish-hook."""
    for i, old in enumerate(arrows):
        if old.electrons == new.electrons == 1 and len(new.source) == 1 and old.target == new.source:
            arrows[i] = old._replace(target=new.target)
            return
    arrows.append(new)


def to_mechsmiles(step: Step) -> str | None:
    """None if it would not be read back as it is: for fish-hooks, racemates, and stereo that the arrows do not give.

    Rings are written in the Kekulé form that the arrows need, since the reference reader takes bonds as it finds them.
    """
    if {arrow.electrons for arrow in step.arrows} != {2} or step.stereo_groups:
        return None
    arrows = step.paths[0].arrows() if step.paths else step.arrows
    try:
        reactants = step.reactants
        if step.reactant_mol.GetAromaticAtoms():
            reactants = Chem.MolToSmiles(kekule_form_for(step.reactant_mol, step.indexed_arrows), canonical=False)
        text = f"{reactants}|{';'.join(map(_as_tuple, arrows))}"
        return text if plain_smiles(parse_mechsmiles(text).product_mol) == step.plain_products else None
    except CurlyarrowError:
        return None


def _as_tuple(arrow: Arrow) -> str:
    (pivot,) = set(arrow.source) & set(arrow.target)
    target = far_end(arrow.target, pivot)
    return str((pivot, target) if len(arrow.source) == 1 else ((far_end(arrow.source, pivot), pivot), target))
