"""The `search` command."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from ...curate.vocabulary import Mode
from ...curate.wording import counted
from .options import HERE, AsJson, ProjectFolder, workbench
from .output import emit, note, table

if TYPE_CHECKING:
    from ..workbench import StoredStep

commands = Typer()

_CHUNK = 20_000  # steps whose records are in memory at once
_REPORTED = (
    *("id", "revision", "step", "text", "status", "key", "core_key", "mode", "source", "sink", "orbital_pair"),
    *("reaction_type", "spectators", "inferred", "file", "line"),
)


@commands.command()
def search(
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="In the SMILES, tags, or anything that a source says.")
    ] = None,
    substructure: Annotated[str | None, Option(metavar="SMARTS", help="SMILES or SMARTS.")] = None,
    scope: Annotated[
        Literal["reactants", "products", "centre"], Option("--in", help="Where the substructure must be.")
    ] = "reactants",
    similar: Annotated[str | None, Option(metavar="SMILES", help="Reactants, or a whole step, to rank by.")] = None,
    status: Annotated[str | None, Option(help="pending, accepted, disputed, rejected, merged or removed.")] = None,
    flagged: Annotated[bool, Option("--flagged", help="Only steps that wait for review, the worst first.")] = False,
    code: Annotated[str | None, Option(help="A finding's code.")] = None,
    mode: Annotated[Mode | None, Option(help="The kind of step.")] = None,
    orbital_pair: Annotated[str | None, Option(help="Such as n_pi* or sigma_empty.")] = None,
    reaction_type: Annotated[str | None, Option("--type", help="Such as 'proton transfer'.")] = None,
    element: Annotated[str | None, Option(help="An element's symbol.")] = None,
    tag: Annotated[str | None, Option(help="A tag.")] = None,
    mechanism: Annotated[str | None, Option(metavar="NAME", help="The steps of this mechanism.")] = None,
    reviewer: Annotated[
        str | None, Option(metavar="NAME", help="Steps that this person has voted on or changed.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Show this many; by default 50, or all with --json.")] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Find stored steps. Every condition given must hold.

    Example: curlyarrow search --substructure 'C(=O)Cl' --in centre
    """
    from ..workbench import Query

    bench = workbench(project)
    query = Query(
        text=text,
        substructure=substructure,
        scope=scope,
        similar=similar,
        status=status,
        flagged=flagged,
        code=code,
        mode=mode and mode.value,
        orbital_pair=orbital_pair,
        reaction_type=reaction_type,
        element=element,
        tag=tag,
        mechanism=mechanism,
        reviewer=reviewer,
    )
    found = bench.search(query)
    rows = bench.rows_of(found.head(limit or (len(found) if as_json else 50)))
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
    note(
        f"Found {counted(len(found), 'step')}"
        + (f"; --limit shows more than these {len(rows)}." if len(rows) < len(found) else ".")
    )


def _records(step: "StoredStep") -> dict[str, object]:
    return {
        "sources": [source.to_json() for source in step.sources],
        "tags": step.tags,
        "mechanisms": [{"name": place.name, "position": place.position} for place in step.mechanisms],
        "votes": [vars(vote) for vote in step.votes if vote.is_current],
    }
