"""The presence decision of section 3.5, for the patch metric: from evidence to calibrated odds.

It asks two questions, each answered by a logistic model that benchmarks/calibrate.py fits. Is the object
in the library at all? And if so, is this finding it?
"""

from dataclasses import dataclass

import numpy as np

from indexer.arrays import Array
from keyobj_search.localization.expansion import best_of_each

PRESENCE = np.array([2.2, 39.5, -13.2, -31.0])
RIGHTNESS = np.array([-2.2, 46.0, -30.0, -11.0])
LEADERS = 5
"""The best shots, whose mean evidence speaks for presence and sets the bar for the others."""
CERTAIN = 0.45
"""A leader's evidence counts up to this. More is the exemplar's own scene, which others cannot equal."""
ALONE = 0.1
"""A finding that is this far ahead of the leaders makes its own case for presence."""
OWN_SHARE = 0.2
"""Of a finding's own evidence, beside its expanded evidence."""
USUAL_BACKGROUND = 0.2
"""The evidence of a chance match, in most footage."""
USUAL_WEIGHT = 5
"""How many findings that counts for, so that a short clip leans on it."""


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


def terms(evidence: Evidence, rightness: Array = RIGHTNESS) -> tuple[Array, Array]:
    """What the log odds of presence and of rightness are linear in, each (n, 4)."""
    own = evidence.own
    expanded = OWN_SHARE * own + (1 - OWN_SHARE) * evidence.expanded
    best = best_of_each(evidence.shots, evidence.own)
    # The shot that an exemplar was cut from says nothing of whether the object is anywhere else.
    others = best[min(evidence.exemplars, (own[best] > CERTAIN).sum()) :]
    padding = [USUAL_BACKGROUND] * LEADERS
    lead, expanded_lead = (
        np.sort([*values[others], *padding])[-LEADERS:].clip(0, CERTAIN).mean() for values in (own, expanded)
    )

    def columns(*values: "Array | float") -> Array:
        return np.column_stack(np.broadcast_arrays(1, *values))

    # Chance matches are better in a large library. The median finding is one, unless the object is common.
    unlikely = columns(expanded, expanded_lead, USUAL_BACKGROUND)[best] @ rightness < 0
    usual = [USUAL_BACKGROUND] * USUAL_WEIGHT
    background = min(np.median([*own[best], *usual]), np.quantile([*own[best][unlikely], *usual], 0.75))
    return (
        columns(np.maximum(lead, own - ALONE), evidence.plainness, background),
        columns(expanded, expanded_lead, background),
    )


def log_odds(evidence: Evidence) -> tuple[Array, Array]:
    """Of presence, and of each finding being right given that."""
    presence, rightness = terms(evidence)
    return presence @ PRESENCE, rightness @ RIGHTNESS
