"""Atoms written with more or fewer electrons than they can have."""

import re
from collections.abc import Iterator

from rdkit import Chem

from ..molecules.electrons import NON_METALS, atom_name, free_electrons, shell_capacity, shell_electrons
from ..molecules.smiles import smarts
from ..steps.step import Reaction, Step
from ..wording import listed
from .findings import Finding, Side, refs

# Most atoms are in an everyday state, which RDKit rules out far faster than a Python loop would.
_UNUSUAL_ATOM = "[!#6,!v4,!+0;!#8,!v2,!+0;!#7,!v3,!+0;!#1,!v1,!+0]"


def sides_of(step: Reaction) -> tuple[tuple[Side, Chem.Mol], ...]:
    return ("reactants", step.reactant_mol), ("products", step.product_mol)


def impossible_atom(mol: Chem.Mol) -> tuple[Chem.Atom, str] | None:
    """The first atom with too many electrons or too few, and what is wrong with it."""
    for (index,) in mol.GetSubstructMatches(smarts(_UNUSUAL_ATOM)):
        atom = mol.GetAtomWithIdx(index)
        if (shell := shell_electrons(atom)) > (room := shell_capacity(atom.GetAtomicNum())):
            return atom, f"{atom_name(atom)} has {shell} electrons around it but can hold {room}."
        if atom.GetAtomicNum() in NON_METALS and free_electrons(atom) < 0:
            return atom, f"{atom_name(atom)} has more bonds than its electrons allow: is a charge wrong?"
    return None


def check_octets(step: Reaction) -> Iterator[Finding]:
    for side, mol in sides_of(step):
        if found := impossible_atom(mol):
            yield Finding("octet", f"In the {side}, {found[1]}", refs(side, found[:1]))
            return


def check_lost_hydrogens(step: Step) -> Iterator[Finding]:
    """`[C:20]` for a methyl carbon: in brackets, hydrogens that are not written are not there."""
    radical = any(arrow.electrons == 1 for arrow in step.arrows)
    lost = {}
    for number, atom in step.reactant_atoms.items():
        if not atom.GetNumRadicalElectrons() or atom.GetNumExplicitHs() or number not in step.product_atoms:
            continue
        # A real radical or carbene is used up or made by the step; one that lasts through it is suspect.
        count = min(atom.GetNumRadicalElectrons(), step.product_atoms[number].GetNumRadicalElectrons())
        element = atom.GetAtomicNum()
        like_carbon_monoxide = atom.GetDegree() == 1 and atom.GetTotalValence() == 2
        suspect = number in step.touched or (element == 6 and not like_carbon_monoxide)
        dioxygen = element == 8 and any(other.GetAtomicNum() == 8 for other in atom.GetNeighbors())
        if element in NON_METALS and count > radical and suspect and not dioxygen:
            lost[number] = count
    if lost:
        atoms = [step.reactant_atoms[number] for number in lost]
        mended = Step(_with_hydrogens(step.reactants, lost), _with_hydrogens(step.products, lost), step.arrows)
        spelled = (re.search(rf"\[[^\]]*:0*{number}\]", mended.reactants) for number in lost)
        message = f"Brackets seem to have cost {listed(map(atom_name, atoms))} hydrogens: write"
        yield Finding(
            "lost-hydrogens", f"{message} {listed(m[0] for m in spelled if m)}.", refs("reactants", atoms), str(mended)
        )


def _with_hydrogens(smiles: str, added: dict[int, int]) -> str:
    def respell(match: re.Match[str]) -> str:
        count = added.get(int(match["map"]), 0) + (int(match["count"] or 1) if match["h"] else 0)
        hydrogens = {0: "", 1: "H"}.get(count, f"H{count}")
        return f"[{match['atom']}{hydrogens}{match['charge']}:{match['map']}]"

    atom = r"\[(?P<atom>\d*[A-Za-z][a-z]?@*)(?P<h>H(?P<count>\d)?)?(?P<charge>[-+\d]*):(?P<map>\d+)\]"
    return re.sub(atom, respell, smiles)
