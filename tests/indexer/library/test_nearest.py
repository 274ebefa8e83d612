import os
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.arrays import unit
from indexer.features.projection import unpack_vectors
from indexer.library import segments, upkeep
from indexer.library.catalogue import key_objects
from indexer.library.store import open_store
from tests.summaries import add, summary, writing

NAMES = [f"film{n}" for n in range(14)]


@pytest.fixture
def store(folder, small_segments):
    with writing(folder) as writer:
        for name in NAMES:
            add(writer, name)
        add(writer, "black", key_objects=0)
        add(writer, "tail", stretches=1)
    return writer.store


def everything():
    """(video, keyframe, time, vector) for every key object, from the summaries and not from the library."""
    for name, stretch in [*((name, n) for name in NAMES for n in range(3)), ("tail", 0)]:
        made = summary(name, stretch)
        for keyframe, vector in zip(made.key_objects["keyframe"], made.vectors, strict=True):
            yield name, stretch * 5 + keyframe, made.times_s[keyframe], unpack_vectors(vector)


def queries(rows):
    """Two vectors, each like ten of the rows."""
    chosen = np.random.default_rng(0).choice(len(rows), (2, 10), replace=False)
    return unit(np.array([[rows[n][3] for n in some] for some in chosen]).sum(1))


def assert_exact(view, rows, within=None, count=12):
    vectors = queries(rows)
    best = sorted(rows, key=lambda row: -(vectors @ row[3]).max())[:count]
    matches = view.nearest(vectors, count, within)
    assert list(zip(matches.videos, matches.keyframes, strict=True)) == [row[:2] for row in best]
    np.testing.assert_allclose(matches.scores, [(vectors @ row[3]).max() for row in best], atol=1e-5)


def test_segments_and_tail_together_give_the_exact_answer(store):
    with store.snapshot() as view:
        assert 1 < len(view.catalogue.segments) < len(NAMES) / 2
        assert [video.id for video in view.catalogue.tail] == ["black", "tail"]
        assert_exact(view, list(everything()))
        assert len(view.nearest(queries(list(everything())), 10_000).videos) == 4300
    assert {file.stem for file in store.folder.glob("*.faiss")} == set(view.catalogue.segments)


@pytest.mark.parametrize("span", [(0, np.inf), (3, 27), (11, 13.5), (9, 21), (10, 20), (23, 99)])
@pytest.mark.parametrize("names", [["film3"], [*NAMES[1::2], "tail", "black", "unknown"]])
def test_a_filter_is_exact(store, names, span):
    rows = [row for row in everything() if row[0] in names and span[0] <= row[2] < span[1]]
    with store.snapshot() as view:
        assert_exact(view, rows, dict.fromkeys(names, span))
        assert len(view.nearest(queries(rows), 9999, dict.fromkeys(names, span)).videos) == len(rows)
        assert view.nearest(queries(rows), 5, {"film3": (40, 50)}).videos == []


def test_a_removed_video_leaves_no_trace_and_other_segments_are_not_rewritten(store):
    before = set(store.folder.glob("*.faiss"))
    with store.snapshot() as view:
        assert_exact(view, list(everything()))
    upkeep.remove(store.folder, "film1")
    assert len(before - set(store.folder.glob("*.faiss"))) == 1
    with store.snapshot() as view:
        assert_exact(view, [row for row in everything() if row[0] != "film1"])
        assert "film1" not in view.nearest(unpack_vectors(summary("film1", 0).vectors[:4]), 40).videos


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file, other: file.unlink(),
        lambda file, other: file.write_bytes(b""),
        lambda file, other: os.truncate(file, file.stat().st_size // 2),
        lambda file, other: file.write_bytes(file.read_bytes()[:-99] + b"?" * 9 + file.read_bytes()[-90:]),
        lambda file, other: file.write_bytes(other.read_bytes()),
    ],
)
def test_a_spoilt_faiss_file_heals_by_itself(store, spoil):
    store.environment.close()
    file, other, *_ = store.folder.glob("*.faiss")
    whole = file.read_bytes()
    spoil(file, other)
    with open_store(store.folder).snapshot() as view:
        assert_exact(view, list(everything()))
    assert file.read_bytes() == whole


@given(st.lists(st.integers(0, 400_000), max_size=150))
def test_regrouping_keeps_every_video_in_few_bounded_segments(sizes):
    groups, tail, written = [], [], 0
    for number, size in enumerate(sizes):
        tail.append(SimpleNamespace(number=number, key_objects=size))
        before, groups = groups, segments.regroup(groups, tail)
        written += sum(key_objects(group) for group in groups if group not in before)
        tail = [video for video in tail if not any(video in group for group in groups)]
    assert sorted(video.number for group in [*groups, tail] for video in group) == list(range(len(sizes)))
    assert key_objects(tail) < segments.TAIL_LIMIT
    assert all(key_objects(group) <= segments.SEGMENT_LIMIT for group in groups)
    assert len(groups) <= 12 + 2 * sum(sizes) / segments.SEGMENT_LIMIT
    assert written <= 5 * sum(sizes)
