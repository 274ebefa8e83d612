import io
import json
import shutil
import sys
from unittest.mock import Mock

import pytest
from PIL import Image, ImageColor

from keyobj_search import Library, Result
from keyobj_search.cli.options import parse_box, parse_time
from keyobj_search.sheets import CONFIRMED


@pytest.fixture
def query(keyobj, own_library, monkeypatch):
    monkeypatch.setenv("KEYOBJ_LIBRARY", str(own_library))
    return lambda *arguments: keyobj("query", *arguments)


@pytest.fixture
def hits(query):
    def run(*arguments):
        done = query(*arguments, "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)["hits"]

    return run


def starts(hits):
    return [hit["start"] for hit in hits]


def test_json_and_the_table_say_the_same(query, hits, demo_film):
    found = hits(demo_film.crop)
    assert sorted(starts(found)) == [2, 6, 10]
    assert all(hit["confirmed"] and hit["video"] == str(demo_film.path) for hit in found)
    assert [hit["score"] for hit in found] == sorted((hit["score"] for hit in found), reverse=True)
    table = query(demo_film.crop).out
    assert [line.strip() for line in table.splitlines() if "file://" in line] == [
        hit["link"] for hit in found
    ]
    assert "3 confirmed hits, on screen for 0:00:06.00" in table
    assert "--top 3 lists them all" in query(demo_film.crop, "--top", 1).out


def test_filters_order_and_doubtful_hits(query, hits, demo_film):
    assert starts(hits(demo_film.crop, "--sort", "time", "--from", "0:04")) == [6, 10]
    assert starts(hits(demo_film.crop, "--sort", "size", "--in", demo_film.path.parent)) == [6, 2, 10]
    assert "Nothing matched" in query(demo_film.crop, "--to", 2).out
    assert [hit["confirmed"] for hit in hits(demo_film.crop, "--to", 2, "--all")] == [False]


def test_level_first_only_and_config_reach_the_search(query, demo_film, tmp_path, monkeypatch):
    monkeypatch.setattr("keyobj_search.search.search", search := Mock(return_value=Result((), 0, 0)))
    (tmp_path / "mine.toml").write_text("[search]\nsamples = 77\n")
    assert query(demo_film.crop, "--first-only", "--level", "scene", "--config", "mine.toml").status == 0
    given = search.call_args.kwargs
    assert (given["first_only"], given["level"], given["settings"].samples) == (True, "scene", 77)


def test_standard_input(hits, demo_film, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(demo_film.crop.read_bytes())))
    assert hits("-") == hits(demo_film.crop)


def test_a_frame_of_a_video_and_a_link_are_views(query, hits, demo_film):
    frame = "--video", demo_film.path, "--at", "0:07", "--box", ",".join(map(str, demo_film.boxes[3]))
    found = hits(*frame)
    assert [hit["start"] for hit in found if hit["query_shot"]] == [6]
    assert query(*frame).out.count("(query's shot)") == 1
    other = next(hit for hit in found if hit["start"] == 2)
    assert [hit["start"] for hit in hits(other["link"]) if hit["query_shot"]] == [2]


def test_each_view_gets_its_own_box_and_mask(query, demo_film, own_library, tmp_path):
    Image.radial_gradient("L").point(lambda value: 255 * (value < 170)).save(tmp_path / "mask.png")
    frame = "--video", demo_film.path, "--at", 7
    done = query(
        demo_film.crop,
        *frame,
        "--box",
        "-",
        "--box",
        "83,46,372,310",
        "--mask",
        "mask.png",
        "--mask",
        "-",
        "--not",
        "mask.png",
        "--save",
        "cup",
    )
    assert done.status == 0
    saved = Library(own_library).saved_object("cup")
    assert [(view.box, view.mask is None) for view in saved.exemplars] == [
        (None, False),
        ((83, 46, 372, 310), True),
    ]
    assert len(saved.negatives) == 1


def test_marks_by_row_or_link_are_saved_with_the_object(keyobj, hits, demo_film):
    first = hits(demo_film.crop)
    marked = hits(demo_film.crop, "--right", 1, "--wrong", 3, "--save", "[b]cup")
    assert first[2]["start"] not in starts(marked) and first[0]["start"] in starts(marked)
    assert starts(hits(demo_film.crop, "--right", first[0]["link"], "--wrong", first[2]["link"])) == starts(
        marked
    )
    assert hits("[b]cup") == marked
    assert keyobj("objects").out.split()[-3:] == ["2", "1", "[b]cup"]
    assert "No saved objects" in keyobj("objects", "--delete", "[b]cup").out


def test_a_folder_of_pictures_skips_the_bad_one(query, demo_film, tmp_path):
    (folder := tmp_path / "props").mkdir()
    shutil.copy(demo_film.crop, folder / "cup.JPG")
    for name in ("broken.png", "._cup.JPG", "notes.txt"):
        (folder / name).write_text("not a picture")
    done = query(folder, "--json", "--export", "found.csv")
    broken, cup = json.loads(done.out)["queries"]
    assert (done.status, "error" in broken, len(cup["hits"])) == (3, True, 3)
    assert [path.name for path in tmp_path.glob("*.csv")] == ["found-cup.csv"]


def test_the_sheet_and_exports(query, demo_film, tmp_path):
    done = query(
        demo_film.crop, "--sheet", "s.png", "--export", "a.edl", "--export", "a.mp4", "--clips", "--top", 2
    )
    assert done.status == 0
    assert {"s.png", "a.edl", "a-001.mp4", "a-002.mp4", "library"} == {
        path.name for path in tmp_path.iterdir()
    }
    assert (tmp_path / "a.edl").read_text().startswith("TITLE: cup\n")
    colours = {colour for _, colour in Image.open(tmp_path / "s.png").getcolors(1 << 24)}
    assert ImageColor.getrgb(CONFIRMED) in colours


def test_the_sheet_never_replaces_the_query_picture(query, demo_film, tmp_path):
    picture = shutil.copy(demo_film.crop, tmp_path / "cup.jpg")
    assert query("cup.jpg", "--sheet", picture).status == 1
    assert picture.read_bytes() == demo_film.crop.read_bytes()


def test_times_and_boxes_as_people_write_them():
    assert [parse_time(text) for text in ("1:54.5", "114.5", "1:00:02", ".5")] == [114.5, 114.5, 3602, 0.5]
    assert parse_box("[10, 20.4, 30.5, 40]") == (10, 20, 31, 40)
