import socket

import psutil
import pytest

from indexer.errors import InputError
from tests.summaries import content, tiny_film


@pytest.fixture
def ray(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps Ray on loopback, on any system.
    return pytest.importorskip("ray")


@pytest.fixture
def cluster(ray, monkeypatch):
    """Two nodes of one core each."""
    from ray.cluster_utils import Cluster

    assert ray.util.get_node_ip_address() == "127.0.0.1"
    # Even with statistics and the dashboard off, this server would ask cloud metadata services where it is.
    monkeypatch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
    node = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"no_monitor": True})
    try:
        cluster.add_node(**node)
        yield cluster
    finally:
        cluster.shutdown()


def test_a_cluster_gives_the_same_library_even_if_a_worker_is_killed(
    cluster, index, films, library, tmp_path
):
    tiny_film(films / "long.mp4", 1, shots=20), tiny_film(films / "short.mp4", 2)
    (films / "bad.mp4").write_text("not a video")
    killed = []

    def kill_a_busy_worker(state):
        for process in psutil.Process().children(recursive=True) if state.done_s else []:
            if (
                not killed
                and process.status() != psutil.STATUS_ZOMBIE
                and "Step.run" in str(process.cmdline())
            ):
                killed.append(process)
                process.kill()

    report = index(ray=cluster.address, workers=None, progress=kill_a_busy_worker)
    assert killed and list(report.failed) == [films / "bad.mp4"]
    index(into=tmp_path / "one machine")
    assert content(library) == content(tmp_path / "one machine")


def test_no_cluster_is_a_clear_error(ray, index, films, library):
    tiny_film(films / "a.mp4", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Ray cluster answers"):
            index(ray=f"127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(InputError, match="starts none"):
        index(ray="local")
    assert not library.exists()
