"""The `search` command."""

import json
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from ...curate.wording import counted
from ..search_filters import CLASS_FILTERS, RECORD_FILTERS, STRUCTURE_FILTERS, TEXT, SearchFilter
from .options import HERE, AsJson, ProjectFolder, workbench
from .output import emit, note, table
lazy from ..workbench import Query, StoredStep

commands = Typer()

_SHOWN = 50
_CHUNK = 20_000  # steps whose records are in memory at once
_REPORTED = (
    *("id", "revision", "step", "text", "status", "key", "core_key", "mode", "source", "sink", "orbital_pair"),
    *("reaction_type", "spectators", "inferred", "file", "line"),
)


def _as_option(search_filter: SearchFilter) -> Parameter:
    flag = search_filter.flag or f"--{search_filter.name.replace('_', '-')}"
    value_type: Any = Literal[search_filter.choices] if search_filter.choices else str
    option = Annotated[value_type | None, Option(flag, metavar=search_filter.metavar, help=search_filter.help)]
    return Parameter(search_filter.name, Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=option)


def _with_filter_options(command: Any) -> Any:
    """Typer reads a command's options from its signature, in which one for each filter replaces `**filters`."""
    text, *others, _ = signature(command).parameters.values()
    options = map(_as_option, (*STRUCTURE_FILTERS, *CLASS_FILTERS, *RECORD_FILTERS))
    command.__signature__ = Signature([text, *options, *others])
    return command


@commands.command()
@_with_filter_options
def search(
    text: Annotated[str | None, Argument(metavar=TEXT.metavar, help=TEXT.help)] = None,
    flagged: Annotated[bool, Option("--flagged", help="Only steps that wait for review, the worst first.")] = False,
    limit: Annotated[
        int | None, Option(min=1, help=f"Show this many; by default {_SHOWN}, or all with --json.")
    ] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
    **filters: str | None,
) -> None:
    """Find stored steps. Every condition given must hold.

    Example: curlyarrow search --substructure 'C(=O)Cl' --in centre
    """
    bench = workbench(project)
    given = {name: value for name, value in filters.items() if value}
    found = bench.search(Query.of(text=text, flagged=flagged, **given))
    rows = bench.rows_of(found[: limit or (None if as_json else _SHOWN)])
    if as_json:
        for chunk in rows.iter_slices(_CHUNK):
            for row, step in zip(chunk.iter_rows(named=True), bench.stored(chunk["id"]), strict=True):
                about = {name: row[name] for name in (*_REPORTED, "similarity") if name in row}
                emit(about | {name: json.loads(row[name]) for name in ("metadata", "findings")} | _records(step))
    elif len(rows):
        lines = rows.iter_rows(named=True)
        table(
            ("Step", "Status", "Type", ""),
            ((r["id"], r["status"], r["reaction_type"] or "", r["step"] or r["text"]) for r in lines),
        )
    ending = f"; --limit shows more than these {len(rows)}." if len(rows) < len(found) else "."
    note(f"Found {counted(len(found), 'step')}{ending}")


def _records(step: StoredStep) -> dict[str, object]:
    return {
        "sources": [source.to_json() for source in step.sources],
        "tags": step.tags,
        "mechanisms": [{"name": place.name, "position": place.position} for place in step.mechanisms],
        "votes": [vars(vote) for vote in step.votes if vote.is_current],
    }
