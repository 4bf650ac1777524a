"""Finding stored steps. The pages, `curlyarrow search` and the Python API all come here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from ..curate.assess import assess
from ..curate.describe.structures import Scope, Structures, matching, molecule_bits, read_pattern, tanimoto
from ..curate.errors import CurlyarrowError
from ..curate.formats.cells import holds_step
from ..curate.molecules.smiles import read_smiles
from ..curate.rows import origin_mark
from ..curate.vocabulary import GENERATED, MODEL_MADE
from .overview import ACTIVE, FLAGGED, HAS_ELEMENT, STATUSES
from .project import Project

_SHOWN = f"steps.* EXCLUDE ({', '.join(Structures._fields)})"

_CURATED = f"""severity IS DISTINCT FROM 'error' AND NOT contains(metadata, '{origin_mark(GENERATED)}')
    AND (status = 'accepted' OR NOT list_contains(codes, '{MODEL_MADE}'))"""

_CONDITIONS = {
    "severity": "severity = $severity",
    "code": "list_contains(codes, $code)",
    "mode": "mode = $mode",
    "orbital_pair": "orbital_pair = replace($orbital_pair, '_', '→')",
    "reaction_type": "reaction_type = $reaction_type",
    "element": f"list_contains({HAS_ELEMENT}, upper($element[1]) || lower($element[2:]))",
    "resonance_key": "resonance_key = $resonance_key",
    "tag": "list_contains(string_split(metadata ->> 'tags', '; '), $tag)",
    "text": """contains(lower(concat_ws(' ', text, file, reaction_type,
                                        array_to_string(metadata ->> '$.*', ' '))), lower($text))""",
    "reviewer": """id IN (SELECT id FROM (SELECT id, change FROM steps UNION ALL SELECT id, change FROM history)
                          WHERE change IN (SELECT id FROM changes WHERE who = $reviewer AND action != 'import'))""",
}


@dataclass(frozen=True)
class Query:
    """Every field that is set must hold."""

    text: str | None = None  # in the SMILES, file name, reaction type or any metadata
    substructure: str | None = None  # SMILES or SMARTS
    scope: Scope = "reactants"
    similar: str | None = None  # SMILES, compared with the reactants; or a step, compared by reaction centre
    min_similarity: float = 0.3
    status: str | None = None  # pending or accepted if not set
    flagged: bool = False  # waiting for review, the worst first
    without_spectators: bool = False
    curated: bool = False  # sound, and neither generated nor a prediction that nobody has accepted
    severity: str | None = None
    code: str | None = None
    mode: str | None = None
    orbital_pair: str | None = None
    reaction_type: str | None = None
    element: str | None = None
    resonance_key: str | None = None  # shared by all four kinds of duplicate
    tag: str | None = None
    reviewer: str | None = None


def search(project: Project, query: Query) -> pl.DataFrame:
    """The `id` and `revision` of each match in order, and its `similarity` if that was asked for."""
    parameters: dict[str, Any] = {name: getattr(query, name) for name in _CONDITIONS if getattr(query, name)}
    conditions = [_CONDITIONS[name] for name in parameters]
    if query.status and query.status not in STATUSES:
        raise CurlyarrowError(f"'{query.status}' is not a status: choose one of {', '.join(STATUSES)}.")
    conditions.append(f"status = '{query.status}'" if query.status else ACTIVE)
    conditions += [FLAGGED] * query.flagged + [
        "spectators = [] AND mode != 'overall' AND severity IS DISTINCT FROM 'error'"
    ] * query.without_spectators
    conditions += [_CURATED] * query.curated
    columns = ["id", "revision"]
    if query.substructure:
        pattern = read_pattern(query.substructure)
        columns.append(f"{'product_mol' if query.scope == 'products' else 'reactant_mol'} AS mol")
    if query.similar:
        column, bits = _fingerprint(query.similar)
        columns.append(f"{column} AS bits")
    conditions += ["key IS NOT NULL"] * (len(columns) > 2)
    order = "severity, len(codes) DESC, id" if query.flagged else "id"
    sql = f"SELECT {', '.join(columns)} FROM steps WHERE {' AND '.join(conditions)} ORDER BY {order}"
    found = project.store.frame(sql, parameters)
    if query.substructure:
        found = found[matching(pattern, found["mol"].to_list(), query.scope == "centre")].drop("mol")
    if query.similar:
        found = found.with_columns(similarity=pl.Series(tanimoto(bits, found["bits"].to_list()))).drop("bits")
        found = found.filter(pl.col("similarity") >= query.min_similarity).sort(
            "similarity", "id", descending=[True, False]
        )
    return found


def _fingerprint(text: str) -> tuple[str, bytes]:
    if not holds_step(text):
        return "reactant_bits", molecule_bits(read_smiles(text.strip()))
    result = assess(text)
    if not result.structures:
        raise CurlyarrowError(f"The step to compare with cannot be used. {result.findings[0].message}")
    return "centre_bits", result.structures.centre_bits


def fetch_steps(project: Project, ids: Sequence[int]) -> pl.DataFrame:
    """Whole rows in the order asked for, each with its latest change's `who`, `action` and `why`."""
    wanted = pl.DataFrame({"id": ids}, {"id": pl.Int64})
    with project.store.turn() as connection:
        connection.register("wanted", wanted)
        sql = f"""
            SELECT {_SHOWN}, who, action, why FROM steps SEMI JOIN wanted USING (id)
            JOIN changes ON changes.id = steps.change"""
        found = connection.sql(sql).pl()
    return wanted.join(found, "id", maintain_order="left")


def fetch_found(project: Project, found: pl.DataFrame) -> pl.DataFrame:
    """Whole rows for a search's result, or part of it, with their `similarity` if it has any."""
    return fetch_steps(project, found["id"].to_list()).join(found.drop("revision"), "id", maintain_order="left")


def still_pending(project: Project, steps: pl.DataFrame) -> pl.DataFrame:
    """Those rows, with their `id` and `step`, that nobody has judged or edited since."""
    live = project.store.frame("SELECT id, step FROM steps WHERE status = 'pending'")
    return steps.join(live, ["id", "step"], how="semi", maintain_order="left")


def fetch_step(project: Project, step: int) -> dict[str, Any]:
    if not len(found := fetch_steps(project, [step])):
        raise CurlyarrowError(f"There is no step {step}: find its number with `curlyarrow search`.")
    return found.row(0, named=True)
