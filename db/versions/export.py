"""A snapshot as a file, or described in a dataset card."""

import re
from collections.abc import Iterable
from pathlib import Path

from ...curate.errors import CurlyarrowError
from ...curate.formats.atomic import atomic_write
from ...curate.formats.write import format_of, write_steps
from ...curate.vocabulary import Format
from .snapshot import Snapshot


def export(
    snapshot: Snapshot,
    path: Path,
    form: Format | None = None,
    *,
    split: str | None = None,
    mode: str | None = None,
    overwrite: bool = False,
) -> tuple[int, int]:
    """How many steps were written, and how many the format could not hold. A `.md` file gets the dataset card."""
    if path.suffix.lower() == ".md" and not form:
        with atomic_write(path, overwrite) as draft:
            draft.write_text(dataset_card(snapshot), "utf-8")
        return 0, 0
    form = form or format_of(path)
    wanted = {name: str(value) for name, value in (("split", split), ("mode", mode)) if value}
    steps = snapshot.steps().filter(**wanted) if wanted else snapshot.steps()
    if not len(steps):
        raise CurlyarrowError(
            f"{snapshot.name} has no {' '.join(wanted.values())} steps: choose another split or mode."
        )
    written = write_steps(steps, path, form, overwrite)
    return written, len(steps) - written


def dataset_card(snapshot: Snapshot) -> str:
    manifest = snapshot.manifest
    counts, parent = manifest["counts"], manifest["parent"]
    about = {
        "Content hash (SHA-256)": snapshot.hash,
        "Made": f"{manifest['created'][:10]} by {manifest['author']}, with curlyarrow {manifest['curlyarrow']}",
        "Parent": f"{parent['name']} ({parent['hash'][:12]})" if parent else "none",
        "Holds": "accepted steps only" if manifest["filter"]["accepted_only"] else "all sound steps not rejected",
        "Split by": manifest["filter"]["scheme"],
    }
    contents = [(f"{kind}: {name}", n) for kind in ("mode", "split", "status") for name, n in counts[kind].items()]
    sources = [(s["file"], s["steps"], s["origin"] or "", s["licence"] or "not stated") for s in manifest["sources"]]
    left_out = [(reason.replace("_", " "), count) for reason, count in manifest["left_out"].items()]
    leaks = [(split, *found.values()) for split, found in manifest["leaks"].items()]
    sections = [
        f"# {_text(snapshot.name)}",
        f"{counts['steps']:,} reactions. Each elementary step has its curly arrows and its electron source and sink.",
        _text(manifest["message"]),
        _table(("Version", ""), about.items()),
        "## Contents",
        _table(("Part", "Steps"), contents),
        "## Sources",
        _table(("File", "Steps", "Origin", "Licence"), sources),
        "## Left out in curation",
        _table(("Reason", "Steps"), left_out),
        "## Held-out steps with a relative in `train`",
        _table(("Split", "Exact", "Other spectators", "Same transformation", "Reverse", "Any"), leaks),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|#&!]", r"\\\g<0>", " ".join(str(value).split()))


def _table(header: tuple[str, ...], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
