"""Running PP-OCR's pointwise convolutions, most of its work, on 8-bit integers.

That takes the range of each input channel. `training.ranges` measures them, and they are found again by the checksum of
the layer's weights, so any other network runs as it is.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import openvino.opset13 as ops

from framegrep.spot.arrays import Floats

RANGES = Path(__file__).with_name("ranges.npz")
LEVELS = 255
LARGEST_WEIGHT = 63  # AVX2 adds two products in 16 bits, which larger weights would overflow


def pointwise(model: Any) -> Iterator[tuple[str, Any, Floats]]:
    """The checksum, node and weights of each."""
    for node in model.get_ordered_ops():
        if node.get_type_name() == "Convolution":
            weights = node.input_value(1).get_node()
            if weights.get_type_name() == "Constant" and list(weights.shape)[2:] == node.get_strides() == [1, 1]:
                yield f"{zlib.crc32(weights.data):08x}", node, weights.data[:, :, 0, 0]


def quantise(model: Any) -> None:
    with np.load(RANGES) as ranges:
        for checksum, node, weights in list(pointwise(model)):
            if checksum in ranges:
                replacement = _convolution(node.input_value(0), weights, *ranges[checksum])
                for target in node.output(0).get_target_inputs():
                    target.replace_source_output(replacement.output(0))


def _convolution(source: Any, weights: Floats, low: Floats, high: Floats, mean: Floats) -> Any:
    step = (high - low) / LEVELS
    per_step = weights * step
    unit = np.maximum(np.abs(per_step).max(axis=1, keepdims=True), 1e-12) / LARGEST_WEIGHT
    whole = np.rint(per_step / unit)
    offset = weights @ mean - (whole * unit) @ ((mean - low) / step)  # so that rounding leaves the mean as it was
    levels = ops.fake_quantize(source, *map(_channels, (low, high, 0, LEVELS)), LEVELS + 1)
    kernel = ops.convert(ops.constant(whole.astype(np.int8)[..., None, None]), "f32")
    kernel = ops.multiply(kernel, ops.constant(unit[..., None, None]))
    return ops.add(ops.convolution(levels, kernel, [1, 1], [0, 0], [0, 0], [1, 1]), _channels(offset))


def _channels(values: object) -> Any:
    return ops.constant(np.asarray(values, np.float32).reshape(1, -1, 1, 1))
