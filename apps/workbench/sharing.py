"""Letting others in: personal links, and a snapshot in a form to browse."""

from pathlib import Path

from ...db import invitations
from .base import text_of
from .versions import Versions, WhichSnapshot
lazy from ...db.versions.browsable import browsable


class Sharing(Versions):
    def invite(self, name: str) -> str:
        """A token that lets its holder into the app under this name. It replaces their earlier one."""
        return invitations.invite(self.project, text_of(name, "A name"))

    def revoke_invitation(self, name: str) -> None:
        invitations.revoke(self.project, text_of(name, "A name"))

    def invitees(self) -> list[str]:
        return list(invitations.read_invitations(self.project))

    def invited(self, token: str) -> str | None:
        """Whose token this is, if anyone's."""
        return invitations.invited(self.project, token)

    def browsable(self, snapshot: WhichSnapshot = None) -> Path:
        """An SQLite file of the snapshot's steps, mechanisms and sources, with molecules and a text index."""
        return browsable(self.snapshot(snapshot), self.project.cache)
