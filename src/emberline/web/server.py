"""`emberline serve`: the application on Uvicorn."""

import secrets
import socket
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import uvicorn

from emberline.runtime.errors import InputError
from emberline.spread.demo import write_demo_inputs
from emberline.spread.run_weather import WeatherSettings
from emberline.web.app import create_app
from emberline.web.guard import Access, is_shared
from emberline.workflows.spread_run import RunSettings, run_spread

_EVERY_ADDRESS = ("0.0.0.0", "::")


def serve(
    workspace: Path,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    names: tuple[str, ...] = (),
    ready: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted. `ready` is given the address to open, with any token in it.

    A token is made if others can reach the server and none is given. Port 0 takes a free one.
    """
    if token is None and is_shared(host, names):
        token = secrets.token_urlsafe(24)
    access = Access(host, token, names)
    with _listener(host, port) as listener:
        app = create_app(workspace, access)
        threading.Thread(target=_warm_up, daemon=True).start()
        ready(_address(access, listener.getsockname()[1]))
        # An access log would hold the token.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Give another --port or --host."
        ) from error
    # Without this, each small reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(access: Access, port: int) -> str:
    host = socket.gethostname() if access.host in _EVERY_ADDRESS else access.host
    query = f"?{urlencode({'token': access.token})}" if access.token else ""
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"


def _warm_up() -> None:
    """Load or compile the kernels while the user is still finding the page."""
    with tempfile.TemporaryDirectory() as folder:
        demo = write_demo_inputs(Path(folder))
        settings = RunSettings(
            landscape=Path(folder),
            weather=WeatherSettings(file=demo.weather),
            ignition=demo.ignition,
            start=demo.start,
            hours=1,
            members=1,
        )
        run_spread(settings)
