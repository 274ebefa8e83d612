"""Libraries of made-up stretches, which need no backbone; and footage that indexes in a moment."""

import zlib
from contextlib import contextmanager

import numpy as np
from msgspec.structs import replace

from indexer.arrays import unit
from indexer.config import load_config
from indexer.features.projection import Projection, pack_vectors
from indexer.library.folder import create_store, writer_lock
from indexer.library.records import Location
from indexer.library.store import DATA_FILE, open_store
from indexer.library.writer import Writer
from indexer.summarise import KEY_OBJECT, StretchSummary
from indexer.video.model import VideoInfo
from tests.films import shot, write_film

STRETCH_S = 10
PROJECTION = Projection(np.zeros(4, np.float32), np.ones((4, 256), np.int8), np.ones((4, 1), np.float32))


def summary(name, stretch, keyframes=5, key_objects=100):
    random, start_s = np.random.default_rng([zlib.crc32(name.encode()), stretch]), stretch * STRETCH_S
    records = np.zeros(key_objects, KEY_OBJECT)
    records["keyframe"] = random.integers(0, max(keyframes, 1), key_objects)
    records["box_xyxy"] = random.random((key_objects, 4))
    return StretchSummary(
        (start_s, start_s + STRETCH_S),
        [start_s + 5.0],
        [],
        (0, 0, 160, 96),
        start_s + 1.0 + np.arange(keyframes) * 2,
        np.zeros(keyframes, bool),
        random.integers(0, 256, (keyframes, 128), np.uint8),
        random.integers(0, 256, (keyframes, 9, 16, 48), np.uint8),
        [random.bytes(random.integers(100, 3000)) for _ in range(keyframes)],
        records,
        pack_vectors(unit(random.normal(size=(key_objects, 256)))),
    )


@contextmanager
def writing(folder, config="default", weights=("w",)):
    with writer_lock(folder):
        exists = (folder / DATA_FILE).exists()
        yield Writer(
            open_store(folder) if exists else create_store(folder, load_config(config), weights, PROJECTION)
        )


def add(writer, name, stretches=3, only=None, path=None, **sizes):
    """Stage a video whose id is `name`: all of it, or `only` some stretches."""
    location = Location(bytes(path or writer.store.folder.parent / f"{name}.mp4"), 1, 1)
    info = VideoInfo((160, 96), float(stretches * STRETCH_S), (25, 1), "mov", "h264", False)
    spans = [(n * STRETCH_S, (n + 1) * STRETCH_S) for n in range(stretches)]
    for n in range(stretches) if only is None else only:
        writer.stage(name, location, info, spans, {n: summary(name, n, **sizes)})


def content(folder):
    """Each video's id, with the digest of all that is stored for it."""
    with open_store(folder).snapshot() as view:
        return {video.id: video.digest for video in view.videos()}


def tiny_config():
    fast = load_config("fast")
    backbones = (replace(fast.features.backbones[0], patches=40),)
    return replace(fast, features=replace(fast.features, backbones=backbones, grid_patches=40))


def tiny_film(path, seed, shots=2):
    """Still shots of ten seconds each, so that four of them make two stretches."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_film(path, [frame for n in range(shots) for frame in shot(100 * seed + n, 20)], fps=2)
