"""Shot boundaries from tiny frames: hard cuts, fades and dissolves.

Each decision looks at most CONTEXT_S to either side, so the stretches of a video agree where they meet.
The frames need not be evenly spaced.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.video.likeness import NOISE, contrast, distance, mismatch, patterns, scale

CONTEXT_S = 1.5
SHORTEST_SHOT_S = 0.2

CUT_MISMATCH = 0.25
"""The least mismatch of a cut between still frames."""
CUT_OVER_MOTION = 1.6
"""A cut must also exceed this multiple of the mismatch between neighbouring frames."""
NEIGHBOURS, NEIGHBOURS_S = 4, 0.25
SLIDE_S, SLIDE_MISMATCH = 0.9, 0.6
"""A frame that is shown this long has no motion to compare with."""
FLASH_S = 0.35
"""A picture that returns within this time was only interrupted."""
SAME_PATTERN = 0.92
"""The correlation above which two frames are one picture in different light."""

BLANK_CONTRAST, BLANK_SHARE = 2.5, 0.15
"""A frame is blank below this contrast, or below this share of the highest within half a second."""
BRIEF_BLANK_S = 1.3
"""A fade that stays blank for longer leaves a shot of its own."""
FADE_PATTERN = 0.7

DISSOLVE_STEP_S = 0.05
DISSOLVE_REACHES = (3, 5, 8, 13, 20)
"""Half-lengths that are tried, in steps."""
BLEND_ERROR = 0.26
"""The middle frame's distance from the mean of the two ends, over theirs. Motion gives 0.5 or more."""
FINE_BLEND_ERROR = 0.36
UNEXPLAINED = 0.6
"""The share of a dissolve's change that is left when motion is followed step by step."""
DISSOLVE_PATTERN, DISSOLVE_MISMATCH = 0.65, 0.45


@dataclass(frozen=True)
class Boundary:
    time_s: float
    """The first frame of the new shot."""
    reach_s: float = 0
    """How far the transition extends to either side. A hard cut has none."""


def find_boundaries(times_s: Array, tinies: Array, duration_s: float) -> list[Boundary]:
    """`tinies` is uint8 (n, h, w, 3), at ascending times (n,) in a video of that duration."""
    contrasts = np.array([contrast(tiny) for tiny in tinies])
    found = list(_hard_cuts(times_s, tinies, contrasts))
    for gradual in (_fades(times_s, tinies, contrasts, duration_s), _dissolves(times_s, tinies, contrasts)):
        found += [
            one
            for one in gradual
            if all(abs(one.time_s - other.time_s) > max(one.reach_s, other.reach_s) for other in found)
        ]
    found.sort(key=lambda one: one.time_s)
    before_s = [-np.inf, *(one.time_s for one in found)]
    return [
        one for one, last_s in zip(found, before_s, strict=False) if one.time_s - last_s >= SHORTEST_SHOT_S
    ]


def _hard_cuts(times_s: Array, tinies: Array, contrasts: Array) -> Iterator[Boundary]:
    """Step n leads from frame n - 1 to frame n. The cheap tests come first: few steps need optical flow."""
    steps = np.array([0, *map(distance, tinies[:-1], tinies[1:])])
    scales = (contrasts + np.roll(contrasts, 1)) / 2 + NOISE
    unexplained = cache(lambda n: mismatch(tinies[n - 1], tinies[n]) if steps[n] > 1 else 0.0)
    for n in np.flatnonzero(steps > CUT_MISMATCH * scales).tolist():
        around = [
            other
            for other in range(max(n - NEIGHBOURS, 1), min(n + NEIGHBOURS + 1, len(steps)))
            if other != n and (abs(other - n) == 1 or abs(times_s[other] - times_s[n]) < NEIGHBOURS_S)
        ]
        if times_s[n] - times_s[n - 1] < SLIDE_S or unexplained(n) < SLIDE_MISMATCH:
            if (
                steps[n] < 1.2 * _runner_up([steps[other] for other in around])
                or unexplained(n) < CUT_MISMATCH
            ):
                continue
            motion = _runner_up([unexplained(other) for other in around])
            if unexplained(n) < CUT_MISMATCH + CUT_OVER_MOTION * motion:
                continue
        first, stop = times_s.searchsorted([times_s[n - 1] - FLASH_S, times_s[n] + FLASH_S])
        if not _returns(tinies[first:n], tinies[n:stop], unexplained(n)):
            yield Boundary(float(times_s[n]))


def _runner_up(values: list[float]) -> float:
    """The largest may be another cut, or the other edge of a flash."""
    return sorted([0, 0, *values])[-2]


