"""The errors that users are meant to read. They name no command or flag: each front end adds advice of its own."""

from enum import Enum, auto


class Remedy(Enum):
    """What would put things right, for a front end to say in its own terms."""

    MAKE_PROJECT = auto()
    IMPORT_STEPS = auto()
    FIND_STEP = auto()
    REVIEW_STEPS = auto()
    LIST_CHANGES = auto()
    LIST_MECHANISMS = auto()
    LIST_SNAPSHOTS = auto()
    MAKE_SNAPSHOT = auto()
    INCLUDE_GENERATED = auto()
    GENERATE_STEPS = auto()
    CHECK_FILE = auto()
    NAME_COLUMN = auto()
    NAME_FORMAT = auto()
    OVERWRITE = auto()
    LIST_MODELS = auto()
    TRAIN_MODEL = auto()
    PROMOTE_MODEL = auto()
    LIST_JOBS = auto()


class CurlyarrowError(Exception):
    """A problem that the user can fix. The message says what it is and what to do next."""

    def __init__(self, message: object, remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy


class InvalidError(CurlyarrowError):
    """A request or an input that cannot be right, whatever is stored."""


class NotFoundError(CurlyarrowError):
    """What was asked for does not exist."""


class ConflictError(CurlyarrowError):
    """A request that clashes with what is stored."""


class StorageError(CurlyarrowError):
    """A file that is damaged, or cannot be read or written."""


class UnreadableError(InvalidError):
    """Text that is not a molecule, an arrow code or a step."""
