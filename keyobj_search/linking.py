"""Section 4 of Gatica-Perez and Sun: from findings to hyperlinks, at a level of the video structure."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import numpy as np

from indexer.arrays import area
from indexer.structure import Level
from keyobj_search.hits import Hit, Sighting, link
from keyobj_search.localization.frames import Verdict
from keyobj_search.overview import in_pixels
from keyobj_search.request import Order
from keyobj_search.retrieval.exemplars import Origin
from keyobj_search.retrieval.shortlist import Shortlist

ORDERS: dict[Order, Callable[[Hit], tuple[object, ...]]] = {
    "score": lambda hit: (),
    "time": lambda hit: (hit.video, hit.time),
    "size": lambda hit: (-area(np.array(hit.box)),),
    "duration": lambda hit: (-hit.screen_time,),
}
"""Sort keys, for hits that are in order of score."""
OWN_CLOCK = ("mov", "matroska")
"""Containers that browsers play by the file's clock, which may start later than zero."""


def make_hits(
    verdicts: Iterable[Verdict],
    shortlist: Shortlist,
    level: Level,
    origins: Collection[Origin],
    first_only: bool,
) -> list[Hit]:
    """One hit for each part that has a finding, best first."""
    parts: defaultdict[tuple[str, int], list[Verdict]] = defaultdict(list)
    for verdict in sorted(verdicts, key=lambda verdict: (not verdict.confirmed, -verdict.score)):
        own = parts[shortlist.part(verdict.finding.frame, level)]
        own += [verdict] if not own or (verdict.confirmed and not first_only) else []

    videos = {video_id: shortlist.video(video_id) for video_id, _ in parts}
    places = {video_id: (video.path, video.offline) for video_id, video in videos.items()}
    hits = []
    for (video_id, part), own in parts.items():
        outline, (path, offline) = shortlist.outline(video_id), places[video_id]
        start_s, end_s = outline.span(level, part)
        sightings = list(map(_sighting, own))
        keyframes = {verdict.finding.frame.number for verdict in own}
        spans = np.clip(list(map(outline.stands_for, keyframes)), start_s, end_s)
        best, info = sightings[0], videos[video_id].info
        late_s = max(info.origin_s, 0) if info.container in OWN_CLOCK else 0
        hits.append(
            Hit(
                video=str(path),
                start=start_s,
                end=end_s,
                time=best.time,
                box=best.box,
                score=best.score,
                confirmed=own[0].confirmed,
                link=link(path, best.time + late_s, end_s + late_s, best.box),
                enters=float(spans.min()),
                leaves=float(spans.max()),
                screen_time=float(np.diff(spans).sum()),
                sightings=tuple(sorted(sightings, key=lambda sighting: sighting.time)),
                video_id=video_id,
                offline=offline,
                query_shot=any(one.video_id == video_id and start_s <= one.time_s < end_s for one in origins),
            )
        )
    return hits


def _sighting(verdict: Verdict) -> Sighting:
    finding = verdict.finding
    _, _, right, bottom = content_xyxy = finding.frame.stored.content_xyxy
    x0, y0, x1, y1 = in_pixels(finding.box_xyxy, content_xyxy)
    x0, y0 = min(x0, right - 1), min(y0, bottom - 1)
    box = x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)
    return Sighting(finding.frame.stored.time_s, box, round(verdict.score, 4))
