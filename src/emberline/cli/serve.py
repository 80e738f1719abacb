"""`emberline serve`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from emberline.runtime.errors import missing_extra

_NEEDS = ("fastapi", "uvicorn", "python_multipart", "onnxruntime", "av", "httpx", "platformdirs")


def serve(
    workspace: Annotated[
        Path, typer.Argument(metavar="[WORKSPACE]", help="The one folder that it reads and writes.")
    ] = Path("emberline-workspace"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="EMBERLINE_TOKEN", help="Default: one is made where it is needed."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that browsers reach it by. Repeatable."),
    ] = None,
) -> None:
    """Forecast on a map in your browser, with pages for fire danger and cameras."""
    if lacking := [name for name in _NEEDS if not find_spec(name)]:
        raise missing_extra(f"The map needs {lacking[0]}", "web")
    from emberline.web import server

    def ready(address: str) -> None:
        typer.echo(f"Open {address}\nFiles are kept in {workspace}. Press Ctrl+C to stop.")

    server.serve(workspace, host, port, token=token, names=tuple(allow_host or ()), ready=ready)
