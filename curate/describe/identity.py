"""Keys that ignore map numbers, atom and molecule order, Kekulé form and explicit hydrogens."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from rdkit import Chem

from ..molecules.smiles import mapped_atoms, remapped, write_smiles
from ..steps.arrows import format_arrows
from ..steps.step import OverallReaction, Step


def digest(*parts: str) -> str:
    return blake2b("\n".join(parts).encode(), digest_size=12).hexdigest()


@dataclass(frozen=True)
class Identity:
    """A step's canonical spelling. A list of molecules is their sorted canonical SMILES."""

    mechanism: str  # the reacting molecules with canonical maps, a space, and the arrows
    core_reactants: tuple[str, ...]
    core_products: tuple[str, ...]
    spectators: tuple[str, ...]
    numbering: dict[int, int]  # the step's own map numbers to the canonical ones
    mol: Chem.Mol  # the reactants with canonical maps

    @cached_property
    def centre(self) -> list[int]:
        """The indices in `mol` of the atoms that arrows touch."""
        return [atom.GetIdx() for atom in mapped_atoms(self.mol)]

    @property
    def key(self) -> str:
        return digest(self.core_key, *self.spectators) if self.spectators else self.core_key

    @cached_property
    def core_key(self) -> str:
        return digest(self.mechanism, *self.core_products)


def identify(step: Step | OverallReaction) -> Identity:
    """Needs each map that the arrows use to be on one reactant atom; the step may be wrong in any other way."""
    if isinstance(step, OverallReaction):  # its reagents stand where a step's spectators do
        parts = step.plain_reactants, step.plain_products, step.plain_reagents
        before, after, reagents = (tuple(sorted(filter(None, part.split(".")))) for part in parts)
        return Identity(f"{'.'.join(before)} {step.code}", before, after, reagents, {}, step.reactant_mol)
    code, molecules, numbering, mol = min((_spelling(step, n) for n in _numberings(step)), key=lambda s: s[:2])
    mapped = Counter(molecules)
    reactants, products = (Counter(side.split(".")) for side in (step.plain_reactants, step.plain_products))
    spectators = mapped & products  # a reacting molecule still carries its maps, so it matches no product
    mechanism, before, after = (tuple(sorted((side - spectators).elements())) for side in (mapped, reactants, products))
    return Identity(
        f"{'.'.join(mechanism)} {code}", before, after, tuple(sorted(spectators.elements())), numbering, mol
    )


def _spelling(step: Step, numbering: dict[int, int]) -> tuple[str, list[str], dict[int, int], Chem.Mol]:
    mol = remapped(step.reactant_mol, {step.reactant_atoms[old].GetIdx(): new for old, new in numbering.items()})
    code = format_arrows(sorted(arrow.renumbered(numbering).ordered() for arrow in step.arrows))
    return code, sorted(write_smiles(mol).split(".")), numbering, mol


def _numberings(step: Step) -> Iterator[dict[int, int]]:
    for order in [path.atoms for path in step.paths] or [_ranked_with_arrows(step)]:
        yield {old: new for new, old in enumerate(dict.fromkeys(order), 1)}


def _ranked_with_arrows(step: Step) -> tuple[int, ...]:
    """For arrows that form no path: rank the atoms of a graph in which each arrow is a pair of dummy atoms."""
    graph = Chem.RWMol(remapped(step.reactant_mol, {step.reactant_atoms[n].GetIdx(): n for n in step.touched}))
    index = {atom.GetAtomMapNum(): atom.GetIdx() for atom in graph.GetAtoms()}
    for arrow in step.arrows:
        ends = []
        for role, site in enumerate((arrow.source, arrow.target)):
            ends.append(graph.AddAtom(Chem.Atom(0)))
            graph.GetAtomWithIdx(ends[-1]).SetIsotope(2 * arrow.electrons + role)
            for number in site:
                graph.AddBond(ends[-1], index[number], Chem.BondType.ZERO)
        graph.AddBond(ends[0], ends[1], Chem.BondType.ZERO)
    graph.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(graph)
    ranks = Chem.CanonicalRankAtoms(graph, includeAtomMaps=False)
    return tuple(sorted(step.touched, key=lambda number: ranks[index[number]]))
