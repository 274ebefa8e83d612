import os
import shutil
import subprocess
import sys
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from msgspec.structs import replace

from indexer.config import load_config
from indexer.errors import InputError, LibraryError
from indexer.library import environment, records
from indexer.library.store import DATA_FILE, open_store
from tests.summaries import PROJECTION, add, content, summary, writing


def in_another_process(folder, code):
    preamble = "import sys, pathlib; from tests.summaries import *; folder = pathlib.Path(sys.argv[1])\n"
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run(
        [sys.executable, "-c", preamble + code, folder], env=paths, capture_output=True, text=True
    )


def test_what_is_stored_is_read_back(folder):
    with writing(folder) as writer:
        add(writer, "a", only=[2, 0, 1])
    store, made = open_store(folder), summary("a", 1)
    assert store.config == load_config("default")
    assert store.projection.to_bytes() == PROJECTION.to_bytes()
    with store.snapshot() as view:
        np.testing.assert_equal(asdict(view.stretch("a", 1)), asdict(made))
        keyframe, (found, vectors) = view.keyframe("a", 7), view.key_objects("a", range(7, 8))
        assert view.outline("a").bounds_s["shot"].tolist() == [0, 5, 15, 25, 30]
        assert (view.video("a").keyframes, view.video("a").key_objects) == (15, 300)
        assert view.find("a") == view.find(folder / ".." / "a.mp4") == view.video("a")
        assert view.find("b") is None
        assert len(view.key_objects("a", range(15, 20))[0]) == len(view.key_objects("a", range(0))[0]) == 0
    assert (keyframe.time_s, keyframe.thumbnail) == (15, made.thumbnails[2])
    np.testing.assert_array_equal(keyframe.codes, made.codes[2])
    np.testing.assert_array_equal(vectors, made.vectors[made.key_objects["keyframe"] == 2])
    assert set(found["keyframe"]) == {7}


def test_a_snapshot_sees_whole_videos_and_stays_as_it_was(folder):
    with writing(folder) as writer:
        add(writer, "a")
        add(writer, "b", only=[0, 2])
        with writer.store.snapshot() as view:
            add(writer, "b", only=[1])
            writer.remove(["a"])
            assert [video.id for video in view.videos()] == ["a"]
            assert view.pending() == [folder.parent / "b.mp4"]
            assert set(view.nearest(np.ones((1, 256)) / 16, 1000).videos) == {"a"}
    assert list(content(folder)) == ["b"]


def test_a_second_writer_is_refused_but_may_read_and_save_objects(folder):
    with writing(folder) as writer:
        add(writer, "a")
        other = in_another_process(
            folder,
            "print(*content(folder)); open_store(folder).put_named('cup', b'1')\nwith writing(folder): pass",
        )
        assert other.stdout == "a\n" and "Another keyobj is writing" in other.stderr
        assert writer.store.get_named("cup") == b"1"


def test_the_map_grows_here_and_when_another_process_outgrows_it(folder, monkeypatch):
    monkeypatch.setattr(environment, "HEADROOM_BYTES", 1 << 18)
    with writing(folder) as writer:
        add(writer, "a", stretches=20)
    other = in_another_process(folder, "with writing(folder) as writer: add(writer, 'b', stretches=40)")
    assert other.returncode == 0, other.stderr
    with writer.store.snapshot() as view:
        assert view.keyframe("b", 199).thumbnail == summary("b", 39).thumbnails[4]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on a process's file size")
