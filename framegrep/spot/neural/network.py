"""Running an ONNX network on OpenVINO."""

from pathlib import Path
from typing import cast

import openvino

from framegrep.errors import ModelError, cause
from framegrep.spot.arrays import Floats
from framegrep.spot.neural import integers

OPTIONS = {
    # There is one worker process for each core.
    "INFERENCE_NUM_THREADS": 1,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
}


class Network:
    def __init__(self, path: Path) -> None:
        try:
            core = openvino.Core()
            model = core.read_model(path)
            integers.quantise(model)
            self._request = core.compile_model(model, "CPU", OPTIONS).create_infer_request()
        except RuntimeError as error:
            raise ModelError(f"{path}: not a usable ONNX model ({cause(error)})") from error
        self.shape = [side.get_length() if side.is_static else None for side in model.input().get_partial_shape()]

    def __call__(self, batch: Floats) -> Floats:
        """The output, valid until the next call."""
        return cast(Floats, self._request.infer(batch, share_inputs=True, share_outputs=True)[0])
