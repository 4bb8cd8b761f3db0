"""Running an ONNX network on OpenVINO."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from framegrep.errors import ModelError, cause
from framegrep.spot.arrays import Floats

# Importing OpenVINO imports its model converter, which sends a usage event. A None entry makes that import fail.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

OPTIONS = {
    # There is one worker process for each core.
    "INFERENCE_NUM_THREADS": 1,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
    # Kernels are compiled for each input shape, at 3.5 MB a shape. Only the latest are kept.
    "CPU_RUNTIME_CACHE_CAPACITY": 60,
}


class Network:
    def __init__(self, path: Path, finish: Callable[[Any], list[Any]] | None = None) -> None:
        """`finish` adds operations after the network's output, and returns the new outputs."""
        try:
            core = openvino.Core()
            model = core.read_model(path)
            if finish:
                model = openvino.Model(finish(model.get_result().input_value(0)), model.get_parameters())
            self._request = core.compile_model(model, "CPU", OPTIONS).create_infer_request()
        except RuntimeError as error:
            raise ModelError(f"{path}: not a usable ONNX model ({cause(error)})") from error
        self.shape = [side.get_length() if side.is_static else None for side in model.input().get_partial_shape()]

    def __call__(self, batch: Floats) -> tuple[Any, ...]:
        """The outputs, valid until the next call."""
        return tuple(self._request.infer(batch, share_inputs=True, share_outputs=True).to_tuple())


def best_class(probabilities: Any) -> list[Any]:
    """The best class at each step, and its probability. PP-OCR's whole output is 75 kB a step."""
    return list(ops.topk(probabilities, 1, axis=2, mode="max", sort="none").outputs())
