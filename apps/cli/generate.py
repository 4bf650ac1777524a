"""The command that makes reactions from templates."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from ...curate.errors import InvalidError
from ...curate.formats.atomic import refuse_existing
from ...curate.vocabulary import Format
from ...curate.wording import counted
from .options import HERE, AsJson, Force, ProjectFolder, Reviewer, workbench
from .output import emit, note, progress, say
lazy from ...curate.formats.read import read_text
lazy from ...curate.formats.write import format_of
lazy from ...curate.generation.elementary import built_in_templates, read_templates
lazy from ...curate.generation.overall import reaction_types
lazy from ...curate.generation.sampling import Template
lazy from ...curate.generation.substrates import enumerated, read_substrates, suitable

commands = Typer()

_MAX_ATOMS = 30
_REACTIONS, _MECHANISMS = 100, 5  # from each template, by default; there are many more of those for mechanisms


class Granularity(StrEnum):
    ELEMENTARY = "elementary"
    OVERALL = "overall"
    MECHANISM = "mechanism"


@commands.command()
def generate(
    kind: Annotated[
        Granularity, Option(help="Single steps, overall reactions or whole mechanisms.")
    ] = Granularity.ELEMENTARY,
    sample: Annotated[
        int | None,
        Option(
            min=1,
            max=100_000,
            metavar="N",
            help="At most this many from each template; by default 100, or 5 mechanisms.",
        ),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write here, and not into the project.")] = None,
    templates: Annotated[
        list[Path] | None, Option(metavar="FILE.toml", help="Elementary templates of your own, for the built-in ones.")
    ] = None,
    substrates: Annotated[
        Path | None, Option(metavar="FILE", help="For overall reactions: SMILES, one a line; by default enumerated.")
    ] = None,
    atoms: Annotated[str, Option(metavar="LOW-HIGH", help="The substrates' heavy atoms.")] = "1-10",
    seed: Annotated[int, Option(help="The same seed gives the same reactions.")] = 0,
    force: Force = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Sample distinct, checked reactions from templates. They are marked, and never join `val` or `test`.

    Example: curlyarrow generate --kind elementary --sample 200 --output generated.csv
    """
    if (templates and kind != Granularity.ELEMENTARY) or (substrates and kind != Granularity.OVERALL):
        raise InvalidError("--templates goes with --kind elementary, and --substrates with --kind overall.")
    if output:
        form = format_of(output)
        refuse_existing(output, force)
    bench = workbench(project, reviewer, required=not output)
    with progress() as report:
        if kind == Granularity.MECHANISM:
            samples = bench.generate_mechanisms(sample or _MECHANISMS, seed, partial(report, "Generating"))
        else:
            chosen = _overall(substrates, atoms, seed) if kind == Granularity.OVERALL else _elementary(templates or ())
            samples = bench.generate(chosen, sample or _REACTIONS, seed, partial(report, "Generating"))
    noun = "step" if kind == Granularity.MECHANISM else "reaction"
    for name, made in samples.items():
        if not made.rows and made.dropped and not substrates:
            note(f"The template '{name}' gave nothing. {made.dropped.most_common(1)[0][0]}")
    tell = note if as_json else say
    if output:
        written = bench.write_generated(samples, output, force)
        tell(f"Wrote {counted(written, noun)} from {counted(len(samples), 'template')} to {output}.")
        if form in (Format.TXT, Format.MECHSMILES, Format.TOKENS):
            note("This format cannot mark them as generated: import it with --generated.")
    else:
        summary = bench.add_generated(samples, kind)
        tell(f"Added {counted(summary.added, f'generated {noun}')}, and skipped {summary.skipped:,} already stored.")
        tell("To train on them, give --generated to `train` or `snapshot create`.")
    if as_json:
        for name, made in samples.items():
            for row in made.rows:
                emit({"template": name, **{field: row[field] for field in ("step", "key", "mode")}})


def _elementary(files: Sequence[Path]) -> Sequence[Template]:
    found = [template for file in files for template in read_templates(str(file), read_text(file))]
    if len({template.name for template in found}) < len(found):
        raise InvalidError("Two of the templates have the same name: rename one.")
    return found or built_in_templates()


def _overall(file: Path | None, atoms: str, seed: int) -> Sequence[Template]:
    limits = re.fullmatch(r"(?:([0-9]{1,3})[-–])?([0-9]{1,3})", atoms.strip())
    if not limits or not 1 <= int(limits[1] or limits[2]) <= int(limits[2]) <= _MAX_ATOMS:
        raise InvalidError(f"'{atoms}' is not a range of up to {_MAX_ATOMS} atoms: write one like 11-16.")
    sizes = range(int(limits[1] or limits[2]), int(limits[2]) + 1)
    if not file:
        return reaction_types(enumerated(sizes, seed))
    given = [suitable([mol], sizes) for mol in read_substrates(file)]
    if unsuitable := given.count([]):
        note(f"Left out {unsuitable:,} of {len(given):,}: not {atoms} atoms, not one group, or neopentyl-like.")
    return reaction_types(sorted({smiles for variants in given for smiles in variants}))
