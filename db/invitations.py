"""Personal links. Only their hashes are kept, beside the store, so that a merge or a restore cannot revive one."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from ..curate.errors import InvalidError, NotFoundError, StorageError
from ..curate.formats.atomic import atomic_write
from .project import Project

_FILE = "invitations.json"


def _hashed(token: str) -> str:
    """The token is random and long, so no slow hash is needed."""
    return hashlib.sha256(token.encode()).hexdigest()


def read_invitations(project: Project) -> dict[str, str]:
    """Hashes by name."""
    path = project.folder / _FILE
    try:
        return dict(json.loads(path.read_text("utf-8"))) if path.exists() else {}
    except ValueError, TypeError:
        raise StorageError(f"{path} is damaged: delete it, and invite the reviewers again.") from None


@contextmanager
def _editing(project: Project) -> Iterator[dict[str, str]]:
    project.require_writable()
    with FileLock(project.folder / "invitations.lock"):
        invitations = read_invitations(project)
        yield invitations
        with atomic_write(project.folder / _FILE, overwrite=True) as draft:
            draft.write_text(json.dumps(invitations, indent=2, ensure_ascii=False) + "\n", "utf-8")


def invite(project: Project, name: str) -> str:
    if not name.strip():
        raise InvalidError("An invitation needs the reviewer's name.")
    token = secrets.token_urlsafe(24)
    with _editing(project) as invitations:
        invitations[name.strip()] = _hashed(token)
    return token


def revoke(project: Project, name: str) -> None:
    with _editing(project) as invitations:
        if not invitations.pop(name.strip(), None):
            raise NotFoundError(f"Nobody called '{name}' is invited.")


def invited(project: Project, token: str) -> str | None:
    wanted = _hashed(token)
    return next((name for name, hashed in read_invitations(project).items() if hashed == wanted), None)
