"""Finding stored steps."""

from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, get_args

lazy import polars as pl

from ..curate.assess import assess
from ..curate.checks.findings import ERROR_CODES, WARNING_CODES, Severity
from ..curate.describe.classify import REACTION_TYPES
from ..curate.describe.labels import SINK_KINDS, SOURCE_KINDS
from ..curate.describe.structures import Scope, matching, molecule_bits, read_pattern, tanimoto
from ..curate.errors import InvalidError
from ..curate.formats.cells import holds_step
from ..curate.metadata import SOURCE_FIELDS
from ..curate.molecules.elements import SYMBOLS
from ..curate.molecules.smiles import read_smiles
from ..curate.vocabulary import Mode, Status, chosen_or_none
from .derived import ACTIVE, FLAGGED, why_not_curated
from .overview import REACTANT_ELEMENTS
from .project import Project
from .tables import CHEMISTRY, LIVE_MECHANISMS, STEPS

_SOURCE_TEXT = f"concat_ws(' ', file, {', '.join(SOURCE_FIELDS)}, array_to_string(details ->> '$.*', ' '))"
_BY_VALUE = {
    "severity": "severity = $severity",
    "code": "list_contains(codes, $code)",
    "mode": "mode = $mode",
    "orbital_pair": "orbital_pair = replace($orbital_pair, '_', '→')",
    "reaction_type": "reaction_type = lower($reaction_type)",
    "element": f"list_contains({REACTANT_ELEMENTS}, upper($element[1]) || lower($element[2:]))",
    "resonance_key": "resonance_key = $resonance_key",
    "tag": "id IN (SELECT step_id FROM tags WHERE NOT removed AND tag = $tag)",
    "mechanism": f"id IN (SELECT unnest(step_ids) FROM {LIVE_MECHANISMS} WHERE lower(name) = lower($mechanism))",
    "text": f"""(contains(lower(concat_ws(' ', text, reaction_type)), lower($text))
        OR id IN (SELECT step_id FROM sources WHERE NOT removed AND contains(lower({_SOURCE_TEXT}), lower($text)))
        OR id IN (SELECT step_id FROM tags WHERE NOT removed AND contains(lower(tag), lower($text)))
        OR id IN (SELECT unnest(step_ids) FROM {LIVE_MECHANISMS}
                  WHERE contains(lower(concat_ws(' ', name, conditions, citation)), lower($text))))""",
    "reviewer": f"""id IN (
        SELECT step FROM (SELECT id AS step, author, change FROM {STEPS.all_revisions}
                          UNION ALL SELECT step_id, author, change FROM sources
                          UNION ALL SELECT step_id, author, change FROM tags
                          UNION ALL SELECT step_id, reviewer, change FROM votes WHERE NOT removed)
        WHERE author = $reviewer AND change NOT IN (SELECT id FROM changes WHERE action = 'import'))""",
    # A step with an error waits for everyone, as no vote can pass it.
    "awaiting": f"""(status = 'pending' OR status = 'accepted' AND severity = 'error') AND id NOT IN (
        SELECT step_id FROM votes JOIN steps ON steps.id = step_id
        WHERE NOT votes.removed AND reviewer = $awaiting
          AND if(chemistry = {CHEMISTRY}, verdict = 'reject' OR severity IS DISTINCT FROM 'error', false))""",
}
_BY_SWITCH = {
    "flagged": FLAGGED,
    "without_spectators": "spectators = [] AND mode != 'overall' AND severity IS DISTINCT FROM 'error'",
    "curated": f"{why_not_curated()} IS NULL",
}


