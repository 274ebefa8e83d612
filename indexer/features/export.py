"""Turns a backbone into an int8 ONNX model. This runs once per machine."""

import logging
import warnings
from pathlib import Path

import numpy as np
import skimage.data
import torch
from onnxruntime import quantization

from indexer.arrays import Array, resize
from indexer.features.networks import Network

CALIBRATION_PHOTOS = ("astronaut", "chelsea", "coffee", "rocket", "hubble_deep_field", "immunohistochemistry")


class Photos(quantization.CalibrationDataReader):
    """Photographs that scikit-image ships, from which the range of each activation is measured."""

    def __init__(self, side_px: int) -> None:
        self._photos = (
            resize(getattr(skimage.data, name)(), (side_px, side_px)) for name in CALIBRATION_PHOTOS
        )

    def get_next(self) -> dict[str, Array] | None:
        photo = next(self._photos, None)
        return None if photo is None else {"pictures": photo[None]}


def export(network: Network, target: Path, seven_bits: bool) -> None:
    """Write the model to `target`, using its folder for scratch files."""
    side_px = network.stride * max(1, 224 // network.stride)
    full = target.with_suffix(".float.onnx")
    options = {"per_channel": True, "reduce_range": seven_bits, "weight_type": quantization.QuantType.QInt8}
    logging.disable(logging.WARNING)  # The quantiser gives advice through the root logger.
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                (torch.from_numpy(np.zeros((1, side_px, side_px, 3), np.uint8)),),
                str(full),
                input_names=["pictures"],
                dynamic_axes={"pictures": {0: "n", 1: "height", 2: "width"}},
                opset_version=20,
                dynamo=False,  # Tracing takes a second; the newer exporter takes a minute.
            )
            if network.convolutional:
                quantization.quantize_static(
                    full,
                    target,
                    Photos(side_px),
                    activation_type=quantization.QuantType.QUInt8,
                    op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
                    **options,
                )
            else:  # A transformer's activations vary too much from picture to picture for fixed ranges.
                quantization.quantize_dynamic(full, target, op_types_to_quantize=["MatMul"], **options)
    finally:
        logging.disable(logging.NOTSET)
