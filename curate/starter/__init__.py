"""The model-written starter set behind `curlyarrow demo`."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files

from ..formats.read import read_bytes
from ..record import Record
from ..steps.arrows import parse_arrows
from ..steps.step import Step

STARTER_FILE = "starter set"
_ABOUT = {"origin": "model-written", "licence": "MIT"}


def starter_records() -> Iterator[Record]:
    text = files(__package__).joinpath("steps.toml").read_text("utf-8")
    line_numbers = {line: number for number, line in enumerate(text.splitlines(), 1)}
    for kind, groups in tomllib.loads(text).items():
        for name, lines in groups.items():
            for number, line in enumerate(lines.splitlines(), 1):
                reactants, arrows = line.split()
                place = {"mechanism": name, "step_number": str(number)} if kind == "mechanisms" else {"tags": name}
                step = Step.from_arrows(reactants, parse_arrows(arrows))
                yield Record(str(step), STARTER_FILE, line_numbers[line], metadata=_ABOUT | place)


def flawed_records() -> Iterator[Record]:
    """Submissions with deliberate faults, so that every review queue has something to show."""
    records = read_bytes("submissions.txt", files(__package__).joinpath("submissions.txt").read_bytes())
    return (replace(record, metadata=record.metadata | _ABOUT) for record in records)
