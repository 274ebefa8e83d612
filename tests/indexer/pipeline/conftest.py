import pytest

from indexer.pipeline import index_videos
from tests.summaries import tiny_config


@pytest.fixture
def library(tmp_path):
    return tmp_path.resolve() / "new" / "library"


@pytest.fixture
def films(tmp_path):
    (folder := tmp_path.resolve() / "films").mkdir()
    return folder


@pytest.fixture
def index(library, films):
    """Indexes in this process, unless told otherwise."""

    def index(*paths, into=library, **options):
        options = {"config": tiny_config(), "device": "cpu", "workers": 0} | options
        return index_videos(paths or [films], into, **options)

    return index
