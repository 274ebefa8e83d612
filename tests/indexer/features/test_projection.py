import numpy as np

from indexer.arrays import unit
from indexer.features.projection import Projection, code_cosines, fit_projection, pack_codes, unpack_codes

RANDOM = np.random.default_rng(0)
SAMPLES = (RANDOM.normal(size=(4000, 300)) * np.linspace(1, 6, 300) + 3).astype(np.float32)


def test_a_stored_projection_whitens():
    projected = Projection.from_bytes(fit_projection(SAMPLES, 256).to_bytes())(SAMPLES)
    np.testing.assert_allclose(256 * np.cov(projected.T), np.eye(256), atol=0.1)


def test_directions_in_which_views_differ_are_dropped():
    changes = RANDOM.normal(size=(2000, 300)) * np.r_[np.full(280, 0.01), np.full(20, 50)]
    plain, steady = (fit_projection(SAMPLES, 256, given) for given in (None, changes))
    other_view = SAMPLES[:200] + 0.3 * changes[:200]
    alike = [(one(SAMPLES[:200]) * one(other_view)).sum(1).mean() for one in (plain, steady)]
    assert alike[1] > alike[0] + 0.1


def test_cosines_to_codes_equal_those_to_the_unpacked_codes():
    vectors = unit(SAMPLES[:5, :256] - 3)
    codes = pack_codes(SAMPLES[:12, :256] - 3).reshape(3, 4, 32)
    expected = np.einsum("md,hwd->mhw", vectors, unpack_codes(codes))
    np.testing.assert_allclose(code_cosines(vectors, codes), expected, atol=1e-5)
    assert expected[0, 0, 0] > 0.6
