"""A snapshot described in Markdown, for whoever uses or cites it."""

import json
import re
from collections.abc import Iterable

lazy import polars as pl

from ...curate.vocabulary import GENERATED, MODEL_MADE
from ...curate.wording import counted, listed
from .manifest import Manifest
from .snapshot import Snapshot

_MECHANISM_REMARKS = {
    "parted": "With steps in more than one split",
    "incomplete": "Not exported as mechanisms, since some of their steps are left out",
    "with_numbers_missing": "With gaps in their step numbers",
}


def dataset_card(snapshot: Snapshot) -> str:
    manifest = snapshot.manifest
    counts, parent = manifest["counts"], manifest["parent"]
    steps, mechanisms = snapshot.steps(["id", "inferred", "origin"]), snapshot.mechanisms()
    curators = manifest.get("curators") or [manifest["author"]]
    about = {
        "Content hash (SHA-256)": snapshot.hash,
        "Made": f"{manifest['created'][:10]} by {manifest['author']}, with curlyarrow {manifest['curlyarrow']}",
        "Curators": ", ".join(curators),
        "Licences": ", ".join(sorted({source["licence"] or "not stated" for source in manifest["sources"]})),
        "Parent": f"{parent['name']} ({parent['hash'][:12]})" if parent else "none",
        "Holds": "accepted steps only" if manifest["filter"]["accepted_only"] else "all sound steps not rejected",
        "Split by": manifest["filter"]["scheme"],
    }
    tallies = {"mode": counts["mode"], "split": counts["split"], "status": counts["status"]}
    parts = {f"{column}: {name}": n for column, tally in tallies.items() for name, n in tally.items()}
    parts["arrows inferred, not drawn"] = int(steps["inferred"].sum())
    parts |= {origin: int(steps["origin"].eq_missing(origin).sum()) for origin in (MODEL_MADE, GENERATED)}
    sources = [(s["file"], s["steps"], s["origin"] or "", s["licence"] or "not stated") for s in manifest["sources"]]
    left_out = [(reason.replace("_", " "), count) for reason, count in manifest["left_out"].items()]
    leaks = [(split, *found.values()) for split, found in manifest["leaks"].items()]
    citations = _citations(snapshot.sources()) + [
        (m.about.citation, len(m.steps)) for m in mechanisms if m.about.citation
    ]
    sections = [
        f"# {_text(snapshot.name)}",
        f"{counted(counts['steps'], 'reaction')} and {counted(len(mechanisms), 'mechanism')}. "
        "Each elementary step has its curly arrows and its electron source and sink.",
        _text(manifest["message"]),
        _table(("Version", ""), about.items()),
        "## Contents",
        _table(("Part", "Steps", "Share"), ((name, n, f"{n / len(steps):.1%}") for name, n in parts.items())),
        "## Mechanisms",
        _table(("Mechanisms", "Count", "Names"), _mechanism_rows(manifest, [m.about.name for m in mechanisms])),
        "## Sources",
        _table(("File", "Steps", "Origin", "Licence"), sources),
        "## Citations",
        _table(("Citation", "Steps"), citations) if citations else "No step has one.",
        "## Left out in curation",
        _table(("Reason", "Steps"), left_out),
        "## Held-out steps with a relative in `train`",
        _table(("Split", "Exact", "Other spectators", "Same transformation", "Reverse", "Any"), leaks),
        "## How to cite",
        _text(f"{listed(curators)} ({manifest['created'][:4]}). {snapshot.name}, a set of curated reaction steps.")
        + f" Content hash {snapshot.hash}. Cite the sources above too, as their licences ask.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _citations(sources: pl.DataFrame) -> list[tuple[str, int]]:
    cited = {text: json.loads(text).get("citation") for text in sources["fields"].unique()}
    by_step = sources.select("id", citation=pl.col("fields").replace_strict(cited, return_dtype=pl.String))
    return by_step.drop_nulls().unique().group_by("citation").len().sort("citation").rows()


def _mechanism_rows(manifest: Manifest, whole: list[str]) -> Iterable[tuple[str, int, str]]:
    yield "Whole", len(whole), ", ".join(whole)
    for kind, names in manifest.get("mechanisms", {}).items():
        yield _MECHANISM_REMARKS[kind], len(names), ", ".join(names)


def _text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|#&!]", r"\\\g<0>", " ".join(str(value).split()))


def _table(header: tuple[str, ...], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
