"""Reading MDL RXN and RDF files, V2000 and V3000."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rdkit import Chem, rdBase

from ..errors import UnreadableError
from ..molecules.drawn import as_drawn
from ..record import Record
from ..steps.notation import drawn_reaction, side_of
from .columns import ColumnChoice
from .input_file import InputFile
from .table import StepTable, TableRow

DataFields = list[tuple[str, str]]

_V3000_HEADER = "\n\n\n  0  0  0     0  0            999 V3000\n"
# A field is wrapped at column 80 with a plus sign. After a short line or a formula, as in `Na+`, the sign is text.
_CONTINUATION = re.compile(r"(?:(?<=.{72})|(?<=[a-z]{3}))\+\n(?=.)")
_VARIATION = re.compile(r"(?i)(?:^|:)(?:VARIATION|VAR|RXD)\((\d+)\)")  # one published way to run the reaction
_NOT_AN_AGENT = re.compile(r"(?i)(?:^|:)(?:REACTANT|PRODUCT|RCT|PRO\b|INTERMEDIATE)")


def mdl_records(file: InputFile) -> Iterator[Record]:
    text = re.sub(r"\r\n?", "\n", file.text)
    starts = [match.start() for match in re.finditer(r"^\$[RM]FMT", text, re.MULTILINE)]
    starts = starts or [match.start() for match in re.finditer(r"^\$RXN", text, re.MULTILINE)]
    if not starts and not text.startswith("$RDFILE"):
        raise UnreadableError(f"{file.name} is not an MDL reaction file: it has no $RXN line.")
    line, counted = 1, 0
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start), start
        block, *entries = re.split(r"^\$DTYPE +", text[start:end], flags=re.MULTILINE)
        for fields in _variations(list(map(_field, entries))):
            yield _record(file, line, block, fields)


def _field(entry: str) -> tuple[str, str]:
    name, mark, value = entry.partition("$DATUM")
    if not value.lstrip(" ").startswith("$MFMT"):
        value = _CONTINUATION.sub("", mark + value).removeprefix(mark)
    return _CONTINUATION.sub("", name).strip(), value.strip()


def _variations(fields: DataFields) -> list[DataFields]:
    """Each is a record of its own, since their reagents were never in one flask."""
    numbers = [match[1] if (match := _VARIATION.search(name)) else None for name, _ in fields]
    own = [
        [field for field, number in zip(fields, numbers, strict=True) if number in (None, variation)]
        for variation in dict.fromkeys(filter(None, numbers))
    ]
    return own or [fields]


def _record(file: InputFile, line: int, block: str, fields: DataFields) -> Record:
    """The data fields are a table of one row."""
    agents, texts = [], []
    for name, value in fields:
        if value.startswith("$MFMT"):
            try:
                mol = read_molfile(value.partition("\n")[2] + "\n")
            except UnreadableError as error:
                file.announce(f"{file.name}:{line}: left out the structure in {name}. {error}")
                texts.append((name, f"Left out. {error}"))
                continue
            for atom in mol.GetAtoms():
                atom.SetAtomMapNum(0)
            if not _NOT_AN_AGENT.search(name):
                agents.append(mol)
            value = side_of([mol]).smiles
        texts.append((name, value))
    try:
        reaction, problem = _reaction(block, agents), None
    except UnreadableError as error:
        reaction, problem = "", str(error)
    row = TableRow(line, [reaction, *(value for _, value in texts)])
    table = StepTable.of(replace(file, choice=ColumnChoice(reaction="1")), ["rxn", *(name for name, _ in texts)], [row])
    return replace(table.record(row), text=block, problem=problem) if problem else table.record(row)


def _reaction(block: str, more_agents: list[Chem.Mol]) -> str:
    if "$RXN" not in block:
        raise UnreadableError("The record holds no reaction ($RXN); a molecule alone is not a step.")
    block = block[block.index("$RXN") :]
    sides = _v3000_sides(block) if block.startswith("$RXN V3000") else _v2000_sides(block)
    reactants, products, agents = (
        [read_molfile(molblock, f"{role} {number}") for number, molblock in enumerate(molblocks, 1)]
        for role, molblocks in zip(("Reactant", "Product", "Agent"), sides, strict=True)
    )
    if not reactants or not products:
        raise UnreadableError("The reaction needs both reactants and products.")
    # A database names a solvent again for each stage, and may also have drawn it over the arrow.
    known = set(map(Chem.MolToSmiles, agents))
    agents += [
        mol for smiles, mol in {Chem.MolToSmiles(mol): mol for mol in more_agents}.items() if smiles not in known
    ]
    return drawn_reaction(reactants, agents, products)


def _v2000_sides(block: str) -> list[list[str]]:
    header, *molblocks = re.split(r"^\$MOL.*\n", block, flags=re.MULTILINE)
    counts = re.match(r"([ \d]{2}\d)([ \d]{2}\d)", header.rstrip().rpartition("\n")[2])
    if not counts or int(counts[1]) + int(counts[2]) > len(molblocks):
        raise UnreadableError("The reaction's line of counts does not match its molecules: is the file cut short?")
    reactants, total = int(counts[1]), int(counts[1]) + int(counts[2])
    return [molblocks[:reactants], molblocks[reactants:total], molblocks[total:]]


def _v3000_sides(block: str) -> list[list[str]]:
    sections = ("".join(re.findall(rf"(?s)BEGIN {n} *\n(.*?)END {n}", block)) for n in ("REACTANT", "PRODUCT", "AGENT"))
    tables = (re.findall(r"(?s)M  V30 BEGIN CTAB.*?END CTAB *\n", section) for section in sections)
    return [[f"{_V3000_HEADER}{table}M  END\n" for table in side] for side in tables]


def read_molfile(molblock: str, name: str = "It") -> Chem.Mol:
    with rdBase.BlockLogs():
        mol = Chem.MolFromMolBlock(molblock, sanitize=False, removeHs=False, strictParsing=False)
    if mol is None:
        raise UnreadableError(f"{name} is not a valid molfile.")
    if not mol.GetNumAtoms():
        raise UnreadableError(f"{name} is an empty structure, as a database writes when it knows none.")
    if not mol.GetConformer().GetPositions().any():  # with no drawing, stereo is in the atoms' parities
        mol.RemoveAllConformers()
        mol.UpdatePropertyCache(strict=False)
        Chem.AssignAtomChiralTagsFromMolParity(mol)
    return as_drawn(mol)
