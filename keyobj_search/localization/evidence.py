"""How well the sampler's best box fits the exemplars, by measures too dear to take at every sample."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from indexer.arrays import Array
from indexer.features.projection import unpack_codes
from keyobj_search.localization.colour import root_histograms
from keyobj_search.localization.frames import Finding
from keyobj_search.localization.patches import Trial

WEIGHTS = np.array([0.35, 0.35, 0.15, 0.15, 0.04])
"""Of the measures in `_measures`, in their order."""
MIXTURE_TEMPERATURE = 0.04
CENTRE_BIAS = 1.5
COPY_SHARE = 0.8
"""A second copy must fit about this well, as a share of the first one's fit."""
COPY_MARGIN = 0.1


def weigh(trials: Sequence[Trial], box_xyxy: Array) -> Finding:
    """`trials` are the mixture's exemplars in one keyframe, the nearest first."""
    first, frame = trials[0], trials[0].frame
    x0, y0, x1, y1 = box_xyxy.tolist()
    (rows, row_weights), (columns, column_weights) = (
        _along(y0, y1, first.cosines.shape[1]),
        _along(x0, x1, first.cosines.shape[2]),
    )
    weights = (row_weights[:, None] * column_weights).ravel()
    histogram = root_histograms(frame.thumbnail, box_xyxy[None])[0]
    insides = [trial.cosines[:, rows, columns].reshape(len(trial.cosines), -1) for trial in trials]
    fits = [
        WEIGHTS @ _measures(*pair, box_xyxy, weights, histogram) for pair in zip(trials, insides, strict=True)
    ]
    mixture = sum(math.exp(fit / MIXTURE_TEMPERATURE) for fit in fits) / len(fits)

    # The patches that match count most, so that the box's features are the object's and not its background's.
    heat = np.maximum(insides[0].max(0), 0.01)
    vector = (weights * heat * heat) @ unpack_codes(frame.stored.codes[rows, columns]).reshape(len(heat), -1)
    rest = _anywhere(without(first, [box_xyxy])) >= COPY_SHARE * _anywhere(first)
    evidence = MIXTURE_TEMPERATURE * math.log(mixture)
    return Finding(frame, box_xyxy, evidence, histogram, vector / math.sqrt(vector @ vector), rest)


def without(trial: Trial, boxes_xyxy: Sequence[Array]) -> Trial:
    """The trial with nothing matching in or just around some boxes."""
    cosines = trial.cosines.copy()
    height, width = cosines.shape[1:]
    for box in boxes_xyxy:
        x0, y0, x1, y1 = box.tolist()
        cosines[:, _cells(y0, y1, height, COPY_MARGIN), _cells(x0, x1, width, COPY_MARGIN)] = 0
    return replace(trial, cosines=cosines)


def _measures(trial: Trial, inside: Array, box_xyxy: Array, weights: Array, histogram: Array) -> list[float]:
    """Exemplar to keyframe; its best view to the box; one laid over the other; box to exemplar; colour."""
    template = trial.template
    count, height, width = trial.cosines.shape
    by_view = np.bincount(template.views, template.weights * inside.max(1))
    x = (box_xyxy[::2] @ template.edge_shares[0] * (width - 1e-3)).astype(int)
    y = (box_xyxy[1::2] @ template.edge_shares[1] * (height - 1e-3)).astype(int)
    return [
        _anywhere(trial),
        (by_view / (np.bincount(template.views, template.weights) + 1e-9)).max(),
        template.weights @ trial.cosines[np.arange(count), y, x],
        weights @ inside.max(0) / weights.sum(),
        float(histogram @ template.colour.root_histogram),
    ]


def _anywhere(trial: Trial) -> float:
    count = len(trial.cosines)
    return float(
        trial.template.weights @ trial.cosines.reshape(count, -1)[np.arange(count), trial.best_cells]
    )


def _cells(low: float, high: float, count: int, margin: float = 0) -> slice:
    reach = margin * (high - low)
    first = min(max(0, int((low - reach) * count + 0.1)), count - 1)
    return slice(first, min(max(first + 1, math.ceil((high + reach) * count - 0.1)), count))


def _along(low: float, high: float, count: int) -> tuple[slice, Array]:
    """The cells that a box covers along one axis, and how much each counts."""
    cells, low, high = _cells(low, high, count), low * count, high * count
    weights = [
        max(min(high, n + 1) - max(low, n), 1e-3)
        * math.exp(-CENTRE_BIAS * min((2 * (n + 0.5 - low) / (high - low) - 1) ** 2, 1))
        for n in range(cells.start, cells.stop)
    ]
    return cells, np.array(weights, np.float32)
