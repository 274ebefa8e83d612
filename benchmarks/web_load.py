"""Eight clients search a real server for a minute, while it indexes a video.

    python -m benchmarks.web_load LIBRARY VIDEO

The library is copied, and must not hold the video. The queries are boxes on its own key objects. First,
with nothing else running, the same queries are timed through Python and through HTTP.
"""

import argparse
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx2
import psutil

from keyobj_search import Library, VideoExemplar

PROGRAM = "import sys; from keyobj_search.cli.main import main; sys.exit(main())"
QUERIES = 12
PARTS = 4
"""Memory is reported for each of these parts of the run."""


@contextmanager
def serving(library: Path) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-c", PROGRAM, "serve", "--library", str(library), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.findall(r"http://\S+", server.stdout.readline())[0] + "api/", psutil.Process(server.pid)
        finally:
            server.send_signal(signal.SIGINT)


def search(client: httpx2.Client, query: VideoExemplar) -> dict[str, Any]:
    """As the page asks."""
    exemplar = {"video": query.video, "time": query.time, "box": query.box}
    return client.post("search", json={"exemplars": [exemplar], "doubtful": True}).raise_for_status().json()


def alone(library: Library, client: httpx2.Client, queries: list[VideoExemplar]) -> dict[str, float]:
    ways = {
        "python_ms": lambda query: library.query(query, all=True),
        "http_ms": lambda query: search(client, query),
    }
    times_ms: dict[str, list[float]] = {name: [] for name in ways}
    for query in queries * 2:  # The first round warms both.
        for name, way in ways.items():
            began = time.perf_counter()
            way(query)
            times_ms[name].append(1000 * (time.perf_counter() - began))
    python_ms, http_ms = (own[len(queries) :] for own in times_ms.values())
    added_ms = median(http - python for python, http in zip(python_ms, http_ms, strict=True))
    return {
        "python_ms": round(median(python_ms)),
        "http_ms": round(median(http_ms)),
        "added_ms": round(added_ms, 1),
    }


def keep_searching(address: str, queries: Iterator[VideoExemplar], until: float) -> list[float | str]:
    """Each search's time in seconds, or its error. Like the page, it then fetches the first thumbnails."""
    outcomes: list[float | str] = []
    with httpx2.Client(base_url=address, timeout=60, trust_env=False) as client:
        while (began := time.perf_counter()) < until:
            try:
                hits = search(client, next(queries))["hits"]
                took_s = time.perf_counter() - began
                for hit in hits[:6]:
                    client.get(f"videos/{hit['video_id']}/thumbnail?t={hit['time']}").raise_for_status()
                outcomes.append(took_s if hits else "no hit, not even the exemplar's own shot")
            except httpx2.HTTPError as error:
                outcomes.append(repr(error))
    return outcomes


def megabytes(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total // 10**6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("video", type=Path)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=60)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(shutil.copytree(args.library, Path(scratch, "library")))
        objects = (
            (video.id, found) for video in library.videos() for found in library.summary(video.id, QUERIES)
        )
        queries = [VideoExemplar(video, found.time, found.box) for video, found in islice(objects, QUERIES)]
        with (
            serving(library.folders[0]) as (address, server),
            httpx2.Client(base_url=address, timeout=60, trust_env=False) as client,
            ThreadPoolExecutor(args.clients) as pool,
        ):
            report: dict[str, Any] = alone(library, client, queries)
            client.post("index", json={"path": str(args.video.resolve())}).raise_for_status()
            until = time.perf_counter() + args.seconds
            clients = [
                pool.submit(keep_searching, address, islice(cycle(queries), n, None), until)
                for n in range(args.clients)
            ]
            samples = []
            while time.perf_counter() < until:
                job = client.get("index").json()
                samples.append((megabytes([server]), megabytes(server.children()), job["state"] == "running"))
                time.sleep(0.5)
            outcomes = [outcome for one in clients for outcome in one.result()]
    errors = Counter(outcome for outcome in outcomes if isinstance(outcome, str))
    errors.update(filter(None, [job["error"], *job["failed"]]))
    times_s = [outcome for outcome in outcomes if isinstance(outcome, float)]
    own, workers, indexing = zip(*samples, strict=True)
    report |= {
        "searches": len(outcomes),
        "errors": errors,
        "loaded_median_ms": round(1000 * median(times_s)),
        "loaded_p95_ms": round(1000 * quantiles(times_s, n=20)[-1]),
        "server_peak_mb_by_quarter": [
            max(own[n * len(own) // PARTS : (n + 1) * len(own) // PARTS]) for n in range(PARTS)
        ],
        "workers_peak_mb": max(workers),
        "share_of_run_spent_indexing": round(sum(indexing) / len(indexing), 2),
    }
    print(json.dumps(report, indent=1))
    return bool(errors)


if __name__ == "__main__":
    sys.exit(main())
