"""Burned-in captions, timecodes and channel logos match in every shot, and always at the same spot."""

from collections.abc import Sequence

import numpy as np

from indexer.features.projection import pack_codes
from keyobj_search.localization.frames import Frame
from keyobj_search.localization.patches import nearest_patches
from keyobj_search.retrieval.templates import Template

SHOTS = 16
LEAST_SHOTS = 4
PINNED_SHARE = 0.45
"""Of the shots, in which a patch must find its best match at one spot."""
REACH_XY = (0.17, 0.07)
"""How far apart such matches may lie, in fractions of the frame. Letters resemble those beside them."""
THE_QUERY_ABOVE = 0.75
"""Where more of an exemplar is pinned, the overlay is what is sought, or the camera never moves."""


def without_overlays(template: Template, frames: Sequence[Frame]) -> Template:
    """Leave out the patches that are pinned to the screen in the best-matching `frames`."""
    shots: dict[tuple[str, int], Frame] = {}
    for frame in frames:
        shots.setdefault((frame.video_id, frame.shot), frame)
    if len(shots) < LEAST_SHOTS:
        return template
    codes, spots = pack_codes(template.patches), []
    for frame in list(shots.values())[:SHOTS]:
        height, width = frame.stored.codes.shape[:2]
        cells = nearest_patches(codes, frame)[1]
        spots.append(np.stack([cells % width / width, cells // width / height], 1))
    together = (np.abs(np.array(spots)[:, None] - spots) <= REACH_XY).all(-1).sum(1).max(0)
    pinned = together >= max(LEAST_SHOTS, PINNED_SHARE * len(spots))
    if not 0.1 < template.weights @ pinned < THE_QUERY_ABOVE:
        return template
    return template.reweighted(~pinned)
