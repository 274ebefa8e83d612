import pytest

from tests.evaluation.stand_in import CHEAP


@pytest.fixture
def cheap_paper(tmp_path, monkeypatch):
    """The path of a config that is `paper` at a small size."""
    monkeypatch.setattr("indexer.pipeline.run.FITTING_FRAMES", 6)
    monkeypatch.setattr("keyobj_search.evaluation.run.FITTING_FRAMES", 6)
    monkeypatch.setattr("keyobj_search.evaluation.protocol.TUNING_STEPS", 2)
    path = tmp_path / "cheap.toml"
    path.write_text(CHEAP)
    return str(path)


@pytest.fixture
def evaluate(capsys):
    """Runs `keyobj evaluate`, and returns its status, output and messages."""
    from keyobj_search.cli.main import main

    def run(*arguments):
        return main(["evaluate", *map(str, arguments)]), *capsys.readouterr()

    return run
