"""What only a whole process shows: its imports and its connections."""

import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from keyobj_search.exports import FORMATS

WATCHER = """
import os, sys

def watch(event, arguments):
    internet = event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple)
    # ONNX Runtime reports from native code, out of this hook's sight, unless it loads with the switch set.
    loading = event == "import" and arguments[0] == "onnxruntime"
    reports = loading and os.getenv("ORT_DISABLE_TELEMETRY") != "1"
    if internet or reports or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        with open(__file__ + ".log", "a") as log:
            print(event, arguments, file=log)
        raise OSError("This test allows no connection.")

sys.addaudithook(watch)
"""
COMMANDS = """
import json, sys
from keyobj_search.cli.main import main

statuses = [main(arguments) for arguments in json.loads(sys.argv[1])]
print(json.dumps([statuses, sorted(sys.modules)]))
"""


@pytest.fixture
def process(tmp_path):
    """Runs commands as on a user's machine. Each Python started logs, and is denied, any connection."""
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    (log := tmp_path / "sitecustomize.py.log").touch()
    plain = {key: value for key, value in os.environ.items() if not re.search("^CI$|TELEMETRY|OFFLINE", key)}

    def run(*commands, **variables):
        arguments = [sys.executable, "-c", COMMANDS, json.dumps(commands, default=str)]
        environment = plain | {"PYTHONPATH": str(tmp_path)} | variables
        done = subprocess.run(
            arguments, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        statuses, modules = json.loads(done.stdout.splitlines()[-1])
        return SimpleNamespace(
            statuses=statuses, modules=set(modules), err=done.stderr, connections=log.read_text()
        )

    return run


def test_help_loads_nothing_heavy(process):
    done = process([], ["query", "--help"])
    assert done.statuses == [0, 0] and "typer" in done.modules
    assert not done.modules & {"numpy", "rich", "av", "cv2", "fastapi"}


def test_a_query_loads_only_what_it_needs(process, demo_film, demo_library):
    done = process(["query", demo_film.crop, "--library", demo_library])
    assert done.statuses == [0] and "onnxruntime" in done.modules
    assert not done.modules & {"torch", "timm", "scipy", "matplotlib", "huggingface_hub", "opentimelineio"}


def test_with_weights_cached_no_command_opens_a_connection(process, demo_film, cheap_config, demo_library):
    exports = [word for suffix in FORMATS for word in ("--export", f"out{suffix}")]
    done = process(
        ["index", demo_film.path, "--config", cheap_config, "--workers", "1"],
        ["query", demo_film.crop, "--all", "--top", "1", "--sheet", "out.jpg", "--save", "cup", *exports],
        ["summary", demo_film.path],
        *([command] for command in ("shots", "info", "objects", "check")),
        ["merge", "keyobj-library", "--library", "merged"],
        ["remove", demo_film.path],
    )
    assert set(done.statuses) == {0} and not done.connections


def test_weights_that_cannot_be_downloaded(process, demo_film, tmp_path):
    empty = {name: str(tmp_path / name) for name in ("KEYOBJ_CACHE", "HF_HOME", "HF_HUB_CACHE")}
    done = process(["index", demo_film.path], **empty, HF_HUB_OFFLINE="1")
    assert done.statuses == [1] and re.fullmatch(r"keyobj: Cannot download the weights .*\n", done.err)
    assert not (tmp_path / "keyobj-library").exists()
