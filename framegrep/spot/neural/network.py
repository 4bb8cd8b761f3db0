"""Running an ONNX network on OpenVINO."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import openvino
from openvino.preprocess import PrePostProcessor

from framegrep.errors import ModelError, cause
from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image
from framegrep.spot.neural import integers

OPTIONS = {
    # There is one worker process for each core.
    "INFERENCE_NUM_THREADS": 1,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
}


class Network:
    def __init__(self, path: Path, mean: Sequence[float], deviation: Sequence[float]) -> None:
        """It takes pictures as they are, and first normalises each channel with these."""
        try:
            core = openvino.Core()
            model = core.read_model(path)
            shape = [side.get_length() if side.is_static else None for side in model.input().get_partial_shape()]
            self.channels, self.height = shape[1] or 3, shape[2]
            integers.quantise(model)
            steps = PrePostProcessor(model)
            steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
            steps.input().model().set_layout(openvino.Layout("NCHW"))
            normalising = (
                steps.input().preprocess().convert_layout([0, 3, 1, 2]).convert_element_type(openvino.Type.f32)
            )
            normalising.mean(list(mean[: self.channels])).scale(list(deviation[: self.channels]))
            self._request = core.compile_model(steps.build(), "CPU", OPTIONS).create_infer_request()
        except (RuntimeError, IndexError) as error:
            raise ModelError(f"{path}: not a usable ONNX model ({cause(error)})") from error

    def __call__(self, image: Image) -> Floats:
        """The output, valid until the next call."""
        batch = np.ascontiguousarray(image).reshape(1, *image.shape[:2], self.channels)
        return cast(Floats, self._request.infer(batch, share_inputs=True, share_outputs=True)[0][0])
