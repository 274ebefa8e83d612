"""How much two tiny RGB frames differ."""

import cv2
import numpy as np

from indexer.arrays import Array, resize, unit

TINY_WH = (64, 36)
"""The size at which frames are compared."""
NOISE = 8
"""Added to contrast before dividing by it, so that the grain of a dark scene is no change."""
FLOW_PATCH_PX = 8


def distance(a: Array, b: Array) -> float:
    """Mean absolute difference, of 255."""
    return float(cv2.norm(a, b, cv2.NORM_L1)) / a.size


def contrast(tiny: Array) -> float:
    """The standard deviation over the frame, averaged over the colours."""
    return float(cv2.meanStdDev(tiny)[1].sum()) / 3


def scale(a: Array, b: Array) -> float:
    """About the distance of two unrelated frames with these contrasts."""
    return (contrast(a) + contrast(b)) / 2 + NOISE


def patterns(tinies: Array) -> Array:
    """(n, h, w, 3) -> unit vectors whose products are correlations, which a change of light leaves near 1."""
    values = tinies.astype(np.float32)
    return unit((values - values.mean(axis=(1, 2), keepdims=True)).reshape(len(values), -1))


def mismatch(a: Array, b: Array) -> float:
    """The difference that motion does not explain, in units of contrast: about 1 for unrelated frames."""
    a, b = resize(a, TINY_WH), resize(b, TINY_WH)  # Wide bars can leave less than the flow needs.
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(0)
    flow.setPatchSize(FLOW_PATCH_PX)
    flow.setPatchStride(FLOW_PATCH_PX - 2)
    flow.setGradientDescentIterations(8)
    shifts = flow.calc(cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), cv2.cvtColor(b, cv2.COLOR_RGB2GRAY), None)
    moved = cv2.remap(
        b, shifts, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
    return min(distance(a, moved), distance(a, b)) / scale(a, b)
