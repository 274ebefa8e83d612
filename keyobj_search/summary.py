"""The second pass of LLR-SDS, over all of a video's key objects (Meng et al., section 5.4)."""

import numpy as np

from indexer.arrays import unit
from indexer.features.projection import unpack_vectors
from indexer.library.view import View
from indexer.selection.key_objects import without_repeats
from indexer.selection.problem import pose
from indexer.selection.solvers import confidences
from keyobj_search.overview import KeyObject, in_pixels

K, ALPHA1, ALPHA2 = 3, 2, -1
POOL = 1000


def summarise_video(view: View, video_id: str, count: int) -> list[KeyObject]:
    records, packed = view.key_objects(video_id)
    step = -(-len(records) // POOL) or 1
    records, vectors = records[::step], unit(unpack_vectors(packed[::step]))
    scores = confidences(pose(vectors, K, ALPHA1, ALPHA2)) if len(records) > 1 else np.ones(len(records))
    found = []
    for n in without_repeats(vectors, np.argsort(-scores), count, 0.4):
        keyframe = view.keyframe(video_id, int(records["keyframe"][n]))
        found.append(
            KeyObject(
                keyframe.time_s, in_pixels(records["box_xyxy"][n], keyframe.content_xyxy), float(scores[n])
            )
        )
    return found
