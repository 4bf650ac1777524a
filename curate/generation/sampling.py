"""Drawing distinct, sound reactions from templates of either kind."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Protocol

lazy import polars as pl

from ..checks.species import Rules
from ..errors import CurlyarrowError
from ..parallel import map_items
from ..record import Record
from ..rows import AssessedRow, assessed_row, findings_of, to_frame
from ..vocabulary import GENERATED, Split

_TRIES = 20  # for each reaction wanted, before a template that mostly fails is given up


class Template(Protocol):
    @property
    def name(self) -> str: ...

    def choices(self, rng: random.Random) -> Iterator[dict[str, str]]: ...

    def make(self, choice: dict[str, str]) -> str:
        """Raises `CurlyarrowError`, with the reason, if this choice gives no reaction."""


@dataclass
class TemplateSample:
    """What one template gave."""

    rows: list[AssessedRow] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)  # by reason

    @property
    def tried(self) -> int:
        return len(self.rows) + self.dropped.total()


def sample_templates(
    templates: Sequence[Template], size: int, seed: int, rules: Rules, report: Callable[[float], None]
) -> dict[str, TemplateSample]:
    """Up to `size` from each, all without any finding and with distinct keys."""
    choices = {t.name: t.choices(random.Random(f"{seed} {t.name}")) for t in templates}
    samples, seen = {template.name: TemplateSample() for template in templates}, set()

    def shortfall(sample: TemplateSample) -> int:
        """How many more to try, going by the share that has worked so far."""
        likely = (size - len(sample.rows)) * (sample.tried + 1) // (len(sample.rows) + 1)
        return min(likely, _TRIES * size + 100 - sample.tried)

    while batch := [(t, choice) for t in templates for choice in islice(choices[t.name], shortfall(samples[t.name]))]:
        for (template, _), made in zip(batch, map_items(partial(_checked, rules), batch), strict=True):
            sample = samples[template.name]
            if isinstance(made, str) or made["key"] in seen:
                sample.dropped[made if isinstance(made, str) else "It is a duplicate."] += 1
            elif len(sample.rows) < size:
                seen.add(made["key"])
                sample.rows.append(made | {"line": len(seen)})
                report(len(seen) / (size * len(templates)))
    return samples


def _checked(rules: Rules, job: tuple[Template, dict[str, str]]) -> AssessedRow | str:
    template, choice = job
    about = {"origin": GENERATED, "template": template.name} | {n: v for n, v in choice.items() if n == "substrate"}
    try:
        row = assessed_row(Record(template.make(choice), GENERATED, metadata=about), rules)
    except CurlyarrowError as error:
        return str(error)
    return findings_of(row)[0].message if row["codes"] else row


def unstored_frame(rows: list[AssessedRow]) -> pl.DataFrame:
    """As the writers take steps."""
    return to_frame([row | {"id": row["line"], "split": Split.TRAIN, "status": "pending"} for row in rows])
