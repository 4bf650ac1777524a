"""Commands for duplicates and spectators."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.errors import ConflictError, Remedy
from ...curate.limits import MAX_NUMBER
from ...curate.wording import counted
from .options import HERE, AsJson, ProjectFolder, Reviewer, workbench
from .output import emit, note, say, table
lazy from ...curate.duplicates import relations_named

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
    bench, kinds = workbench(project, required=not file), kind or ()
    groups = bench.duplicates_in_file(file, kinds) if file else bench.duplicates(kinds)
    if as_json:
        for group in groups:
            emit(group.to_json())
        return
    for relation in relations_named(kinds):
        found = [group for group in groups if group.relation == relation]
        say(f"{relation.name}: {counted(len(found), 'group')}. {relation.reason}")
        for group in found:
            say(f"  {', '.join(map(str, sorted(group.ids)))}" + (f" (keep {group.keeper})" if group.keeper else ""))


@commands.command()
def spectators(
    step: Annotated[int, Argument(metavar="STEP", min=1, max=MAX_NUMBER, help="The step's number.")],
    add: Annotated[str | None, Option(metavar="MOLECULE", help="Add this name or SMILES to both sides.")] = None,
    remove: Annotated[str | None, Option(metavar="MOLECULE", help="Take it from both sides.")] = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show a step's spectators with suggestions for more, or add or remove one.

    Example: curlyarrow spectators 12 --add THF
    """
    bench = workbench(project, reviewer)
    stored = bench.step(step)
    if not stored.key:
        raise ConflictError(f"Step {step} has no usable arrows, and must be mended first.", Remedy.REVIEW_STEPS)
    for molecule, removing in ((remove, True), (add, False)):
        if molecule:
            if bench.change_spectator(stored, molecule, removing).reopened:
                note(f"Step {step} had been decided, and is pending again.")
            stored = bench.step(step)
    suggestions = bench.suggest_spectators(stored)
    if as_json:
        emit(
            {"id": step, "step": stored.step, "spectators": stored.spectators}
            | {"findings": [finding.to_json() for finding in stored.findings]}
            | {"suggestions": [suggestion._asdict() for suggestion in suggestions]}
        )
        return
    say(f"{stored.step}\nSpectators: {', '.join(stored.spectators) or 'none'}")
    for finding in stored.findings:
        say(f"{finding.severity} {finding.code}: {finding.message}")
    if not add and not remove:
        table(
            ("Suggestion", "Name", "Why"),
            ((s.smiles, s.name or "", " ".join((s.reason, *s.warnings))) for s in suggestions),
        )
