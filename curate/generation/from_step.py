"""A template from a curated step: its reacting core stays, and the carbon groups on it become sites."""

import json
import re

from rdkit import Chem

from ..errors import InvalidError
from ..molecules.smiles import mapped_atoms, molecules_of, smarts
from ..spectators.edit import without_spectators
from ..steps.step import OverallReaction, Step, parse_reaction

_CUT = "[!#1]-!@[$([CX4+0;!$(C(-[!#6;!#1])-[!#6;!#1])]),c+0]"


def template_text(name: str, text: str) -> str:
    if isinstance(parse_reaction(text), OverallReaction):
        raise InvalidError("An overall reaction has no arrows to make a template from: choose an elementary step.")
    step = Step.parse(without_spectators(text))
    mol = Chem.Mol(step.reactant_mol)
    Chem.RemoveStereochemistry(mol)
    cuts = _cuts(mol)
    if cuts:
        bonds = [mol.GetBondBetweenAtoms(*cut).GetIdx() for cut in cuts]
        mol = Chem.FragmentOnBonds(mol, bonds, dummyLabels=[(n, n) for n in range(1, len(cuts) + 1)])
    core, sites = [], {}
    for part, _ in molecules_of(mol):
        if mapped := mapped_atoms(part):
            core.append(re.sub(r"\[(\d+)\*\]", r"{R\1}", Chem.MolToSmiles(part, rootedAtAtom=mapped[0].GetIdx())))
        else:
            end = part.GetSubstructMatch(smarts("[#0]*"))
            group = Chem.MolToSmiles(part, rootedAtAtom=end[0]).partition("]")[2]
            others = "@aryl" if part.GetAtomWithIdx(end[1]).GetIsAromatic() else "@alkyl"
            sites[part.GetAtomWithIdx(end[0]).GetIsotope()] = [group, others]
    fields = {"core": ".".join(core), "arrows": step.code, "exclude": []}
    fields |= {f"sites.R{number}": members for number, members in sorted(sites.items())}
    return f"[{json.dumps(name)}]\n" + "".join(f"{field} = {json.dumps(value)}\n" for field, value in fields.items())


def _cuts(mol: Chem.Mol) -> list[tuple[int, int]]:
    """The innermost bonds beyond which there is no reacting atom and no charge."""
    distance = Chem.GetDistanceMatrix(mol)
    needed = {atom.GetIdx() for atom in mol.GetAtoms() if atom.GetAtomMapNum() or atom.GetFormalCharge()}
    reacting = [atom.GetIdx() for atom in mapped_atoms(mol)]
    cuts, gone = [], set[int]()
    for inner, outer in sorted(
        mol.GetSubstructMatches(smarts(_CUT), uniquify=False), key=lambda c: distance[c[0], reacting].min()
    ):
        beyond = set((distance[outer] < distance[inner]).nonzero()[0].tolist())
        if inner not in gone and needed.isdisjoint(beyond):
            cuts.append((inner, outer))
            gone |= beyond
    return cuts
