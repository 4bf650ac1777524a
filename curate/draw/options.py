"""What can be asked of a drawing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..checks.findings import AtomRef


@dataclass(frozen=True)
class Style:
    max_width: int = 1100
    plain: bool = False  # all in the colour of the text, and without marks
    abbreviate: bool = True
    complete: bool = False  # every molecule of every step exactly once and at full size, as a file for an editor needs


@dataclass(frozen=True)
class Marks:
    """What a curator sees on a single step. The source and sink are map numbers."""

    source: int | None = None
    sink: int | None = None
    ringed: Sequence[AtomRef] = ()
    numbers: bool = False


@dataclass(frozen=True)
class Caption:
    title: str = ""
    conditions: str = ""
    citation: str = ""
    notes: Mapping[int, str] = field(default_factory=dict)  # by the index of the step that each comes before
