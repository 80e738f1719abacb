"""`emberline serve`: the application on Uvicorn."""

import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import uvicorn

from emberline.runtime.errors import InputError
from emberline.web.app import create_app
from emberline.web.browser import opened_in_browser
from emberline.web.guard import Access
from emberline.web.warm_up import warming_up

_EVERY_ADDRESS = ("0.0.0.0", "::")


def serve(
    workspace: Path,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    names: tuple[str, ...] = (),
    ready: Callable[[str], None] = print,
    browser: bool = False,
) -> None:
    """Serve until interrupted. `ready` is given the address to open, with the token in it.

    A token is made if none is given, since other users of a machine can reach its loopback.
    Port 0 takes a free one.
    """
    access = Access(host, secrets.token_urlsafe(24) if token is None else token, names)
    with _listener(host, port) as listener, ExitStack() as stack:
        app, address = create_app(workspace, access), _address(access, listener.getsockname()[1])
        stack.enter_context(warming_up())
        # An access log would hold the token.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(config)
        # Caught from here on, or an early Ctrl-C could leave an event loop half made.
        with server.capture_signals():
            ready(address)
            if browser:
                stack.enter_context(opened_in_browser(address, Path(workspace)))
            server.run([listener])


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error.strerror}. "
            "Give another `port=` or `host=`."
        ) from error
    # Without this, each small reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(access: Access, port: int) -> str:
    host = socket.gethostname() if access.host in _EVERY_ADDRESS else access.host
    query = urlencode({"token": access.token})
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/?{query}"
