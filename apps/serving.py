"""Who may reach a served page. The review app and Datasette stand behind the same gate."""

import hmac
import ipaddress
import os
import secrets
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Receive, Scope, Send

from ..curate.errors import InvalidError

TOKEN_VARIABLE = "CURLYARROW_TOKEN"
_COOKIE_SECONDS = 90 * 24 * 3600


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _nobody(token: str) -> None:
    return None


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    token: str | None = None
    identity_header: str | None = None
    public: bool = False
    invited: Callable[[str], str | None] = _nobody  # whose personal token this is

    @classmethod
    def choose(
        cls,
        host: str,
        port: int,
        identity_header: str = "",
        public: bool = False,
        invited: Callable[[str], str | None] = _nobody,
    ) -> Access:
        """Beyond loopback a token is needed, unless a proxy names the user. A token that is set holds everywhere."""
        _require_free(host, port)
        header = None if public else identity_header or None
        token = os.environ.get(TOKEN_VARIABLE) or (None if is_loopback(host) else secrets.token_urlsafe(24))
        return cls(host, port, None if public or header else token, header, public, invited)

    @property
    def cookie(self) -> str:
        return f"curlyarrow-{self.port}"

    def admits(self, token: str | None) -> bool:
        shared = self.token and hmac.compare_digest((token or "").encode(), self.token.encode())
        return bool(shared or (token and self.invited(token)))

    def reviewer(self, headers: Mapping[str, str], cookies: Mapping[str, str]) -> str | None:
        """The name that the proxy or a personal link fixes, or None if the visitor may type one.

        A page that is open outlives its link, so a link that has been revoked is an error here.
        """
        if self.identity_header:
            return _as_utf8(headers.get(self.identity_header, ""))
        if not (token := cookies.get(self.cookie)) or token == self.token:
            return None
        if (name := self.invited(token)) is None and self.token:
            raise InvalidError("Your link has been revoked: ask for a new one.")
        return name

    @property
    def url(self) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        address = f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"
        return f"{address}?{urlencode({'token': self.token})}" if self.token else address


def _as_utf8(header: str) -> str:
    """Servers hand headers over as Latin-1, but proxies send names in UTF-8."""
    try:
        return header.encode("latin-1").decode()
    except UnicodeError:
        return header


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise InvalidError(f"Cannot listen on {host}, port {port} ({cause}): choose another port or host.") from None


class Gate:
    """ASGI middleware that stands before every page, picture, download and websocket."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})
        else:
            await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        access = self.access
        if access.identity_header:
            is_signed_in = request.headers.get(access.identity_header)
            return None if is_signed_in else _refusal("Sign in through your group's proxy.")
        # Any web page can point a name of its own at 127.0.0.1, but not change the name that the browser sends.
        if not access.token and not access.public and not is_loopback(request.url.hostname or ""):
            return _refusal("Open this page as localhost.")
        offered = request.query_params.get("token")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        let_in = not access.token or access.admits(request.cookies.get(access.cookie)) or access.admits(bearer)
        if offered is None and let_in:
            return None
        # A link that no longer works must not let its holder carry on under whatever name the browser had.
        if offered is None or not access.admits(offered):
            return _refusal("Open your personal link, or the one that curlyarrow printed when it started.")
        rest = request.url.remove_query_params("token")
        response = RedirectResponse("/" + rest.path.lstrip("/\\") + (f"?{rest.query}" if rest.query else ""), 303)
        response.set_cookie(access.cookie, offered, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return response


def _refusal(message: str) -> Response:
    return PlainTextResponse(f"Access refused. {message}", 403)
