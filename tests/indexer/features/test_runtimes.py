import numpy as np
import pytest
import skimage.data

from indexer.arrays import resize, unit
from indexer.config import Backbone, load_config
from indexer.errors import ModelError
from indexer.features import extractor, networks
from indexer.features.runtimes import OnnxRuntime, TorchRuntime
from indexer.pipeline import crew, step
from keyobj_search import Library, index


@pytest.mark.parametrize("backbone", load_config("default").features.backbones, ids=lambda one: one.model)
def test_the_int8_export_agrees_with_half_precision_torch(backbone):
    onnx = OnnxRuntime(backbone)
    picture = resize(skimage.data.coffee()[100:300, 150:400], (5 * onnx.stride, 4 * onnx.stride))[None]
    cosines = (unit(onnx(picture)) * unit(TorchRuntime(backbone, "cpu")(picture))).sum(-1)
    assert cosines.shape == (1, 4, 5)
    assert cosines.mean() > 0.85


class Cramped:
    """Stands in for a network on a GPU with room for so many pictures."""

    stride = 1

    def __init__(self, room):
        self.room = room

    def half(self):
        return self

    def to(self, device):
        return self

    def __call__(self, pictures):
        if len(pictures) > self.room:
            raise RuntimeError("CUDA out of memory")
        return pictures


def test_a_full_gpu_halves_the_batch_and_at_last_gives_a_clear_error(monkeypatch):
    pictures = np.arange(11 * 12, dtype=np.uint8).reshape(11, 2, 2, 3)
    monkeypatch.setattr(networks, "build", lambda backbone: Cramped(3))
    np.testing.assert_array_equal(TorchRuntime(Backbone("any"), "cpu")(pictures), pictures)
    monkeypatch.setattr(networks, "build", lambda backbone: Cramped(0))
    with pytest.raises(ModelError, match="--device cpu"):
        TorchRuntime(Backbone("any"), "cpu")(pictures)


def test_the_gpu_path_writes_a_library_that_the_cpu_can_query(demo_film, cheap_config, tmp_path, monkeypatch):
    """The threads, batches and half precision of CUDA, with torch's tensors left on the CPU."""

    def on_the_cpu(backbone, device):
        devices.append(device)
        return OnnxRuntime(backbone) if device == "cpu" else TorchRuntime(backbone, "cpu")

    devices = []
    for module in (crew, step):
        monkeypatch.setattr(module, "resolve_device", lambda device: device)
    monkeypatch.setattr(extractor, "load_runtime", on_the_cpu)
    index(demo_film.path, tmp_path / "library", config=cheap_config, device="cuda")
    extractor.load_extractor.cache_clear()
    hits = Library(tmp_path / "library").query(demo_film.crop, all=True).hits
    assert devices == ["cuda", "cpu"]
    assert {int(hit.start) // 2 for hit in hits[:2]} <= set(demo_film.boxes)
