"""Who may talk to the server: checks on the Host, the Origin and the token."""

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from emberline.geo.offline import sealed_files_only
from emberline.runtime.errors import InputError

SHORTEST_TOKEN = 16
_TOKEN_NEEDED = (
    "Open the address that `emberline serve` printed, with its token. A program sends that token "
    "as `Authorization: Bearer TOKEN`."
)


def content_policy(*picture_origins: str) -> str:
    pictures = " ".join(["'self' data:", *picture_origins])
    return (
        f"default-src 'self'; img-src {pictures}; frame-ancestors 'none'; form-action 'none'; "
        "base-uri 'none'"
    )


_HEADERS = {
    "Content-Security-Policy": content_policy(),
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    """`host` is the address listened on. `names` are further ones that the server is known by."""

    host: str = "127.0.0.1"
    token: str | None = None
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in self.names:
            if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) or _address(name)):
                raise InputError(
                    f"`allow_host=` {name} would match no request. Give one host's name alone, as "
                    "in map.example.org."
                )
        if self.token is None and (self.names or not _is_loopback(self.host)):
            raise InputError("A server that others can reach needs a token. Give one.")
        if self.token is not None and (
            len(self.token) < SHORTEST_TOKEN or not self.token.isascii()
        ):
            raise InputError(
                f"A token needs {SHORTEST_TOKEN} or more ASCII characters. Give a longer one, or "
                "none to have one made."
            )

    def knows(self, name: str) -> bool:
        """Any other name may be a stranger's that was pointed at this machine."""
        if _is_loopback(name) or name in map(str.lower, self.names):
            return True
        own = (self.host.lower(), socket.gethostname().lower())
        return not _is_loopback(self.host) and (name in own or _address(name) is not None)


class Guard:
    """Turns away strangers, and lets the rest open only files that name no others."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._own_answer(Request(scope)) if scope["type"] == "http" else None
        with sealed_files_only():
            await (answer or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._access.knows(_host_name(host)):
            return _refusal(400, "This server is not known by that name. See `allow_host=`.")
        origin = request.headers.get("origin")
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        opens_the_page = request.method == "GET" and request.scope["path"] == "/"
        if foreign or (from_elsewhere and not opens_the_page):
            return _refusal(403, "Other sites' pages may not use this server.")
        return self._ask_for_token(request, opens_the_page) if self._access.token else None

    def _ask_for_token(self, request: Request, opens_the_page: bool) -> Response | None:
        # Browsers share a host's cookies among its ports.
        cookie = f"emberline-{(request.scope.get('server') or ('', 0))[1]}"
        if opens_the_page and self._is_token(token := request.query_params.get("token", "")):
            onward = RedirectResponse("./", 303)
            onward.set_cookie(cookie, token, httponly=True, secure=request.url.is_secure)
            return onward
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        if self._is_token(bearer) or self._is_token(request.cookies.get(cookie, "")):
            return None
        refusal = _refusal(401, _TOKEN_NEEDED)
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), (self._access.token or "").encode())


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _host_name(header: str) -> str:
    try:
        return "" if "@" in header else urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
