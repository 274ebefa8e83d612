"""A query from end to end: exemplars, shortlist, sampler, hyperlinks."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import get_args

import numpy as np

from indexer.arrays import Array
from indexer.config import Search
from indexer.errors import InputError
from indexer.features.extractor import load_extractor
from indexer.library.store import Store
from indexer.library.view import View
from indexer.structure import Level
from keyobj_search import marks
from keyobj_search.hits import Result
from keyobj_search.linking import ORDERS, make_hits
from keyobj_search.localization.by_colour import ColourLocaliser
from keyobj_search.localization.by_patches import PatchLocaliser
from keyobj_search.localization.frames import Finding, Frame, Localiser, Verdict
from keyobj_search.request import Exemplar, Order, Scope, VideoExemplar
from keyobj_search.retrieval.exemplars import cut_out
from keyobj_search.retrieval.shortlist import Shortlist
from keyobj_search.retrieval.templates import Template, make_template, weight_map
from keyobj_search.threads import serial_blas

Exemplars = Sequence[Exemplar | VideoExemplar]

LOCALISERS: dict[str, Callable[[Sequence[Template], Sequence[Template], Search], Localiser]] = {
    "patches": PatchLocaliser,
    "colour": ColourLocaliser,
}
MOST_EXEMPLARS = 500
GLANCED = 4
"""Subshots that get a glance, for each that is sampled."""
GROWING_ABOVE = 0.15
"""The shortlist grows while more than this share of its last quarter is confirmed."""
SPARE = 3
"""With `top`, it also stops growing at this many times that number of hits."""
EVERYWHERE = Scope()


def search(
    stores: Sequence[Store],
    exemplars: Exemplars,
    negatives: Exemplars = (),
    *,
    top: int | None = None,
    doubtful: bool = False,
    level: Level = "shot",
    sort: Order = "score",
    scope: Scope = EVERYWHERE,
    first_only: bool = False,
    settings: Search | None = None,
) -> Result:
    """`top` takes the best hits, which `sort` then orders."""
    settings = settings or stores[0].config.search
    _check(stores, len(exemplars) + len(negatives), level, sort, settings)
    with serial_blas, ExitStack() as stack:
        views = [stack.enter_context(store.snapshot()) for store in stores]
        right, wrong = templates_of(stores[0], views, exemplars, negatives)
        localiser = LOCALISERS[settings.metric](right, wrong, settings)
        shortlist = Shortlist(views, np.concatenate([template.vectors for template in right]), scope)
        verdicts, waiting = examine(shortlist, localiser, settings.shortlist, top, level, first_only)
        verdicts = marks.overruled(wrong, verdicts, shortlist)
        certain = marks.shown(right, verdicts, shortlist, scope)
        if not first_only:
            verdicts += _follow(certain + verdicts, waiting, shortlist, localiser)
            verdicts += localiser.copies([verdict for verdict in verdicts if verdict.confirmed])
        origins = [template.origin for template in right if template.origin]
        hits = make_hits(marks.without_repeats(certain, verdicts), shortlist, level, origins, first_only)
    confirmed = [hit for hit in hits if hit.confirmed]
    listed = sorted((hits if doubtful else confirmed)[:top], key=ORDERS[sort])
    return Result(tuple(listed), len(confirmed), sum(hit.screen_time for hit in confirmed))


def object_map(store: Store, exemplar: Exemplar | VideoExemplar) -> Array:
    """What a search takes to be the object: from 0 to 1, over the exemplar's box."""
    with serial_blas, store.snapshot() as view:
        return weight_map(templates_of(store, [view], [exemplar], [])[0][0])


