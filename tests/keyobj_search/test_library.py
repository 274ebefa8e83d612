import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from indexer.arrays import iou
from indexer.errors import InputError
from keyobj_search import Exemplar, Library, Scope, VideoExemplar, index


@pytest.fixture
def library(demo_library):
    return Library(demo_library)


def shots_of(result):
    return sorted(int(hit.time // 2) for hit in result.hits)


def test_paths_arrays_and_pil_images_give_one_answer(library, demo_film):
    picture = Image.open(demo_film.crop)
    result = library.query(demo_film.crop)
    assert shots_of(result) == sorted(demo_film.boxes)
    for hit in result.hits:
        assert iou(np.array(hit.box), np.array(demo_film.boxes[int(hit.time // 2)])) > 0.5
    for same in (str(demo_film.crop), picture, np.asarray(picture)):
        assert library.query(same) == result


def test_a_hit_is_an_exemplar(library, demo_film):
    hit = library.query(demo_film.crop, top=1).hits[0]
    again = library.query(hit)
    assert again == library.query(VideoExemplar(demo_film.path, hit.time, hit.box))
    assert [other.start for other in again.hits if other.query_shot] == [hit.start]


@pytest.mark.parametrize(
    ("arguments", "options"), [(([],), {}), ((["a", "b"], (0, 0, 5, 5)), {}), (("a",), {"top": 0})]
)
def test_senseless_queries_are_refused(library, arguments, options):
    with pytest.raises(InputError, match=r"Nothing to look for|one picture|at least 1"):
        library.query(*arguments, **options)


def test_shots_and_structure_tile_the_video(library, demo_film):
    assert [(shot.start, shot.end) for shot in library.shots()] == demo_film.shots
    scenes = library.structure(demo_film.path)
    shots = [shot for scene in scenes for shot in scene.parts]
    assert [(shot.start, shot.end) for shot in shots] == demo_film.shots
    for part in scenes + shots:
        assert (part.parts[0].start, part.parts[-1].end) == (part.start, part.end)
        assert part.start <= part.time < part.end


def test_the_summary_shows_the_recurring_thing_early_and_once(library, demo_film):
    things = library.summary(demo_film.path, 6)
    nowhere = (0, 0, 1, 1)
    overlaps = [
        iou(np.array(one.box), np.array(demo_film.boxes.get(int(one.time // 2), nowhere))) for one in things
    ]
    cups = [rank for rank, overlap in enumerate(overlaps) if overlap > 0.4]
    assert len(things) == 6 and len(cups) == 1 and cups[0] < 3


def test_the_cup_is_among_the_things_to_click_on(library, demo_film):
    for shot, box in demo_film.boxes.items():
        things = library.key_objects_at(demo_film.path, 2 * shot + 1)
        assert iou(np.array([thing.box for thing in things]), np.array(box)).max() > 0.5


def test_an_offline_video_shows_its_keyframes(demo_film, cheap_config, tmp_path):
    film = Path(shutil.copy(demo_film.path, tmp_path))
    index(film, tmp_path / "library", cheap_config, "cpu", workers=0)
    library = Library(tmp_path / "library")
    time = library.thumbnail(film, 3).time
    real = library.frame(film, time)
    film.unlink()
    stored = library.frame(film, time)
    assert 0 < np.abs(stored.astype(int) - real).mean() < 8


def test_a_saved_object_outlives_its_picture_and_keeps_its_negatives(own_library, demo_film, tmp_path):
    library, picture = Library(own_library), Path(shutil.copy(demo_film.crop, tmp_path))
    views = [Exemplar(picture, (20, 10, 400, 370))], [VideoExemplar(demo_film.path, 9, (0, 0, 200, 200))]
    expected = library.query(views[0], negatives=views[1], all=True)
    library.save_object("cafe\u0301 cup ", *views)
    picture.unlink()
    assert library.saved_objects() == ["café cup"]
    assert library.query("café cup", all=True) == expected
    library.delete_object("café cup")
    assert library.saved_objects() == []


def test_an_object_saved_from_a_video_outlives_the_video(own_library, demo_library, demo_film):
    library = Library(own_library)
    library.save_object("cup", VideoExemplar(demo_film.path, 7, demo_film.boxes[3]))
    library.remove(demo_film.path)
    (view,) = library.saved_object("cup").exemplars
    assert library.query("cup").hits == ()
    found = Library(demo_library).query(view.picture, view.box, scope=Scope(end=6))
    assert shots_of(found) == [1]


def test_a_huge_picture_is_saved_small_with_its_box(own_library):
    library, picture = Library(own_library), np.zeros((3000, 4000, 3), np.uint8)
    picture[1000:2500, 1000:3000] = 200
    library.save_object("slab", Exemplar(picture, (1000, 1000, 3000, 2500)))
    (view,) = library.saved_object("slab").exemplars
    kept = Image.open(io.BytesIO(view.picture))
    assert kept.width < 2000 and kept.getbbox() == view.box


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 101])
def test_bad_names_are_refused(own_library, demo_film, name):
    with pytest.raises(InputError, match="name"):
        Library(own_library).save_object(name, demo_film.crop)
