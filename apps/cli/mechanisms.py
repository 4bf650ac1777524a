"""Commands for whole mechanisms."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.vocabulary import Status
from .options import HERE, AsJson, ProjectFolder, Reviewer, number_or_text, workbench
from .output import emit, say, table
lazy from ..workbench import Mechanism, Outcome, Workbench

commands = Typer()
changes = Typer(help="Make and change mechanisms. Positions count from 1.", no_args_is_help=True)
commands.add_typer(changes, name="mechanism")

Name = Annotated[str, Argument(metavar="NAME", help="The mechanism's name.")]
Position = Annotated[int, Argument(metavar="POSITION", help="A place in the mechanism.")]
_NEW_STEP = "A stored step's number, or a new step's text."


@commands.command()
def mechanisms(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Show this one whole.")] = None,
    search: Annotated[str | None, Option(metavar="TEXT", help="In names, citations, conditions and tags.")] = None,
    status: Annotated[Status | None, Option(help="That of a mechanism's least advanced step.")] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """List the mechanisms with their findings, or show one with its steps and net reaction.

    Example: curlyarrow mechanisms Swern
    """
    bench = workbench(project)
    found = [bench.mechanism(name)] if name else bench.mechanisms(search, status)
    if as_json:
        for mechanism in found:
            emit(mechanism.to_json())
    elif name:
        _show(found[0])
    elif found:
        rows = ((m.name, len(m.members), m.status, ", ".join(dict.fromkeys(f.code for f in m.findings))) for m in found)
        table(("Mechanism", "Steps", "Status", "Findings"), rows)
    else:
        say("No mechanism was found. An import makes them from the columns `mechanism` and `step_number`.")


def _show(mechanism: Mechanism) -> None:
    net = mechanism.net_reaction()
    say(f"{mechanism.name} ({mechanism.status})")
    facts = {"Conditions": mechanism.conditions, "Citation": mechanism.citations, "Tag": mechanism.tags}
    facts["Stated reaction"] = (mechanism.overall,) if mechanism.overall else ()
    facts["Net reaction"] = (f"{_summed(net.reactants)} → {_summed(net.products)}",)
    for title, molecules in (("Catalysts", net.catalysts), ("By-products", net.by_products)):
        if molecules:
            facts[title] = (_summed(molecules),)
    for title, values in facts.items():
        for value in values:
            say(f"  {title}: {value}")
    rows = ((n, member.id, member.status, member.step) for n, member in enumerate(mechanism.members, 1))
    table(("Position", "Step", "Status", ""), rows)
    for finding in mechanism.findings:
        say(f"{finding.severity} {finding.code}: {finding.message}")


def _summed(molecules: Sequence[str]) -> str:
    return " + ".join(smiles if count == 1 else f"{count} {smiles}" for smiles, count in Counter(molecules).items())


def _show_result(bench: Workbench, outcome: Outcome, name: str) -> None:
    if outcome.change is None:
        say("Nothing was changed.")
    _show(bench.mechanism(name))
    if outcome.reopened:
        say(f"Decided before, and pending again: {', '.join(map(str, outcome.reopened))}.")


@changes.command()
def create(
    name: Name,
    steps: Annotated[list[str], Argument(metavar="STEP...", help=_NEW_STEP)],
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Make a mechanism of steps, in the order given.

    Example: curlyarrow mechanism create SN1 12 13 14
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.create_mechanism(name, map(number_or_text, steps)), name)


@changes.command()
def describe(
    name: Name,
    rename: Annotated[str | None, Option(metavar="NAME", help="Its new name.")] = None,
    overall: Annotated[str | None, Option(metavar="REACTION", help="What the steps should add up to.")] = None,
    conditions: Annotated[str | None, Option(help="For the whole mechanism.")] = None,
    citation: Annotated[str | None, Option(help="For the whole mechanism.")] = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Rename a mechanism, or state its overall reaction, conditions or citation. Empty text takes a value away.

    Example: curlyarrow mechanism describe SN1 --overall 'CC(C)(C)Br.O>>CC(C)(C)O'
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.describe_mechanism(name, rename, overall, conditions, citation), rename or name)


@changes.command()
def reorder(
    name: Name,
    positions: Annotated[list[int], Argument(metavar="POSITION...", help="The present positions in their new order.")],
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Put the steps in another order, and number them afresh.

    Example: curlyarrow mechanism reorder SN1 2 1 3
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.reorder_mechanism(name, positions), name)


@changes.command()
def insert(
    name: Name,
    position: Position,
    step: Annotated[str, Argument(metavar="STEP", help=_NEW_STEP)],
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Put a step in at a position.

    Example: curlyarrow mechanism insert SN1 3 'CC(C)(C)[OH2+].O>>CC(C)(C)O.[OH3+]'
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.insert_step(name, number_or_text(step), position), name)


@changes.command()
def remove(name: Name, position: Position, reviewer: Reviewer = None, project: ProjectFolder = HERE) -> None:
    """Take a step out of a mechanism. It stays in the project.

    Example: curlyarrow mechanism remove SN1 3
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.remove_step(name, position), name)


@changes.command()
def edit(
    name: Name,
    position: Position,
    step: Annotated[str, Argument(metavar="STEP", help="The new step's text.")],
    carry: Annotated[bool, Option(help="Redraw the later steps on its new products.")] = True,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Replace a step within a mechanism. Other mechanisms that share a step keep it as it was.

    Example: curlyarrow mechanism edit SN1 1 'CCC(C)(C)Br>>CC[C+](C)C.[Br-]'
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.edit_in_mechanism(name, position, step, carry), name)


@changes.command()
def spectator(
    name: Name,
    molecule: Annotated[str, Argument(metavar="MOLECULE", help="A name or SMILES.")],
    start: Annotated[int, Option("--from", metavar="POSITION", help="The first step to change.")] = 1,
    take_away: Annotated[bool, Option("--remove", help="Take it away instead.")] = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Carry a spectator through the steps, up to one in which it reacts.

    Example: curlyarrow mechanism spectator SN1 '[Br-]' --from 2
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.carry_spectator(name, molecule, start, take_away), name)


@changes.command()
def copy(
    name: Name,
    new_name: Annotated[str, Argument(metavar="NEW", help="The copy's name.")],
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Copy a mechanism, to make a variant of it.

    Example: curlyarrow mechanism copy SN1 'SN1, tert-amyl'
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.copy_mechanism(name, new_name), new_name)


@changes.command()
def tag(
    name: Name,
    word: Annotated[str, Argument(metavar="TAG", help="The tag.")],
    take_away: Annotated[bool, Option("--remove", help="Take it away instead.")] = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Tag a mechanism.

    Example: curlyarrow mechanism tag SN1 teaching
    """
    bench = workbench(project, reviewer)
    _show_result(bench, bench.tag_mechanism(name, word, take_away), name)


@changes.command()
def delete(name: Name, reviewer: Reviewer = None, project: ProjectFolder = HERE) -> None:
    """Delete a mechanism. Its steps stay in the project.

    Example: curlyarrow mechanism delete SN1
    """
    workbench(project, reviewer).delete_mechanism(name)
    say(f"Deleted '{name}'. `curlyarrow undo` takes this back.")
