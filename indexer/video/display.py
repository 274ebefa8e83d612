"""From a decoded frame to RGB as a player shows it. FFmpeg's decoders do none of this."""

import math
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, ColorTrc, Interpolation, VideoReformatter

from indexer.arrays import Array
from indexer.video.likeness import TINY_WH

UNSPECIFIED = 2
"""H.273's code for a matrix that the file does not name."""
HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
WHITE_NITS = 203
"""Diffuse white in HDR, by ITU-R BT.2408."""
KNEE = 0.75
"""Light up to this share of diffuse white is kept as it is; the rest is rolled off."""
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
GAMMA = 2.4


class Display:
    """The first frame fixes the size and the orientation. Later frames of another size are scaled to it."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        # A stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = (
            (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        )
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._steps = (slice(None, None, -1 if down < 0 else 1), slice(None, None, -1 if across < 0 else 1))
        aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        # Scalers leave ratios like 1.003 behind when they round a size. Those mean square pixels.
        width = round(first.width * aspect) if 0.01 < abs(math.log(aspect)) < 2.5 else first.width
        self.size_wh = self._turn((max(width, 1), first.height))
        hd = first.width >= 1280 or first.height > 576
        self._untagged = Colorspace.ITU709 if hd else Colorspace.ITU601
        self._scalers: dict[str, VideoReformatter] = {}

    def tiny(self, frame: av.VideoFrame) -> Array:
        """RGB of TINY_WH, not turned. Sampling reads few of the frame's rows, where averaging reads all."""
        sampled = self._rgb("tiny", frame, (2 * TINY_WH[0], 2 * TINY_WH[1]), Interpolation.POINT)
        return _to_sdr(cv2.resize(sampled, TINY_WH, interpolation=cv2.INTER_AREA), frame.color_trc)

    def reduce(self, frame: av.VideoFrame, size_wh: tuple[int, int]) -> av.VideoFrame:
        """A frame that is cheap to hold, and good for a `picture` of that size."""
        width, height = self._turn(size_wh)
        if width * height >= frame.width * frame.height or frame.format.has_palette:
            return self._field(frame)
        return self._scaler("reduce").reformat(
            self._field(frame), width, height, interpolation=Interpolation.AREA, threads=1
        )

    def picture(self, frame: av.VideoFrame, size_wh: tuple[int, int], reduced: bool = False) -> Array:
        precise = Interpolation.BICUBIC | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
        rgb = self._rgb("picture", frame if reduced else self._field(frame), self._turn(size_wh), precise)
        rgb = _to_sdr(rgb, frame.color_trc)
        return np.ascontiguousarray((rgb.swapaxes(0, 1) if self._transposed else rgb)[self._steps])

    def _turn(self, size_wh: tuple[int, int]) -> tuple[int, int]:
        return size_wh[::-1] if self._transposed else size_wh

    def _scaler(self, purpose: str) -> VideoReformatter:
        """Setting one up costs more than using it, so each job keeps its own."""
        if purpose not in self._scalers:
            self._scalers[purpose] = VideoReformatter()
        return self._scalers[purpose]

    def _field(self, frame: av.VideoFrame) -> av.VideoFrame:
        """The two fields of an interlaced frame show different moments. Keep one."""
        if not frame.interlaced_frame:
            return frame
        return self._scaler("field").reformat(
            frame, height=max(frame.height // 2, 1), interpolation=Interpolation.POINT, threads=1
        )

    def _rgb(self, purpose: str, frame: av.VideoFrame, size_wh: tuple[int, int], method: int) -> Array:
        hdr = frame.color_trc in HDR
        untagged = Colorspace.BT2020 if hdr else self._untagged
        converted = self._scaler(purpose).reformat(
            frame,
            *size_wh,
            format="rgb48le" if hdr else "rgb24",
            src_colorspace=untagged if frame.colorspace == UNSPECIFIED else None,
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.JPEG,
            interpolation=method,
            threads=1,
        )
        return np.asarray(converted.to_ndarray())


def _to_sdr(rgb: Array, transfer: int) -> Array:
    """Tone-map 16-bit PQ or HLG in BT.2020 to 8-bit BT.709. Other pictures pass through."""
    if transfer not in HDR:
        return rgb
    light = _to_light(transfer)[rgb]
    if transfer == ColorTrc.ARIB_STD_B67:  # BT.2100's OOTF, for a display of 1,000 nits.
        luminance = light @ np.array([0.2627, 0.6780, 0.0593], np.float32)
        light *= (1000 / WHITE_NITS * luminance**0.2)[..., None]
    light = np.maximum(cv2.transform(light, BT2020_TO_BT709), 0)
    over = np.maximum(light - KNEE, 0)
    light += over / (1 + over / (1 - KNEE)) - over
    return cv2.convertScaleAbs(cv2.pow(light, 1 / GAMMA), alpha=255)


@cache
def _to_light(transfer: int) -> Array:
    """BT.2100's curves for each 16-bit code: PQ in units of diffuse white, HLG as scene light up to 1."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
            1 / 0.1593017578
        )
        return (nits / WHITE_NITS).astype(np.float32)
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)
