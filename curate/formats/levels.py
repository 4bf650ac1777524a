"""Telling a file of overall reactions from one of elementary steps."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from rdkit import Chem

from ..checks.balance import check_balance
from ..errors import UnreadableError
from ..inference.infer import infer_step
from ..limits import MAX_RECORD_LENGTH
from ..record import Record
from ..steps.arrows import Site
from ..steps.engine import bond_order
from ..steps.notation import split_notation
from ..steps.step import Step, split_mixture
from ..vocabulary import Level, Mode

_SAMPLE = 40  # records that decide for the file
_HARDLY_ANY = 0.2  # as a share of them
_ENOUGH = 10  # records, for it to mean something that hardly any is a step
_BOND_EDITS = re.compile(r"\d+-\d+(-[\d.]+)?(;\d+-\d+(-[\d.]+)?)*;?")  # as USPTO-MIT lists them; they are not arrows


def at_level(records: Iterator[Record], level: Level | None) -> Iterator[Record]:
    """Marks the overall reactions as such. With no level given, the first records decide for the file."""
    if level is None:
        sample = list(islice(records, _SAMPLE))
        level, records = _likely_level([r for r in sample if not r.problem]), chain(sample, records)
    return map(_as_overall, records) if level == Level.OVERALL else records


def _as_overall(record: Record) -> Record:
    """A record with real arrows stays an elementary step."""
    if record.problem or len(record.text) > MAX_RECORD_LENGTH:
        return record
    smiles, block, code = split_notation(record.text)
    if ">" not in smiles or (code and not _are_bond_edits(smiles, code)):
        return record
    edits = {"bond_edits": code} if code else {}
    return replace(record, text=" ".join(filter(None, (smiles, block, Mode.OVERALL))), metadata=record.metadata | edits)


def _are_bond_edits(smiles: str, code: str) -> bool:
    """`1-2` is also the arrow of an electron transfer, which changes no bond, and so no count of molecules."""
    if not _BOND_EDITS.fullmatch(code):
        return False
    if smiles.partition(">")[0].count(".") != smiles.rpartition(">")[2].count("."):
        return True
    try:
        step = Step.parse(f"{smiles} {code}")
    except UnreadableError:
        return True
    pairs = [arrow.source + arrow.target for arrow in step.arrows]
    return any(_bond(step.reactant_atoms, pair) != _bond(step.product_atoms, pair) for pair in pairs)


def _bond(atoms: dict[int, Chem.Atom], pair: Site) -> float:
    if not atoms.keys() >= set(pair):
        return 0
    return bond_order(atoms[pair[0]].GetOwningMol(), tuple(atoms[number].GetIdx() for number in pair))


def _likely_level(sample: list[Record]) -> Level:
    """Overall takes evidence: otherwise a step that lacks a by-product would pass as sound."""
    drawn = sum(_as_overall(record) is record for record in sample)
    if 2 * drawn >= len(sample):
        return Level.ELEMENTARY
    votes = Counter(map(_evidence, sample))
    few_steps = len(sample) >= _ENOUGH and votes[Level.ELEMENTARY] < _HARDLY_ANY * len(sample)
    return Level.OVERALL if votes[Level.OVERALL] > votes[Level.ELEMENTARY] or few_steps else Level.ELEMENTARY


def _evidence(record: Record) -> Level | None:
    if _as_overall(record) is record:
        return Level.ELEMENTARY
    reaction, _, code = split_notation(record.text)
    try:
        step = Step.parse(reaction)
    except UnreadableError:
        return None
    if not any(check_balance(step)) and (code or infer_step(step)):
        return Level.ELEMENTARY
    return Level.OVERALL if split_mixture(reaction)[1] or ";" in code else None
