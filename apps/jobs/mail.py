"""Sending a job's report by email."""

import os
import re
import smtplib
import ssl
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from ...curate.errors import CurlyarrowError, InvalidError
from ...db.project import SETTINGS_FILE, Project
from .queue import Job

PASSWORD_VARIABLE = "CURLYARROW_SMTP_PASSWORD"
_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_ADDRESS = re.compile(r"[\w.+'-]+@[A-Za-z0-9.-]+", re.ASCII)


@dataclass(frozen=True)
class MailSettings:
    host: str
    sender: str
    to: str = ""
    username: str = ""
    security: str = "starttls"
    port: int = 0

    @classmethod
    def of(cls, project: Project) -> "MailSettings | None":
        if "mail" not in project.settings:
            return None
        where = f"{project.folder / SETTINGS_FILE}, [mail]"
        try:
            settings = cls(**project.settings["mail"])
        except TypeError:
            fields = "it needs host and sender, and may have to, username, security and port"
            raise InvalidError(f"{where}: {fields}. The password goes in {PASSWORD_VARIABLE}.") from None
        if not all(isinstance(value, int if name == "port" else str) for name, value in vars(settings).items()):
            raise InvalidError(f"{where}: port is a number, and the other values are text in quotes.")
        if settings.security not in _PORTS or (settings.username and settings.security == "none"):
            raise InvalidError(f"{where}: security is starttls or tls; or none, but then without a username.")
        return settings


def _checked(address: str) -> str:
    if not _ADDRESS.fullmatch(address := address.strip()):
        raise InvalidError(f"{address[:60]!r} is not an email address: write one like ana@example.org.")
    return address


def recipient(project: Project, given: str | None) -> str | None:
    """Checked as a job is submitted, while someone is there to mend it."""
    if not (settings := MailSettings.of(project)):
        if given:
            raise InvalidError(f"The project cannot send mail: fill in [mail] in {SETTINGS_FILE}.")
        return None
    _checked(settings.sender)
    return _checked(given or settings.to) if given or settings.to else None


def send_report(project: Project, job: Job) -> str:
    """What became of the mail. The result is on disk by now, whatever happens here."""
    try:
        if not job.email or not (settings := MailSettings.of(project)):
            return ""
        message = EmailMessage()
        message["From"], message["To"] = _checked(settings.sender), _checked(job.email)
        message["Subject"] = f"curlyarrow: {job.kind} job {job.id} is {job.state}"  # no text of the user's
        message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=settings.sender.partition("@")[2])
        message.set_content(f"{job.title}\n\n{job.outcome}\n")
        if job.report:
            message.add_attachment(
                job.report.read_text("utf-8"), subtype="html", filename=f"job-{job.id}.html", cte="base64"
            )
        _send(settings, message)
    except (CurlyarrowError, OSError, ValueError, OverflowError) as error:  # SMTP and TLS errors are OSErrors
        return f"not sent: {error}"
    return "sent"


def _send(settings: MailSettings, message: EmailMessage) -> None:
    host, port, context = settings.host, settings.port or _PORTS[settings.security], ssl.create_default_context()
    secure = settings.security == "tls"
    with (
        smtplib.SMTP_SSL(host, port, timeout=30, context=context)
        if secure
        else smtplib.SMTP(host, port, timeout=30) as server
    ):
        if settings.security == "starttls":
            server.starttls(context=context)
        if settings.username:
            if PASSWORD_VARIABLE not in os.environ:
                raise InvalidError(f"{PASSWORD_VARIABLE} is not set.")
            server.login(settings.username, os.environ[PASSWORD_VARIABLE])
        server.send_message(message)
