"""Runs a backbone: ONNX Runtime on the CPU, torch on a GPU."""

import ctypes
import os
import platform
import tempfile
from pathlib import Path
from typing import Literal, Protocol

import msgspec
import numpy as np
import platformdirs
import xxhash
from numpy._core._multiarray_umath import __cpu_features__

from indexer.arrays import Array
from indexer.config import Backbone
from indexer.errors import ModelError
from indexer.video.identity import digest_file

Device = Literal["auto", "cpu", "cuda", "mps"]

EXPORT_VERSION = 1
GPU_BATCH_PIXELS = 8_000_000
SEVEN_BITS = bool(__cpu_features__.get("SSE2") and not __cpu_features__.get("AVX512VNNI"))
"""Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which full-range weights overflow."""


class Runtime(Protocol):
    stride: int

    def __call__(self, pictures: Array) -> Array:
        """uint8 (n, h * stride, w * stride, 3) -> float32 (n, h, w, channels)."""


class Export(msgspec.Struct, frozen=True):
    """What is known of an exported backbone without loading it."""

    stride: int
    weights_digest: str


def cache_folder() -> Path:
    return Path(os.environ.get("KEYOBJ_CACHE") or platformdirs.user_cache_dir("keyobj"))


def _model_file(backbone: Backbone) -> Path:
    own = Path(backbone.weights)
    stamp = own.stat().st_mtime_ns if own.is_file() else 0
    recipe = EXPORT_VERSION, backbone.model, backbone.stage, backbone.weights, stamp, SEVEN_BITS
    return cache_folder() / f"{xxhash.xxh3_64_hexdigest(repr(recipe).encode())}.onnx"


def is_exported(backbone: Backbone) -> bool:
    return _model_file(backbone).exists() and _model_file(backbone).with_suffix(".json").exists()


def exported(backbone: Backbone) -> tuple[Path, Export]:
    """The backbone's ONNX file, made on first use. Only making it imports torch."""
    model = _model_file(backbone)
    facts = model.with_suffix(".json")
    if not is_exported(backbone):
        from indexer.features import export, networks

        network = networks.build(backbone)
        model.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=model.parent) as scratch:
            export.export(network, Path(scratch, model.name), SEVEN_BITS)
            found = Export(network.stride, digest_file(networks.weights_file(backbone)))
            Path(scratch, facts.name).write_bytes(msgspec.json.encode(found))
            for target in (model, facts):
                Path(scratch, target.name).replace(target)
    return model, msgspec.json.decode(facts.read_bytes(), type=Export)


class OnnxRuntime:
    """One thread a call: callers get more from running pictures side by side."""

    def __init__(self, backbone: Backbone) -> None:
        import onnxruntime

        model, facts = exported(backbone)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # It keeps a plan for every input size that it meets.
        self.stride = facts.stride
        self._session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])

    def __call__(self, pictures: Array) -> Array:
        return np.concatenate([self._session.run(None, {"pictures": one[None]})[0] for one in pictures])


class TorchRuntime:
    """Batched and in half precision. When memory runs out, it halves the batch and goes on."""

    def __init__(self, backbone: Backbone, device: str) -> None:
        from indexer.features import networks

        self._network = networks.build(backbone).half().to(device)
        self._device = device
        self._batch_pixels = GPU_BATCH_PIXELS
        self.stride = self._network.stride

    def __call__(self, pictures: Array) -> Array:
        import torch

        pixels = pictures.shape[1] * pictures.shape[2]
        done: list[Array] = []
        while (start := sum(map(len, done))) < len(pictures):
            batch = pictures[start : start + max(1, self._batch_pixels // pixels)]
            try:
                done.append(self._network(torch.tensor(batch, device=self._device)).float().cpu().numpy())
            except RuntimeError as error:  # MPS has no class of its own for this.
                if "out of memory" not in str(error):
                    raise
                if len(batch) == 1:
                    raise ModelError("The GPU is out of memory. Free some, or use --device cpu.") from error
                self._batch_pixels = len(batch) // 2 * pixels
        return np.concatenate(done)


def resolve_device(device: Device) -> Device:
    """Turn `auto` into a device. Importing torch takes seconds, so a driver is looked for first."""
    apple = platform.system() == "Darwin" and platform.machine() == "arm64"
    if device == "cpu" or (device == "auto" and not apple and not _has_cuda_driver()):
        return "cpu"
    import torch

    available: dict[Device, bool] = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
    }
    present = [name for name, there in available.items() if there]
    if device == "auto":
        return present[0] if present else "cpu"
    if device not in present:
        raise ModelError(f"torch finds no {device} device. Use --device cpu.")
    return device


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


def load_runtime(backbone: Backbone, device: Device) -> Runtime:
    return OnnxRuntime(backbone) if device == "cpu" else TorchRuntime(backbone, device)
