"""What each video costs beyond its footage: many short clips, against the same frames as one film.

    python -m benchmarks.clips [--clips 2000] [--config PRESET]

Each clip is one shot of two seconds. Without a preset the backbone sees only 40 patches, which makes the run
short and leaves the overhead as it is.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from indexer.config import Config, load_config
from indexer.library.store import open_store
from indexer.pipeline import index_videos
from tests.films import shot, write_film
from tests.summaries import tiny_config

FRAMES, FPS = 20, 10


def run(source: Path, library: Path, config: Config) -> float:
    """Prints a line of the table, and returns the CPU seconds of this process and its workers."""
    began_s, before = time.perf_counter(), os.times()
    report = index_videos([source], library, config, "cpu")
    wall_s, cpu_s = time.perf_counter() - began_s, sum(os.times()[:4]) - sum(before[:4])
    if report.failed:
        raise SystemExit(str(report.failed))
    with open_store(library).snapshot() as view:
        keyframes = sum(video.keyframes for video in view.videos())
    megabytes = sum(file.stat().st_size for file in library.iterdir()) / 1e6
    cells = source.name, len(report.added), keyframes, f"{wall_s:.2f}", f"{cpu_s:.2f}", f"{megabytes:.1f}"
    print("|", *(f"{cell} |" for cell in cells))
    return cpu_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clips", type=int, default=2000)
    parser.add_argument("--config")
    options = parser.parse_args()
    config = load_config(options.config) if options.config else tiny_config()
    with tempfile.TemporaryDirectory() as name:
        scratch, seeds = Path(name), range(options.clips)
        (clips := scratch / "clips").mkdir()
        for seed in seeds:
            write_film(clips / f"{seed}.mp4", shot(seed, FRAMES), FPS)
        film = write_film(
            scratch / "film.mp4", (frame for seed in seeds for frame in shot(seed, FRAMES)), FPS
        )
        print("| Input | Videos added | Keyframes | Wall, s | CPU, s | Library, MB |\n" + "|---" * 6 + "|")
        together_s, apart_s = run(film, scratch / "together", config), run(clips, scratch / "apart", config)
        run(clips, scratch / "apart", config)
    print(
        f"\nEach clip costs {1000 * (apart_s - together_s) / options.clips:.1f} ms of CPU beyond its footage."
    )


if __name__ == "__main__":
    main()
