"""Heavy work waits its turn, so that memory stays bounded however many ask."""

from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

T = TypeVar("T")
CLIENT_GONE = 499


class Turns:
    def __init__(self, at_once: int) -> None:
        self._limiter = anyio.CapacityLimiter(at_once)

    async def run(self, request: Request, work: Callable[..., T], *arguments: Any) -> T:
        async with self._limiter:
            if (
                await request.is_disconnected()
            ):  # The page drops a request when the user draws or seeks again.
                raise HTTPException(CLIENT_GONE, "The request was dropped.")
            return await run_in_threadpool(work, *arguments)
