"""The `search` command."""

import json
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from ...curate.vocabulary import Mode
from ...curate.wording import counted
from .options import HERE, AsJson, ProjectFolder, open_project
from .output import emit, note, table

commands = Typer()

_REPORTED = (
    *("id", "revision", "step", "text", "status", "key", "core_key", "mode", "source", "sink", "orbital_pair"),
    *("reaction_type", "spectators", "inferred", "file", "line"),
)


@commands.command()
def search(
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="In the SMILES, file name or any metadata.")] = None,
    substructure: Annotated[str | None, Option(metavar="SMARTS", help="SMILES or SMARTS.")] = None,
    scope: Annotated[
        Literal["reactants", "products", "centre"], Option("--in", help="Where the substructure must be.")
    ] = "reactants",
    similar: Annotated[str | None, Option(metavar="SMILES", help="Reactants, or a whole step, to rank by.")] = None,
    status: Annotated[str | None, Option(help="pending, accepted, rejected, merged or removed.")] = None,
    flagged: Annotated[bool, Option("--flagged", help="Only steps that wait for review, the worst first.")] = False,
    code: Annotated[str | None, Option(help="A finding's code.")] = None,
    mode: Annotated[Mode | None, Option(help="The kind of step.")] = None,
    orbital_pair: Annotated[str | None, Option(help="Such as n_pi* or sigma_empty.")] = None,
    reaction_type: Annotated[str | None, Option("--type", help="Such as 'proton transfer'.")] = None,
    element: Annotated[str | None, Option(help="An element's symbol.")] = None,
    tag: Annotated[str | None, Option(help="A tag.")] = None,
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Steps that this person has changed.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Show this many; by default 50, or all with --json.")] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Find stored steps. Every condition given must hold.

    Example: curlyarrow search --substructure 'C(=O)Cl' --in centre
    """
    from ...db.search import Query, fetch_found
    from ...db.search import search as run

    opened = open_project(project, checked=True)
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
        reviewer=reviewer,
    )
    found = run(opened, query)
    shown = found.head(limit or (len(found) if as_json else 50))
    rows = fetch_found(opened, shown)
    if as_json:
        for row in rows.iter_rows(named=True):
            about = {name: row[name] for name in (*_REPORTED, "similarity") if name in row}
            emit(about | {name: json.loads(row[name]) for name in ("metadata", "findings")})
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
