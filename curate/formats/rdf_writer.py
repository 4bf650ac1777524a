"""Writing MDL RDF files, as V3000, which has no limit on map numbers."""

from collections.abc import Mapping

from rdkit import Chem

from ..molecules.smiles import molecules_of
from ..molecules.stereo import with_open_bonds_crossed
from ..molecules.stereo_groups import with_rdkit_groups
from ..steps.step import OverallReaction, Reaction

RDF_HEADER = "$RDFILE 1\n$DATM\n"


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
    block = Chem.MolToV3KMolBlock(with_rdkit_groups(with_open_bonds_crossed(mol)))
    return block[block.index("M  V30 BEGIN CTAB") : block.rindex("\nM  END")]
