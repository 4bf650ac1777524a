"""Writing MDL RDF files, as V3000, which has no limit on map numbers."""

from collections.abc import Iterator, Mapping

from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom

from ..molecules.smiles import molecules_of, plain_smiles, read_smiles
from ..molecules.stereo import defined_centres, with_open_bonds_crossed
from ..molecules.stereo_groups import with_rdkit_groups
from ..steps.notation import side_of
from ..steps.step import OverallReaction, Reaction
from .mdl import read_molfile

RDF_HEADER = "$RDFILE 1\n$DATM\n"
_MOST_LAYOUTS = 20


def to_rdf_record(step: Reaction, fields: Mapping[str, str]) -> str:
    """The arrows go in a data field. A field is one line."""
    sides = {"REACTANT": step.reactant_mol, "PRODUCT": step.product_mol}
    if isinstance(step, OverallReaction) and step.reagents:
        sides["AGENT"] = step.reagent_mol
    tables = {name: [_connection_table(part) for part, _ in molecules_of(mol)] for name, mol in sides.items()}
    lines = ["$RFMT", "$RXN V3000", "", "      curlyarrow", ""]
    lines.append(f"M  V30 COUNTS {' '.join(str(len(molecules)) for molecules in tables.values())}")
    for name, molecules in tables.items():
        lines += [f"M  V30 BEGIN {name}", *molecules, f"M  V30 END {name}"]
    lines.append("M  END")
    for name, value in {"arrows": step.code, **fields}.items():
        lines += [f"$DTYPE {name}", "$DATUM " + value]
    return "\n".join(lines) + "\n"


def _connection_table(mol: Chem.Mol) -> str:
    """Wedges can be ambiguous in a crowded drawing of a cage, so layouts are tried until one reads back."""
    marked = with_rdkit_groups(with_open_bonds_crossed(mol))
    block = Chem.MolToV3KMolBlock(marked)
    if defined_centres(mol) and not _reads_back(block, mol):
        block = next((other for other in _other_layouts(marked) if _reads_back(other, mol)), block)
    return block[block.index("M  V30 BEGIN CTAB") : block.rindex("\nM  END")]


def _reads_back(block: str, mol: Chem.Mol) -> bool:
    return plain_smiles(read_smiles(side_of([read_molfile(block)]).smiles)) == plain_smiles(mol)


def _other_layouts(mol: Chem.Mol) -> Iterator[str]:
    """Views of a model of the molecule, in which no two bonds lie on one line."""
    for seed in range(1, _MOST_LAYOUTS + 1):
        view = Chem.Mol(mol)
        with rdBase.BlockLogs():
            if rdDistGeom.EmbedMolecule(view, maxAttempts=_MOST_LAYOUTS, randomSeed=seed) < 0:
                return
        view.GetConformer().SetPositions(view.GetConformer().GetPositions() * (1, 1, 0))
        view.GetConformer().Set3D(False)
        yield Chem.MolToV3KMolBlock(view)
