"""PCA and whitening, and the compact forms in which projected features are stored."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from indexer.arrays import Array, unit
from indexer.config import PRESET_FOLDER, Features
from indexer.errors import ConfigError

FROM_FOOTAGE = "footage"
BLOCK = 128
"""Components are rotated within blocks of this many, so that a prefix of blocks is itself a projection."""
VECTOR_DIMENSIONS = 256
VECTOR_SCALE = 400
"""A unit vector's components have a spread of 1/16, so int8 at this scale reaches five deviations."""


@dataclass(frozen=True)
class Projection:
    mean: Array
    """float32 (channels,)"""
    steps: Array
    """int8 (channels, dimensions): the matrix, in steps of `scale`."""
    scale: Array
    """float32 (channels, 1)"""

    @cached_property
    def _matrix(self) -> Array:
        return self.steps * self.scale

    def __call__(self, features: Array) -> Array:
        """(..., channels) -> unit vectors (..., dimensions)."""
        flat = features.reshape(-1, len(self.mean)) - self.mean
        return unit(flat @ self._matrix).reshape(*features.shape[:-1], self.steps.shape[1])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        for array in (self.mean, self.steps, self.scale):
            np.save(buffer, array)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Projection":
        buffer = io.BytesIO(data)
        return cls(np.load(buffer), np.load(buffer), np.load(buffer))


def fit_projection(
    samples: Array, dimensions: int, changes: Array | None = None, exponent: float = 0.5
) -> Projection:
    """PCA-whiten `samples` (n, channels).

    `changes` (m, channels) are differences between two views of the same spot. Given these, the space is
    first shrunk along the directions in which a spot varies, so that PCA keeps what tells spots apart.
    """
    mean = samples.mean(0)
    centred = samples - mean
    covariance = (centred.T @ centred / len(samples)).astype(np.float64)
    matrix = np.eye(len(mean))
    if changes is not None:
        spread, axes = np.linalg.eigh((changes.T @ changes / len(changes)).astype(np.float64))
        matrix = axes / np.sqrt(spread + spread.mean())
    variance, axes = np.linalg.eigh(matrix.T @ covariance @ matrix)
    variance, axes = variance[::-1][:dimensions], axes[:, ::-1][:, :dimensions]
    # The floor matters when a short clip has fewer distinct samples than dimensions.
    whitening = matrix @ axes * np.maximum(variance, 1e-3 * variance[0] + 1e-12) ** -exponent
    random = np.random.default_rng(0)
    whitening = np.pad(whitening, ((0, 0), (0, dimensions - len(variance))))
    blocks = np.split(whitening, dimensions // BLOCK, axis=1)
    rotated = np.hstack([block @ np.linalg.qr(random.normal(size=(BLOCK, BLOCK)))[0] for block in blocks])
    scale = np.abs(rotated).max(1, keepdims=True) / 127 + 1e-12
    return Projection(
        mean.astype(np.float32), np.rint(rotated / scale).astype(np.int8), scale.astype(np.float32)
    )


def named_projection(features: Features) -> Projection:
    """The shipped projection, or the user's file, that a config names."""
    shipped = PRESET_FOLDER / f"{features.projection}.pca"
    try:
        projection = Projection.from_bytes(
            (shipped if shipped.is_file() else Path(features.projection)).read_bytes()
        )
    except (OSError, ValueError, EOFError):
        raise ConfigError(
            f'Cannot read the projection {features.projection}. Use "{FROM_FOOTAGE}" or `keyobj fit-pca`.'
        ) from None
    if features.dimensions > projection.steps.shape[1]:
        raise ConfigError(f"The projection {features.projection} is too narrow. Lower features.dimensions.")
    return Projection(projection.mean, projection.steps[:, : features.dimensions], projection.scale)


def to_vectors(features: Array) -> Array:
    """The unit vectors (..., 256) by which regions are retrieved."""
    return unit(features[..., :VECTOR_DIMENSIONS])


def pack_vectors(vectors: Array) -> Array:
    return np.clip(np.rint(vectors * VECTOR_SCALE), -127, 127).astype(np.int8)


def unpack_vectors(packed: Array) -> Array:
    return np.multiply(packed, np.float32(1 / VECTOR_SCALE), dtype=np.float32)


def pack_codes(patches: Array) -> Array:
    """One sign bit per dimension: (..., dimensions) -> uint8 (..., dimensions / 8)."""
    return np.packbits(patches > 0, axis=-1)


def unpack_codes(codes: Array) -> Array:
    """Sign codes as unit vectors."""
    size = np.float32((8 * codes.shape[-1]) ** -0.5)
    return _bits(codes).reshape(*codes.shape[:-1], 8 * codes.shape[-1]) * (2 * size) - size


def code_cosines(vectors: Array, codes: Array) -> Array:
    """Between unit vectors (m, dimensions) and sign codes (..., dimensions / 8) -> (m, ...)."""
    scaled = vectors * np.float32(2 * vectors.shape[1] ** -0.5)
    cosines = scaled @ _bits(codes).reshape(-1, vectors.shape[1]).T
    cosines -= scaled.sum(1, keepdims=True) / 2
    return cosines.reshape(len(vectors), *codes.shape[:-1])


def _bits(codes: Array) -> Array:
    return np.unpackbits(codes).astype(np.float32)
