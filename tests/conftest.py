"""Fixtures that the whole suite shares. Each is made once a run: copy `demo_library` before writing to it."""

import shutil
from types import SimpleNamespace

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


@pytest.fixture(scope="session")
def cheap_config(tmp_path_factory):
    """A config file whose keyframes cost little, for tests that do not judge what is found."""
    path = tmp_path_factory.mktemp("config") / "cheap.toml"
    path.write_text(
        'extends = "fast"\n[features]\ngrid_patches = 64\n'
        'backbones = [{ model = "resnet50.a1_in1k", patches = 64, stage = 3 }]\n'
    )
    return path


@pytest.fixture
def keyobj(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process and in `tmp_path`. Returns `status`, `out` and `err`."""
    from keyobj_search.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
