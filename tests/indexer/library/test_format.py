"""Every release opens the libraries in tests/fixtures. A failure here means that users' would break too."""

import shutil
from pathlib import Path

import pytest

from indexer.arrays import resize
from indexer.library.records import FORMAT_VERSION
from indexer.pipeline import index_videos
from indexer.summarise import read_thumbnail
from keyobj_search import Library
from tests.films import scenery
from tests.summaries import tiny_film

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def library(request, tmp_path):
    return Library(shutil.copytree(FIXTURES / f"format-{request.param}", tmp_path / "library"))


def test_it_opens_whole(library):
    assert library.check().problems == []
    sealed, tail = library.videos()
    assert [(video.path.name, video.offline) for video in (sealed, tail)] == [
        ("sealed.mp4", True),
        ("tail.mp4", True),
    ]
    assert [path.name for path in library.pending()] == ["unfinished.mp4"]
    assert [(shot.start, shot.end) for shot in library.shots(sealed.id)] == [
        (start, start + 10) for start in (0, 10, 20, 30)
    ]
    with library.stores[0].snapshot() as view:
        assert (list(view.catalogue.segments.values()), view.catalogue.tail) == ([[sealed]], [tail])
        picture = read_thumbnail(view.keyframe(sealed.id, sealed.keyframes - 1).thumbnail)
    assert abs(resize(picture, (160, 96)) - scenery(103).astype(int)).mean() < 10


def test_it_answers_queries(library):
    for exemplar, place in (("third shot", ("sealed.mp4", 20)), (scenery(200), ("tail.mp4", 0))):
        best = library.query(exemplar, all=True).hits[0]
        assert (Path(best.video).name, best.start) == place


def test_it_takes_another_video(library, tmp_path):
    index_videos([tiny_film(tmp_path / "new.mp4", 4, shots=1)], library.folders[0], device="cpu", workers=0)
    assert len(library.videos()) == 3 and library.check().problems == []
