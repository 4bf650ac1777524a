"""Commands for duplicates and spectators."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.errors import CurlyarrowError
from ...curate.wording import counted
from .files import checked_rows
from .options import HERE, AsJson, ProjectFolder, Reviewer, open_project, reviewer_name
from .output import emit, say, table

commands = Typer()


@commands.command()
def duplicates(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Look in this file, not the project.")] = None,
    kind: Annotated[
        list[str] | None, Option(help="exact, spectators, arrows, resonance, reverse, competing or near; default all.")
    ] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """List groups of duplicate and related steps, by step number or, in a file, by line.

    Example: curlyarrow duplicates --kind exact --kind spectators
    """
    from ...curate.duplicates import RELATIONS, groups_in_rows
    from ...curate.formats.read import read_file
    from ...db.related import duplicate_groups

    relations = tuple(relation for relation in RELATIONS if not kind or relation.name in kind)
    if len(relations) < len(set(kind or ())):
        raise CurlyarrowError(f"Choose each --kind from {', '.join(relation.name for relation in RELATIONS)}.")
    if file:
        groups = groups_in_rows(checked_rows(read_file(file), project), relations)
    else:
        groups = duplicate_groups(open_project(project, checked=True), relations)
    for group in groups if as_json else ():
        emit(group.to_json())
    for relation in () if as_json else relations:
        found = [group for group in groups if group.relation == relation]
        say(f"{relation.name}: {counted(len(found), 'group')}. {relation.reason}")
        for group in found:
            say(f"  {', '.join(map(str, sorted(group.ids)))}" + f" (keep {group.keeper})" * relation.is_duplicate)


@commands.command()
def spectators(
    step: Annotated[int, Argument(metavar="STEP", min=1, max=10**15, help="The step's number.")],
    add: Annotated[str | None, Option(metavar="MOLECULE", help="Add this name or SMILES to both sides.")] = None,
    remove: Annotated[str | None, Option(metavar="MOLECULE", help="Take it from both sides.")] = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show a step's spectators with suggestions for more, or add or remove one.

    Example: curlyarrow spectators 12 --add THF
    """
    from ...db.decisions import change_spectator
    from ...db.related import spectator_suggestions
    from ...db.search import fetch_step

    opened = open_project(project, checked=True)
    row = fetch_step(opened, step)
    if not row["key"]:
        raise CurlyarrowError(f"Step {step} has no usable arrows: mend it first in `curlyarrow review`.")
    for molecule, removing in ((remove, True), (add, False)):
        if molecule:
            change_spectator(opened, {step: row["revision"]}, molecule, reviewer_name(reviewer), removing)
            row = fetch_step(opened, step)
    suggestions, findings = spectator_suggestions(opened, row), json.loads(row["findings"])
    if as_json:
        about = {name: row[name] for name in ("id", "step", "spectators")}
        emit(about | {"findings": findings, "suggestions": [suggestion._asdict() for suggestion in suggestions]})
        return
    say(f"{row['step']}\nSpectators: {', '.join(row['spectators']) or 'none'}")
    for finding in findings:
        say(f"{finding['severity']} {finding['code']}: {finding['message']}")
    if not add and not remove:
        table(
            ("Suggestion", "Name", "Why"),
            ((s.smiles, s.name or "", " ".join((s.reason, *s.warnings))) for s in suggestions),
        )
