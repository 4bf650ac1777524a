"""Real worker processes, and a real mail server on loopback."""

import json
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager
from email import message_from_bytes, policy

import psutil
import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from curlyarrow.apps.jobs.mail import recipient, send_report
from curlyarrow.apps.jobs.queue import Job, JobQueue, detached
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.db.settings import PASSWORD_VARIABLE
from curlyarrow.train.pathways.question import Question
from support import rows_of, run, run_in_new_process, served, wait_for

ENDLESS = Question("CCOC(=O)CC(=O)CCC=O.[OH-].CCN", ["[Xe]"], seconds=600, depth=30)
JOB = Job(1, "pathway", "a", {}, "ana", "ana@example.org", "", "done", 1, "", 1.0, "b", "due", None)


@contextmanager
def mail_server(folder, authority, security="starttls", name="127.0.0.1"):
    """Writes the project's settings to match, and gives the messages that arrive."""
    context, received = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert(name).configure_cert(context)

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
            return "250 OK"

    def sign_in(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"lab", b"secret"), handled=False)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "starttls": {"tls_context": context},
        "tls": {"ssl_context": context, "auth_require_tls": False},
        "plain": {},
    }
    server = Controller(
        Inbox(), "127.0.0.1", port, authenticator=sign_in, server_hostname="localhost", **options[security]
    )
    settings = f'[mail]\nhost = "127.0.0.1"\nport = {port}\nusername = "lab"\nsender = "lab@example.org"\n'
    (folder / "curlyarrow.toml").write_text(f'{settings}security = "tls"' if security == "tls" else settings)
    server.start()
    try:
        yield received
    finally:
        server.stop()


@pytest.fixture
def authority(tmp_path, monkeypatch):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv(PASSWORD_VARIABLE, "secret")
    return made


def test_jobs_outlive_the_command_and_mail_their_reports(demo, tmp_path, authority):
    project = "--project", demo.project.folder
    (tmp_path / "in.csv").write_text('id,reactants,target\n"a\nBcc: x@example.org",CC(=O)O.[OH-],O\nb,N.Cl,[NH4+]')
    with mail_server(demo.project.folder, authority) as received:
        options = "--background", "--email", "ana@example.org", "--json"
        assert [
            row["job"]
            for row in rows_of(run_in_new_process("pathway", "--input", tmp_path / "in.csv", *options, *project))
        ] == [
            1,
            2,
        ]
        jobs = rows_of(run_in_new_process("jobs", "list", "--wait", "--json", *project, timeout=120))
    assert [(job["state"], job["mail"]) for job in jobs] == [("done", "sent")] * 2
    assert json.loads((demo.project.jobs / "1" / "answer.json").read_text())["routes"]
    assert len(received) == 2
    for recipients, message in received:
        assert recipients == ["ana@example.org"] and not message["Bcc"]
        assert "<svg" in next(message.iter_attachments()).get_content()


@pytest.mark.parametrize(
    ("server", "password", "outcome"),
    [
        ({}, "secret", "sent"),
        ({"security": "tls"}, "secret", "sent"),
        ({"name": "elsewhere.example"}, "secret", "certificate"),
        ({"security": "plain"}, "secret", "STARTTLS"),
        ({}, "wrong", "535"),
    ],
)
def test_mail_needs_a_trusted_server_and_a_failure_is_only_recorded(
    project, authority, monkeypatch, server, password, outcome
):
    monkeypatch.setenv(PASSWORD_VARIABLE, password)
    with mail_server(project.folder, authority, **server) as received:
        assert outcome in send_report(project, JOB)
    assert len(received) == (outcome == "sent")


def test_bad_addresses_and_settings_are_refused_at_once(project):
    settings = '[mail]\nhost = "127.0.0.1"\nsender = "lab@example.org"\n'
    for text, address, message in (
        ("", "ana@example.org", "cannot send mail"),
        (settings, "ana@example.org\nBcc: x@example.org", "not an email address"),
        (settings + 'password = "x"', None, PASSWORD_VARIABLE),
        (settings + 'username = "lab"\nsecurity = "none"', None, "without a username"),
    ):
        (project.folder / "curlyarrow.toml").write_text(text)
        with pytest.raises(CurlyarrowError, match=message):
            recipient(project, address)


def test_a_crashed_job_is_resumed_once_then_failed_and_a_running_one_can_be_cancelled(demo):
    queue, own = JobQueue(demo.project), psutil.Process()

    def workers():
        living = (child for child in own.children() if child.status() != psutil.STATUS_ZOMBIE)
        return [child for child in living if str(demo.project.folder) in child.cmdline()]

    (number,) = demo.submit_searches({1: ENDLESS})
    for attempt in (1, 2):
        wait_for(lambda wanted=attempt: queue.job(number).attempts == wanted)
        for worker in workers():
            worker.kill()
            worker.wait()
        (job,) = queue.jobs()
    assert job.state == "failed" and "died twice" in job.outcome
    (number,) = demo.submit_searches({1: ENDLESS})
    wait_for(lambda: queue.job(number).stage)
    assert run("jobs", "cancel", number, "--project", demo.project.folder).returncode == 0
    wait_for(lambda: not workers())
    assert queue.job(number).state == "cancelled"


def test_listing_the_jobs_starts_no_more_workers_while_some_are_loading(bench, monkeypatch):
    started = []
    monkeypatch.setattr("curlyarrow.apps.jobs.queue.core_count", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: started.append(command))
    bench.submit_searches(dict.fromkeys(range(5), Question("O")))
    assert [len(bench.jobs()) for _ in range(10)] == [5] * 10 and len(started) == 2
    monkeypatch.setattr("curlyarrow.apps.jobs.queue._STARTING_SECONDS", 0)  # they have died on the way
    assert bench.jobs() and len(started) == 4


def test_one_faulty_row_submits_nothing(demo):
    with pytest.raises(CurlyarrowError, match=r"in\.csv:3: .* Nothing was submitted"):
        demo.submit_searches({2: Question("O"), 3: Question("O", mzs=["x"])}, "in.csv")
    assert JobQueue(demo.project).jobs() == []


def test_a_users_script_named_like_a_library_is_not_run_by_a_worker(demo, tmp_path, monkeypatch):
    (tmp_path / "filelock.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    (number,) = demo.submit_searches({1: Question("N.Cl", ["[NH4+]"])})
    wait_for(lambda: JobQueue(demo.project).job(number).state == "done", 60)


def test_a_server_restarts_a_dead_workers_job_with_nobody_looking(demo):
    queue = JobQueue(demo.project)
    with served("review", "--project", demo.folder):
        (number,) = demo.submit_searches({1: ENDLESS})
        wait_for(lambda: queue.job(number).attempts == 1)
        for child in psutil.Process().children(recursive=True):
            if child.status() != psutil.STATUS_ZOMBIE and "curlyarrow.apps.jobs.worker" in child.cmdline():
                child.kill()
        wait_for(lambda: queue.job(number).attempts == 2)
        demo.cancel_job(number)


def test_on_windows_a_worker_gets_no_console_to_die_with(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x08000000, raising=False)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    assert detached() == {"creationflags": 0x08000200}
