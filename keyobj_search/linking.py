"""Section 4 of Gatica-Perez and Sun: from findings to hyperlinks, at a level of the video structure."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import numpy as np

from indexer.arrays import area
from indexer.structure import Level
from keyobj_search.hits import Hit, Sighting, link
from keyobj_search.localization.confirmation import probability
from keyobj_search.localization.frames import Finding
from keyobj_search.request import Order
from keyobj_search.retrieval.shortlist import Shortlist

ORDERS: dict[Order, Callable[[Hit], tuple[object, ...]]] = {
    "score": lambda hit: (),
    "time": lambda hit: (hit.video, hit.time),
    "size": lambda hit: (-area(np.array(hit.box)),),
    "duration": lambda hit: (-hit.screen_time,),
}
"""Sort keys, for hits that are in order of score."""


def make_hits(
    judged: Iterable[tuple[Finding, float]],
    shortlist: Shortlist,
    level: Level,
    threshold: float,
    origins: Collection[tuple[str, float]],
) -> list[Hit]:
    """One hit for each part that has a finding, best first. `threshold` is in log odds, as the findings' are."""
    parts: defaultdict[tuple[str, int], list[tuple[Finding, float]]] = defaultdict(list)
    for finding, odds in sorted(judged, key=lambda pair: -pair[1]):
        frame = finding.frame
        part = int(shortlist.outline(frame.video_id).part_at(level, frame.stored.time_s))
        own = parts[frame.video_id, part]
        own += [(finding, odds)] if odds >= threshold or not own else []

    videos = {video_id: shortlist.video(video_id) for video_id, _ in parts}
    places = {video_id: (video.path, video.offline) for video_id, video in videos.items()}
    hits = []
    for (video_id, part), own in parts.items():
        outline, (path, offline) = shortlist.outline(video_id), places[video_id]
        start_s, end_s = outline.span(level, part)
        sightings = [_sighting(*pair) for pair in own]
        spans = np.clip([outline.stands_for(n) for n in {one.frame.number for one, _ in own}], start_s, end_s)
        best = sightings[0]
        hits.append(
            Hit(
                video=str(path),
                start=start_s,
                end=end_s,
                time=best.time,
                box=best.box,
                score=best.score,
                confirmed=own[0][1] >= threshold,
                link=link(path, best.time, end_s, best.box),
                enters=float(spans.min()),
                leaves=float(spans.max()),
                screen_time=float(np.diff(spans).sum()),
                sightings=tuple(sorted(sightings, key=lambda sighting: sighting.time)),
                video_id=video_id,
                offline=offline,
                query_shot=any(id == video_id and start_s <= time_s < end_s for id, time_s in origins),
            )
        )
    return hits


def _sighting(finding: Finding, odds: float) -> Sighting:
    left, top, right, bottom = finding.frame.stored.content_xyxy
    pixels = finding.box_xyxy * np.tile((right - left, bottom - top), 2) + (left, top, left, top)
    x0, y0, x1, y1 = (round(edge) for edge in pixels.tolist())
    x0, y0 = min(x0, right - 1), min(y0, bottom - 1)
    box = x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)
    return Sighting(finding.frame.stored.time_s, box, round(probability(odds), 4))
