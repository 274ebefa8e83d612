import os
import subprocess
import sys

import psutil
import pytest
from msgspec.structs import replace

from benchmarks.soak import soak
from indexer.errors import ModelError
from indexer.pipeline import processes
from tests.summaries import content, tiny_config, tiny_film


def test_processes_give_what_one_thread_gives_even_if_they_are_killed(index, films, library, tmp_path):
    tiny_film(films / "a.mp4", 1, shots=10), tiny_film(films / "b.mp4", 2)
    others, killed = set(psutil.Process().children()), []

    def kill_workers_once(state):
        if state.done_s and not killed:
            killed.extend(set(psutil.Process().children()) - others)
            for worker in killed:
                worker.kill()

    assert index(workers=2, progress=kill_workers_once).failed == {}
    assert len(killed) == 2 and set(psutil.Process().children()) <= others
    index(into=tmp_path / "one thread")
    assert content(library) == content(tmp_path / "one thread")


def test_a_file_that_kills_every_worker_fails_alone(index, films, monkeypatch):
    deadly, good = tiny_film(films / "a.mp4", 1), tiny_film(films / "b.mp4", 2)
    run = processes.ProcessWorker.run

    def dying(self, setup, task):
        if task.path == deadly:
            self._child.kill()
        return run(self, setup, task)

    monkeypatch.setattr(processes.ProcessWorker, "run", dying)
    report = index(workers=1)
    assert report.added == [good] and "3 workers died" in report.failed[deadly]


def test_a_script_needs_no_main_guard(films, library, tmp_path):
    tiny_film(films / "a.mp4", 1)
    (script := tmp_path / "script.py").write_text(
        "import sys\nfrom indexer.pipeline import index_videos\nfrom tests.summaries import tiny_config\n"
        "print(len(index_videos(sys.argv[1:2], sys.argv[2], tiny_config(), 'cpu', workers=1).added))\n"
        "print('torch' in sys.modules)"
    )
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, script, films, library], env=paths, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["1", "False"], "")


def test_weights_that_cannot_be_had_leave_no_library(index, films, library):
    config = tiny_config()
    backbone = replace(config.features.backbones[0], weights=str(films / "absent.safetensors"))
    with pytest.raises(ModelError):
        index(
            tiny_film(films / "a.mp4", 1),
            config=replace(config, features=replace(config.features, backbones=(backbone,))),
        )
    assert not library.exists()


def test_a_few_kills(tmp_path):
    struck, rounds = soak(tmp_path.resolve(), kills=4, seed=1, shots=(8, 2, 4))
    assert struck.total() == 4 and rounds >= 1


def test_what_needs_torch_can_run_in_another_process():
    assert processes.apart(os.getppid) != os.getppid()
    assert processes.apart(print, "noise on the child's output") is None
