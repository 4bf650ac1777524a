"""Votes and disputes."""

from ...curate.vocabulary import Verdict, chosen
from ...db import votes
from ...db.agreement import Agreement, agreement
from ...db.mechanisms.arranging import vote_on_all
from ...db.records import Mechanism, Outcome
from .base import Base, SomeSteps, WhichStep, text_of


class Voting(Base):
    def vote(self, what: SomeSteps | Mechanism, verdict: str, reason: str = "") -> Outcome:
        """Accept or reject steps, or a whole mechanism. Others' votes have a say in the outcome's statuses."""
        decided, reason = chosen(Verdict, verdict), text_of(reason, "A reason")
        if isinstance(what, Mechanism):
            return vote_on_all(self._checked, self.reviewer, what, decided, reason)
        return votes.vote(self._checked, self._seen(what), decided, self.reviewer, reason)

    def accept(self, what: SomeSteps | Mechanism, reason: str = "") -> Outcome:
        return self.vote(what, Verdict.ACCEPT, reason)

    def reject(self, what: SomeSteps | Mechanism, reason: str = "") -> Outcome:
        """Of a mechanism, the steps that other mechanisms share are spared."""
        return self.vote(what, Verdict.REJECT, reason)

    def settle(self, step: WhichStep, verdict: str, reason: str, take_rival: bool = False) -> Outcome:
        """End a dispute. Where two projects' edits clash, the verdict is on this one's, unless `take_rival` is set."""
        number, revision = self._seen_one(step)
        decided, reason = chosen(Verdict, verdict), text_of(reason, "A reason")
        return votes.settle(self._checked, number, revision, decided, self.reviewer, reason, take_rival)

    def agreement(self) -> Agreement:
        return agreement(self._checked)
