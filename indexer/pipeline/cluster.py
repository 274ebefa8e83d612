"""Workers as Ray actors. Each node needs keyobj, and must see the videos at the writer's paths."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from indexer.errors import InputError, KeyobjError
from indexer.features.runtimes import Device
from indexer.pipeline.processes import ONE_THREAD
from indexer.pipeline.step import Setup, Step, Task, WorkerDied
from indexer.summarise import StretchSummary

CONNECT_S = 5


class RayWorker:
    def __init__(self, ray: Any, gpus: float) -> None:
        self._ray = ray
        self._options = {"num_cpus": 1, "num_gpus": gpus, "runtime_env": {"env_vars": ONE_THREAD}}
        self._lock = threading.Lock()
        self._stopped = False
        self._setup: Any = None
        self._ready: Any = None
        self._start()

    def wait_until_ready(self, timeout_s: float) -> bool:
        """Whether the cluster has found it a core. An actor that waits for one must not hold a stretch."""
        self._ready = self._ready or self._actor.__ray_ready__.remote()
        return bool(self._ray.wait([self._ready], timeout=timeout_s)[0])

    def run(self, setup: Setup, task: Task) -> StretchSummary | KeyobjError:
        self._setup = self._setup or self._ray.put(setup)
        try:
            return self._ray.get(self._actor.run.remote(self._setup, task))
        except self._ray.exceptions.RayError:
            with self._lock:
                if not self._stopped:
                    self._ray.kill(self._actor)
                    self._start()
            raise WorkerDied from None

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._ray.kill(self._actor)

    def _start(self) -> None:
        self._actor = self._ray.remote(Step).options(**self._options).remote()
        self._ready = None


@contextmanager
def ray_workers(address: str, device: Device, count: int | None) -> Iterator[list[RayWorker]]:
    """An actor to each core of a running cluster. With `cuda`, they share its GPUs."""
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray. Install it with: pip install ray") from None
    if address == "local":  # A head that Ray starts asks cloud metadata services, even with statistics off.
        raise InputError("keyobj joins a Ray cluster and starts none. On one machine, leave --ray out.")
    joined = not ray.is_initialized()
    try:
        if joined and address != "auto":  # Ray itself would keep trying for many minutes.
            target = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((target.hostname, target.port or 6379), CONNECT_S).close()
        if joined:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Ray cluster answers at {address}. Start one with `ray start --head`, and give its HOST:PORT."
        ) from None
    try:
        resources = ray.cluster_resources()
        count = count or max(1, int(resources.get("CPU", 0)))
        gpus = int(resources.get("GPU", 0)) if device == "cuda" else 0
        if device == "cuda" and not gpus:
            raise InputError("The Ray cluster has no GPU. Use --device cpu.")
        share = int(1000 / -(-count // gpus)) / 1000 if gpus else 0
        yield [RayWorker(ray, share) for _ in range(count)]
    finally:
        if joined:
            ray.shutdown()
