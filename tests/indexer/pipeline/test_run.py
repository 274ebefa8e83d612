import os
import shutil

import pytest
from msgspec.structs import replace

from indexer.errors import ConfigError, InputError, LibraryError, VideoError
from indexer.features.projection import named_projection
from indexer.library import store
from indexer.library.store import open_store
from indexer.pipeline import planning, step
from tests.summaries import content, tiny_config, tiny_film


def videos(library):
    with open_store(library).snapshot() as view:
        return view.videos()


def test_indexing_again_reads_nothing_and_adding_redoes_nothing(index, films, library, monkeypatch):
    first, seen = tiny_film(films / "a.mp4", 1, shots=4), []
    assert index(progress=seen.append).added == [first]
    assert (seen[0].done_s, seen[-1].done_s, seen[-1].total_s) == (0, 40, 40)
    with monkeypatch.context() as patch:
        patch.setattr(planning, "content_id", None)
        assert index(config=None).unchanged == [first]
    second = tiny_film(films / "below" / "a.mp4", 2)
    report = index()
    assert (report.added, report.unchanged, report.indexed_s) == ([second], [first], 20)


def test_videos_are_known_by_content(index, films, library, tmp_path):
    a, b = tiny_film(films / "a.mp4", 1), tiny_film(films / "b.mp4", 2)
    copy = shutil.copy(a, films / "copy.mp4")
    report = index()
    assert (report.added, report.relinked) == ([a, b], [copy])
    before, (id_a, id_b) = content(library), (video.id for video in videos(library))

    a.unlink()
    assert {video.id: video.path for video in videos(library)} == {id_a: copy, id_b: b}
    b.rename(a), copy.rename(b)  # Each now has a name that the other had.
    report = index()
    assert (report.relinked, report.indexed_s) == ([a, b], 0)
    assert {video.id: video.path for video in videos(library)} == {id_a: b, id_b: a}

    os.utime(a, (1, 1))
    assert index().unchanged == [a, b]
    assert content(library) == before

    moved = a.rename(films / "z.mp4")  # And new footage takes its name.
    tiny_film(a, 3), tiny_film(b, 4)
    report = index()
    assert (report.added, report.relinked) == ([a, b], [moved])
    assert id_a not in content(library) and len(content(library)) == 3


def test_an_unplugged_drive_removes_nothing(index, films, library, tmp_path):
    tiny_film(films / "drive" / "a.mp4", 1)
    index()
    (films / "drive").rename(tmp_path / "away")
    tiny_film(films / "z.mp4", 2)
    index()
    assert [video.offline for video in videos(library)] == [True, False]
    (tmp_path / "away").rename(films / "drive")
    assert [video.offline for video in videos(library)] == [False, False]


def test_a_bad_file_among_others_is_reported_and_skipped(index, films, monkeypatch):
    (films / "a.mp4").write_text("not a video")
    good, odd = tiny_film(films / "b.mp4", 1), tiny_film(films / "c.mp4", 2, shots=4)
    (films / "d.mp4").touch()
    summarise = step.summarise
    monkeypatch.setattr(step, "summarise", lambda *given: 1 / 0 if given[1][0] else summarise(*given))
    report = index(films, films / "missing.mp4")
    assert report.added == [good]
    assert sorted(path.stem for path in report.failed) == ["a", "c", "d", "missing"]
    assert all(str(path) in line and "\n" not in line for path, line in report.failed.items())
    assert "ZeroDivisionError" in report.failed[odd]


def test_a_failed_first_run_leaves_no_library(index, films, library):
    (films / "a.mp4").write_text("not a video")
    for path in (films / "a.mp4", films / "missing.mp4"):
        with pytest.raises(VideoError, match=path.name):
            index(path)
    config = tiny_config()
    with pytest.raises(ConfigError):
        index(
            tiny_film(films / "b.mp4", 1),
            config=replace(config, features=replace(config.features, projection="none")),
        )
    with pytest.raises(LibraryError, match="is a file"):
        index(into=films / "a.mp4")
    with pytest.raises(InputError, match="one video"):
        index(shot_list=films / "shots.csv")
    with pytest.raises(KeyboardInterrupt):
        index(progress=interrupt_at(0))
    assert not library.parent.exists()


def interrupt_at(done_s):
    def progress(state):
        if state.done_s >= done_s:
            raise KeyboardInterrupt

    return progress


def test_an_interrupted_video_resumes_even_under_another_name(index, films, library, tmp_path):
    film = tiny_film(films / "a.mp4", 1, shots=6)
    index(into=tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        index(progress=interrupt_at(20))
    with open_store(library).snapshot() as view:
        assert (view.videos(), view.pending()) == ([], [film])
    film.rename(films / "b.mp4")
    assert index().indexed_s == 40
    assert content(library) == content(tmp_path / "unbroken")


def test_a_file_that_changes_while_it_is_indexed_is_not_published(index, films, library):
    film = tiny_film(films / "a.mp4", 1, shots=6)
    with pytest.raises(VideoError, match="changed or went away"):
        index(progress=lambda state: state.done_s and os.utime(film, (1, 1)))
    assert content(library) == {}
    tiny_film(film, 2)
    assert index().added == [film]
    with open_store(library).snapshot() as view:
        assert view.pending() == []


def test_a_video_keeps_its_shot_list(index, films, library):
    film, shots = tiny_film(films / "a.mp4", 1), films / "shots.csv"
    index()
    shots.write_text("start\n0\n4\n15\n")
    assert index(shot_list=shots).added == index().unchanged == [film]
    shots.unlink()
    assert index().unchanged == [film]
    with open_store(library).snapshot() as view:
        (video,) = view.videos()
        assert view.outline(video.id).bounds_s["shot"].tolist() == [0, 4, 15, 20]


def test_another_config_projection_or_weights_is_refused(index, films, library, monkeypatch):
    config, file = tiny_config(), films / "own.pca"
    projection = named_projection(config.features)
    file.write_bytes(projection.to_bytes())
    config = replace(config, features=replace(config.features, projection=str(file)))
    index(tiny_film(films / "a.mp4", 1), config=config)
    before = content(library)
    tiny_film(films / "b.mp4", 2)
    with pytest.raises(LibraryError, match=r"selection\.ratio"):
        index(config=replace(config, selection=replace(config.selection, ratio=0.5)))
    projection.mean[0] += 1
    file.write_bytes(projection.to_bytes())
    with pytest.raises(LibraryError, match="differ in projection"):
        index(config=config)
    monkeypatch.setattr(store, "weights_digests", lambda config: ("other",))
    with pytest.raises(LibraryError, match="weights of resnet50"):
        index(config=None)
    assert content(library) == before
