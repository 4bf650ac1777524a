"""MDL RXN and RDF files, V2000 and V3000."""

import re
from collections.abc import Iterator, Mapping

from rdkit import Chem, rdBase

from ..errors import UnreadableError
from ..molecules.smiles import read_smiles, write_smiles
from ..record import Record
from ..steps.step import OverallReaction, Reaction
from .cells import column_name
from .columns import ColumnChoice, Row, table_records

_V3000_HEADER = "\n\n\n  0  0  0     0  0            999 V3000\n"


def mdl_records(file: str, text: str) -> Iterator[Record]:
    text = text.replace("\r\n", "\n")
    starts = [match.start() for match in re.finditer(r"^\$[RM]FMT", text, re.MULTILINE)]
    starts = starts or [match.start() for match in re.finditer(r"^\$RXN", text, re.MULTILINE)] or [0]
    line, counted = 1, 0
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        line, counted = line + text.count("\n", counted, start), start
        block, *entries = re.split(r"^\$DTYPE +", text[start:end], flags=re.MULTILINE)
        fields = {name.strip(): value.strip() for name, _, value in (entry.partition("\n$DATUM") for entry in entries)}
        try:
            reaction = _reaction_smiles(block)
        except UnreadableError as error:
            yield Record(text[start:end], file, line, problem=str(error))
            continue
        # The data fields are a table of one row.
        fields = {name: value for name, value in fields.items() if column_name(name) != "reaction"}
        rows = [Row(line, ["reaction", *fields]), Row(line, [reaction, *fields.values()])]
        yield from table_records(file, rows, ColumnChoice(reaction="1"))


def _reaction_smiles(block: str) -> str:
    if "$RXN" not in block:
        raise UnreadableError("The record holds no reaction ($RXN); a molecule alone is not a step.")
    block = block[block.index("$RXN") :]
    sides = _v3000_sides(block) if block.startswith("$RXN V3000") else _v2000_sides(block)
    reactants, products, agents = (".".join(map(_molecule_smiles, molblocks)) for molblocks in sides)
    if not reactants or not products:
        raise UnreadableError("The reaction needs both reactants and products.")
    return f"{reactants}>{agents}>{products}"


def _v2000_sides(block: str) -> list[list[str]]:
    header, *molblocks = re.split(r"^\$MOL.*\n", block, flags=re.MULTILINE)
    counts = re.match(r"([ \d]{2}\d)([ \d]{2}\d)", header.rstrip().rpartition("\n")[2])
    if not counts or int(counts[1]) + int(counts[2]) > len(molblocks):
        raise UnreadableError("The reaction's line of counts does not match its molecules: is the file cut short?")
    reactants, total = int(counts[1]), int(counts[1]) + int(counts[2])
    return [molblocks[:reactants], molblocks[reactants:total], molblocks[total:]]


def _v3000_sides(block: str) -> list[list[str]]:
    sections = ("".join(re.findall(rf"(?s)BEGIN {n}\n(.*?)END {n}", block)) for n in ("REACTANT", "PRODUCT", "AGENT"))
    tables = (re.findall(r"(?s)M  V30 BEGIN CTAB.*?END CTAB\n", section) for section in sections)
    return [[f"{_V3000_HEADER}{table}M  END\n" for table in side] for side in tables]


def _molecule_smiles(molblock: str) -> str:
    with rdBase.BlockLogs():
        mol = Chem.MolFromMolBlock(molblock, sanitize=False, removeHs=False, strictParsing=False)
        if mol is None:
            raise UnreadableError("One of the reaction's molecules is not a valid molfile.")
        if mol.HasQuery():
            raise UnreadableError("The reaction has query atoms or bonds: draw particular molecules instead.")
        mol.UpdatePropertyCache(strict=False)
        Chem.AssignRadicals(mol)
        Chem.FastFindRings(mol)
        Chem.SetDoubleBondNeighborDirections(mol, mol.GetConformer())
        Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
        return Chem.MolToSmiles(mol, canonical=False)


def to_rdf_record(step: Reaction, fields: Mapping[str, str]) -> str:
    """V3000, which has no limit on map numbers. The arrows go in a data field; a field is one line."""
    sides = {"REACTANT": step.reactants, "PRODUCT": step.products}
    if isinstance(step, OverallReaction) and step.reagents:
        sides["AGENT"] = step.reagents
    tables = {name: list(map(_connection_table, write_smiles(read_smiles(s)).split("."))) for name, s in sides.items()}
    lines = ["$RFMT", "$RXN V3000", "", "      curlyarrow", ""]
    lines.append(f"M  V30 COUNTS {' '.join(str(len(molecules)) for molecules in tables.values())}")
    for name, molecules in tables.items():
        lines += [f"M  V30 BEGIN {name}", *molecules, f"M  V30 END {name}"]
    lines.append("M  END")
    for name, value in {"arrows": step.code, **fields}.items():
        lines += [f"$DTYPE {name}", "$DATUM " + value]
    return "\n".join(lines) + "\n"


def _connection_table(smiles: str) -> str:
    block = Chem.MolToV3KMolBlock(read_smiles(smiles))
    return block[block.index("M  V30 BEGIN CTAB") : block.rindex("\nM  END")]
