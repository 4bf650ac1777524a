"""Between a molecule's atoms and the sites that models point at."""

from collections import Counter
from typing import NamedTuple

from rdkit import Chem

from ...curate.describe.identity import identify
from ...curate.describe.labels import derive_labels, labelled_atom
from ...curate.molecules.smiles import remapped, smarts, write_smiles, written_order
from ...curate.steps.arrows import Arrow, Arrows
from ...curate.steps.moves import Place
from ...curate.steps.paths import electron_transfer, trace_paths
from ...curate.steps.step import Step
from .graph import PathKind, SitePath


class SiteScores(NamedTuple):
    """By site class: how likely it holds the step's electron source, and its sink."""

    source: dict[int, float]
    sink: dict[int, float]


def bound_hydrogens(mol: Chem.Mol) -> dict[int, int]:
    """Each explicit hydrogen that is a site on another atom, with that atom."""
    return dict(mol.GetSubstructMatches(smarts("[#1X1+0]-[!#1]"), maxMatches=mol.GetNumAtoms()))


def node_atoms(mol: Chem.Mol) -> list[int]:
    hydrogens = bound_hydrogens(mol)
    return [index for index in range(mol.GetNumAtoms()) if index not in hydrogens]


def heavy_skeleton(mol: Chem.Mol) -> Chem.Mol:
    """Its atoms are the nodes."""
    copy = Chem.Mol(mol)
    Chem.RemoveStereochemistry(copy)
    for hydrogen in bound_hydrogens(copy):
        copy.GetAtomWithIdx(hydrogen).SetIsotope(0)
    return remapped(copy, {})


def site_of_atom(mol: Chem.Mol) -> dict[int, int]:
    site = {atom: 2 * node for node, atom in enumerate(node_atoms(mol))}
    return site | {hydrogen: site[carrier] + 1 for hydrogen, carrier in bound_hydrogens(mol).items()}


def site_classes(mol: Chem.Mol) -> list[int]:
    """For each site, a number that symmetric sites share and that no spelling of the mixture changes."""
    ranks = Chem.CanonicalRankAtoms(heavy_skeleton(mol), breakTies=False, includeChirality=False, includeIsotopes=False)
    return [2 * rank + hydrogen for rank in ranks for hydrogen in (0, 1)]


def recorded_paths(step: Step) -> list[SitePath]:
    """Each spelling of the step. There is none if its arrows branch, or move two hydrogens of one atom."""
    site_at = site_of_atom(step.reactant_mol)
    site = {number: site_at[step.reactant_atoms[number].GetIdx()] for number in step.touched}
    if len(set(site.values())) < len(site):
        return []
    if hop := electron_transfer(step.arrows):
        spellings = _transfer_paths(hop, step.arrows)
    else:
        spellings = [(path.atoms, PathKind.of(path.breaks_first, path.radical)) for path in step.paths]
    return [SitePath(tuple(map(site.__getitem__, atoms)), kind) for atoms, kind in spellings]


def as_written(mol: Chem.Mol, path: SitePath) -> SitePath:
    """The path, with its sites counting through the molecules' canonical SMILES and no longer through their atoms."""
    write_smiles(mol)
    node_of = {atom: node for node, atom in enumerate(node_atoms(mol))}
    order = [node_of[atom] for atom in written_order(mol) if atom in node_of]
    return path._replace(sites=tuple(2 * order.index(site // 2) + site % 2 for site in path.sites))


def _transfer_paths(hop: Arrow, arrows: Arrows) -> list[tuple[tuple[int, ...], PathKind]]:
    (donor,), (acceptor,) = hop.source, hop.target
    if not (others := tuple(arrow for arrow in arrows if arrow != hop)):
        return [((donor, acceptor), PathKind.TRANSFER_FIRST)]
    paths = [path.atoms for path in trace_paths(others) if path.radical and path.breaks_first]
    reduced = [((donor, *atoms), PathKind.TRANSFER_FIRST) for atoms in paths if atoms[0] == acceptor]
    oxidised = [((*a, acceptor), PathKind.TRANSFER_LAST) for a in paths if a[-1] == donor and len(a) % 2 == 0]
    return [*reduced, *oxidised]


def labelled_maps(step: Step) -> tuple[int, int] | None:
    """The map numbers of the source and the sink that the arrows give."""
    numbering = identify(step).numbering if len(step.paths) > 1 else {number: number for number in step.touched}
    labels = derive_labels(step, numbering)
    return labels and (labels.source.atoms[0], labels.sink.atoms[0])


def with_labels(step: str, source: str | None, sink: str | None) -> str:
    """A step and its stored labels, which a curator may have chosen, as one text for featurisers and their cache."""
    return f"{step}\t{labelled_atom(source)} {labelled_atom(sink)}" if source and sink else step


def read_labelled(text: str) -> tuple[Step, tuple[int, int] | None]:
    step, _, labels = text.partition("\t")
    source, _, sink = labels.partition(" ")
    return Step.parse(step), (int(source), int(sink)) if labels else None


def labelled_sites(step: Step, maps: tuple[int, int] | None = None) -> list[int]:
    """The source's and the sink's, or neither. `maps` are a curator's labels."""
    site = site_of_atom(step.reactant_mol)
    return [site[step.reactant_atoms[number].GetIdx()] for number in maps or labelled_maps(step) or ()]


def places(mol: Chem.Mol) -> list[list[tuple[Place, float]]]:
    """What each site stands for, with shares: a hydrogen site may be H or D, which the networks do not tell apart."""
    isotopes = bound_hydrogens(mol)
    found = []
    for atom in node_atoms(mol):
        implicit = mol.GetAtomWithIdx(atom).GetTotalNumHs()
        shares = [(Place(atom, hydrogen=True), 1.0)] if implicit else []
        if atom in isotopes.values():
            hydrogens = Counter(Place(index) for index, carrier in isotopes.items() if carrier == atom)
            hydrogens += Counter({Place(atom, hydrogen=True): implicit})
            shares = [(place, count / hydrogens.total()) for place, count in hydrogens.items()]
        found += [[(Place(atom), 1.0)], shares]
    return found


def scores_by_atom(mol: Chem.Mol, scores: dict[int, float]) -> dict[int, float]:
    """One atom stands for each class, and for its hydrogens too."""
    classes = site_classes(mol)
    shown = {classes[2 * node]: atom for node, atom in reversed(list(enumerate(node_atoms(mol))))}
    return {atom: max(scores.get(kind, 0), scores.get(kind + 1, 0)) for kind, atom in shown.items()}
