"""Running PP-OCR's convolutions on 8-bit integers.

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


def convolutions(model: Any) -> Iterator[tuple[str, Any, Floats]]:
    """The checksum, node and weights of each."""
    for node in model.get_ordered_ops():
        if node.get_type_name() == "Convolution":
            weights = node.input_value(1).get_node()
            if weights.get_type_name() == "Constant":
                yield f"{zlib.crc32(weights.data):08x}", node, weights.data


def quantise(model: Any) -> None:
    with np.load(RANGES) as ranges:
        for checksum, node, weights in list(convolutions(model)):
            if checksum in ranges:
                replacement = _on_integers(node, weights, *ranges[checksum])
                for target in node.output(0).get_target_inputs():
                    target.replace_source_output(replacement.output(0))


def _on_integers(node: Any, weights: Floats, low: Floats, high: Floats, mean: Floats) -> Any:
    step = (high - low) / LEVELS
    per_step = weights * step[:, None, None]
    unit = np.maximum(np.abs(per_step).max(axis=(1, 2, 3), keepdims=True), 1e-12) / LARGEST_WEIGHT
    whole = np.rint(per_step / unit)
    # With this added, rounding leaves the mean as it was.
    offset = weights.sum(axis=(2, 3)) @ mean - (whole * unit).sum(axis=(2, 3)) @ ((mean - low) / step)
    levels = ops.fake_quantize(node.input_value(0), *map(_channels, (low, high, 0, LEVELS)), LEVELS + 1)
    kernel = ops.multiply(ops.convert(ops.constant(whole.astype(np.int8)), "f32"), ops.constant(unit))
    form = node.get_attributes()
    return ops.add(ops.convolution(levels, kernel, **form), _channels(offset))


def _channels(values: object) -> Any:
    return ops.constant(np.asarray(values, np.float32).reshape(1, -1, 1, 1))
