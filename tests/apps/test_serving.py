import asyncio
import socket

import httpx
import pytest
from starlette.responses import PlainTextResponse

from curlyarrow.apps import serving
from curlyarrow.apps.serving import Access, Gate
from curlyarrow.curate.errors import CurlyarrowError
from support import rows_of, run


@pytest.fixture
def unbound(monkeypatch):
    """Choosing the access for a public address, without listening on one."""
    monkeypatch.setattr(serving, "_require_free", lambda host, port: None)
    monkeypatch.delenv(serving.TOKEN_VARIABLE, raising=False)


def answer(access, path="/", **headers):
    in_memory = httpx.AsyncClient(transport=httpx.ASGITransport(Gate(PlainTextResponse("page"), access)))
    return asyncio.run(in_memory.get(f"http://lab.example{path}", headers=headers))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "lab.example"])
def test_beyond_loopback_there_is_always_a_token(unbound, host):
    access = Access.choose(host, 8501)
    assert len(access.token) >= 32 and access.token in access.url
    assert answer(access).status_code == answer(access, Authorization="Bearer ").status_code == 403
    assert answer(access, Authorization=f"Bearer {access.token}").text == "page"


def test_the_token_link_redirects_only_within_the_site(unbound):
    access = Access.choose("0.0.0.0", 8501)
    assert (
        answer(access, f"//elsewhere.example/a?b=1&token={access.token}").headers["location"]
        == "/elsewhere.example/a?b=1"
    )


def test_an_identity_header_replaces_the_token(unbound):
    access = Access.choose("0.0.0.0", 8501, "X-User")
    assert (answer(access).status_code, answer(access, **{"x-user": "ana"}).status_code) == (403, 200)


def test_public_lets_anyone_in(unbound):
    assert answer(Access.choose("0.0.0.0", 8001, public=True)).status_code == 200


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(CurlyarrowError, match="another port"):
        Access.choose("127.0.0.1", busy.getsockname()[1])


def test_a_personal_link_fixes_the_name_until_it_is_revoked(unbound, bench):
    access = Access.choose("0.0.0.0", 8501, invited=bench.invited)
    (row,) = rows_of(run("invite", "Bén", "--url", "https://lab.example/", "--json", "--project", bench.folder))
    token = row["link"].removeprefix("https://lab.example/?token=")
    assert not any(token.encode() in path.read_bytes() for path in bench.folder.iterdir() if path.is_file())
    assert answer(access, f"/?token={token}").cookies[access.cookie] == token
    assert answer(access, Cookie=f"{access.cookie}={token}").text == "page"
    assert access.reviewer({}, {access.cookie: token}) == "Bén"
    assert access.reviewer({}, {access.cookie: access.token}) is None and bench.invitees() == ["Bén"]

    assert run("invite", "Bén", "--revoke", "--project", bench.folder).returncode == 0
    assert answer(access, Cookie=f"{access.cookie}={token}").status_code == 403
    assert answer(access, f"/?token={token}", Cookie=f"{access.cookie}={access.token}").status_code == 403
    with pytest.raises(CurlyarrowError, match="revoked"):
        access.reviewer({}, {access.cookie: token})


def test_a_new_link_replaces_the_old_one(bench):
    first, second = bench.invite("ben"), bench.invite("ben")
    assert (bench.invited(first), bench.invited(second)) == (None, "ben")


@pytest.mark.parametrize(("name", "encoding"), [("Zoë 李", "utf-8"), ("Zoë", "latin-1")])
def test_a_proxys_name_is_read_as_it_was_sent(unbound, name, encoding):
    access = Access.choose("0.0.0.0", 8501, "X-User")
    assert access.reviewer({"X-User": name.encode(encoding).decode("latin-1")}, {}) == name
