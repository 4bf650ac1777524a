"""Sending a job's report by email."""

import os
import re
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from ...curate.errors import CurlyarrowError, InvalidError
from ...db.project import Project
from ...db.settings import MAIL_PORTS, PASSWORD_VARIABLE, SETTINGS_FILE, MailSettings
from .queue import Job

_ADDRESS = re.compile(r"[\w.+'-]+@[A-Za-z0-9.-]+", re.ASCII)
_TIMEOUT_SECONDS = 30


def _checked_address(address: str) -> str:
    if not _ADDRESS.fullmatch(address := address.strip()):
        raise InvalidError(f"{address[:60]!r} is not an email address: write one like ana@example.org.")
    return address


def recipient(project: Project, given: str | None) -> str | None:
    """Checked as a job is submitted, while someone is there to mend it."""
    if not (settings := project.settings.mail):
        if given:
            raise InvalidError(f"The project cannot send mail: fill in [mail] in {SETTINGS_FILE}.")
        return None
    _checked_address(settings.sender)
    return _checked_address(given or settings.to) if given or settings.to else None


def send_report(project: Project, job: Job) -> str:
    """What became of the mail. The result is on disk by now, whatever happens here."""
    try:
        if not job.email or not (settings := project.settings.mail):
            return ""
        message = EmailMessage()
        message["From"], message["To"] = _checked_address(settings.sender), _checked_address(job.email)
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
    host, port = settings.host, settings.port or MAIL_PORTS[settings.security]
    context = ssl.create_default_context()
    server: smtplib.SMTP
    if settings.security == "tls":
        server = smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=context)
    else:
        server = smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
    with server:
        if settings.security == "starttls":
            server.starttls(context=context)
        if settings.username:
            if PASSWORD_VARIABLE not in os.environ:
                raise InvalidError(f"{PASSWORD_VARIABLE} is not set.")
            server.login(settings.username, os.environ[PASSWORD_VARIABLE])
        server.send_message(message)
