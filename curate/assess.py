"""Everything that can be said about one record on its own: its step, keys, labels, class and findings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .checks.balance import check_balance
from .checks.competition import check_competition
from .checks.findings import Finding, Severity, worst_severity
from .checks.labels import apply_labels
from .checks.maps import arrows_are_placed, check_maps
from .checks.mechanism import check_one_step, check_outcome
from .checks.overall import check_overall
from .checks.plausibility.judge import check_plausibility
from .checks.repairs import candidate_repairs
from .checks.species import Rules, check_species, default_rules
from .checks.valence import check_lost_hydrogens, check_octets
from .describe.classify import common_name, orbital_pair
from .describe.identity import Identity, identify
from .describe.labels import derive_labels
from .describe.modes import mode_of
from .describe.relatives import Relatives, relatives_of
from .describe.structures import Structures, structures_of
from .errors import UnreadableError
from .formats.mechsmiles import is_mechsmiles, parse_mechsmiles
from .inference.infer import infer_step
from .record import Record
from .steps.engine import ArrowError
from .steps.overall import prepared
from .steps.step import OverallReaction, Reaction, Step, parse_reaction
from .vocabulary import MODEL_MADE, Mode

CHECKS_VERSION = 2  # raise it when a change here alters an assessment, and projects will check their steps again


@dataclass(frozen=True)
class Assessment:
    findings: tuple[Finding, ...]
    step: str | None = None  # None if the record cannot be read
    inferred: bool = False  # the arrows were found by search
    key: str | None = None
    core_key: str | None = None
    spectators: tuple[str, ...] = ()
    relatives: Relatives | None = None
    structures: Structures | None = None
    mode: Mode | None = None
    source: str | None = None
    sink: str | None = None
    orbital_pair: str | None = None
    reaction_type: str | None = None

    @property
    def severity(self) -> Severity | None:
        return worst_severity(self.findings)


def read_step(text: str) -> Step | OverallReaction:
    return parse_mechsmiles(text) if is_mechsmiles(text) else parse_reaction(text)


def assess(record: Record | str, rules: Rules | None = None) -> Assessment:
    record = Record(record) if isinstance(record, str) else record
    rules = rules or default_rules()
    if record.problem:
        return Assessment((Finding("unreadable", record.problem),))
    try:
        step = read_step(record.text)
    except UnreadableError as error:
        return Assessment((Finding("unreadable", str(error)),))
    except ArrowError as error:  # MechSMILES has no products but those that its arrows give
        return Assessment((Finding(error.code, str(error)),))
    if isinstance(step, OverallReaction):
        return _assess_overall(prepared(step), record, rules)
    if step.arrows:
        return _assess_step(step, record, rules)
    if inferred := infer_step(step):
        inferred = replace(inferred, stereo_groups=step.stereo_groups)
        return replace(_assess_step(inferred, record, rules), inferred=True)
    return Assessment((*check_balance(step), Finding("no-single-step", _why_no_step(step))), str(step))


def find_arrows(record: Record) -> tuple[Record, str | None, str | None]:
    """The record, the step that its two sides imply, and why there is none. Any arrows that it has are ignored."""
    try:
        step = parse_reaction(record.text)
    except UnreadableError as error:
        return record, None, record.problem or str(error)
    found = infer_step(step)
    if not found:
        return record, None, _why_no_step(step)
    return record, str(replace(found, stereo_groups=step.stereo_groups)), None


def _why_no_step(step: Reaction) -> str:
    if any(check_balance(step)):
        return "No single step connects two sides that do not balance: write every reactant and by-product."
    if step.plain_reactants == step.plain_products:
        return "The two sides are the same, so there are no arrows to find."
    return "No single step was found that connects the two sides: split it into steps, or draw the arrows."


def _faults(step: Step) -> list[Finding]:
    """Findings that set the step's own parts against each other."""
    faults = list(check_maps(step))
    if not arrows_are_placed(step):
        return [*faults, *check_balance(step)]
    outcome = list(check_outcome(step, maps_are_sound=worst_severity(faults) != "error"))
    faults += [*outcome, *check_one_step(step, outcome_is_right=worst_severity(outcome) != "error")]
    return faults if any(fault.code == "octet" for fault in faults) else [*faults, *check_octets(step)]


def _with_repair(step: Step, faults: list[Finding]) -> list[Finding]:
    """A repair is proposed only if it leaves nothing to mend."""

    def mendable(findings: list[Finding]) -> set[str]:
        return {finding.code for finding in findings} - {"no-change", "branched-arrows", "stereo-unpaired"}

    if not (codes := mendable(faults)):
        return faults
    fix = next((str(repair) for repair in candidate_repairs(step, codes) if not mendable(_faults(repair))), None)
    return [replace(fault, fix=fix) if fault.code in codes else fault for fault in faults]


def _assess_step(step: Step, record: Record, rules: Rules) -> Assessment:
    findings = [*_with_repair(step, _faults(step)), *check_lost_hydrogens(step), *check_species(step, rules)]
    if worst_severity(findings) != "error":
        findings += check_plausibility(step, rules, record.metadata.get("conditions", ""))
    result = Assessment((), str(step))
    if arrows_are_placed(step):
        identity, mode = identify(step), mode_of(step)
        result = _identified(step, identity, mode)
        if derived := derive_labels(step, identity.numbering):
            labels, mismatches = apply_labels(step, derived, record.source, record.sink)
            findings += [*mismatches, *check_competition(step, derived, identity.spectators)]
            result = replace(
                result,
                source=str(labels.source),
                sink=str(labels.sink),
                orbital_pair=orbital_pair(labels),
                reaction_type=common_name(step, mode, derived),
            )
    return _with_findings(result, findings, record, rules)


def _assess_overall(reaction: OverallReaction, record: Record, rules: Rules) -> Assessment:
    return _with_findings(
        _identified(reaction, identify(reaction), Mode.OVERALL), check_overall(reaction), record, rules
    )


def _identified(step: Reaction, identity: Identity, mode: Mode) -> Assessment:
    return Assessment(
        (),
        str(step),
        key=identity.key,
        core_key=identity.core_key,
        spectators=identity.spectators,
        relatives=relatives_of(identity),
        structures=structures_of(step, identity),
        mode=mode,
    )


def _with_findings(result: Assessment, findings: Iterable[Finding], record: Record, rules: Rules) -> Assessment:
    if record.metadata.get("origin") == MODEL_MADE:
        findings = [*findings, Finding(MODEL_MADE, "A model proposed this. It joins snapshots once it is accepted.")]
    reported = (finding for finding in findings if finding.code not in rules.off)
    return replace(result, findings=tuple(sorted(reported, key=lambda finding: finding.severity)))
