"""Given shots, for a video and for a folder of keyframes."""

import numpy as np
import pytest
from PIL import Image

from indexer.errors import InputError
from indexer.video.sources import content_id, find_videos, open_source
from indexer.video.tables import Row
from tests.films import scenery, write_film
from tests.indexer.video.reading import FRAMES, difference, read


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return write_film(tmp_path_factory.mktemp("film") / "film.mp4", FRAMES)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames").mkdir()
    for n in range(12):
        Image.fromarray(scenery(n)).save(tmp_path / f"frames/f{n + 1}.png")
    return tmp_path / "frames"


def listed(tmp_path, text, encoding="utf-8"):
    path = tmp_path / ("list.json" if text[0] in "[{" else "list.csv")
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("start,end\n0,1.6\n1.6,4\n4,6\n", "utf-8"),
        (
            'My film;;\r\n;;\r\nNote; Start (s) ;END\r\n"a;\nb";0;1,56\r\n;;\r\nç;1,6;3,96\r\n;4;6\r\n',
            "utf-8-sig",
        ),
        (
            "In\tOut\r\n00:00:04:00\t00:00:06:00\r\n00:00:00:00\t00:00:01:15\r\n00:00:01:15\t00:00:04:00\r\n",
            "utf-16",
        ),
        ('sep=;\nstart\n"0:01,59"\n0:00:04.01\n', "utf-8"),
        ("start\n0\n1,6\n4\n", "utf-8"),
        ("start;note\r\n0;Café\r\n1,600;\r\n4;\r\n", "cp1252"),
        ("start,end\n1.6,4\n", "utf-8"),
        ("shot,first frame\n1,1\n2,41\n3,101\n", "utf-8"),
        ("start_frame\n0\n40.0\n100\n", "utf-8"),
        (
            "Timecode List:,0:01\nScene Number,Start Frame,Start Time (seconds)\n1,1,0\n2,41,1.6\n3,101,4\n",
            "utf-8",
        ),
        (
            '{"shots": [{"video": "a", "start": 0, "end": 1.6}, {"start": 1.6}, {"start": "0:04"}]}',
            "utf-8-sig",
        ),
        ("[[0, 1.6], [1.6, 4], [4, 6]]", "utf-8"),
    ],
)
def test_a_list_replaces_the_detected_shots(tmp_path, film, text, encoding):
    seen = read(film, listed(tmp_path, text, encoding))
    assert seen.cuts_s == [1.6, 4]
    assert set(np.searchsorted(seen.cuts_s, seen.times_s, "right")) == {0, 1, 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1.6\n1.6,4\n", "no header"),
        ("start\n", "lists no shots"),
        ("shot\n1\n", "column start"),
        ("start\n0\nsoon\n", "line 3: start cannot be 'soon'"),
        ("start\nnan\n", "line 2"),
        ("start\n-1\n", "line 2"),
        ("start\n0\n60\n", "lasts 6 s"),
        ("start,end\n3,2\n", "end after"),
        ("start,end\n0,1,6\n", "more cells"),
        ("start,end\n0,2\n,4\n", "line 3 has no start"),
        ('shot,start\n1,"1,600"\n', "thousands or decimals"),
        ("[[0, 1", "cannot be parsed"),
        ('{"cuts": []}', "no list"),
    ],
)
def test_a_wrong_list_is_refused_with_its_line(tmp_path, film, text, cause):
    with pytest.raises(InputError, match=cause):
        read(film, listed(tmp_path, text))


def test_numbers_as_spreadsheets_write_them():
    assert [Row("", {"n": text}).integer("n") for text in ("5,640", "5.640", "5 640", "5640.0")] == [5640] * 4
    assert [Row("", {"n": text}).number("n") for text in ("1,075.25", "1.075,25", "1 075,25")] == [
        1075.25
    ] * 3
    assert Row("", {"t": "00:10:00;00"}).seconds("t", 30_000 / 1001) == pytest.approx(600, abs=0.001)


@pytest.mark.parametrize(
    "text",
    [
        "first keyframe\n1\n4\n11\n",
        "first\nf1.png\nf4\nC:\\frames\\F11.PNG\n",
        "start\n0\n3\n10\n",
        "file,shot\n" + "".join(f"f{n}.png,{(n >= 4) + (n >= 11)}\n" for n in range(1, 13)),
    ],
)
def test_a_folder_of_keyframes(tmp_path, folder, text):
    seen = read(folder, listed(tmp_path, text))
    assert (seen.cuts_s, seen.times_s, seen.info.duration_s) == ([3, 10], list(range(12)), 12)
    assert all(difference(one.picture, scenery(n)) == 0 for n, one in enumerate(seen.keyframes))


def test_a_folder_with_its_own_timed_list(folder):
    assert find_videos([folder]) == [folder]
    assert read(folder).cuts_s == list(range(1, 12))
    unlisted = content_id(folder)
    (folder / "shots.csv").write_text(
        "file,shot,time\n" + "".join(f"f{n + 1},{n // 6},{5 + n * 2}\n" for n in range(12))
    )
    seen = read(folder)
    assert (seen.cuts_s, seen.times_s) == ([17], list(range(5, 29, 2)))
    assert content_id(folder) != unlisted
    with open_source(folder) as source:
        assert difference(source.picture_at(8), scenery(1)) == 0


def test_a_broken_picture_is_a_gap(folder):
    (folder / "f5.png").write_bytes(b"")
    seen = read(folder)
    assert (seen.gaps, len(seen.keyframes)) == ([(4, 5)], 11)


@pytest.mark.parametrize(
    ("text", "cause"), [("file\nf99.png\n", "Name a picture"), ("file,shot\nf1,1\n", "no row for f2")]
)
def test_a_list_that_does_not_fit_the_folder(tmp_path, folder, text, cause):
    with pytest.raises(InputError, match=cause):
        read(folder, listed(tmp_path, text))
