"""The manual matches the code. Run this file as a script to rewrite the command reference."""

import re

import typer

from curlyarrow.apps.cli import app
from curlyarrow.curate.checks.findings import ERROR_CODES, WARNING_CODES
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.mechanisms.checks import MECHANISM_CODES
from curlyarrow.curate.vocabulary import Format
from support import ROOT

DOCS = ROOT / "docs"
INTRODUCTION = """# Commands

Generated from the help text. The project folder is `--project DIR`, else `CURLYARROW_PROJECT`, else the current folder.
With `--json`, standard output is JSON Lines, one for each input record and in order, and progress goes to standard
error. `--project` and `--json` are left out below.
"""


def sections(group, context):
    for name, command in group.commands.items():
        inner = type(context)(command, context, name)
        if hasattr(command, "commands"):
            yield from sections(command, inner)
            continue
        summary, example = command.help.split("\n\nExample: ")
        records = (parameter.get_help_record(inner) for parameter in command.params)
        rows = [
            f"- `{usage}`: {text}"
            for usage, text in filter(None, records)
            if not usage.startswith(("--project", "--json"))
        ]
        title = inner.command_path.removeprefix("curlyarrow ")
        yield "\n".join([f"## {title}\n\n{summary}\n\n```sh\n{example}\n```\n", *rows]).rstrip() + "\n"


def command_reference():
    root = typer.main.get_command(app)
    return "\n".join([INTRODUCTION, *sections(root, typer.Context(root, info_name="curlyarrow"))])


def test_the_command_reference_is_current():
    assert (DOCS / "commands.md").read_text("utf-8") == command_reference()


def test_every_finding_and_format_is_documented():
    codes = MECHANISM_CODES.keys() | ERROR_CODES | WARNING_CODES | {rule.code for rule in default_rules().species}
    for page, names in (("findings.md", codes), ("formats.md", Format)):
        assert [name for name in names if f"`{name}`" not in (DOCS / page).read_text("utf-8")] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page, target, anchor)
        for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS.glob("*.md")]
        for target, anchor in re.findall(r"\]\(([\w./]+\.\w+)?(?:#([\w-]+))?\)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    for page, target, anchor in links:
        linked = page.parent / target if target else page
        assert linked.exists() and (not anchor or anchor in anchors_of(linked)), f"{page.name}: {target}#{anchor}"


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(command_reference(), "utf-8")
