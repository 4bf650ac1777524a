"""Results go to standard output; progress and remarks go to standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress, TaskID

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # users' text must not steer the terminal
_LOG_SECONDS = 5  # between two lines of progress in a log


def say(text: str = "") -> None:
    print(_CONTROL.sub("?", text))


def note(text: str) -> None:
    print(_CONTROL.sub("?", text), file=sys.stderr)


def emit(data: dict[str, Any]) -> None:
    print(json.dumps(data, default=str))


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    lines = [list(header), *([" ".join(str(cell).split()) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


@contextmanager
def progress(silent: bool = False) -> Iterator[Callable[[str, float], None]]:
    """A bar for each stage that is reported, with the share done. A log gets a line every few seconds instead."""
    if silent or not sys.stderr.isatty():
        last_line = time.monotonic()

        def log(stage: str, done: float) -> None:
            nonlocal last_line
            if not silent and time.monotonic() > last_line + _LOG_SECONDS:
                last_line = time.monotonic()
                note(f"{stage}: {done:.0%}")

        yield log
        return

    with Progress(console=Console(stderr=True), redirect_stdout=False, transient=True) as bars:
        tasks: dict[str, TaskID] = {}

        def show(stage: str, done: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(escape(_CONTROL.sub("?", stage)), total=1)
            bars.update(tasks[stage], completed=done)

        yield show
