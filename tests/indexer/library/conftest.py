import pytest

from indexer.library import nearest, segments


@pytest.fixture
def folder(tmp_path):
    return tmp_path.resolve() / "library"


@pytest.fixture
def small_segments(monkeypatch):
    """A video of 300 key objects then fills a segment, and searches go through the compressed codes."""
    monkeypatch.setattr(segments, "TAIL_LIMIT", 250)
    monkeypatch.setattr(segments, "SEGMENT_LIMIT", 3000)
    monkeypatch.setattr(nearest, "LEAST_CANDIDATES", 200)