def test_a_full_disk_loses_nothing_and_the_video_resumes(folder, tmp_path):
    with writing(folder) as writer, writing(tmp_path / "unbroken") as unbroken:
        add(writer, "a")
        add(unbroken, "a")
        add(unbroken, "b", stretches=30)
    limit = (folder / DATA_FILE).stat().st_size + 500_000
    other = in_another_process(
        folder,
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))\n"
        "with writing(folder) as writer: add(writer, 'b', stretches=30)",
    )
    assert "LibraryError: Cannot write to the library" in other.stderr and "has room" in other.stderr
    assert list(content(folder)) == ["a"]
    with writing(folder) as writer:
        assert 0 < len(writer.staged["b"]) < 30
        add(writer, "b", stretches=30, only=set(range(30)) - writer.staged["b"])
    assert content(folder) == content(tmp_path / "unbroken")


def test_a_library_can_be_copied_moved_and_read_only(folder, tmp_path, monkeypatch):
    with writing(folder) as writer:
        add(writer, "a")
    before = content(folder)
    writer.store.environment.close()
    copy = shutil.copytree(folder, tmp_path / "cöpy #1 映画")
    assert content(folder.rename(tmp_path / "moved")) == content(copy) == before

    (shelf := tmp_path / "shelf").mkdir()
    shutil.copy(copy / DATA_FILE, shelf)
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions would not stop root.
    assert content(shelf) == before
    assert [file.name for file in shelf.iterdir()] == [DATA_FILE]
    with pytest.raises(LibraryError, match="Cannot write"):
        open_store(shelf).put_named("cup", b"")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda file: file.unlink(), "no library"),
        (lambda file: file.write_bytes(b""), "is empty"),
        (lambda file: file.write_bytes(b"words" * 9000), "damaged"),
        (lambda file: os.truncate(file, 60_000), "cut short"),
    ],
)
def test_a_spoilt_file_is_refused_with_the_reason(folder, spoil, reason):
    with writing(folder) as writer:
        add(writer, "a", stretches=6)
    writer.store.environment.close()
    spoil(folder / DATA_FILE)
    with pytest.raises(LibraryError, match=reason):
        open_store(folder)


def test_a_newer_format_is_refused(folder):
    with writing(folder) as writer:
        add(writer, "a")
    writer.store.environment.write(lambda transaction: transaction.put(records.FORMAT, b"99"))
    writer.store.environment.close()
    with pytest.raises(LibraryError, match=r"format 99.*Upgrade"):
        open_store(folder)


@pytest.mark.parametrize(("kind", "options"), [("nfs4", "rw"), ("fuse.sshfs", "rw"), ("NTFS", "rw,remote")])
def test_a_network_drive_is_refused(folder, monkeypatch, kind, options):
    mounts = [(folder.anchor, "ext4", "rw"), (str(folder), "autofs", "rw"), (str(folder), kind, options)]
    table = [SimpleNamespace(mountpoint=at, fstype=kind, opts=opts) for at, kind, opts in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    with pytest.raises(LibraryError, match="network drive"), writing(folder / "inner"):
        pass
    assert not folder.exists()
    with writing(folder.with_name("library2")) as writer:
        add(writer, "a")


def test_only_search_settings_that_depart_from_the_default_are_kept():
    usual = load_config("default")
    own = replace(usual, search=replace(usual.search, shortlist=7))
    identity = records.unpack(records.pack(records.Identity.of(own, (), b"")), records.Identity)
    assert identity.settings["search"] == {"shortlist": 7}
    assert identity.config == own


def test_named_values(folder):
    with writing(folder) as writer:
        writer.store.put_named("tasse à café/1", b"x")
    store = open_store(folder)
    assert (store.names(), store.get_named("tasse à café/1")) == (["tasse à café/1"], b"x")
    assert [store.delete_named("tasse à café/1") for _ in range(2)] == [True, False]
    assert store.get_named("x" * 600) is None
    with pytest.raises(InputError, match="longer"):
        store.put_named("x" * 600, b"")


def test_a_library_opens_again_while_an_old_view_is_still_about(folder):
    with writing(folder) as writer:
        add(writer, "a")
    del writer
    with open_store(folder).snapshot() as view:
        pass
    assert list(content(folder)) == [video.id for video in view.videos()] == ["a"]
