"""Keys that ignore map numbers, atom and molecule order, Kekulé form and explicit hydrogens."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from rdkit import Chem

from ..molecules.smiles import join_oxide_charges, mapped_atoms, molecules_of, remapped, smarts, write_smiles
from ..molecules.stereo import has_stereo
from ..molecules.stereo_groups import groups_of, isomers_spelling
from ..steps.arrows import format_arrows
from ..steps.step import OverallReaction, Step

_HYPERVALENT = ("P", "As", "S", "Se", "Te", "Cl", "Br", "I")  # whose oxides are drawn both as X=O and as X⁺–O⁻
_OXIDE_CATION = re.compile(rf"\[\d*(?:{'|'.join(_HYPERVALENT)})[@H\d]*\+")
_SEPARATED_OXIDE = f"[{','.join(_HYPERVALENT)};+{{1-}}]-[OX1-]"


def digest(*parts: str) -> str:
    return blake2b("\n".join(parts).encode(), digest_size=12).hexdigest()


class Spelling(NamedTuple):
    """A step as text. A list of molecules is sorted."""

    mechanism: str  # the reacting molecules with canonical maps, a space, and the arrows
    core_reactants: tuple[str, ...]
    core_products: tuple[str, ...]
    spectators: tuple[str, ...]


@dataclass(frozen=True)
class Identity:
    """A step's canonical spelling. A list of molecules is their sorted canonical SMILES."""

    mechanism: str  # the reacting molecules with canonical maps, a space, and the arrows
    core_reactants: tuple[str, ...]
    core_products: tuple[str, ...]
    spectators: tuple[str, ...]
    numbering: dict[int, int]  # the step's own map numbers to the canonical ones
    mol: Chem.Mol  # the reactants with canonical maps
    keyed: Spelling  # the same, but with names that tell a racemate from an enantiomer, and not S⁺–O⁻ from S=O

    @cached_property
    def centre(self) -> list[int]:
        """The indices in `mol` of the atoms that arrows touch."""
        return [atom.GetIdx() for atom in mapped_atoms(self.mol)]

    @property
    def key(self) -> str:
        return digest(self.core_key, *self.keyed.spectators) if self.keyed.spectators else self.core_key

    @cached_property
    def core_key(self) -> str:
        return digest(self.keyed.mechanism, *self.keyed.core_products)


def identify(step: Step | OverallReaction) -> Identity:
    """Needs each map that the arrows use to be on one reactant atom; the step may be wrong in any other way."""
    spelling, numbering, mol = _canonical(step, _smiles)
    keyed = spelling
    if step.stereo_groups or _may_have_separated_oxide(step):
        keyed, _, _ = _canonical(step, _names)
    return Identity(*spelling, numbering, mol, keyed)


def _may_have_separated_oxide(step: Step | OverallReaction) -> bool:
    if not _OXIDE_CATION.search(step.smiles):
        return False
    mols = [step.reactant_mol, step.product_mol, *([step.reagent_mol] if isinstance(step, OverallReaction) else [])]
    return any(has_stereo(mol) or mol.HasSubstructMatch(smarts(_SEPARATED_OXIDE)) for mol in mols)


def _smiles(mol: Chem.Mol) -> list[str]:
    return sorted(filter(None, write_smiles(mol).split(".")))


def _names(mol: Chem.Mol) -> list[str]:
    parts = [part for part, _ in molecules_of(mol)]
    for part in parts:
        join_oxide_charges(part, ",".join(_HYPERVALENT))
    return sorted(isomers_spelling(part) if groups_of(part) else write_smiles(part) for part in parts)


def _canonical(
    step: Step | OverallReaction, spell: Callable[[Chem.Mol], list[str]]
) -> tuple[Spelling, dict[int, int], Chem.Mol]:
    if spell is _smiles:  # these are at hand
        reactants, products = (Counter(side.split(".")) for side in (step.plain_reactants, step.plain_products))
    else:
        reactants, products = (Counter(spell(remapped(side, {}))) for side in (step.reactant_mol, step.product_mol))
    if isinstance(step, OverallReaction):  # its reagents stand where a step's spectators do
        before, reagents = _listed(reactants), tuple(spell(remapped(step.reagent_mol, {})))
        return Spelling(f"{'.'.join(before)} {step.code}", before, _listed(products), reagents), {}, step.reactant_mol
    numbered = (_numbered(step, numbering, spell) for numbering in _numberings(step))
    code, molecules, numbering, mol = min(numbered, key=lambda entry: entry[:2])
    mapped = Counter(molecules)
    spectators = mapped & products  # a reacting molecule still carries its maps, so it matches no product
    mechanism, before, after = (_listed(side - spectators) for side in (mapped, reactants, products))
    return Spelling(f"{'.'.join(mechanism)} {code}", before, after, _listed(spectators)), numbering, mol


def _listed(molecules: Counter[str]) -> tuple[str, ...]:
    return tuple(sorted(molecules.elements()))


def _numbered(
    step: Step, numbering: dict[int, int], spell: Callable[[Chem.Mol], list[str]]
) -> tuple[str, list[str], dict[int, int], Chem.Mol]:
    mol = remapped(step.reactant_mol, {step.reactant_atoms[old].GetIdx(): new for old, new in numbering.items()})
    code = format_arrows(sorted(arrow.renumbered(numbering).ordered() for arrow in step.arrows))
    return code, spell(mol), numbering, mol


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
