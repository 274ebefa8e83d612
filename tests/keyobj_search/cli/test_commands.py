import json
import os
import re

import pytest
from PIL import Image

from indexer.features.projection import Projection
from indexer.library import records
from keyobj_search import Library
from tests.films import scenery, shot, write_film

AWKWARD = "[red]it's é #1 100%" + ('"\x1b[2J\n' if os.name == "posix" else "")


@pytest.fixture
def index(keyobj, cheap_config):
    return lambda *arguments: keyobj("index", *arguments, "--config", cheap_config, "--workers", 0)


def videos(keyobj, *arguments):
    return json.loads(keyobj("info", "--json", *arguments).out)["videos"]


def test_a_librarys_life(keyobj, index, tmp_path):
    (folder := tmp_path / "footage").mkdir()
    film = write_film(folder / f"{AWKWARD}.mp4", shot(1, 25) + shot(2, 25))
    (folder / "bad.mp4").write_text("not a video")
    done = index(folder)
    assert done.status == 3 and "bad.mp4" in done.err and "Indexing" in done.err
    assert re.fullmatch(r"Added 1 video \(.*\), 1 skipped\.\n", done.out)
    assert index(film).out == "Added 0 videos, 1 unchanged.\n"
    shots = json.loads(keyobj("shots", "--json").out)["shots"]
    assert [(s["video"], s["start"], s["end"]) for s in shots] == [(str(film), 0, 1), (str(film), 1, 2)]

    moved = film.rename(tmp_path / "moved.mp4")
    Image.fromarray(scenery(1)).save("still.png")
    for command in (["info"], ["query", "still.png", "--all"], ["check"]):
        out = keyobj(*command).out
        assert "offline" in out.lower() and "[red]it's é #1 100%" in out and "\x1b" not in out
    assert index(moved).out == "Added 0 videos, 1 relinked.\n"

    assert keyobj("remove", moved, "typo.mp4").status == 1 and len(videos(keyobj)) == 1
    assert keyobj("remove", moved).status == 0 and videos(keyobj) == [] and moved.exists()


def test_several_libraries_are_searched_as_one_and_merged(keyobj, index, tmp_path):
    for name, seed in (("a", 1), ("b", 2)):
        index(write_film(tmp_path / f"{name}.mp4", shot(seed, 10)), "--library", name)
    both = "--library", "a", "--library", "b"
    Image.fromarray(scenery(2)).save("still.png")
    assert keyobj("merge", "a", "b").out == "Added 2 videos; 0 there already.\n"
    assert videos(keyobj) == videos(keyobj, *both) and len(videos(keyobj)) == 2
    for libraries in (both, ()):
        hits = json.loads(keyobj("query", "still.png", "--all", "--json", *libraries).out)["hits"]
        assert hits[0]["video"].endswith("b.mp4")


def test_a_folder_of_keyframes_with_a_shot_list(keyobj, index, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in range(3):
        Image.fromarray(scenery(number)).save(folder / f"{number}.png")
    (tmp_path / "list.csv").write_text("keyframe,shot\n0.png,1\n1.png,1\n2.png,2\n")
    assert index(folder, "--shot-list", "list.csv").status == 0
    assert [(video["keyframes"], video["shots"]) for video in videos(keyobj)] == [(3, 2)]
    assert keyobj("query", folder / "2.png", "--all", "--export", "cut.mp4").status == 0
    assert (tmp_path / "cut.mp4").exists()
    assert "destroy an input" in keyobj("summary", folder, "--out", folder / "0.png").err


def test_check_fails_on_damage_that_repair_mends(keyobj, own_library):
    assert keyobj("check", "--library", own_library).status == 0
    with Library(own_library).stores[0].snapshot() as view:
        key = records.data_key(view.videos()[0].serial)
    Library(own_library).stores[0].environment.write(lambda transaction: transaction.put(key, b"garbled"))
    done = keyobj("check", "--library", own_library)
    assert done.status == 1 and "--repair" in done.err
    assert keyobj("check", "--repair", "--library", own_library).status == 0
    assert keyobj("check", "--library", own_library).status == 0


def test_the_summary_replaces_no_file_unasked(keyobj, demo_film, demo_library, tmp_path):
    (tmp_path / "film-summary.jpg").write_text("mine")
    done = json.loads(
        keyobj("summary", demo_film.path, "--library", demo_library, "--count", 4, "--json").out
    )
    assert len(done["key_objects"]) == 4 and Image.open(done["picture"]).width > 500
    assert (tmp_path / "film-summary.jpg").read_text() == "mine"


def test_a_black_video_has_an_empty_summary(keyobj, index, tmp_path):
    index(film := write_film(tmp_path / "black.mp4", [0 * scenery(0)] * 5))
    assert json.loads(keyobj("summary", film, "--json").out)["key_objects"] == []
    assert Library().key_objects_at(film, 0) == []


def test_fit_pca(keyobj, cheap_config, demo_film, tmp_path):
    assert (
        keyobj("fit-pca", demo_film.path, "--out", "own.pca", "--frames", 2, "--config", cheap_config).status
        == 0
    )
    assert Projection.from_bytes((tmp_path / "own.pca").read_bytes()).steps.shape == (1024, 256)


def test_the_demo_touches_nothing_of_the_users(keyobj, tmp_path, monkeypatch):
    monkeypatch.setenv("KEYOBJ_LIBRARY", str(tmp_path / "mine"))
    (tmp_path / "keyobj-demo").mkdir()
    done = keyobj("demo")
    assert done.status == 0 and done.out.count("film.mp4#t=") == 3 and "Rachel Michetti" in done.out
    assert Image.open(tmp_path / "keyobj-demo-2/hits.jpg").width > 1000
    assert not (tmp_path / "mine").exists() and not list((tmp_path / "keyobj-demo").iterdir())
