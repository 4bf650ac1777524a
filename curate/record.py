"""One entry of an input file, as it was written."""

from dataclasses import dataclass, field

from .vocabulary import Split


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
