"""Puts the API and the page together, and is the one place where an error becomes an answer."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from indexer.errors import KeyobjError
from keyobj_search.text import printable
from keyobj_search.web.guard import Guard
from keyobj_search.web.routes import downloads, footage, pictures, searches, videos
from keyobj_search.web.schema import Problem
from keyobj_search.web.workspace import Workspace

MAX_JSON_BYTES = 16 * 2**20
"""Enough to export ten thousand hits."""

mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, which stops modules.


def create_app(workspace: Workspace, token: str | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(workspace.close)

    app = FastAPI(
        title="keyobj",
        version=version("keyobj"),
        description="Times are seconds from a video's first frame. Boxes are x0, y0, x1, y1 in pixels.",
        openapi_url="/api/openapi.json",
        docs_url=None,  # The stock pages load their scripts from a CDN.
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MAX_JSON_BYTES,
        responses={"4XX": {"model": Problem}},
        exception_handlers={KeyobjError: _refuse, OSError: _refuse, RequestValidationError: _refuse},
        lifespan=lifespan,
    )
    app.state.workspace = workspace
    for routes in (videos, pictures, searches, downloads, footage):
        app.include_router(routes.router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard, token=token)
    return app


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    status, message = 400, str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}. See /api/openapi.json."
    elif isinstance(error, OSError):
        status, message = 500, f"{error}. Check the path, its permissions and the free space."
    return JSONResponse({"detail": printable(message)}, status)
