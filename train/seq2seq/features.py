"""An overall reaction as two sequences of tokens."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rdkit import Chem

from ...curate.molecules.smiles import read_smiles
from ...curate.steps.step import Reaction, parse_reaction

MAX_INPUT, MAX_OUTPUT, MAX_PRODUCTS = 150, 80, 3
_SPELLINGS, _MATCHES = 16, 12  # random spellings, and matches to the reactant, that are tried for a product
_PAST_ASCII = 128


class Spelled(NamedTuple):
    text: NDArray[np.uint8]  # the input, a space, the output


def why_dropped(text: str) -> str | None:
    """The paper's filters, on a stored reaction."""
    given, _, products = text.partition(" ")[0].rpartition(">")
    if len(given) > MAX_INPUT:
        return f"with an input over {MAX_INPUT} characters"
    if len(products) > MAX_OUTPUT:
        return f"with products over {MAX_OUTPUT} characters"
    return f"with over {MAX_PRODUCTS} products" if products.count(".") >= MAX_PRODUCTS else None


def aligned_products(reaction: Reaction) -> str:
    """Spelled as like the reactants as can be found, so that the model mostly copies and need not learn to reorder."""
    reactants = reaction.plain_reactants.split(".")
    joined = sorted(reactants, key=len, reverse=True)
    templates = list(map(_with_depths, {joined[0], "".join(joined[:2]), "".join(joined[:2][::-1])}))

    main = read_smiles(joined[0])

    def distance(spelling: str) -> int:
        marked = _with_depths(spelling)
        return min(Levenshtein.distance(marked, template) for template in templates)

    def closest(smiles: str) -> str:
        mol = read_smiles(smiles)
        rooted = [Chem.MolToSmiles(mol, rootedAtAtom=index) for index in range(mol.GetNumAtoms())]
        spellings = [
            *_in_order_of(main, mol),
            smiles,
            *rooted,
            *Chem.MolToRandomSmilesVect(mol, _SPELLINGS, randomSeed=1),
        ]
        return min(dict.fromkeys(spellings), key=distance)

    return ".".join(map(closest, reaction.plain_products.split(".")))


def _with_depths(smiles: str) -> bytes:
    """Characters differ by their depth in branches, as a far-off bracket is a small edit but a hard one to learn."""
    codes = np.frombuffer(smiles.encode(), np.uint8)
    depths = ((codes == ord("(")).astype(np.int8) - (codes == ord(")"))).cumsum()
    return bytes((codes + _PAST_ASCII * (depths % 2)).astype(np.uint8))


def _in_order_of(reactant: Chem.Mol, product: Chem.Mol) -> Iterator[str]:
    """Where one's bare graph lies within the other's: the product with its atoms in the reactant's order."""
    ours, theirs, atoms = _bare_graph(reactant), _bare_graph(product), range(product.GetNumAtoms())
    orders = list(theirs.GetSubstructMatches(ours, uniquify=False, maxMatches=_MATCHES))
    if not orders:
        matches = ours.GetSubstructMatches(theirs, uniquify=False, maxMatches=_MATCHES)
        orders = [tuple(sorted(atoms, key=match.__getitem__)) for match in matches]
    for order in orders:
        others = [atom for atom in atoms if atom not in order]
        # New atoms are written either before or after the old ones that they branch off beside.
        for numbering in dict.fromkeys(((*order, *others), (order[0], *others, *order[1:]))):
            yield Chem.MolToSmiles(Chem.RenumberAtoms(product, numbering), canonical=False, rootedAtAtom=0)


def _bare_graph(mol: Chem.Mol) -> Chem.Mol:
    """Carbon or not, and nothing else."""
    graph = Chem.RWMol()
    for atom in mol.GetAtoms():
        graph.AddAtom(Chem.Atom(6 if atom.GetAtomicNum() == 6 else 8))
    for bond in mol.GetBonds():
        graph.AddBond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), Chem.BondType.SINGLE)
    return graph


def spelled_reaction(text: str) -> Spelled:
    reaction = parse_reaction(text)
    return Spelled(np.frombuffer(f"{reaction.mixture} {aligned_products(reaction)}".encode(), np.uint8))
