"""Where a user has shown the object, or marked a hit wrong, that outweighs what the search makes of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from indexer.arrays import Array, iou, unit
from keyobj_search.localization.frames import Finding, Verdict
from keyobj_search.request import Scope
from keyobj_search.retrieval.shortlist import Shortlist
from keyobj_search.retrieval.templates import Template

SAME_BOX = 0.2
SAME_LOOK = 0.6
"""The cosine from which a finding is the very thing that was marked in its shot."""


def shown(
    templates: Sequence[Template], verdicts: Sequence[Verdict], shortlist: Shortlist, scope: Scope
) -> list[Verdict]:
    """The exemplars that lie in the searched footage, as certain findings."""
    certain = []
    for template in templates:
        if (origin := template.origin) and scope.start <= origin.time_s < scope.end:
            own = [one.finding.frame for one in verdicts if _in_its_shot(one, template, shortlist)]
            if not own:
                continue
            frame = min(own, key=lambda frame: abs(frame.stored.time_s - origin.time_s))
            outline, (left, top, right, bottom) = (
                shortlist.outline(origin.video_id),
                frame.stored.content_xyxy,
            )
            frame = replace(
                frame,
                number=outline.nearest_keyframe(origin.time_s),
                stored=replace(frame.stored, time_s=origin.time_s),
            )
            box = np.subtract(origin.box_xyxy, (left, top) * 2) / ((right - left, bottom - top) * 2)
            vector = unit(template.pooled.mean(0))
            certain.append(
                Verdict(Finding(frame, box.clip(0, 1), 1, template.colour.root_histogram, vector), 1, True)
            )
    return certain


def without_repeats(certain: Sequence[Verdict], verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Both lists, with only the surest of the findings that box the same thing at the same time."""
    boxes: dict[tuple[str, float], list[Array]] = {}
    kept = []
    for verdict in (*certain, *sorted(verdicts, key=lambda one: (not one.confirmed, -one.score))):
        frame, box = verdict.finding.frame, verdict.finding.box_xyxy
        taken = boxes.setdefault((frame.video_id, frame.stored.time_s), [])
        if not any(iou(box, other) > SAME_BOX for other in taken):
            kept.append(verdict)
            taken.append(box)
    return kept


def overruled(
    negatives: Sequence[Template], verdicts: Sequence[Verdict], shortlist: Shortlist
) -> list[Verdict]:
    def marked(verdict: Verdict, negative: Template) -> bool:
        vector = verdict.finding.vector
        return _in_its_shot(verdict, negative, shortlist) and (
            not vector.size or (negative.pooled @ vector).max() > SAME_LOOK
        )

    return [
        Verdict(one.finding, 0, False) if any(marked(one, negative) for negative in negatives) else one
        for one in verdicts
    ]


def _in_its_shot(verdict: Verdict, template: Template, shortlist: Shortlist) -> bool:
    frame, origin = verdict.finding.frame, template.origin
    if origin is None or origin.video_id != frame.video_id:
        return False
    return bool(shortlist.outline(frame.video_id).part_at("shot", origin.time_s) == frame.shot)
