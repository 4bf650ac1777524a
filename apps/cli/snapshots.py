"""Commands for dataset versions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from ...curate.vocabulary import SplitScheme
from ...curate.wording import counted, named, tally
from .options import HERE, AsJson, Generated, ProjectFolder, Reviewer, workbench
from .output import emit, say, table
lazy from ..workbench import Diff, Snapshot

commands = Typer(help="Make, list, compare, restore and verify versions of the data.", no_args_is_help=True)

Name = Annotated[str, Argument(metavar="NAME", help="A snapshot's name, or the start of its hash.")]
_MECHANISM_REMARKS = {
    "incomplete": "Incomplete, as some of their steps are left out",
    "with_numbers_missing": "With gaps in their step numbers",
    "parted": "Leaks: mechanisms with steps in more than one split",
}


def _emit_snapshot(snapshot: Snapshot) -> None:
    emit({"name": snapshot.name, "steps": snapshot.manifest["counts"]["steps"], **snapshot.manifest})


@commands.command()
def create(
    name: Annotated[str, Argument(metavar="NAME", help="Such as v1.")],
    message: Annotated[str, Option("--message", "-m", help="What this version is.")] = "",
    accepted_only: Annotated[bool, Option("--accepted-only", help="Leave out steps that nobody has accepted.")] = False,
    split_by: Annotated[
        SplitScheme | None,
        Option(help="Keep together related steps, or all with one ring skeleton; by default as the latest snapshot."),
    ] = None,
    generated: Generated = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Freeze every step that has no error, is not rejected and is not a surplus exact duplicate.

    Example: curlyarrow snapshot create v1 -m 'First reviewed set'
    """
    snapshot = workbench(project, reviewer).create_snapshot(name, message, accepted_only, split_by, generated)
    if as_json:
        _emit_snapshot(snapshot)
        return
    manifest = snapshot.manifest
    say(f"Snapshot {name} holds {counted(manifest['counts']['steps'], 'step')}: {tally(manifest['counts']['split'])}.")
    say(f"  Mechanisms: {manifest['counts']['mechanisms']:,} whole. Split by {manifest['filter']['scheme']}.")
    say(f"  Hash: {manifest['hash']}")
    say(f"  Left out: {tally(manifest['left_out'])}.")
    for split, leaks in manifest["leaks"].items():
        if leaks["any"]:
            kinds = tally({kind: count for kind, count in leaks.items() if count and kind != "any"})
            say(f"  Leaks: {counted(leaks['any'], f'{split} step')} with a relative in train ({kinds}).")
    for kind, remark in _MECHANISM_REMARKS.items():
        if names := manifest["mechanisms"][kind]:
            say(f"  {remark}: {named(names)}.")


@commands.command("list")
def list_all(project: ProjectFolder = HERE, as_json: AsJson = False) -> None:
    """List the snapshots, the oldest first.

    Example: curlyarrow snapshot list
    """
    found = workbench(project).snapshots()
    if as_json:
        for snapshot in found:
            _emit_snapshot(snapshot)
    elif found:
        rows = (
            (name, m["hash"][:12], f"{m['counts']['steps']:,}", m["created"][:10], m["author"], m["message"])
            for name, m in ((snapshot.name, snapshot.manifest) for snapshot in found)
        )
        table(("Name", "Hash", "Steps", "Made", "By", "Message"), rows)
    else:
        say("There is no snapshot yet: make one with `curlyarrow snapshot create NAME`.")


@commands.command()
def diff(
    old: Annotated[str, Argument(metavar="A", help="The earlier snapshot.")],
    new: Annotated[str | None, Argument(metavar="[B]", help="The later one; by default the live data.")] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """List the steps added, removed and changed, field by field.

    Example: curlyarrow snapshot diff v1 v2
    """
    found = workbench(project).diff(old, new)
    if as_json:
        _emit_diff(found)
        return
    for entry in found.entries():
        say(f"{entry.change} {entry.id}: {entry.step}")
        for field, (before, after) in entry.fields.items():
            say(f"    {field}: {before or '(none)'}  →  {after or '(none)'}")
    for mechanism in found.mechanisms:
        say(f"{mechanism.change} mechanism: {mechanism.name}")
    say(f"{len(found.added):,} added, {len(found.removed):,} removed, {len(found.changed):,} changed.")


def _emit_diff(found: Diff) -> None:
    for entry in found.entries():
        line: dict[str, object] = {"change": entry.change, "id": entry.id, "step": entry.step}
        if entry.change == "changed":
            line["fields"] = {name: values._asdict() for name, values in entry.fields.items()}
        emit(line)
    for each in found.mechanisms:
        emit({"change": f"mechanism {each.change}", "mechanism": each.name, "before": each.before, "after": each.after})


@commands.command()
def restore(name: Name, reviewer: Reviewer = None, project: ProjectFolder = HERE) -> None:
    """Put the live data back as it was at a snapshot. `curlyarrow undo` takes that back.

    Example: curlyarrow snapshot restore v1
    """
    restored = workbench(project, reviewer).restore(name)
    say(f"Restored {name}: {counted(restored.steps, 'step')} changed. `curlyarrow undo` takes this back.")
    if not restored.from_history:
        say("The store's history does not reach that snapshot, so its own rows were used, which hold no votes.")


@commands.command()
def verify(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="By default, all.")] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check that snapshots are whole and unaltered. Exits with 1 if one is not.

    Example: curlyarrow snapshot verify v1
    """
    damaged = False
    for each, problem in workbench(project).verify(name):
        damaged |= bool(problem)
        if as_json:
            emit({"name": each, "ok": not problem, "problem": problem})
        else:
            say(problem or f"{each} is intact.")
    raise Exit(int(damaged))


@commands.command()
def lock(
    file: Annotated[Path, Argument(metavar="FILE", help="The benchmark's steps.")],
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """Lock a benchmark set, so that neither it nor its duplicates or reverses are in any later snapshot's train split.

    Example: curlyarrow snapshot lock exam.txt
    """
    locked = workbench(project, reviewer).lock(file)
    say(f"Locked {counted(locked, 'step')} from {file}. No new snapshot will train on them or their relatives.")
