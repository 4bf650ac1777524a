"""A step's electron source and sink, derived from its arrows."""

import re
from typing import NamedTuple

from rdkit import Chem

from ..errors import UnreadableError
from .arrows import Site
from .electrons import free_electrons
from .engine import bond_order
from .paths import ElectronPath
from .step import Step

SOURCE_KINDS = ("n", "pi", "sigma", "somo")
SINK_KINDS = ("empty", "pi*", "sigma*", "somo")
_ON_ONE_ATOM = ("n", "empty", "somo")


class Orbital(NamedTuple):
    """Written `n:10` or `sigma*:20,21`. The first atom is the labelled one; a second completes its bond."""

    kind: str
    atoms: Site

    def __str__(self) -> str:
        return f"{self.kind}:{','.join(map(str, self.atoms))}"

    @classmethod
    def parse(cls, text: str, kinds: tuple[str, ...]) -> "Orbital":
        match = re.fullmatch(r"([a-z*]+):([0-9]{1,9})(?:,([0-9]{1,9}))?", text.replace(" ", "").lower())
        if not match or match[1] not in kinds or (match[1] in _ON_ONE_ATOM) == bool(match[3]):
            raise UnreadableError(
                f"'{text[:40]}' is not an orbital label: write one like {kinds[0]}:10 or {kinds[2]}:10,11."
            )
        return cls(match[1], tuple(int(n) for n in match.groups()[1:] if n))


class Labels(NamedTuple):
    source: Orbital
    sink: Orbital


def derive_labels(step: Step, numbering: dict[int, int]) -> Labels | None:
    """The first bond made that joins two molecules, else the first new σ bond, else the last bond raised.

    A ring or a radical path can be walked from several ends, so the canonical `numbering` picks one.
    """
    if not step.paths:
        return _electron_transfer(step)
    path = min(step.paths, key=lambda p: (p.radical and p.breaks_first, [numbering[atom] for atom in p.atoms]))
    return _along(step, path)


def _along(step: Step, path: ElectronPath) -> Labels:
    mol, atoms = step.reactant_mol, path.atoms
    index = [step.reactant_atoms[number].GetIdx() for number in atoms]

    def bond_orbital(labelled: int, other: int, star: str = "") -> Orbital:
        kind = "pi" if bond_order(mol, (index[labelled], index[other])) > 1 else "sigma"
        return Orbital(kind + star, (atoms[labelled], atoms[other]))

    made = range(path.breaks_first, len(atoms) - 1, 2)
    if not made:  # a bond simply breaks: both labels sit on the atom that loses the pair
        return Labels(bond_orbital(0, 1), bond_orbital(0, 1, "*"))
    new = [i for i in made if not bond_order(mol, (index[i], index[i + 1]))]
    if len(new) > 1:
        molecule = {atom: n for n, members in enumerate(Chem.GetMolFrags(mol)) for atom in members}
        new = [i for i in new if molecule[index[i]] != molecule[index[i + 1]]] or new
    i = new[0] if new else made[-1]
    closed = len(atoms) > 3 and atoms[0] == atoms[-1] and len(atoms) % 2 == 1 and path.breaks_first
    source = bond_orbital(i, i - 1) if i else Orbital("somo" if path.radical else "n", atoms[:1])
    if i + 2 < len(atoms) or closed:
        return Labels(source, bond_orbital(i + 1, i + 2 if i + 2 < len(atoms) else 1, "*"))
    return Labels(source, Orbital("somo" if path.radical else "empty", atoms[-1:]))


def _electron_transfer(step: Step) -> Labels | None:
    if len(step.arrows) != 1 or len(step.arrows[0].source + step.arrows[0].target) != 2:
        return None
    giver, taker, _ = step.arrows[0]
    odd = [free_electrons(step.reactant_atoms[site[0]]) % 2 for site in (giver, taker)]
    return Labels(Orbital("somo" if odd[0] else "n", giver), Orbital("somo" if odd[1] else "empty", taker))
