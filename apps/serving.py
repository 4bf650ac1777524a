"""Who may reach a served page. The review app and Datasette stand behind the same gate."""

import hmac
import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..curate.errors import CurlyarrowError

TOKEN_VARIABLE = "CURLYARROW_TOKEN"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    token: str | None = None
    identity_header: str | None = None
    public: bool = False

    @classmethod
    def choose(cls, host: str, port: int, settings: dict[str, Any], public: bool = False) -> "Access":
        """Beyond loopback a token is needed, unless a proxy names the user. A token that is set holds everywhere."""
        _require_free(host, port)
        header = None if public else settings.get("server", {}).get("identity_header")
        token = os.environ.get(TOKEN_VARIABLE) or (None if is_loopback(host) else secrets.token_urlsafe(24))
        return cls(host, port, None if public or header else token, header, public)

    @property
    def url(self) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        address = f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"
        return f"{address}?{urlencode({'token': self.token})}" if self.token else address


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise CurlyarrowError(
            f"Cannot listen on {host}, port {port} ({cause}): choose another --port or --host."
        ) from None


class Gate:
    """ASGI middleware that stands before every page, picture, download and websocket."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        access = self.access
        if access.identity_header:
            return (
                None if request.headers.get(access.identity_header) else _refusal("Sign in through your group's proxy.")
            )
        if not access.token:
            # Any web page can point a name of its own at 127.0.0.1, but not change the name that the browser sends.
            local = access.public or is_loopback(request.url.hostname or "")
            return None if local else _refusal("Open this page as localhost.")

        def is_token(offered: str | None) -> bool:
            return hmac.compare_digest((offered or "").encode(), str(access.token).encode())

        cookie = f"curlyarrow-{access.port}"
        if is_token(request.cookies.get(cookie)) or is_token(
            request.headers.get("authorization", "").removeprefix("Bearer ")
        ):
            if "token" not in request.query_params:
                return None
        elif not is_token(request.query_params.get("token")):
            return _refusal("Open the link with the access token that curlyarrow printed when it started.")
        rest = request.url.remove_query_params("token")
        response = RedirectResponse("/" + rest.path.lstrip("/\\") + f"?{rest.query}" * bool(rest.query), 303)
        response.set_cookie(cookie, access.token, httponly=True, samesite="lax")
        return response


def _refusal(message: str) -> Response:
    return PlainTextResponse(f"Access refused. {message}", 403)
