"""The errors that users are meant to read."""


class CurlyarrowError(Exception):
    """A problem that the user can fix. The message says what it is and what to do next."""


class UnreadableError(CurlyarrowError):
    """Text that is not a molecule, an arrow code or a step."""
