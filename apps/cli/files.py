"""Commands that read files of steps."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, confirm

from ...curate.errors import InvalidError
from ...curate.record import Record
from ...curate.vocabulary import Level, Mode, Split, Status
from ...curate.wording import counted, tally
from .options import (
    HERE,
    ArrowsColumn,
    AsJson,
    FileLevel,
    ProjectFolder,
    ReactionColumn,
    Reviewer,
    workbench,
)
from .output import emit, note, progress, say
lazy from ...curate.formats.columns import ColumnChoice
lazy from ...curate.formats.read import read_file
lazy from ..workbench import Imported, ImportSummary

commands = Typer()

_REPORTED = ("key", "core_key", "inferred", "mode", "source", "sink", "orbital_pair", "reaction_type", "spectators")


@commands.command()
def check(
    file: Annotated[Path, Argument(metavar="FILE", help="Steps in any supported format.")],
    kind: FileLevel = None,
    reaction_column: ReactionColumn = None,
    arrows_column: ArrowsColumn = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check a file's steps without storing them. Exits with 1 if any has an error.

    Example: curlyarrow check steps.csv
    """
    bench = workbench(project, required=False)
    severities: Counter[str | None] = Counter()
    first_lines: dict[str, int] = {}
    overall = 0
    for row in bench.check_file(file, ColumnChoice(reaction_column, arrows_column, kind)):
        findings, twin = json.loads(row["findings"]), first_lines.get(row["key"])
        severities[row["severity"]] += 1
        overall += row["mode"] == Mode.OVERALL
        if row["key"]:
            first_lines.setdefault(row["key"], row["line"])
        if as_json:
            about = {name: row[name] for name in _REPORTED}
            step = row["step"] or row["text"]
            emit({"line": row["line"], "step": step, **about, "duplicate_of": twin, "findings": findings})
            continue
        place = f"{row['file']}:{row['line']}"
        for finding in findings:
            say(f"{place}: {finding['severity']} {finding['code']}: {finding['message']}")
        for fix in dict.fromkeys(finding["fix"] for finding in findings if finding["fix"]):
            say(f"{place}: proposed fix: {fix}")
        if twin is not None:
            say(f"{place}: duplicate: The same step as line {twin}.")
    totals = f"{severities['error']:,} with errors, {severities['warning']:,} with warnings only"
    if overall:
        totals += f"; {overall:,} read as overall reactions"
    tell = note if as_json else say
    tell(f"Checked {counted(severities.total(), 'step')}: {totals}.")
    raise Exit(int(severities["error"] > 0))


@commands.command()
def arrows(
    reaction: Annotated[str | None, Argument(metavar="[REACTION]", help="reactants>>products")] = None,
    file: Annotated[Path | None, Option("--input", metavar="FILE", help="Reactions, one a line or in a table.")] = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Find the maps and arrows of a step, or of the run of up to four steps that it lumps together.

    It needs no project and no trained model, and says which protons, shuttle or by-products it added.

    Example: curlyarrow arrows 'CBr.[OH-]>>CO.[Br-]'
    """
    if (reaction is None) == (file is None):
        raise InvalidError("Give either a reaction or --input FILE.")
    records = read_file(file, ColumnChoice(level=Level.ELEMENTARY)) if file else [Record(reaction or "", line=1)]
    for record, found in workbench(project, required=False).find_arrows(records):
        step, steps = found.step and str(found.step), list(map(str, found.steps))
        if as_json:
            arrows = {"step": step, "steps": steps, "added": found.added, "message": found.message}
            emit({"line": record.line, "input": record.text} | arrows)
        elif steps or file:
            say("\n".join([f"# line {record.line}: {found.message}", *steps] if found.message else steps))
        else:
            raise InvalidError(found.message)


@commands.command("import")
def import_files(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Steps in any supported format.")],
    split: Annotated[Split | None, Option(help="Put the steps in this split.")] = None,
    licence: Annotated[str | None, Option(help="The steps' licence, for dataset cards.")] = None,
    generated: Annotated[bool, Option("--generated", help="Mark the steps as generated from templates.")] = False,
    kind: FileLevel = None,
    reaction_column: ReactionColumn = None,
    arrows_column: ArrowsColumn = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check steps and add them to the project. Flawed ones are kept for review, and repeats are skipped.

    Example: curlyarrow import train.txt --split train
    """
    bench, choice = workbench(project, reviewer), ColumnChoice(reaction_column, arrows_column, kind)
    with progress() as report:
        each = _emit_record if as_json else None
        summaries = bench.import_files(files, choice, split, licence, generated, each, report)
    tell_imports(summaries, as_json)


def _emit_record(imported: Imported) -> None:
    about = {name: imported.row[name] for name in ("file", "line", "step", "key", "core_key")}
    findings = json.loads(imported.row["findings"])
    emit({"id": imported.id, "added": imported.added, "status": imported.status, **about, "findings": findings})


def tell_imports(summaries: Iterable[tuple[str, ImportSummary]], as_json: bool = False) -> None:
    tell = note if as_json else say
    for name, summary in summaries:
        tell(f"{name}: added {counted(summary.added, 'step')}, skipped {summary.skipped:,} already stored.")
        doubtful = summary.overall or summary.codes["no-single-step"]
        tell(f"  Read as {summary.level}." + (" If that is wrong, undo and give --kind." if doubtful else ""))
        tell(f"  Flagged: {summary.errors:,} with errors, {summary.warnings:,} with warnings only.")
        if summary.codes:
            tell(f"  Findings: {tally(dict(summary.codes.most_common()))}. See them with `curlyarrow review`.")
        remarks = (
            (summary.inferred, "step", "had no arrows, which were inferred"),
            (summary.new_sources, "stored step", "gained a source"),
            (summary.skipped_by_status[Status.REJECTED], "rejected step", "stayed so"),
            (summary.split_set, "step", "took the split given, having had none or one less held out"),
            (summary.split_kept, "step", "already had another split, which stays"),
        )
        for count, noun, remark in remarks:
            if count:
                tell(f"  {counted(count, noun)} {remark}.")
        if summary.mechanisms:
            tell(f"  Made or extended {counted(len(summary.mechanisms), 'mechanism')}: see `curlyarrow mechanisms`.")
        for taken, used in summary.renamed.items():
            tell(f"  The mechanism '{taken}' that you had has other steps, so this one is '{used}'.")


@commands.command()
def fetch(
    name: Annotated[str, Argument(metavar="DATASET", help="pmechdb; or uspto or synepd, for `rebuild`.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Accept the licence without being asked.")] = False,
    mirror: Annotated[
        str | None, Option(metavar="URL|DIR", help="Another address, or a folder, with the same files.")
    ] = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show a public dataset's licence, then download, verify and import it with its splits.

    The open sets `uspto` and `synepd` are only saved, in `downloads`.

    Example: curlyarrow fetch pmechdb
    """
    bench = workbench(project, reviewer, required=False)
    if credit := bench.open_data_credit(name):
        note(f"{credit}.")
        for path in bench.fetch_open_data(name, mirror):
            if as_json:
                emit({"file": str(path)})
            else:
                say(f"Saved {path}. Nothing was imported.")
        return
    bench = workbench(project, reviewer)
    dataset = bench.dataset(name)
    note(f"{dataset.credit}. Licence: {dataset.licence}.\n{dataset.terms}")
    if not yes:
        confirm("Download it under these terms? (--yes skips this question)", abort=True, err=True)
    with progress() as report:
        summaries = bench.fetch(name, mirror, _emit_record if as_json else None, report)
    tell_imports(summaries, as_json)