def examine(
    shortlist: Shortlist,
    localiser: Localiser,
    count: int,
    top: int | None = None,
    level: Level = "shot",
    first_only: bool = False,
) -> tuple[list[Verdict], list[Frame]]:
    """Sample one keyframe of each promising subshot, for as long as they keep being confirmed.

    Also returns the keyframes that were read and not sampled.
    """
    findings: list[Finding] = []
    verdicts: list[Verdict] = []
    read: list[Frame] = []
    subshots: list[list[Frame]] = []
    settled: set[tuple[str, int]] = set()
    while True:
        new = shortlist.take(GLANCED * count - len(subshots))
        read += [frame for frames in new for frame in frames]
        subshots = [
            own for own in subshots + new if not (first_only and shortlist.part(own[0], level) in settled)
        ]
        if not (chosen := localiser.glance(subshots, count)):
            break
        findings += localiser.find(chosen)
        verdicts = localiser.judge(findings)
        sampled = set(chosen)
        subshots = [frames for frames in subshots if sampled.isdisjoint(frames)]
        if np.mean([verdict.confirmed for verdict in verdicts[-(len(chosen) // 4 + 1) :]]) <= GROWING_ABOVE:
            break
        settled = {shortlist.part(one.finding.frame, level) for one in verdicts if one.confirmed}
        if top and len(settled) >= SPARE * top:
            break
        count = len(findings)
    sampled = {finding.frame for finding in findings}
    return verdicts, [frame for frame in read if frame not in sampled]


def _follow(
    verdicts: list[Verdict], waiting: list[Frame], shortlist: Shortlist, localiser: Localiser
) -> list[Verdict]:
    """Trace each confirmed finding through its shot, subshot by subshot, for as long as it is seen."""
    unsampled: dict[tuple[str, int], list[Frame]] = {}
    for frame in waiting:
        unsampled.setdefault((frame.video_id, frame.subshot), []).append(frame)
    for frame in (verdict.finding.frame for verdict in verdicts if not verdict.confirmed):
        unsampled.setdefault((frame.video_id, frame.subshot), []).append(frame)  # For a second look.
    traced: list[Verdict] = []
    fresh = verdicts
    while fresh:
        frames: list[Frame] = []
        anchors: list[Verdict] = []
        confirmed = sorted((one for one in fresh if one.confirmed), key=lambda one: -one.score)
        for step in (0, -1, 1):
            for anchor in confirmed:
                frame = anchor.finding.frame
                outline = shortlist.outline(frame.video_id)
                subshot, (start_s, end_s) = frame.subshot + step, outline.span("shot", frame.shot)
                if subshot >= 0 and start_s <= outline.bounds_s["subshot"][subshot] < end_s:
                    own = unsampled.pop((frame.video_id, subshot), None)
                    own = own or shortlist.take_subshot(frame.video_id, subshot)
                    frames += own
                    anchors += [anchor] * len(own)
        fresh = localiser.follow(frames, anchors)
        traced += fresh
    return traced


def templates_of(
    store: Store, views: Sequence[View], exemplars: Exemplars, negatives: Exemplars
) -> tuple[list[Template], list[Template]]:
    """Positive and negative templates."""
    extractor = None
    templates = []
    for n, exemplar in enumerate([*exemplars, *negatives]):
        # Marks come by the dozen, and the library has their features: only the first is decoded.
        cutout = cut_out(exemplar, views, decode=n == 0 or store.config.features.pooling == "crops")
        if extractor is None:  # After the first cutout, so that a bad picture is refused before any download.
            store.check_weights()
            extractor = load_extractor(store.config.features)
        templates.append(make_template(cutout, extractor, store.projection))
    return templates[: len(exemplars)], templates[len(exemplars) :]


def _check(stores: Sequence[Store], exemplars: int, level: Level, sort: Order, settings: Search) -> None:
    for other in stores[1:]:
        stores[0].refuse_other(stores[0].identity.differences(other.identity), str(other.folder))
    if exemplars > MOST_EXEMPLARS:
        raise InputError(f"{exemplars} exemplars are past the limit of {MOST_EXEMPLARS}. Give fewer.")
    for word, known in ((level, get_args(Level)), (sort, tuple(ORDERS))):
        if word not in known:
            raise InputError(f"Unknown choice {word!r}. Use one of: {', '.join(known)}.")
    if settings.metric == "patches" and stores[0].config.features.pooling == "crops":
        raise InputError('This library has no patch codes. Search it with metric = "colour".')
