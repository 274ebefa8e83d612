import numpy as np
import pytest

from indexer.errors import InputError
from keyobj_search.web.exemplars import paint
from keyobj_search.web.schema import Stroke

BOX = 20, 20, 180, 100


def scene(zoom=1):
    """A red bar on green."""
    picture = np.full((120, 200, 3), (30, 160, 40), np.uint8)
    picture[50:56, 10:190] = 200, 30, 30
    return picture.repeat(zoom, 0).repeat(zoom, 1)


@pytest.mark.parametrize("zoom", [1, 12])
def test_a_click_takes_its_colour_patch_within_the_box(zoom):
    click = Stroke(kind="only", radius=1, points=[(100 * zoom, 53 * zoom)])
    mask, _ = paint(scene(zoom), tuple(edge * zoom for edge in BOX), np.zeros((1, 1)), [click])
    rows, columns = np.nonzero(mask)
    scale = 200 / mask.shape[1]
    found = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) * scale
    assert found == pytest.approx([20, 50, 180, 56], abs=1)


def test_strokes_correct_the_guess_in_order():
    left_half = np.array([[1.0] * 8 + [0] * 8])
    strokes = [
        Stroke(kind="add", radius=4, points=[(120, 80), (199, 80)]),
        Stroke(kind="erase", radius=4, points=[(40, 0), (40, 119)]),
        Stroke(kind="erase", radius=4, points=[(150, 70), (150, 90)]),
    ]
    mask, inside = paint(scene(), BOX, left_half, strokes)
    assert [mask[80, x] > 127 for x in (10, 30, 40, 60, 110, 130, 150, 170, 190)] == [
        0,
        1,
        0,
        1,
        0,
        1,
        0,
        1,
        0,
    ]
    assert inside.shape == (80, 160)


def test_a_brush_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match="nothing of the object"):
        paint(scene(), BOX, np.zeros((1, 1)), [Stroke(kind="only", radius=2, points=[(2, 2)])])
