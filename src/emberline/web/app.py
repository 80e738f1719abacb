"""The application: its routes, its page, and how errors are told."""

import mimetypes
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from emberline import __version__
from emberline.runtime.errors import InputError, SetupError
from emberline.web import uploads
from emberline.web.base_map import base_map_of
from emberline.web.guard import Access, Guard
from emberline.web.invalid import in_words
from emberline.web.jobs import BusyError, Jobs
from emberline.web.page import page
from emberline.web.routes import (
    alerts,
    cameras,
    danger,
    drawings,
    files,
    forecasts,
    jobs,
    kept,
    landscapes,
    outlooks,
    run_marks,
    runs,
    uploading,
)
from emberline.web.workspace import NotFoundError, Workspace

MOST_JSON_BYTES = 8 * 2**20
# Python takes these from Windows' registry, where other programs may have made them plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_STATUSES = {
    NotFoundError: 404,
    BusyError: 429,
    InputError: 422,
    UnicodeError: 422,
    SetupError: 501,
    OSError: 500,
}


def create_app(folder: Path, access: Access | None = None) -> FastAPI:
    """The map and its API on the workspace in `folder`, for any ASGI server."""
    app = FastAPI(
        title="Emberline",
        version=__version__,
        openapi_url="/api/openapi.json",
        # FastAPI's own pages of documentation load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        lifespan=_stop_jobs_at_the_end,
    )
    app.state.base_map = base_map_of(os.environ)
    app.state.workspace = Workspace(folder)
    app.state.jobs = Jobs(app.state.workspace.without_root)
    of_forecasts = (landscapes, drawings, forecasts, runs, run_marks)
    for routes in (files, uploading, kept, *of_forecasts, danger, outlooks, cameras, alerts, jobs):
        app.include_router(routes.router, prefix="/api")
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.add_route("/", page)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in _STATUSES:
        app.add_exception_handler(kind, _tell)
    app.add_exception_handler(RequestValidationError, _tell_invalid)
    app.add_middleware(_limit_bodies)
    app.add_middleware(Guard, access=access or Access())
    return app


@asynccontextmanager
async def _stop_jobs_at_the_end(app: FastAPI) -> AsyncIterator[None]:
    yield
    await run_in_threadpool(app.state.jobs.close)


def _limit_bodies(app: ASGIApp) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        most = uploads.MOST_BYTES if scope.get("path") == "/api/uploads" else MOST_JSON_BYTES
        await RequestBodyLimitMiddleware(app, most)(scope, receive, send)

    return limited


def _tell(request: Request, error: Exception) -> JSONResponse:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return JSONResponse({"detail": request.app.state.workspace.without_root(str(error))}, status)


def _tell_invalid(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    return JSONResponse({"detail": in_words(error.errors(), skip=1)}, 422)
