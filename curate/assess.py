"""Everything that can be said about one record on its own: its step, keys, labels, class and findings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from .checks.balance import check_balance
from .checks.competition import check_competition
from .checks.findings import PLAUSIBILITY_CODES, Finding, Severity, worst_severity
from .checks.labels import apply_labels
from .checks.maps import arrows_are_placed, check_maps
from .checks.mechanism import check_one_step, check_outcome
from .checks.overall import check_overall
from .checks.plausibility.judge import check_plausibility, mentions_light
from .checks.repairs import candidate_repairs
from .checks.species import Rules, check_species, default_rules
from .checks.stereospecific import check_trans_rings
from .checks.valence import check_lost_hydrogens, check_octets
from .describe.classify import common_name, orbital_pair
from .describe.identity import Identity, identify
from .describe.labels import derive_labels
from .describe.modes import mode_of
from .describe.relatives import Relatives, relatives_of
from .describe.structures import Structures, structures_of
from .errors import UnreadableError
from .formats.mechsmiles import is_mechsmiles, parse_mechsmiles
from .inference.arrows import Inference, infer_arrows
from .inference.bridge import Bridge
from .inference.sequence import split_arrows
from .record import Record
from .steps.engine import ArrowError
from .steps.overall import prepared
from .steps.step import OverallReaction, Reaction, Step, parse_reaction
from .vocabulary import MODEL_MADE, Mode

CHECKS_VERSION = 2  # raise it when a change here alters an assessment, and projects will check their steps again
_LUMPED_ARROWS = {"branched-arrows", "independent-steps", "no-electrons", "octet", "wrong-products"}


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
    plain_reactants: str | None = None  # canonical and without maps
    plain_products: str | None = None

    @property
    def severity(self) -> Severity | None:
        return worst_severity(self.findings)

    def _repr_svg_(self) -> str | None:
        """How a notebook shows it."""
        return parse_reaction(self.step)._repr_svg_() if self.step else None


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
        return _assess_step(step, step, record, rules)
    found = infer_arrows(step, rules, _conditions(record))
    if not found.step:
        lumped = _with_run(Finding("no-single-step", found.message or ""), found.run)
        return Assessment((*check_balance(step), lumped), str(step))
    result = _assess_step(found.step, step, record, rules)
    findings = (_with_run(f, found.run) if f.code in PLAUSIBILITY_CODES else f for f in result.findings)
    return replace(result, findings=tuple(findings), inferred=True)


def find_arrows(record: Record, rules: Rules | None = None) -> Inference:
    """The step or steps that the record's two sides imply. Any arrows that it has are ignored."""
    try:
        reaction = parse_reaction(record.text)
    except UnreadableError as error:
        return Inference(None, None, record.problem or str(error))
    return infer_arrows(reaction, rules, _conditions(record))


def _conditions(record: Record) -> str:
    return record.metadata.get("conditions", "")


def _with_run(finding: Finding, run: Bridge | None) -> Finding:
    if not run:
        return finding
    steps = tuple(map(str, run.steps))
    if len(steps) == 1:
        return replace(finding, fix=steps[0], added=run.added)
    return replace(finding, split_into=steps, added=run.added)


def _faults(step: Step, light: bool) -> list[Finding]:
    """Findings that set the step's own parts against each other."""
    faults = list(check_maps(step))
    if not arrows_are_placed(step):
        return [*faults, *check_balance(step)]
    outcome = list(check_outcome(step, maps_are_sound=worst_severity(faults) != "error", light=light))
    faults += [*outcome, *check_one_step(step, outcome_is_right=worst_severity(outcome) != "error")]
    return faults if any(fault.code == "octet" for fault in faults) else [*faults, *check_octets(step)]


def _with_repair(step: Step, faults: list[Finding], light: bool) -> list[Finding]:
    """A repair is proposed only if it leaves nothing to mend."""

    def mendable(findings: list[Finding]) -> set[str]:
        return {finding.code for finding in findings} - {"no-change", "branched-arrows", "stereo-unpaired"}

    if not (codes := mendable(faults)):
        return faults
    fix = next((str(repair) for repair in candidate_repairs(step, codes) if not mendable(_faults(repair, light))), None)
    return [replace(fault, fix=fix) if fault.code in codes else fault for fault in faults]


def _with_split(step: Step, faults: list[Finding], rules: Rules) -> list[Finding]:
    """Arrows that fail together may work one after another."""
    if not any(fault.code in _LUMPED_ARROWS for fault in faults) or len(steps := split_arrows(step, rules) or ()) < 2:
        return faults
    offer = f" Taken in turn, the arrows are {len(steps)} steps."
    split = partial(replace, fix=None, split_into=tuple(map(str, steps)))
    return [split(f, message=f.message + offer) if f.code in _LUMPED_ARROWS else f for f in faults]


def _assess_step(step: Step, written: Step, record: Record, rules: Rules) -> Assessment:
    light = mentions_light(_conditions(record))
    findings = _with_split(step, _with_repair(step, _faults(step, light), light), rules)
    findings += [*check_lost_hydrogens(step), *check_trans_rings(written), *check_species(step, rules)]
    if worst_severity(findings) != "error":
        findings += check_plausibility(step, rules, _conditions(record))
    if not arrows_are_placed(step):
        result = Assessment((), str(step))
    else:
        identity, mode = identify(step), mode_of(step)
        result = _identified(step, identity, mode)
        if derived := derive_labels(step, identity.numbering):
            labels, mismatches = apply_labels(step, derived, record.source, record.sink)
            findings += [*mismatches, *check_competition(step, derived, identity.spectators, rules.tables.acids)]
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
        plain_reactants=step.plain_reactants,
        plain_products=step.plain_products,
    )


def _with_findings(result: Assessment, findings: Iterable[Finding], record: Record, rules: Rules) -> Assessment:
    if record.metadata.get("origin") == MODEL_MADE:
        findings = [*findings, Finding(MODEL_MADE, "A model proposed this. It joins snapshots once it is accepted.")]
    reported = (finding for finding in findings if finding.code not in rules.off)
    return replace(result, findings=tuple(sorted(reported, key=lambda finding: finding.severity)))
