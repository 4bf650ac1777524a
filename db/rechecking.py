"""Keeping stored findings and keys in step with the project's rules and the installed versions."""

from ..curate.rows import checks_stamp
from .project import Project


def recheck(project: Project) -> None:
    stamp = checks_stamp(project.rules)
    while project.store.rows("SELECT id FROM steps WHERE checked_with != ? LIMIT 1", [stamp]):
        from .history import refresh  # loads Polars, which an up-to-date project does without

        refresh(project, stamp)
