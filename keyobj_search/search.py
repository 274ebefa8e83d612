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
from keyobj_search.cascade import Cascade
from keyobj_search.hits import Result
from keyobj_search.linking import ORDERS, make_hits
from keyobj_search.localization.by_colour import ColourLocaliser
from keyobj_search.localization.by_patches import PatchLocaliser
from keyobj_search.localization.frames import Localiser
from keyobj_search.request import EVERYWHERE, Exemplar, Order, Scope, VideoExemplar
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
        right, wrong = templates_of(stores[0], views, exemplars, negatives, settings)
        localiser = LOCALISERS[settings.metric](right, wrong, settings)
        shortlist = Shortlist(views, np.concatenate([template.vectors for template in right]), scope)
        cascade = Cascade(shortlist, localiser)
        verdicts = cascade.examine(settings.shortlist, top, level, first_only)
        verdicts = marks.overruled(wrong, verdicts, shortlist)
        certain = marks.shown(right, verdicts, shortlist, scope)
        if not first_only:
            verdicts += cascade.follow(certain + verdicts)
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


def templates_of(
    store: Store,
    views: Sequence[View],
    exemplars: Exemplars,
    negatives: Exemplars,
    settings: Search | None = None,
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
        templates.append(
            make_template(cutout, extractor, store.projection, (settings or store.config.search).views)
        )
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
