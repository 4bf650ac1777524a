"""Telling a file of overall reactions from one of elementary steps."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from ..checks.balance import check_balance
from ..errors import UnreadableError
from ..inference.infer import infer_step
from ..record import Record
from ..steps.step import Step, split_mixture
from ..vocabulary import Level, Mode

_SAMPLE = 40
_ENOUGH = 10  # records, for it to mean something that hardly any is a step
_BOND_EDITS = re.compile(r"\d+-\d+(-[\d.]+)?(;\d+-\d+(-[\d.]+)?)*;?")  # as USPTO-MIT lists them; they are not arrows


def at_level(records: Iterator[Record], level: Level | None) -> Iterator[Record]:
    """Marks the overall reactions as such. With no level given, the first records decide for the file."""
    if level is None:
        sample = list(islice(records, _SAMPLE))
        level, records = _likely_level(sample), chain(sample, records)
    return map(_as_overall, records) if level == Level.OVERALL else records


def _as_overall(record: Record) -> Record:
    """A record with real arrows stays an elementary step."""
    reaction, code = _parts(record)
    if record.problem or (code and not _BOND_EDITS.fullmatch(code)) or ">" not in reaction:
        return record
    edits = {"bond_edits": code} if code else {}
    return replace(record, text=f"{reaction} {Mode.OVERALL}", metadata=record.metadata | edits)


def _parts(record: Record) -> tuple[str, str]:
    reaction, _, code = re.sub(r"\s*>\s*|\s\|[^|]*\|", lambda m: m[0].strip() * (">" in m[0]), record.text).partition(
        " "
    )
    return reaction, code.strip()


def _likely_level(sample: list[Record]) -> Level:
    """Overall takes evidence: otherwise a step that lacks a by-product would pass as sound."""
    drawn = sum(_as_overall(record) is record for record in sample)
    if 2 * drawn >= len(sample):
        return Level.ELEMENTARY
    votes = Counter(map(_evidence, sample))
    few_steps = len(sample) >= _ENOUGH and votes["step"] < len(sample) / 5
    return Level.OVERALL if votes["overall"] > votes["step"] or few_steps else Level.ELEMENTARY


def _evidence(record: Record) -> str | None:
    reaction, code = _parts(record)
    if _as_overall(record) is record:
        return "step"
    try:
        step = Step.parse(reaction)
    except UnreadableError:
        return None
    if not any(check_balance(step)) and (code or infer_step(step)):
        return "step"
    return "overall" if split_mixture(reaction)[1] or ";" in code else None