@dataclass(frozen=True)
class Query:
    """Every field that is set must hold."""

    text: str | None = None  # in the SMILES, reaction type, tags, mechanisms' names, or anything that a source says
    substructure: str | None = None  # SMILES or SMARTS
    scope: Scope = "reactants"
    similar: str | None = None  # SMILES, compared with the reactants; or a step, compared by reaction centre
    min_similarity: float = 0.3
    status: str | None = None  # pending, accepted or disputed if not set
    flagged: bool = False  # with a finding that waits for review, the worst first
    without_spectators: bool = False
    curated: bool = False  # fit for a snapshot
    severity: str | None = None
    code: str | None = None
    mode: str | None = None
    orbital_pair: str | None = None
    reaction_type: str | None = None
    element: str | None = None
    resonance_key: str | None = None  # shared by all four kinds of duplicate
    tag: str | None = None
    mechanism: str | None = None  # its name
    reviewer: str | None = None  # has voted on the step, or changed it
    awaiting: str | None = None  # undecided, and this reviewer has yet to vote
    shuffle: int | None = None  # the seed of a random order, in which a step keeps its place as others come and go

    def __post_init__(self) -> None:
        chosen_or_none(Status, self.status or None)
        chosen_or_none(Mode, self.mode or None)
        for name, allowed in (("scope", get_args(Scope)), ("severity", get_args(Severity))):
            if (value := getattr(self, name)) and value not in allowed:
                raise InvalidError(f"'{value}' is not a {name}: choose from {', '.join(allowed)}.")
        for name in (*_BY_VALUE, "substructure", "similar"):
            if not isinstance(getattr(self, name), str | None):
                raise InvalidError(f"The condition {name} takes text.")
        if not isinstance(self.min_similarity, int | float) or not 0 <= self.min_similarity <= 1:
            raise InvalidError("The least similarity is a number from 0 to 1.")
        if not isinstance(self.shuffle, int | None):
            raise InvalidError("The seed of a shuffle is a whole number.")

    @classmethod
    def of(cls, **conditions: Any) -> Query:
        known = [field.name for field in fields(cls)]
        if unknown := conditions.keys() - known:
            raise InvalidError(f"'{min(unknown)}' is not a condition: choose from {', '.join(known)}.")
        return cls(**conditions)


def search(project: Project, query: Query) -> pl.DataFrame:
    """The `id` and `revision` of each match in order, and its `similarity` if that was asked for."""
    parameters = {name: str(getattr(query, name)) for name in _BY_VALUE if getattr(query, name)}
    conditions = [_BY_VALUE[name] for name in parameters]
    conditions += [condition for name, condition in _BY_SWITCH.items() if getattr(query, name)]
    conditions.append(f"status = '{Status(query.status)}'" if query.status else ACTIVE)
    columns = ["id", "revision"]
    if query.substructure:
        pattern = read_pattern(query.substructure)
        columns.append(f"{'product_mol' if query.scope == 'products' else 'reactant_mol'} AS mol")
    if query.similar:
        column, bits = _fingerprint(query.similar)
        columns.append(f"{column} AS bits")
    if query.substructure or query.similar:
        conditions.append("key IS NOT NULL")
    order = "severity, len(codes) DESC, id" if query.flagged else "id"
    if query.shuffle is not None:
        order = f"hash(id, {query.shuffle:d}), id"
    sql = f"SELECT {', '.join(columns)} FROM steps WHERE {' AND '.join(conditions)} ORDER BY {order}"
    found = project.store.frame(sql, parameters)
    if not len(found):
        _refuse_mistyped(project, query)
    if query.substructure:
        found = found[matching(pattern, found["mol"].to_list(), query.scope == "centre")].drop("mol")
    if query.similar:
        found = found.with_columns(similarity=pl.Series(tanimoto(bits, found["bits"].to_list()))).drop("bits")
        found = found.filter(pl.col("similarity") >= query.min_similarity)
        found = found.sort("similarity", "id", descending=[True, False])
    return found


def _refuse_mistyped(project: Project, query: Query) -> None:
    """A value that no step could have is a slip, which an empty result would hide."""
    codes = ERROR_CODES | WARNING_CODES | {rule.code for rule in project.rules.species}
    pairs = [f"{source}_{sink}" for source in SOURCE_KINDS for sink in SINK_KINDS]
    for noun, value, known in (
        ("a reaction type", (query.reaction_type or "").lower(), REACTION_TYPES),
        ("an orbital pair", (query.orbital_pair or "").replace("→", "_"), pairs),
        ("a finding's code", query.code, codes),
        ("an element's symbol", (query.element or "").capitalize(), SYMBOLS),
    ):
        if value and value not in known:
            alike = get_close_matches(value, known, 1)
            raise InvalidError(f"'{value}' is not {noun}" + (f": did you mean '{alike[0]}'?" if alike else "."))


def _fingerprint(text: str) -> tuple[str, bytes]:
    if not holds_step(text):
        return "reactant_bits", molecule_bits(read_smiles(text.strip()))
    result = assess(text)
    if not result.structures:
        raise InvalidError(f"The step to compare with cannot be used. {result.findings[0].message}")
    return "centre_bits", result.structures.centre_bits


def unchanged_and_awaiting(project: Project, steps: pl.DataFrame, reviewer: str) -> pl.DataFrame:
    """Those rows, with their `id` and `step`, that nobody has edited since and this reviewer has yet to judge."""
    live = project.store.frame(f"SELECT id, step FROM steps WHERE {_BY_VALUE['awaiting']}", {"awaiting": reviewer})
    return steps.join(live, ["id", "step"], how="semi", maintain_order="left")
