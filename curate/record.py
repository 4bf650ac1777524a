"""One entry of an input file, as it was written."""

from dataclasses import dataclass, field
from enum import StrEnum


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


# When one step is claimed by two splits, it must not be trained on.
HELD_OUT_FIRST = ("test", "val", "train")


@dataclass(frozen=True)
class Record:
    text: str
    file: str = ""
    line: int = 0
    source: str | None = None  # labels given with the step, which override the derived ones
    sink: str | None = None
    split: Split | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    problem: str | None = None  # why the file's reader could not make a step of it
