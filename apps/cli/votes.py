"""Commands for votes and disputes."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...curate.errors import InvalidError
from ...curate.vocabulary import Status, Verdict
from ...curate.wording import counted, named, tally
from .options import HERE, AsJson, ProjectFolder, Reviewer, workbench
from .output import emit, say, table
lazy from ..workbench import AgreementScore, Outcome

commands = Typer()

Numbers = Annotated[list[int] | None, Argument(metavar="[ID...]", help="The steps' numbers.")]
WholeMechanism = Annotated[str | None, Option("--mechanism", metavar="NAME", help="Vote on a whole mechanism instead.")]
Reason = Annotated[str, Option("--reason", help="Why, for the history and for anyone who disagrees.")]


@commands.command()
def accept(
    steps: Numbers = None,
    mechanism: WholeMechanism = None,
    reason: Reason = "",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Vote for steps. It replaces your own earlier vote, and never a colleague's.

    Example: curlyarrow accept 12 13 --reviewer Ana
    """
    _vote(Verdict.ACCEPT, steps, mechanism, reason, reviewer, project, as_json)


@commands.command()
def reject(
    steps: Numbers = None,
    mechanism: WholeMechanism = None,
    reason: Reason = "",
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
    as_json: AsJson = False,
) -> None:
    """Vote against steps. Of a mechanism, the steps that other mechanisms share are spared.

    Example: curlyarrow reject 14 --reason 'hydride is no leaving group'
    """
    _vote(Verdict.REJECT, steps, mechanism, reason, reviewer, project, as_json)


def _vote(
    verdict: Verdict,
    steps: list[int] | None,
    mechanism: str | None,
    reason: str,
    reviewer: str | None,
    project: Path,
    as_json: bool,
) -> None:
    if bool(steps) == bool(mechanism):
        raise InvalidError("Give either the steps' numbers or --mechanism NAME.")
    bench = workbench(project, reviewer)
    outcome = bench.vote(steps or bench.mechanism(mechanism or ""), verdict, reason)
    if as_json:
        for step in steps or outcome.steps:
            emit({"id": step, "reviewer": bench.reviewer, "vote": verdict, "status": outcome.statuses[step]})
    else:
        say(f"{bench.reviewer} voted to {verdict} {counted(len(outcome.steps), 'step')}. {_statuses(outcome)}")


def _statuses(outcome: Outcome) -> str:
    said = f"Now {tally(Counter(map(str, outcome.statuses.values())))}."
    if disputed := [step for step, status in outcome.statuses.items() if status == Status.DISPUTED]:
        said += f" To settle: {named(disputed)}."
    return said


@commands.command()
def settle(
    step: Annotated[int, Argument(metavar="ID", help="A disputed step's number.")],
    verdict: Annotated[Verdict, Argument(metavar="accept|reject", help="What stands.")],
    reason: Annotated[str, Option(help="Why. It is needed.")],
    take_rival: Annotated[
        bool, Option("--take-rival", help="Where a merge found two edits, take the other project's.")
    ] = False,
    reviewer: Reviewer = None,
    project: ProjectFolder = HERE,
) -> None:
    """End a dispute. `curlyarrow search --status disputed` lists them.

    Example: curlyarrow settle 14 reject --reason 'Agreed at group meeting'
    """
    outcome = workbench(project, reviewer).settle(step, verdict, reason, take_rival)
    say(f"Step {step} is {outcome.statuses[step]}.")


@commands.command()
def agreement(project: ProjectFolder = HERE, as_json: AsJson = False) -> None:
    """Say how far reviewers agree, as Krippendorff's alpha: in all, by pair and by finding.

    Example: curlyarrow agreement
    """
    found = workbench(project).agreement()
    if as_json:
        pairs = [{"reviewers": pair, **vars(score)} for pair, score in found.by_pair.items()]
        findings = [{"finding": code, **vars(score)} for code, score in found.by_finding.items()]
        emit(vars(found.overall) | {"by_pair": pairs, "by_finding": findings})
    elif found.overall.steps:
        scores = {"All": found.overall} | {f"{a} and {b}": score for (a, b), score in found.by_pair.items()}
        scores |= {f"Finding: {code}": score for code, score in found.by_finding.items()}
        table(("Votes of", "Steps", "Agreed", "Alpha"), ((name, *_cells(score)) for name, score in scores.items()))
    else:
        say("No step has the votes of two reviewers yet.")


def _cells(score: AgreementScore) -> tuple[str, str, str]:
    alpha = "undefined, as all votes are alike" if score.alpha is None else f"{score.alpha:.2f}"
    return f"{score.steps:,}", f"{score.agreed:,}", alpha
