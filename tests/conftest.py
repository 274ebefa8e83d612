"""Fixtures that the whole suite shares. Each is made once a run: copy `demo_library` before writing to it."""

import shutil

import pytest
from hypothesis import settings

settings.register_profile("keyobj", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("keyobj")


@pytest.fixture(autouse=True)
def away_from_the_users_library(monkeypatch):
    monkeypatch.delenv("KEYOBJ_LIBRARY", raising=False)


@pytest.fixture(scope="session")
def demo_film(tmp_path_factory):
    """Has `path`, `shots` (start, end), `crop`, and `boxes` (shot number -> where the crop's cup is)."""
    from keyobj_search.demo import render_demo

    return render_demo(tmp_path_factory.mktemp("demo").resolve())


@pytest.fixture(scope="session")
def demo_library(demo_film, tmp_path_factory):
    """The folder of a library of `demo_film`, with the default config."""
    from keyobj_search import index

    folder = tmp_path_factory.mktemp("demo_library").resolve() / "library"
    index(demo_film.path, folder, device="cpu")
    return folder


@pytest.fixture
def own_library(demo_library, tmp_path):
    """The folder of a copy of `demo_library`, to write to."""
    return shutil.copytree(demo_library, tmp_path / "library")
