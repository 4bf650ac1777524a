"""The project's settings file. A table is checked when it is first needed, so a fault in [mail] stops only the mail."""

import tomllib
from dataclasses import MISSING, dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from ..curate.errors import CurlyarrowError, InvalidError
from ..curate.wording import listed
lazy from ..curate.checks.species import Rules, default_rules

SETTINGS_FILE = "curlyarrow.toml"
PASSWORD_VARIABLE = "CURLYARROW_SMTP_PASSWORD"
MAIL_PORTS = {"starttls": 587, "tls": 465, "none": 25}  # by security
_TABLES = ("checks", "review", "server", "mail")
_TYPE_NAMES: dict[object, str] = {int: "a whole number", bool: "true or false", str: "text in quotes"}

NEW_SETTINGS = """\
# curlyarrow project settings.

[checks]
# Warnings to switch off, by code.
off = []

# A warning of your own:
# [[checks.rule]]
# code = "organic-azide"
# message = "We keep azides in a separate set."
# smarts = "[#6]N=[N+]=[N-]"

# [review]
# How many reviewers must agree before a step is accepted or rejected. With two or more, nobody sees another's vote
# on an undecided step before casting their own, unless blind is false.
# votes = 2

# [server]
# Behind a proxy that signs users in: the header that carries their name. It replaces the access token.
# identity_header = "X-Forwarded-User"

# [mail]
# Where to send the reports of background jobs. The password comes from CURLYARROW_SMTP_PASSWORD.
# host = "smtp.example.org"
# username = "lab"
# sender = "lab@example.org"
# to = "lab@example.org"
"""


@dataclass(frozen=True)
class ReviewPolicy:
    votes: int = 1
    blind: bool = True  # which hides nothing while one vote decides

    def __post_init__(self) -> None:
        if self.votes < 1:
            raise InvalidError("votes is a whole number from 1.")


@dataclass(frozen=True)
class ServerSettings:
    identity_header: str = ""


@dataclass(frozen=True)
class MailSettings:
    host: str
    sender: str
    to: str = ""
    username: str = ""
    security: str = "starttls"
    port: int = 0  # by default the usual one for the security

    def __post_init__(self) -> None:
        if self.security not in MAIL_PORTS or (self.username and self.security == "none"):
            raise InvalidError("security is starttls or tls; or none, but then without a username.")


@dataclass(frozen=True)
class Settings:
    """With no arguments, the defaults."""

    path: Path = Path(SETTINGS_FILE)
    contents: bytes = b""

    @cached_property
    def rules(self) -> Rules:
        checks = self._tables.get("checks", {})
        try:
            return default_rules().extended(checks)
        except CurlyarrowError as error:
            raise InvalidError(f"{self.path}: {error}") from None

    @cached_property
    def review(self) -> ReviewPolicy:
        return self._read("review", ReviewPolicy)

    @cached_property
    def server(self) -> ServerSettings:
        return self._read("server", ServerSettings)

    @cached_property
    def mail(self) -> MailSettings | None:
        return self._read("mail", MailSettings) if "mail" in self._tables else None

    @cached_property
    def _tables(self) -> dict[str, dict[str, Any]]:
        try:
            tables = tomllib.loads(self.contents.decode("utf-8-sig"))
        except ValueError as error:
            raise InvalidError(f"{self.path} is not valid TOML: mend it ({error}).") from None
        for name, table in tables.items():
            if name not in _TABLES or not isinstance(table, dict):
                known = listed(f"[{known}]" for known in _TABLES)
                raise InvalidError(f"{self.path}: '{name}' is not a table of settings. The tables are {known}.")
        return tables

    def _read[TableType: (ReviewPolicy, ServerSettings, MailSettings)](
        self, name: str, table_type: type[TableType]
    ) -> TableType:
        values = self._tables.get(name, {})
        try:
            _check_values(values, table_type)
            return table_type(**values)
        except InvalidError as error:
            raise InvalidError(f"{self.path}, [{name}]: {error}") from None


def _check_values(values: dict[str, Any], table_type: type[ReviewPolicy | ServerSettings | MailSettings]) -> None:
    known = {field.name: field for field in fields(table_type)}
    for name, value in values.items():
        if name not in known:
            advice = f"it goes in {PASSWORD_VARIABLE}" if name == "password" else f"it takes {listed(known)}"
            raise InvalidError(f"there is no setting '{name}': {advice}.")
        if type(value) is not known[name].type:
            raise InvalidError(f"{name} is {_TYPE_NAMES[known[name].type]}.")
    if missing := [name for name, field in known.items() if field.default is MISSING and name not in values]:
        raise InvalidError(f"it needs {listed(missing)}.")


_remembered = lru_cache(8)(Settings)  # so that a file is parsed once for as long as it stays the same


def read_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    return _remembered(path, path.read_bytes() if path.exists() else b"")
