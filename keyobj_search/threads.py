"""The threads that all searches of a process share."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import threadpoolctl

Item = TypeVar("Item")
Answer = TypeVar("Answer")

THREADS = min(4, os.cpu_count() or 1)
"""More would only wait for the interpreter's lock."""

_pool = ThreadPoolExecutor(THREADS, "keyobj")


def in_parallel(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`function` must not call this in turn."""
    return list(_pool.map(function, items))


def in_batches(
    function: Callable[[Sequence[Item]], Iterable[Answer]], items: Sequence[Item], most: int
) -> list[Answer]:
    """Map over even batches of at most `most` items, and join the answers."""
    count = -(-len(items) // (most * THREADS)) * THREADS
    batches = (items[n * len(items) // count : (n + 1) * len(items) // count] for n in range(count))
    return [answer for answers in in_parallel(function, filter(len, batches)) for answer in answers]


class SerialBlas:
    """Holds BLAS to one thread while any search runs: its own threads would fight the pool's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._searches = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._searches:
                self._limit = _controller().limit(limits=1, user_api="blas")
            self._searches += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._searches -= 1
            if not self._searches:
                self._limit.restore_original_limits()


_controller = cache(threadpoolctl.ThreadpoolController)
serial_blas = SerialBlas()
