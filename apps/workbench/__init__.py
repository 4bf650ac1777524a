"""The one way in. Commands and pages call a `Workbench`, and use only the request and result types named here."""

from ...curate.explain.explanation import Explanation
from ...db.agreement import Agreement, AgreementScore
from ...db.merging.apply import MergeReport
from ...db.overview import Overview
from ...db.records import (
    ChangeRecord,
    Imported,
    ImportSummary,
    Mechanism,
    Membership,
    Outcome,
    Source,
    StaleError,
    StepEvent,
    StoredStep,
    Vote,
)
from ...db.search import Query
from ...db.spectators import SpectatorPreview
from ...db.versions.compare import Diff
from ...db.versions.export import Exported
from ...db.versions.restore import Restored
from ...db.versions.snapshot import Snapshot
from ..jobs.queue import Job
from .checking import Checking
from .drawing import Drawings
from .explaining import Explained, Explaining
from .generating import Generating
from .history import History, Undone
from .importing import Importing, ImportPreview, PreviewedScheme
from .jobs import Jobs
from .mechanisms import Mechanisms
from .predicting import Predicting
from .sharing import Sharing
from .steps import Steps
from .training import Comparison, ModelSummary, Trained, Training
from .versions import Versions
from .voting import Voting

__all__ = [
    "Agreement",
    "AgreementScore",
    "ChangeRecord",
    "Comparison",
    "Diff",
    "Explained",
    "Explanation",
    "Exported",
    "ImportPreview",
    "ImportSummary",
    "Imported",
    "Job",
    "Mechanism",
    "Membership",
    "MergeReport",
    "ModelSummary",
    "Outcome",
    "Overview",
    "PreviewedScheme",
    "Query",
    "Restored",
    "Snapshot",
    "Source",
    "SpectatorPreview",
    "StaleError",
    "StepEvent",
    "StoredStep",
    "Trained",
    "Undone",
    "Vote",
    "Workbench",
]


class Workbench(
    Drawings,
    Generating,
    Jobs,
    Explaining,
    Predicting,
    Training,
    Sharing,
    Versions,
    History,
    Mechanisms,
    Voting,
    Importing,
    Steps,
    Checking,
):
    """A project, opened under a reviewer's name. It is safe to use while the app or a command is running.

    Each topic has a module of its own. A write takes the records that the user saw, and is refused if they have
    changed since; a bare number stands for the record as it is now.
    """
