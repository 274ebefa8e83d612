import os

import pytest

from indexer.errors import InputError, LibraryError
from indexer.library import records, upkeep
from indexer.library.store import DATA_FILE, open_store
from tests.summaries import add, content, writing


def overwrite(store, key):
    store.environment.write(lambda transaction: transaction.put(key, transaction.get(key)[::-1]))


@pytest.mark.skipif(os.name == "nt", reason="There the file is as large as its map")
def test_removing_frees_space_for_the_next_video(folder):
    with writing(folder) as writer:
        add(writer, "kept")
        add(writer, "0", stretches=40)
    size = (folder / DATA_FILE).stat().st_size
    for n in range(4):
        assert upkeep.remove(folder, folder.parent / f"{n}.mp4") == [folder.parent / f"{n}.mp4"]
        with writing(folder) as writer:
            add(writer, str(n + 1), stretches=40)
    assert set(content(folder)) == {"kept", "4"}
    assert (folder / DATA_FILE).stat().st_size < 1.25 * size


def test_removing_takes_begun_videos_too_and_is_all_or_nothing(folder):
    with writing(folder) as writer:
        add(writer, "a")
        add(writer, "b", only=[0])
    with pytest.raises(InputError, match="not in the library"):
        upkeep.remove(folder, "a", "typo")
    assert list(content(folder)) == ["a"]
    upkeep.remove(folder, "a", folder.parent / "b.mp4")
    with open_store(folder).environment.read() as transaction:
        assert {bytes(key) for key, _ in transaction.cursor()} == {
            *(records.FORMAT, records.IDENTITY, records.PROJECTION, records.STATE)
        }


def test_check_finds_damage_and_repair_mends_what_is_derived(folder, small_segments):
    with writing(folder) as writer:
        add(writer, "a")
        add(writer, "b")
    assert (upkeep.check(folder).videos, upkeep.check(folder).problems) == (2, [])
    os.truncate(next(folder.glob("*.faiss")), 100)
    overwrite(writer.store, records.data_key(writer.videos["a"].serial))
    assert ["--repair" in line for line in upkeep.check(folder).problems] == [True, True]
    report = upkeep.check(folder, repair=True)
    assert (len(report.repaired), report.problems, upkeep.check(folder).problems) == (2, [], [])

    overwrite(writer.store, records.frames_key(writer.videos["b"].serial, 1) + bytes(3))
    (problem,) = upkeep.check(folder, repair=True).problems
    assert "b.mp4 is damaged" in problem
    upkeep.remove(folder, "b")
    assert upkeep.check(folder).problems == []


def test_merging_equals_indexing_into_one_library(folder, tmp_path, small_segments):
    for name, videos in {"one": "ab", "two": "bc", "all": "abc"}.items():
        with writing(tmp_path / name) as writer:
            writer.store.put_named(name, b"x")
            writer.store.put_named("cup", name.encode())
            for video in videos:
                add(writer, video)
    with writing(folder) as writer:
        add(writer, "c", only=[1])  # As an interrupted merge leaves it.
    report = upkeep.merge([tmp_path / "one", tmp_path / "two"], folder)
    assert [[path.stem for path in paths] for paths in (report.added, report.unchanged)] == [[*"abc"], ["b"]]
    assert content(folder) == content(tmp_path / "all")
    assert (writer.store.names(), writer.store.get_named("cup")) == (["cup", "one", "two"], b"one")
    assert len(report.skipped) == 1 and upkeep.check(folder).problems == []


def test_merging_replaces_nothing(folder, tmp_path):
    for place, name in ((folder, "ours"), (tmp_path / "other", "theirs")):
        with writing(place) as writer:
            add(writer, name, path=tmp_path / "card" / "C0001.mp4")
    assert "another video at this path" in upkeep.merge([tmp_path / "other", folder], folder).skipped[0]
    assert list(content(folder)) == ["ours"]


@pytest.mark.parametrize(
    ("unlike", "reason"), [({"config": "fast"}, "features.backbones"), ({"weights": ("v",)}, "weights")]
)
def test_unlike_libraries_are_not_merged(folder, tmp_path, unlike, reason):
    with writing(tmp_path / "one") as one, writing(tmp_path / "two", **unlike) as two:
        add(one, "a")
        add(two, "b")
    with pytest.raises(LibraryError, match=reason):
        upkeep.merge([tmp_path / "one", tmp_path / "two"], folder)
    assert not folder.exists()
