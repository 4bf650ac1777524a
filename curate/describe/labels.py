"""A step's electron source and sink, derived from its arrows."""

import re
from typing import NamedTuple

from ..errors import UnreadableError
from ..molecules.electrons import free_electrons
from ..molecules.smiles import same_molecule, smarts
from ..steps.arrows import Site
from ..steps.paths import ElectronPath, electron_transfer
from ..steps.step import Step
from .modes import order_between, sigma_changes

SOURCE_KINDS = ("n", "pi", "sigma", "somo")
SINK_KINDS = ("empty", "pi*", "sigma*", "somo")
_ON_ONE_ATOM = ("n", "empty", "somo")
_ELECTRONIC_EFFECTS = {  # on the first atom's π bond
    "*-[NX3+0,OX2+0,SX2+0,O-]": 1,
    "*-[$(C=[O,N+]),$(C#N),$([N+]=O),$(S=O)]": -1,
    "[#7X2,#8X1,#7+,#8+]": -1,
}


class Orbital(NamedTuple):
    """Written `n:10` or `sigma*:20,21`. The first atom is the labelled one; a second completes its bond."""

    kind: str
    atoms: Site

    def __str__(self) -> str:
        return f"{self.kind}:{','.join(map(str, self.atoms))}"

    @classmethod
    def parse(cls, text: str, kinds: tuple[str, ...]) -> Orbital:
        match = re.fullmatch(r"([a-z*]+):([0-9]{1,9})(?:,([0-9]{1,9}))?", text.replace(" ", "").lower())
        if not match or match[1] not in kinds or (match[1] in _ON_ONE_ATOM) == bool(match[3]):
            raise UnreadableError(
                f"'{text[:40]}' is not an orbital label: write one like {kinds[0]}:10 or {kinds[2]}:10,11."
            )
        return cls(match[1], tuple(int(n) for n in match.groups()[1:] if n))


class Labels(NamedTuple):
    source: Orbital
    sink: Orbital


def labelled_atom(label: str | None) -> int | None:
    """The map number that a written label marks."""
    return Orbital.parse(label, SOURCE_KINDS + SINK_KINDS).atoms[0] if label else None


def derive_labels(step: Step, numbering: dict[int, int]) -> Labels | None:
    """The first bond made that joins two molecules, else the first new σ bond, else the last bond raised.

    A ring or a radical path can be walked from several ends, so the canonical `numbering` picks one. In a
    cycloaddition, the source is on the electron-rich partner.
    """
    if not step.paths:
        return _electron_transfer(step)
    paths = sorted(step.paths, key=lambda p: (p.radical and p.breaks_first, [numbering[atom] for atom in p.atoms]))
    if paths[0].atoms[0] == paths[0].atoms[-1] and sigma_changes(step, paths[0]) == (2, 0):
        return max((_along(step, path) for path in paths), key=lambda labels: _richness(step, labels.source.atoms[0]))
    return _along(step, paths[0])


def _richness(step: Step, number: int) -> float:
    """How electron-rich the partner in a cycloaddition that holds this atom is. A diene beats an equal alkene."""
    partner = [number]
    for atom in partner:  # it grows while it is read
        partner += [other for other in step.touched if other not in partner and order_between(step, atom, other)]
    indices = {step.reactant_atoms[atom].GetIdx() for atom in partner}
    return len(partner) / len(step.touched) + sum(
        effect
        for pattern, effect in _ELECTRONIC_EFFECTS.items()
        for match in step.reactant_mol.GetSubstructMatches(smarts(pattern), uniquify=False)
        if match[0] in indices and indices.isdisjoint(match[1:])
    )


def orbitals_on_arrows(step: Step) -> tuple[list[Orbital], list[Orbital]]:
    """Every source and every sink that a curator may choose instead."""
    pairs = [_pair_at(step, path, i) for path in step.paths for i in _made(path)]
    return list(dict.fromkeys(pair.source for pair in pairs)), list(dict.fromkeys(pair.sink for pair in pairs))


def _made(path: ElectronPath) -> range:
    return range(path.breaks_first, len(path.atoms) - 1, 2)


def _along(step: Step, path: ElectronPath) -> Labels:
    made = _made(path)
    if not made:  # a bond simply breaks: both labels sit on the atom that loses the pair
        return Labels(_bond_orbital(step, *path.atoms), _bond_orbital(step, *path.atoms, star=True))
    index = [step.reactant_atoms[number].GetIdx() for number in path.atoms]
    new = [i for i in made if not order_between(step, *path.atoms[i : i + 2])]
    joining = [i for i in new if not same_molecule(step.reactant_mol, index[i], index[i + 1])]
    return _pair_at(step, path, (joining or new or made[-1:])[0])


def _pair_at(step: Step, path: ElectronPath, i: int) -> Labels:
    """The two orbitals that meet in the bond from the path's atom `i` to the next."""
    atoms = path.atoms
    if path.breaks_first and atoms[0] == atoms[-1] and len(atoms) % 2:
        atoms += atoms[1:2]  # a ring runs on into its first bond
    source = _bond_orbital(step, atoms[i], atoms[i - 1]) if i else Orbital("somo" if path.radical else "n", atoms[:1])
    if i + 2 < len(atoms):
        return Labels(source, _bond_orbital(step, atoms[i + 1], atoms[i + 2], star=True))
    return Labels(source, Orbital("somo" if path.radical else "empty", atoms[-1:]))


def _bond_orbital(step: Step, *atoms: int, star: bool = False) -> Orbital:
    kind = "pi" if order_between(step, *atoms) > 1 else "sigma"
    return Orbital(f"{kind}*" if star else kind, atoms)


def _electron_transfer(step: Step) -> Labels | None:
    if not (hop := electron_transfer(step.arrows)):
        return None
    giver, taker, _ = hop
    odd = [free_electrons(step.reactant_atoms[site[0]]) % 2 for site in (giver, taker)]
    return Labels(Orbital("somo" if odd[0] else "n", giver), Orbital("somo" if odd[1] else "empty", taker))
