import numpy as np
import pytest

from indexer.arrays import iou
from keyobj_search.localization.colour import colour_model, estimate_lambda
from keyobj_search.localization.colour_metric import ColourMetric
from keyobj_search.localization.sampler import sample

RED, BLUE = (220, 30, 30), (30, 30, 220)


def scene(*flags):
    picture = np.random.default_rng(0).integers(90, 150, (120, 160, 3), np.uint8)
    for (x0, y0, x1, y1), upper, lower in flags:
        picture[y0:y1, x0:x1] = upper
        picture[(y0 + y1) // 2 : y1, x0:x1] = lower
    return picture


def test_an_object_is_told_from_one_with_the_same_colours_upside_down():
    model = colour_model(scene(((10, 10, 40, 40), RED, BLUE)), (10, 10, 40, 40))
    metric = ColourMetric(
        [scene(((100, 60, 142, 102), RED, BLUE), ((10, 10, 40, 40), BLUE, RED))], model, 18.17
    )
    box = sample(metric, metric.prior((0.217, 0.217)), metric.importance(), 300).best()[0][0]
    assert iou(box * (160, 120, 160, 120), np.array((100, 60, 142, 102))) > 0.5


def test_lambda_is_recovered_from_chi_squared_distances():
    distances = 0.16**2 * np.random.default_rng(0).chisquare(14, 20_000)
    assert estimate_lambda(distances) == pytest.approx(1 / (2 * 0.16**2), rel=0.05)
