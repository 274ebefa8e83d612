"""The presence decision of section 3.5, for the patch metric: from evidence to calibrated odds.

It asks two questions, each answered by a logistic model that benchmarks/calibrate.py fits. Is the object
in the library at all? And if so, is this finding it?
"""

from dataclasses import dataclass

import numpy as np

from indexer.arrays import Array
from keyobj_search.localization.expansion import best_of_each

PRESENCE = np.array([2.6, 32.3, -11.3, -25.5])
RIGHTNESS = np.array([-2.4, 6.0, 5.3, -5.5])
LEADERS = 5
"""The best shots, whose mean evidence speaks for presence and sets the bar for the others."""
CERTAIN = 0.45
"""A leader's evidence counts up to this. More is the exemplar's own scene, which others cannot equal."""
ALONE = 0.07
"""A finding that is this far ahead of the leaders makes its own case for presence."""
OWN_SHARE = 0.2
"""Of a finding's own evidence, beside its expanded evidence."""
USUAL_BACKGROUND = 0.2
"""The evidence of a chance match, in most footage."""
USUAL_WEIGHT = 3
"""How many findings that counts for, so that a short clip leans on it."""
HIGHEST_FLOOR = 0.25
"""Where even the worst findings are above this, they are taken to be the object too."""
LEAST_SPAN = 0.05


@dataclass(frozen=True)
class Evidence:
    """Of n findings."""

    own: Array
    expanded: Array
    shots: Array
    """A number for each finding's shot."""
    exemplars: int
    plainness: float
    """How alike an exemplar's own patches are, from 0 to 1. A plain one matches more by chance."""


def terms(evidence: Evidence) -> tuple[Array, Array]:
    """What the log odds of presence and of rightness are linear in, each (n, 4)."""
    own = evidence.own
    expanded = OWN_SHARE * own + (1 - OWN_SHARE) * evidence.expanded
    best = best_of_each(evidence.shots, own)
    # The shot that an exemplar was cut from says nothing of whether the object is anywhere else.
    others = best[min(evidence.exemplars, (own[best] > CERTAIN).sum()) :]
    usual = [USUAL_BACKGROUND] * USUAL_WEIGHT

    def lead(values: Array) -> float:
        return np.sort([*values[others], *[USUAL_BACKGROUND] * LEADERS])[-LEADERS:].clip(0, CERTAIN).mean()

    # Where a finding stands between the worst and the leaders tells more than its evidence does.
    floor = min(np.quantile([*expanded[best], *usual], 0.2), HIGHEST_FLOOR)
    standing = ((expanded - floor) / max(lead(expanded) - floor, LEAST_SPAN)).clip(-0.5, 1.5)
    rightness = np.column_stack(np.broadcast_arrays(1, expanded, standing, evidence.plainness))

    # Chance matches are better in a large library. The median finding is one, unless the object is common.
    unlikely = own[best][rightness[best] @ RIGHTNESS < 0]
    background = min(np.median([*own[best], *usual]), np.quantile([*unlikely, *usual], 0.75))
    strength = np.maximum(lead(own), own - ALONE)
    return np.column_stack(np.broadcast_arrays(1, strength, evidence.plainness, background)), rightness


def log_odds(evidence: Evidence) -> tuple[Array, Array]:
    """Of presence, and of each finding being right given that."""
    presence, rightness = terms(evidence)
    return presence @ PRESENCE, rightness @ RIGHTNESS
