"""The metric-mixture importance sampler of section 3.

A trial is one exemplar k tried in one picture. The uniform p(k) is sampled by giving exemplars equal
trials, and many trials run as one array. Every trial draws the same random numbers, so that its result
depends on no other.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from indexer.arrays import Array
from keyobj_search.localization.importance import Importance

JITTER = 0.16
"""Of a resampled particle, relative to its box. It halves in each later round."""


class Metric(Protocol):
    sharpness: float
    """Lambda of Eq. 3."""

    def __call__(self, boxes_xyxy: Array) -> Array:
        """Rho squared between each trial's exemplar and boxes (t, n, 4), in fractions -> (t, n)."""


@dataclass(frozen=True)
class Prior:
    """p(t) over configurations (centre x, centre y, log size, log stretch), in fractions of the picture.

    The centre and log size are uniform. Size is the root of a box's area.
    """

    log_shapes: Array
    """(t,): the log of the exemplar's width over height, each as a fraction of the picture's."""
    log_sizes: Array
    """(t, 2): lowest and highest."""
    stretch: float = 0
    """The deviation of the log stretch, which is Gaussian. The paper has none."""

    def place(self, spots: Array) -> Array:
        """Configurations (t, n, 4) from points (n, 4): three in 0..1, and a standard normal."""
        drawn = np.tile(spots.astype(np.float32), (len(self.log_shapes), 1, 1))
        drawn[..., 2] = self.log_sizes[:, :1] + spots[:, 2] * np.diff(self.log_sizes)
        drawn[..., 3] *= self.stretch
        return drawn

    def confine(self, drawn: Array) -> Array:
        drawn[..., :2] = drawn[..., :2].clip(0, 1)
        drawn[..., 2] = drawn[..., 2].clip(self.log_sizes[:, :1], self.log_sizes[:, 1:])
        return drawn

    def log_density(self, drawn: Array) -> Array:
        """But for a constant."""
        return -np.square(drawn[..., 3] / max(self.stretch, 1e-9)) / 2

    def sides(self, drawn: Array) -> Array:
        shape = (self.log_shapes[:, None] + drawn[..., 3]) / 2
        return np.exp(np.stack([drawn[..., 2] + shape, drawn[..., 2] - shape], -1, dtype=np.float32))

    def boxes(self, drawn: Array) -> Array:
        half = self.sides(drawn) / 2
        return np.concatenate([drawn[..., :2] - half, drawn[..., :2] + half], -1).clip(0, 1)


@dataclass(frozen=True)
class Particles:
    boxes_xyxy: Array
    """(t, n, 4)"""
    log_posteriors: Array
    """(t, n): the log of p(z|X) p(X), Eq. 1."""

    def best(self) -> tuple[Array, Array]:
        """Eq. 2: each trial's best box (t, 4), and its log posterior (t,)."""
        best = np.arange(len(self.boxes_xyxy)), self.log_posteriors.argmax(1)
        return self.boxes_xyxy[best], self.log_posteriors[best]


def sample(
    metric: Metric, prior: Prior, importance: Importance | None, count: int, rounds: int = 0
) -> Particles:
    """Draw `count` particles a trial, from the prior itself where there is no importance function.

    With `rounds`, half are drawn so, and the rest by resampling and moving the weighted particles.
    """
    random = np.random.default_rng(0)
    later = count // (2 * rounds) if rounds else 0
    first = count - later * rounds
    drawn = prior.place(np.column_stack([random.random((first, 3)), random.standard_normal(first)]))
    drawn = prior.confine(importance.redraw(drawn, random) if importance else drawn)
    found = [_evaluate(metric, prior, drawn)]
    log_weights = found[0].log_posteriors - prior.log_density(drawn)
    if importance and rounds:  # The importance ratio p / g of section 3.3.
        log_weights = log_weights - np.log(importance.over_prior(drawn, np.diff(prior.log_sizes)[:, 0]))
    for step in range(rounds):
        shares = np.exp(log_weights - log_weights.max(1, keepdims=True)).cumsum(1)
        marks = (np.arange(later)[:, None] + 0.5) / later
        parents = (marks > (shares / shares[:, -1:])[:, None]).sum(-1)
        drawn = np.take_along_axis(drawn, parents[..., None], 1)
        noise = random.standard_normal((later, 4), np.float32) * (JITTER / 2**step)
        drawn[..., :2] += noise[:, :2] * prior.sides(drawn)
        drawn[..., 2:] += noise[:, 2:] * (1.5, 2 * bool(prior.stretch))
        found.append(_evaluate(metric, prior, prior.confine(drawn)))
        log_weights = found[-1].log_posteriors
    return _joined(found)


def exhaustive(metric: Metric, prior: Prior, steps_xy: tuple[int, int], sizes: int = 10) -> Particles:
    """Every centre of a lattice at every size: what section 5 compares the sampler with."""
    lattice = np.indices(steps_xy).reshape(2, -1).T / steps_xy + 0.5 / np.array(steps_xy)
    layers = (
        np.column_stack([lattice, np.full((len(lattice), 2), (size, 0))]) for size in np.linspace(0, 1, sizes)
    )
    return _joined([_evaluate(metric, prior, prior.place(spots)) for spots in layers])


def _evaluate(metric: Metric, prior: Prior, drawn: Array) -> Particles:
    boxes = prior.boxes(drawn)
    return Particles(
        boxes, -metric.sharpness * metric(boxes) + prior.log_density(drawn)
    )  # Eq. 3, with rho squared


def _joined(parts: list[Particles]) -> Particles:
    return Particles(
        np.concatenate([part.boxes_xyxy for part in parts], 1),
        np.concatenate([part.log_posteriors for part in parts], 1),
    )
