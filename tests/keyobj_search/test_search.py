"""What a search must get right, on short films of real photographs with props set on them."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageOps

from indexer.arrays import iou
from indexer.errors import InputError
from indexer.library.folder import writer_lock
from indexer.library.records import Location
from indexer.library.writer import Writer
from keyobj_search import Exemplar, Library, VideoExemplar, index
from keyobj_search.demo import CUP_ELLIPSES, CUP_XYXY
from tests.films import write_film

SIZE_WH = 640, 360
FPS = 4
GROUNDS = (
    "astronaut",
    "rocket",
    "chelsea",
    "gravel",
    "hubble_deep_field",
    "grass",
    "immunohistochemistry",
    "brick",
)
CAPTION_XYXY = 40, 285, 400, 350


def ground(number):
    photo = Image.fromarray(getattr(skimage.data, GROUNDS[number % len(GROUNDS)])()).convert("RGB")
    return ImageOps.fit(photo, SIZE_WH)


def cup(channels=(0, 1, 2)):
    photo = skimage.data.coffee()[..., channels]
    outline = np.zeros(photo.shape[:2], np.uint8)
    for centre, axes in CUP_ELLIPSES:
        cv2.ellipse(outline, centre, axes, 0, 0, 360, 255, cv2.FILLED)
    return Image.fromarray(np.dstack([photo, outline])).crop(CUP_XYXY)


def rope():
    """A thin, striped arch."""
    picture = np.zeros((200, 300, 4), np.uint8)
    for n, start in enumerate(range(180, 360, 6)):
        colour = (250, 220, 40, 255) if n % 2 else (30, 90, 200, 255)
        cv2.ellipse(picture, (150, 195), (140, 185), 0, start, start + 6, colour, 12)
    return Image.fromarray(picture)


def staged(number, *props):
    frame = ground(number)
    for prop, (x0, y0, x1, y1) in props:
        frame.paste(scaled := prop.resize((x1 - x0, y1 - y0)), (x0, y0), scaled)
    return np.array(frame)


def indexed(folder, frames, seconds=1):
    """Each picture is a still shot, or with `seconds` several make up one take."""
    film = write_film(folder / "film.mp4", (frame for frame in frames for _ in range(FPS)), FPS)
    (folder / "shots.csv").write_text("start\n" + "".join(f"{n}\n" for n in range(0, len(frames), seconds)))
    index(film, folder / "library", device="cpu", shot_list=folder / "shots.csv")
    return SimpleNamespace(path=film, library=Library(folder / "library"))


def shots(result):
    return {int(hit.start) for hit in result.hits}


def overlap(box, truth):
    return iou(np.array(box), np.array(truth))


CLOSE, WIDE, LEFT, RIGHT = (120, 0, 515, 360), (480, 60, 560, 134), (40, 100, 200, 246), (400, 120, 560, 266)
HELD, LOOSE = (170, 20, 470, 220), (300, 130, 570, 310)


@pytest.fixture(scope="module")
def props(tmp_path_factory):
    frames = [
        staged(1, (cup(), CLOSE)),
        staged(0),
        staged(5, (cup(), WIDE)),
        staged(2, (rope(), HELD)),
        staged(3, (cup(), LEFT), (cup(), RIGHT)),
        np.zeros((360, 640, 3), np.uint8),
        staged(7, (rope(), LOOSE)),
        staged(2),
        staged(4, (cup((2, 1, 0)), RIGHT)),
        staged(6),
    ]
    return indexed(tmp_path_factory.mktemp("props"), frames)


@pytest.fixture(scope="module")
def crop():
    return Image.fromarray(skimage.data.coffee()).crop(CUP_XYXY)


def test_a_box_covers_the_object_whether_it_is_near_or_far(props, crop):
    hits = {int(hit.start): hit for hit in props.library.query(crop).hits}
    assert overlap(hits[0].box, CLOSE) > 0.6
    assert overlap(hits[2].box, WIDE) > 0.6


@pytest.mark.parametrize(("time", "box", "other"), [(0.5, CLOSE, 2), (2.5, WIDE, 0)])
def test_a_close_up_is_found_from_a_wide_view_and_the_reverse(props, time, box, other):
    result = props.library.query(VideoExemplar(props.path, time, box))
    assert other in shots(result)
    assert [int(hit.start) for hit in result.hits if hit.query_shot] == [int(time)]


def test_two_copies_in_one_frame_are_two_boxes(props, crop):
    counts = {int(hit.start): [one.box for one in hit.sightings] for hit in props.library.query(crop).hits}
    assert overlap(sorted(counts[4]), [LEFT, RIGHT]).min() > 0.6
    assert len(counts[0]) == len(counts[2]) == 1


@pytest.mark.parametrize("alter", [ImageOps.mirror, ImageOps.grayscale, lambda one: one.resize((48, 44))])
def test_an_altered_query_still_finds_the_object(props, crop, alter):
    assert {0, 2, 4} <= shots(props.library.query(alter(crop))) <= {0, 2, 4, 8}


def test_a_look_alike_goes_when_it_is_marked_wrong(props, crop):
    (blue,) = [hit for hit in props.library.query(crop, all=True).hits if hit.start == 8]
    assert shots(props.library.query(crop, negatives=blue)) == {0, 2, 4}


def test_a_second_exemplar_adds_its_own_matches(props, crop):
    assert {0, 3, 4, 6} <= shots(props.library.query([crop, rope()]))


@pytest.mark.parametrize("picture", [skimage.data.camera()[60:300, 150:400], np.zeros((50, 50, 3), np.uint8)])
def test_an_absent_object_finds_nothing_and_a_black_frame_is_never_a_hit(props, picture):
    result = props.library.query(picture, all=True)
    assert result.confirmed == 0
    assert shots(result) == set(range(10)) - {5}


def test_a_mask_tells_a_thin_prop_from_what_is_behind_it(props):
    mask = np.zeros(SIZE_WH[::-1], np.uint8)
    mask[20:220, 170:470] = np.array(rope())[..., 3]
    assert 7 in shots(props.library.query(VideoExemplar(props.path, 3.5, HELD)))
    result = props.library.query(VideoExemplar(props.path, 3.5, HELD, mask))
    assert shots(result) == {3, 6}
    assert overlap(result.hits[1].box, LOOSE) > 0.5


def test_a_screenshot_finds_its_own_shot(props):
    assert shots(props.library.query(staged(0))) == {1}


def test_an_offline_video_refuses_a_time_past_its_end(tmp_path):
    gone = indexed(tmp_path, [staged(0)])
    gone.path.unlink()
    assert gone.library.query(VideoExemplar(gone.path, 0.5, np.array(LEFT))).hits[0].offline
    with pytest.raises(InputError, match="no frame at 9 s"):
        gone.library.query(VideoExemplar(gone.path, 9, LEFT))


def test_the_same_query_gives_the_same_answer(props, crop):
    assert props.library.query(crop, all=True) == Library(props.library.folders).query(crop, all=True)


@pytest.fixture(scope="module")
def captioned(tmp_path_factory):
    frames = [
        staged(n, *[(cup(), box)] * bool(box))
        for n, box in enumerate([(250, 190, 390, 320), (), (), RIGHT, (), ()])
    ]
    for n, frame in enumerate(frames):
        for colour, thickness in (((0, 0, 0), 9), ((255, 255, 255), 3)):
            cv2.putText(frame, f"TCR 01:00:0{n}", (45, 335), cv2.FONT_HERSHEY_DUPLEX, 1.6, colour, thickness)
    return indexed(tmp_path_factory.mktemp("captioned"), frames)


def test_a_burned_in_caption_does_not_hijack_a_search(captioned):
    result = captioned.library.query(VideoExemplar(captioned.path, 0.5, (40, 220, 400, 360)), all=True)
    assert [int(hit.start) for hit in result.hits[:2]] == [0, 3]
    assert not any(hit.confirmed for hit in result.hits[2:])


def test_a_caption_is_found_when_it_is_the_query(captioned):
    assert shots(captioned.library.query(VideoExemplar(captioned.path, 1.5, CAPTION_XYXY))) == set(range(6))


def test_a_link_into_a_long_take_lands_on_the_object(tmp_path, crop):
    frames = [staged(n, *[(cup(), (60 * n, 90, 60 * n + 180, 255))] * (n in (3, 4, 5))) for n in range(8)]
    (hit,) = indexed(tmp_path, frames, seconds=8).library.query(crop).hits
    assert (hit.start, hit.end) == (0, 8)
    assert (hit.enters, hit.leaves) == pytest.approx((3, 6), abs=0.7)
    assert len(hit.sightings) >= 2
    assert all(
        overlap(one.box, (60 * int(one.time), 90, 60 * int(one.time) + 180, 255)) > 0.6
        for one in hit.sightings
    )
    assert f"#t={hit.time:.3f}," in hit.link


def test_an_object_in_five_hundred_shots_returns_them_all(own_library, demo_film):
    library = Library(own_library)
    with library.stores[0].snapshot() as view:
        (video,) = view.videos()
        parts = {n: view.stretch(video.id, n) for n in range(video.stretches)}
    with writer_lock(own_library):
        writer = Writer(library.stores[0])
        for n in range(169):
            place = Location(bytes(own_library / f"copy{n}"), 1, 1)
            writer.stage(f"copy{n}", place, video.info, [part.span for part in parts.values()], parts)
    hits = library.query(Exemplar(demo_film.crop), first_only=True).hits
    assert len(hits) == 510
    assert {int(hit.start) // 2 for hit in hits} == set(demo_film.boxes)