def _returns(before: Array, after: Array, step_mismatch: float) -> bool:
    """Whether some frame after a step shows what one before it did, as after a flash."""
    before, after = before[:: -1 - len(before) // 16], after[:: 1 + len(after) // 16]  # Slow-motion rates.
    if (patterns(before) @ patterns(after).T).max() > SAME_PATTERN:
        return True
    closest = min(((a, b) for a in before for b in after), key=lambda pair: distance(*pair))
    return mismatch(*closest) < max(CUT_MISMATCH, 0.4 * min(step_mismatch, 1))


def _runs(mask: Array) -> list[list[int]]:
    """The start and stop of each run of True."""
    return list(np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist())


def _fades(times_s: Array, tinies: Array, contrasts: Array, duration_s: float) -> Iterator[Boundary]:
    """A run of blank frames, of any colour, into or out of which a picture's contrast runs down."""
    lows, highs = times_s.searchsorted(times_s - 0.5), times_s.searchsorted(times_s + 0.5, "right")
    blank = contrasts < BLANK_CONTRAST
    for n in np.flatnonzero(~blank & (contrasts < BLANK_SHARE * contrasts.max())):
        blank[n] = contrasts[n] < BLANK_SHARE * contrasts[lows[n] : highs[n]].max()
    for first, stop in _runs(blank):
        start_s, end_s = times_s[first], times_s[min(stop, len(times_s) - 1)]
        out = np.arange(times_s.searchsorted(start_s - 0.8), first)[::-1]
        back = np.arange(stop, times_s.searchsorted(end_s + 0.8))
        fades_out, fades_in = (_emerges(tinies[side], contrasts[side]) for side in (out, back))
        at_an_end = start_s == 0 or (stop == len(times_s) and duration_s - end_s < CONTEXT_S)
        if end_s - start_s > BRIEF_BLANK_S:
            edges_s = [start_s] * fades_out + [end_s] * fades_in
            yield from (Boundary(float(time_s), 0.4) for time_s in edges_s)
        elif fades_out and not at_an_end and stop < len(times_s):
            middle = times_s.searchsorted((start_s + times_s[stop - 1]) / 2)
            yield Boundary(float(times_s[middle]), float(end_s - start_s) / 2 + 0.4)


def _emerges(tinies: Array, contrasts: Array) -> bool:
    """Whether, going away from a blank, one picture gains in contrast. Panning off a plain wall does not."""
    for clear in np.flatnonzero(contrasts > 1.6 * contrasts[:1].sum())[:1]:
        faint_pattern, clear_pattern = patterns(tinies[[0, clear]])
        return bool(contrasts.max() > NOISE and faint_pattern @ clear_pattern > FADE_PATTERN)
    return False


def _dissolves(times_s: Array, tinies: Array, contrasts: Array) -> Iterator[Boundary]:
    """In a dissolve, the middle frame is the mean of two unrelated ones. Coarse frames forgive motion."""
    if len(times_s) < 3:
        return
    # The outermost frames may have been held for hours.
    first_s, last_s = max(times_s[0], times_s[1] - CONTEXT_S), min(times_s[-1], times_s[-2] + CONTEXT_S)
    grid_s = np.arange(np.ceil(first_s / DISSOLVE_STEP_S), last_s / DISSOLVE_STEP_S) * DISSOLVE_STEP_S
    if len(grid_s) <= 2 * DISSOLVE_REACHES[0]:
        return
    at = np.rint(np.interp(grid_s, times_s, np.arange(len(times_s)))).astype(int)
    small = np.stack([cv2.resize(tinies[n], (16, 9), interpolation=cv2.INTER_AREA) for n in at])
    values, looks = small.reshape(len(at), -1).astype(np.float32), patterns(small)
    weights, reaches = np.zeros(len(at)), np.zeros(len(at))
    for reach in (reach for reach in DISSOLVE_REACHES if 2 * reach < len(at)):
        before, middle, after = slice(-2 * reach), slice(reach, -reach), slice(2 * reach, None)
        apart = np.abs(values[after] - values[before]).mean(axis=1)
        error = np.abs((values[after] + values[before]) / 2 - values[middle]).mean(axis=1) / (apart + 1e-6)
        unrelated = np.einsum("ij,ij->i", looks[before], looks[after]) < DISSOLVE_PATTERN
        shown = np.minimum(contrasts[at[before]], contrasts[at[after]]) > NOISE
        for n in np.flatnonzero((error < BLEND_ERROR) & (apart > NOISE) & unrelated & shown):
            stages = at[n : n + 2 * reach + 1]
            if weights[n + reach] or _is_blend(tinies[stages]):
                weights[n + reach] += BLEND_ERROR - error[n]
                reaches[n + reach] = reach * DISSOLVE_STEP_S
    for first, stop in _runs(np.convolve(weights, np.ones(7))[3:-3] > 0):
        centre = round(np.average(np.arange(first, stop), weights=weights[first:stop]))
        yield Boundary(float(times_s[at[centre]]), float(reaches[first:stop].max()))


def _is_blend(tinies: Array) -> bool:
    """On coarse frames, a pan over a smooth scene can pass for a blend. Motion explains its short steps."""
    before, middle, after = tinies[[0, len(tinies) // 2, -1]]
    error = distance(cv2.addWeighted(before, 0.5, after, 0.5, 0), middle) / distance(before, after)
    if error > FINE_BLEND_ERROR or mismatch(before, after) < DISSOLVE_MISMATCH:
        return False
    steps = list(pairwise(tinies[::2]))
    change = sum(distance(a, b) / scale(a, b) for a, b in steps)
    return sum(mismatch(a, b) for a, b in steps) > UNEXPLAINED * change
