"""Small videos that tests make for themselves."""

from fractions import Fraction
from itertools import chain

import av
import cv2
import numpy as np

QUICK = {
    "libx264": {"preset": "veryfast", "crf": "18"},
    "libx265": {"preset": "ultrafast", "crf": "18", "x265-params": "log-level=none:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "20"},
    "libsvtav1": {"preset": "11", "crf": "20", "svtav1-params": "lp=1"},
    "mpeg2video": {"qmax": "3", "bf": "2"},
    "mpeg4": {"qmax": "3", "bf": "2"},
}


def scenery(seed, size_wh=(160, 96)):
    """An RGB picture of coloured shapes on a smooth ground. Each seed gives another."""
    random, (width, height) = np.random.default_rng(seed), size_wh
    picture = cv2.resize(
        random.integers(40, 216, (3, 4, 3), np.uint8), size_wh, interpolation=cv2.INTER_CUBIC
    )
    for _ in range(16):
        x, y, radius = random.random(3) * (width, height, min(size_wh) / 7) + (0, 0, 3)
        colour = random.integers(30, 226, 3).tolist()
        if random.random() < 0.5:
            cv2.circle(picture, (int(x), int(y)), int(radius), colour, -1)
        else:
            cv2.rectangle(picture, (int(x), int(y)), (int(x + 2 * radius), int(y + radius)), colour, -1)
    return picture


def shot(seed, count, size_wh=(160, 96), pan=0):
    """`count` frames of one scenery, which moves `pan` pixels a frame."""
    wide = scenery(seed, (size_wh[0] + round(pan * count), size_wh[1]))
    return [wide[:, round(pan * n) :][:, : size_wh[0]] for n in range(count)]


def write_film(
    path, frames, fps=25, codec="libx264", *, pix_fmt="yuv420p", options=None, format=None,
    container_options=None, times_s=None, prepare=None, audio_s=0,
):  # fmt: skip
    """Encode RGB arrays or av.VideoFrames, and return the path. The extension picks the container.

    `times_s` times each frame, `prepare(container, stream)` may set metadata, and `audio_s` adds silence.
    """
    frames = (
        one if isinstance(one, av.VideoFrame) else av.VideoFrame.from_ndarray(np.ascontiguousarray(one))
        for one in frames
    )
    first, rate = next(frames), Fraction(fps)
    tick = 1 / rate if times_s is None else Fraction(1, 1000)
    with av.open(path, "w", format=format, container_options=container_options) as container:
        stream = container.add_stream(codec, rate, options=QUICK.get(codec, {}) | (options or {}))
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, pix_fmt
        encoder.time_base, encoder.thread_count = tick, 1
        sound = container.add_stream("aac", 8000, layout="mono") if audio_s else None
        if prepare:
            prepare(container, stream)
        # Players take untagged video for BT.709 from 720p up.
        matrix = "ITU709" if first.width >= 1280 or first.height > 576 else "ITU601"
        for number, frame in enumerate(chain([first], frames)):
            if frame.format.name != pix_fmt:
                frame = frame.reformat(format=pix_fmt, dst_colorspace=matrix, dst_color_range="MPEG")
            frame.pts, frame.time_base = number if times_s is None else round(times_s[number] / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            silence = av.AudioFrame.from_ndarray(
                np.zeros((1, int(8000 * audio_s)), np.float32), "fltp", "mono"
            )
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(sound.encode(silence) + sound.encode())
    return path
