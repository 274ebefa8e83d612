"""Renders the demo's film from photographs that scikit-image ships."""

from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
import skimage.data
from PIL import Image

from indexer.arrays import Array, Box

CREDITS = """The film and the crop are made from photographs that scikit-image ships:
  coffee cup: Rachel Michetti, courtesy of Pikolo Espresso Bar, CC0
  Chelsea the cat: Stefan van der Walt, CC0
  astronaut Eileen Collins, and the Hubble eXtreme Deep Field: NASA, public domain
  launch of DSCOVR on Falcon 9: SpaceX, public domain
  gravel: CC0Textures, CC0
"""
SIZE_WH = 640, 360
FPS = 24
SHOT_FRAMES = 48
ZOOM = 0.06
"""How far the camera closes in during a shot."""
CUP_XYXY = 74, 16, 482, 390
"""The cup and its saucer in the coffee photograph."""
CUP_ELLIPSES = (((278, 232), (202, 157)), ((290, 112), (120, 96)))
SCRIPT = (
    ("astronaut", None),
    ("rocket", (400, 130, 190)),
    ("chelsea", None),
    ("gravel", (90, 50, 280)),
    ("hubble_deep_field", None),
    ("chelsea", (470, 215, 130)),
)
"""Each shot's photograph, and the left, top and width at which the cup is set on it."""


@dataclass(frozen=True)
class DemoFilm:
    path: Path
    shots: list[tuple[float, float]]
    crop: Path
    """The cup, as its own photograph shows it."""
    boxes: dict[int, Box]
    """For each shot that shows the cup, where it is halfway through."""


def render_demo(folder: Path) -> DemoFilm:
    """Write film.mp4, cup.jpg and CREDITS.txt."""
    path, crop = folder / "film.mp4", folder / "cup.jpg"
    coffee = Image.fromarray(skimage.data.coffee())
    coffee.crop(CUP_XYXY).save(crop, quality=92)
    (folder / "CREDITS.txt").write_text(CREDITS)
    outline = np.zeros((coffee.height, coffee.width), np.uint8)
    for centre, axes in CUP_ELLIPSES:
        cv2.ellipse(outline, centre, axes, 0, 0, 360, 255, cv2.FILLED)
    coffee.putalpha(Image.fromarray(outline))
    cup = coffee.crop(CUP_XYXY)

    boxes: dict[int, Box] = {}
    with av.open(str(path.absolute()), "w") as film:
        stream = film.add_stream("libx264", FPS, {"preset": "veryfast", "crf": "20"})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = SIZE_WH
        for number, (name, place) in enumerate(SCRIPT):
            photo = Image.fromarray(getattr(skimage.data, name)()).convert("RGB")
            scene = photo.resize(SIZE_WH, box=(0, 0, photo.width, photo.width * SIZE_WH[1] / SIZE_WH[0]))
            if place:
                left, top, width = place
                prop = cup.resize((width, width * cup.height // cup.width))
                scene.paste(prop, (left, top), prop)
                corners = np.array([[[left, top], [left + prop.width, top + prop.height]]], float)
                x0, y0, x1, y1 = map(round, cv2.transform(corners, _camera(0.5)).ravel())
                boxes[number] = x0, y0, x1, y1
            for frame in range(SHOT_FRAMES):
                picture = cv2.warpAffine(np.asarray(scene), _camera(frame / SHOT_FRAMES), SIZE_WH)
                film.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        film.mux(stream.encode())
    shots = [(n * SHOT_FRAMES / FPS, (n + 1) * SHOT_FRAMES / FPS) for n in range(len(SCRIPT))]
    return DemoFilm(path, shots, crop, boxes)


def _camera(progress: float) -> Array:
    return cv2.getRotationMatrix2D((SIZE_WH[0] / 2, SIZE_WH[1] / 2), 0, 1 + ZOOM * progress)
