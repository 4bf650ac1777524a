"""Casting votes and settling disputes. `derived.py` turns them into statuses."""

import json
from datetime import timedelta

lazy import polars as pl

from ..curate.errors import ConflictError, InvalidError
from ..curate.vocabulary import Status, Verdict
from .project import Project
from .rechecking import ASSESSED_FROM, reassessed
from .records import Outcome, Seen
from .steps import read_seen
from .store import fetch_value
from .tables import CHEMISTRY, CHEMISTRY_COLUMNS, STEPS, VOTES
from .writer import Change, Writer, utc_now


def vote(project: Project, seen: Seen, verdict: Verdict, who: str, reason: str = "") -> Outcome:
    """It replaces any earlier vote of this reviewer's on the same chemistry."""
    with Writer(project, Change(who, verdict.value, reason)).transaction() as writer:
        cast_votes(writer, seen, verdict, reason)
    return writer.outcome()


def settle(project: Project, step: int, revision: int, verdict: Verdict, who: str, reason: str, rival: bool) -> Outcome:
    """With `rival`, the verdict is on the other project's edit, which replaces this one's."""
    if not reason.strip():
        raise InvalidError("A dispute is settled with a reason: give yours.")
    with project.store.transaction() as connection:
        old = read_seen(connection, {step: revision}, ["rival", *ASSESSED_FROM])
    if rival and not old["rival"][0]:
        raise ConflictError(f"Step {step} has no rival edit to take.")
    kept = old
    if rival:
        theirs = json.loads(old["rival"][0])
        kept = reassessed(project, old.with_columns(pl.lit(theirs[c], pl.String).alias(c) for c in CHEMISTRY_COLUMNS))
    with Writer(project, Change(who, "settle", reason)).transaction() as writer:
        if (status := read_seen(writer.connection, {step: revision}, ["status"])["status"][0]) != Status.DISPUTED:
            raise ConflictError(f"Step {step} is {status}, so there is no dispute to settle.")
        if old["rival"][0]:
            writer.revise(STEPS, kept.with_columns(rival=pl.lit(None, pl.String)))
            revision += 1
        cast_votes(writer, {step: revision}, verdict, reason, settles=True)
    return writer.outcome()


def cast_votes(writer: Writer, seen: Seen, verdict: Verdict, reason: str, settles: bool = False) -> None:
    steps = writer.standing_steps(seen, "no vote was cast", ["severity", "codes", f"{CHEMISTRY} AS chemistry"])
    if verdict == Verdict.ACCEPT and len(broken := steps.filter(severity="error")):
        raise ConflictError(f"Step {broken['id'][0]} has an error, so it cannot be accepted: mend or reject it.")
    # The order of votes decides which stand, so it must survive a clock that is set back.
    latest = fetch_value(writer.connection, "SELECT max(cast_at) FROM votes")
    now = max(utc_now(), latest + timedelta(microseconds=1)) if latest else utc_now()
    about = {
        "reviewer": writer.change.who,
        "verdict": verdict.value,
        "reason": reason,
        "settles": settles,
        "cast_at": now,
    }
    writer.insert(VOTES, steps.select("chemistry", "codes", step_id="id", **{n: pl.lit(v) for n, v in about.items()}))
