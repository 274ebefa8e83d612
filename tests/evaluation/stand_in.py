"""Small labelled footage: drawn objects that slide over drawn scenery."""

import json

import cv2
import numpy as np
from PIL import Image

from tests.films import scenery, write_film

SIZE_WH = 160, 112
SIDE = 56
CHEAP = """
extends = "paper"
[features]
crop_px = 32
[proposals]
per_keyframe = 10
[selection]
dimensions = 128
"""
"""`paper` with few and small crops."""
COLOURS = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 255), (0, 255, 255)


def frame(shot, step, thing):
    """A picture, and the box of object number `thing` in it, if it has one."""
    picture = (scenery(shot, SIZE_WH) // 4 + 40 + 70 * (shot % 2)).astype(np.uint8)
    if thing is None:
        return picture, None
    x, y = 12 + 8 * step, 16 + 2 * step
    picture[y : y + SIDE, x : x + SIDE] = COLOURS[thing]
    cv2.circle(picture, (x + SIDE // 2, y + SIDE // 3), 12, (255, 255, 255), -1)
    cv2.rectangle(picture, (x + 1, y + 1), (x + SIDE - 2, y + SIDE - 2), (255, 255, 255), 2)
    return picture, [x, y, x + SIDE, y + SIDE]


def write_benchmark(folder, things, seconds, names=("red card", "green card")):
    """One shot of `seconds` frames for each of `things`, with a query from each object's first frame."""
    folder.mkdir(exist_ok=True)
    frames, objects = [], {}
    for shot, thing in enumerate(things):
        for step in range(seconds):
            picture, box = frame(shot, step, thing)
            if thing is not None and thing not in objects:
                Image.fromarray(picture).save(folder / f"{thing}.png")
                Image.fromarray(picture).crop(box).save(folder / f"{thing}_crop.png")
                query = {"image": f"{thing}.png", "box": box, "crop": f"{thing}_crop.png", "shot": shot}
                objects[thing] = {
                    "name": names[thing],
                    "shots": [],
                    "ignore": [],
                    "queries": [query],
                    "track": [],
                }
            if thing is not None:
                objects[thing]["shots"] += [shot] * (step == 0)
                objects[thing]["track"].append([shot * seconds + step, *box])
            frames += [picture] * 5
    write_film(folder / "film.mp4", frames, fps=5)
    shots = [[n * seconds, (n + 1) * seconds] for n in range(len(things))]
    labels = {"video": "film.mp4", "labels": "drawn", "shots": shots, "objects": list(objects.values())}
    (folder / "benchmark.json").write_text(json.dumps(labels))
    return folder
