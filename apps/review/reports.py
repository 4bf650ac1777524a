"""What the store says that an action did, in words."""

from collections import Counter

from ...curate.vocabulary import Status
from ...curate.wording import counted, named, tally
from ..workbench import ChangeRecord, ImportSummary, Outcome


def outcome_in_words(did: str, outcome: Outcome) -> str:
    if outcome.change is None:
        return "Nothing was changed."
    sentences, statuses = [did], outcome.statuses
    if len(statuses) == 1:
        sentences += [f"Step {number} is {status}." for number, status in statuses.items()]
    elif statuses:
        sentences.append(f"Of {counted(len(statuses), 'step')}: {tally(Counter(map(str, statuses.values())))}.")
    if disputed := [number for number, status in statuses.items() if status == Status.DISPUTED]:
        sentences.append(f"Votes differ on {_steps(disputed)}: see Disputes.")
    if outcome.reopened:
        sentences.append(f"The decision on {_steps(list(outcome.reopened))} no longer stands.")
    return " ".join(filter(None, sentences))


def import_in_words(summary: ImportSummary, verb: str = "Added") -> str:
    sentences = [f"{verb} {counted(summary.added, 'new step')}."]
    if summary.skipped:
        sentences.append(f"Repeated or stored already: {summary.skipped:,} ({tally(summary.skipped_by_status)}).")
    if summary.new_sources:
        sentences.append(f"With one more source: {summary.new_sources:,}.")
    if summary.mechanisms:
        sentences.append(f"{counted(len(summary.mechanisms), 'mechanism')}: {named(summary.mechanisms)}.")
    sentences += [f"The name '{old}' is taken, so that one is '{new}'." for old, new in summary.renamed.items()]
    return " ".join(sentences)


def change_in_words(change: ChangeRecord) -> str:
    """Such as `reject, step 5 (gas phase)`."""
    words = change.action
    if change.steps:
        words += f", step {change.first_step}" if change.steps == 1 else f", {change.steps:,} steps"
    return f"{words} ({change.why})" if change.why else words


def _steps(numbers: list[int]) -> str:
    return f"step {numbers[0]}" if len(numbers) == 1 else f"steps {named(numbers)}"
