"""What the store holds and answers, as plain typed values."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ..curate.assess import Assessment
from ..curate.checks.findings import Severity
from ..curate.draw.options import Caption
from ..curate.errors import ConflictError
from ..curate.mechanisms.checks import MechanismFinding, Member, stated_sides
from ..curate.mechanisms.flow import NetReaction, net_reaction
from ..curate.metadata import Fields
from ..curate.vocabulary import Split, Status, Verdict
lazy from ..curate.draw.drawing import Drawing

Seen = Mapping[int, int]  # the revision that the user saw, by id


class StaleError(ConflictError):
    """A record has changed since it was read."""

    def __init__(self, what: str, who: str, action: str, step_id: int | None = None) -> None:
        super().__init__(f"{what} has been changed by {who} ({action}), so nothing was saved: look at it again.")
        self.who, self.step_id = who, step_id


@dataclass(frozen=True)
class Outcome:
    """What a change did, as the store has it afterwards."""

    change: int | None  # None if there was nothing to do
    statuses: dict[int, Status] = field(default_factory=dict)  # of each step that it touched
    reopened: tuple[int, ...] = ()  # the steps that had been decided, and are pending again
    mechanisms: tuple[int, ...] = ()

    @property
    def steps(self) -> tuple[int, ...]:
        return tuple(self.statuses)


@dataclass(frozen=True)
class ChangeRecord:
    id: int
    made_at: datetime  # UTC
    who: str
    action: str
    why: str
    undoes: int | None
    steps: int  # how many it touched
    first_step: int | None


@dataclass(frozen=True)
class Source:
    """One supplier of a step: a line of a file, a drawing, a template or a model."""

    id: int
    revision: int
    file: str
    line: int
    split: Split | None
    mechanism: str | None  # the one that it supplied the step for
    fields: Fields  # origin, licence, citation, conditions, notes, and any others that it came with

    def to_json(self) -> dict[str, Any]:
        return {"file": self.file, "line": self.line, "mechanism": self.mechanism, **self.fields}


@dataclass(frozen=True)
class Vote:
    reviewer: str
    verdict: Verdict | None  # None while it is hidden from a reviewer who has yet to vote
    reason: str
    cast_at: datetime
    settles: bool  # it ends a dispute, and overrules the votes before it
    is_current: bool  # cast on the chemistry as it is now


@dataclass(frozen=True)
class Membership:
    """A step's place in a mechanism."""

    mechanism: int
    name: str
    position: int  # from 1
    previous: int | None  # the neighbouring steps
    next: int | None


@dataclass(frozen=True)
class Rival:
    """The other edit, where a step was edited in both of two merged projects."""

    author: str
    text: str
    given_source: str | None
    given_sink: str | None
    problem: str | None


@dataclass(frozen=True, kw_only=True)
class StoredStep(Assessment):
    """A step or an overall reaction with its assessment, and all that is on record about it."""

    id: int
    revision: int
    status: Status
    text: str  # as it was written; `step` is as it was understood
    given_source: str | None
    given_sink: str | None
    given_split: Split | None
    origin: str | None  # generated or model-made, if every source is
    conditions: str | None  # of all its sources, one a line
    merged_into: int | None
    rival: Rival | None
    author: str  # of this revision
    sources: tuple[Source, ...]
    tags: tuple[str, ...]
    votes: tuple[Vote, ...]
    mechanisms: tuple[Membership, ...]

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(finding.code for finding in self.findings))

    def vote_of(self, reviewer: str) -> Vote | None:
        own = (vote for vote in self.votes if vote.reviewer == reviewer and vote.is_current and not vote.settles)
        return next(own, None)


@dataclass(frozen=True)
class StepEvent:
    """What one change did to a step, or to its sources, votes and tags."""

    change: ChangeRecord
    author: str
    revision: int | None  # the step's new revision, if the step itself changed
    before: dict[str, str]  # only what differs; `text`, `source` and `sink` are the chemistry
    after: dict[str, str]


@dataclass(frozen=True)
class Mechanism:
    id: int
    revision: int
    name: str
    members: tuple[Member, ...]
    overall: str | None  # these three as they were stated for the whole mechanism
    stated_conditions: str | None
    stated_citation: str | None
    conditions: tuple[str, ...]  # what was stated, and what its steps' sources say
    citations: tuple[str, ...]
    tags: tuple[str, ...]
    findings: tuple[MechanismFinding, ...]

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(member.step for member in self.members)

    @property
    def status(self) -> Status:
        """That of its least advanced step."""
        statuses = {member.status for member in self.members}
        if statuses & {Status.REJECTED, Status.REMOVED}:
            return Status.REJECTED
        if Status.DISPUTED in statuses:
            return Status.DISPUTED
        return Status.ACCEPTED if statuses == {Status.ACCEPTED} else Status.PENDING

    @property
    def severity(self) -> Severity | None:
        return min((finding.severity for finding in self.findings), default=None)

    @property
    def caption(self) -> Caption:
        return Caption(self.name, "\n".join(self.conditions), "\n".join(self.citations))

    def _repr_svg_(self) -> str:
        """How a notebook shows it."""
        return Drawing(self.steps, caption=self.caption).svg()

    def net_reaction(self) -> NetReaction:
        sound = self.overall and not any(finding.code == "overall-mismatch" for finding in self.findings)
        products = stated_sides(self.overall)[2] if self.overall and sound and self.severity != "error" else []
        return net_reaction([member.sides for member in self.members], products)

    def to_json(self) -> dict[str, Any]:
        net = self.net_reaction()
        return {
            **{name: getattr(self, name) for name in ("id", "revision", "name", "status", "steps")},
            "step_ids": [member.id for member in self.members],
            "step_numbers": [member.number for member in self.members],
            **{name: getattr(self, name) for name in ("overall", "conditions", "citations", "tags")},
            "net_reaction": vars(net),
            "findings": [finding.to_json() for finding in self.findings],
        }


@dataclass
class ImportSummary:
    added: int = 0
    skipped: int = 0  # stored already, word for word
    new_sources: int = 0  # skipped steps that gained a source
    skipped_by_status: Counter[str] = field(default_factory=Counter)
    errors: int = 0
    warnings: int = 0
    inferred: int = 0
    overall: int = 0  # records, new or not, that were read as overall reactions
    split_set: int = 0  # skipped steps that took the split given, having had none or one less held out
    split_kept: int = 0  # skipped steps that stay in another split than the one given
    codes: Counter[str] = field(default_factory=Counter)
    mechanisms: list[str] = field(default_factory=list)  # those that were made or extended
    renamed: dict[str, str] = field(default_factory=dict)  # names that another mechanism had, and those used instead
    change: int | None = None

    @property
    def level(self) -> str:
        """What the records were taken for."""
        if self.overall in (0, self.added + self.skipped):
            return "overall reactions" if self.overall else "elementary steps"
        return f"overall reactions ({self.overall:,}) and elementary steps"


@dataclass(frozen=True)
class Imported:
    """What became of one record."""

    id: int
    added: bool
    status: Status
    row: Mapping[str, Any]  # the record and its assessment
