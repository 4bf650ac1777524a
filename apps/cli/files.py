"""Commands that read files of steps."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer, confirm

from ...curate.errors import CurlyarrowError
from ...curate.record import Record
from ...curate.vocabulary import GENERATED, Level, Mode, Split
from ...curate.wording import counted, tally
from .options import (
    HERE,
    ArrowsColumn,
    AsJson,
    FileLevel,
    ProjectFolder,
    ReactionColumn,
    Reviewer,
    open_project,
    reviewer_name,
    rules_in,
)
from .output import emit, note, say, tracked

if TYPE_CHECKING:
    from ...db.project import Project

commands = Typer()

_REPORTED = ("key", "core_key", "inferred", "mode", "source", "sink", "orbital_pair", "reaction_type", "spectators")


def checked_rows(records: Iterator[Record], project: Path) -> Iterator[dict[str, Any]]:
    from ...curate.rows import assessed_rows

    return assessed_rows(records, rules_in(project))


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
    from ...curate.formats.columns import ColumnChoice
    from ...curate.formats.read import read_file

    severities: Counter[str | None] = Counter()
    first_lines: dict[str, int] = {}
    overall = 0
    for row in checked_rows(read_file(file, ColumnChoice(reaction_column, arrows_column, kind)), project):
        findings, twin = json.loads(row["findings"]), first_lines.get(row["key"])
        severities[row["severity"]] += 1
        overall += row["mode"] == Mode.OVERALL
        if row["key"]:
            first_lines.setdefault(row["key"], row["line"])
        if as_json:
            about = {name: row[name] for name in _REPORTED}
            emit(
                {
                    "line": row["line"],
                    "step": row["step"] or row["text"],
                    **about,
                    "duplicate_of": twin,
                    "findings": findings,
                }
            )
            continue
        place = f"{row['file']}:{row['line']}"
        for finding in findings:
            say(f"{place}: {finding['severity']} {finding['code']}: {finding['message']}")
        for fix in dict.fromkeys(finding["fix"] for finding in findings if finding["fix"]):
            say(f"{place}: proposed fix: {fix}")
        if twin is not None:
            say(f"{place}: duplicate: The same step as line {twin}.")
    totals = f"{severities['error']:,} with errors, {severities['warning']:,} with warnings only"
    totals += f"; {overall:,} read as overall reactions" * bool(overall)
    (note if as_json else say)(f"Checked {counted(severities.total(), 'step')}: {totals}.")
    raise Exit(int(severities["error"] > 0))


@commands.command()
def arrows(
    reaction: Annotated[str | None, Argument(metavar="[REACTION]", help="reactants>>products")] = None,
    file: Annotated[Path | None, Option("--input", metavar="FILE", help="Reactions, one a line or in a table.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the maps and arrows of single steps, with no project and no trained model.

    Example: curlyarrow arrows 'CBr.[OH-]>>CO.[Br-]'
    """
    from itertools import tee

    from ...curate.assess import find_arrows
    from ...curate.formats.columns import ColumnChoice
    from ...curate.formats.read import read_file
    from ...curate.parallel import map_items

    if (reaction is None) == (file is None):
        raise CurlyarrowError("Give either a reaction or --input FILE.")
    records = read_file(file, ColumnChoice(level=Level.ELEMENTARY)) if file else [Record(reaction or "", line=1)]
    records, given = tee(records)
    for record, found in zip(given, map_items(find_arrows, records), strict=True):
        step, steps = found.step and str(found.step), list(map(str, found.steps))
        if as_json:
            arrows = {"step": step, "steps": steps, "added": found.added, "message": found.message}
            emit({"line": record.line, "input": record.text} | arrows)
        elif steps or file:
            say("\n".join([f"# line {record.line}: {found.message}", *steps] if found.message else steps))
        else:
            raise CurlyarrowError(found.message)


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
    from ...curate.formats.columns import ColumnChoice
    from ...curate.formats.read import file_reader

    def as_given(record: Record) -> Record:
        marks = ({"licence": licence} if licence else {}) | ({"origin": GENERATED} if generated else {})
        return replace(record, split=split or record.split, metadata=record.metadata | marks)

    opened, choice = open_project(project), ColumnChoice(reaction_column, arrows_column, kind)
    import_all(opened, {str(file): file_reader(file, choice) for file in files}, reviewer, as_json, as_given)


def import_all(
    project: "Project",
    readers: dict[str, Callable[[], Iterator[Record]]],
    reviewer: str | None,
    as_json: bool,
    adjust: Callable[[Record], Record] = lambda record: record,
) -> None:
    """Every file is read through before any is stored, so a wrong file among them changes nothing."""
    from ...curate.formats.read import records_to_import
    from ...db.history import Change
    from ...db.importing import import_records

    def show(row: dict[str, Any]) -> None:
        if as_json:
            emit(row | {"findings": json.loads(row["findings"])})

    for name, (records, total) in {name: records_to_import(read) for name, read in readers.items()}.items():
        change = Change(reviewer_name(reviewer), "import", Path(name).name)
        records = tracked(map(adjust, records), total, f"Importing {name}")
        summary = import_records(project, records, change, show)
        tell = note if as_json else say
        tell(f"{name}: added {counted(summary.added, 'step')}, skipped {summary.skipped:,} already stored.")
        tell(
            f"  Read as {summary.level}."
            + " If that is wrong, undo and give --kind." * bool(summary.overall or summary.codes["no-single-step"])
        )
        tell(f"  Flagged: {summary.errors:,} with errors, {summary.warnings:,} with warnings only.")
        if summary.codes:
            tell(f"  Findings: {tally(dict(summary.codes.most_common()))}. See them with `curlyarrow review`.")
        remarks = {
            "had no arrows, which were inferred": summary.inferred,
            "had no split and took the one given": summary.split_set,
            "already had another split, which stays": summary.split_kept,
        }
        for remark, count in remarks.items():
            if count:
                tell(f"  {counted(count, 'step')} {remark}.")


@commands.command()
def fetch(
    name: Annotated[str, Argument(metavar="DATASET", help="pmechdb")],
    yes: Annotated[bool, Option("--yes", "-y", help="Accept the licence without being asked.")] = False,
    mirror: Annotated[str | None, Option(metavar="URL", help="Another address that holds the same files.")] = None,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show a public dataset's licence, then download, verify and import it with its splits.

    Example: curlyarrow fetch pmechdb
    """
    from ...db.fetch import DATASETS

    if name.lower() not in DATASETS:
        raise CurlyarrowError(f"There is no dataset '{name}' to fetch: choose {' or '.join(DATASETS)}.")
    opened, dataset = open_project(project), DATASETS[name.lower()]
    note(f"{dataset.credit}. Licence: {dataset.licence}.\n{dataset.terms}")
    if not yes:
        confirm("Download it under these terms? (--yes skips this question)", abort=True, err=True)
    import_all(opened, dataset.download(opened.folder / "downloads", mirror), reviewer, as_json)
