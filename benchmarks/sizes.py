"""Recall against object size: real objects, pasted into 1080p footage at known sizes.

    python -m benchmarks.sizes SET_FOLDER... --footage VIDEO --work FOLDER [--presets fast default accurate]

The objects are the sets' first query crops, by which they are also sought. Each copy is turned, dimmed
and blended in at its edges. Size is the root of its area, as a share of the frame's width.
Each object is in ten of forty shots. A copy is found if it is boxed in one of the first ten hits.
"""

from itertools import product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.labelled import parser, print_table
from indexer.arrays import Array, Box, fit_area, iou, resize
from indexer.video.sources import open_source
from keyobj_search import Library, index
from keyobj_search.evaluation.benchmark import load_benchmark
from keyobj_search.evaluation.scoring import percent
from keyobj_search.pictures import load_picture
from tests.films import write_film

SIZES = (0.02, 0.03, 0.05, 0.08, 0.12)
OBJECTS, SHOTS, COPIES = 20, 40, 2
FRAME_WH, FPS = (1920, 1080), 4
BOXED = 0.3


def paste(frame: Array, crop: Array, size: float, column: int, random: np.random.Generator) -> Box:
    width, height = fit_area(crop.shape[1::-1], (size * FRAME_WH[0]) ** 2)
    x = round(np.clip((column + 0.5) * FRAME_WH[0] / len(SIZES) - width / 2, 0, FRAME_WH[0] - width))
    y = random.integers(FRAME_WH[1] - height)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-8, 8), 1)
    opaque = cv2.blur(np.pad(np.ones((height - 4, width - 4)), 2), (3, 3))
    layer = np.dstack([resize(crop, (width, height)) * random.uniform(0.75, 1), opaque])
    layer, under = cv2.warpAffine(layer, turn, (width, height)), frame[y : y + height, x : x + width]
    under[:] = layer[..., :3] * layer[..., 3:] + under * (1 - layer[..., 3:])
    return x, y, x + width, y + height


def make_film(path: Path, footage: Path, crops: list[Array]) -> dict[tuple[int, int], tuple[float, Box]]:
    """One still shot a second. Returns the size and box of each (object, shot)."""
    random, truth = np.random.default_rng(0), {}
    with open_source(footage) as source:
        times_s = random.permutation((np.arange(SHOTS) + 0.5) * source.info.duration_s / SHOTS)
        frames = [resize(source.picture_at(time_s), FRAME_WH).copy() for time_s in times_s]
    for (shot, frame), (rank, size) in product(enumerate(frames), enumerate(SIZES)):
        number = (shot + 3 * rank) % len(crops)
        truth[number, shot] = size, paste(frame, crops[number], size, (shot + rank) % len(SIZES), random)
    write_film(path, (frame for frame in frames for _ in range(FPS)), FPS)
    path.with_suffix(".csv").write_text("start\n" + "".join(f"{shot}\n" for shot in range(SHOTS)))
    return truth


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--footage", type=Path, required=True)
    arguments.add_argument("--presets", nargs="+", default=["fast", "default", "accurate"])
    options = arguments.parse_args()
    files = [
        folder / item.queries[0].crop for folder in options.sets for item in load_benchmark(folder).objects
    ]
    crops = [load_picture(file)[0] for file in files[:OBJECTS]]
    options.work.mkdir(parents=True, exist_ok=True)
    film = options.work / "sizes.mp4"
    truth, rows = make_film(film, options.footage, crops), []
    for preset in options.presets:
        folder = options.work / f"sizes-{Path(preset).stem}"
        index(film, folder, config=preset, shot_list=film.with_suffix(".csv"))
        found, confirmed, library = {}, {}, Library(folder)
        for number, crop in enumerate(crops):
            hits = library.query(crop, all=True).hits
            for rank, hit in enumerate(hits):
                place = number, int(hit.time)
                if place in truth and iou(np.array(hit.box), np.array(truth[place][1])) >= BOXED:
                    found[place], confirmed[place] = rank < len(SIZES) * COPIES, hit.confirmed
        for name, flags in (("found", found), ("confirmed", confirmed)):
            shares = [
                percent(flags.get(place, False) for place in truth if truth[place][0] == size)
                for size in SIZES
            ]
            rows.append([f"{preset}, {name}", *shares])
    print_table(["Size", *(f"{size:.0%}" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
