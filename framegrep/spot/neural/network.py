"""Running an ONNX network on OpenVINO. Once compiled, it is kept in the user's cache."""

import hashlib
import io
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np
import openvino
import openvino.opset13 as ops
import platformdirs
from openvino.preprocess import PrePostProcessor

from framegrep.errors import ModelError, cause
from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image
from framegrep.spot.neural import folder, integers, shortlist

OPTIONS = {
    # There is one worker process for each core.
    "INFERENCE_NUM_THREADS": 1,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
}

KEPT_SECONDS = 30 * 86400  # older ones go when another is compiled, as after an upgrade

type Compiled = tuple[Any, Floats | None]  # with its last layer, if that is left to a `Shortlist`


class Network:
    def __init__(self, path: Path, mean: Sequence[float], deviation: Sequence[float]) -> None:
        """It takes pictures as they are, and first normalises each channel with these."""
        try:
            core = openvino.Core()
            kept = _cache_path(core, path, (mean, deviation))
            compiled, self.last_layer = _load(core, kept) or _save(kept, *_compile(core, path, mean, deviation))
            self._request = compiled.create_infer_request()
        except (RuntimeError, IndexError) as error:
            raise ModelError(f"{path}: not a usable ONNX model ({cause(error)})") from error
        _, self.height, _, channels = _shape(compiled)
        self.channels = channels or 3

    def __call__(self, image: Image) -> Floats:
        """The output, valid until the next call."""
        batch = np.ascontiguousarray(image).reshape(1, *image.shape[:2], self.channels)
        return cast(Floats, self._request.infer(batch, share_inputs=True, share_outputs=True)[0][0])


def _shape(model: Any) -> list[int | None]:
    return [side.get_length() if side.is_static else None for side in model.input().get_partial_shape()]


def _compile(core: openvino.Core, path: Path, mean: Sequence[float], deviation: Sequence[float]) -> Compiled:
    model, last_layer = shortlist.split(core.read_model(path))
    channels = _shape(model)[1] or 3
    integers.quantise(model)
    _enlarge_last(model)
    steps = PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    normalising = steps.input().preprocess().convert_layout([0, 3, 1, 2]).convert_element_type(openvino.Type.f32)
    normalising.mean(list(mean[:channels])).scale(list(deviation[:channels]))
    return core.compile_model(steps.build(), "CPU", OPTIONS), last_layer


def _enlarge_last(model: Any) -> None:
    """PP-OCR's detector ends by doubling a map of one channel, which wastes seven lanes of eight from there on.

    The same comes of working on four channels, and interleaving those afterwards.
    """
    tail = [node for node in model.get_ordered_ops() if node.get_type_name() not in ("Constant", "Identity")][-4:]
    if [node.get_type_name() for node in tail] != ["ConvolutionBackpropData", "Add", "Sigmoid", "Result"]:
        return
    doubling, add, _, result = tail
    weights, bias = (getattr(node.input_value(1).get_node(), "data", np.empty(0)) for node in (doubling, add))
    form = doubling.get_attributes()
    if (weights.shape[1:], bias.size, form["strides"], form["pads_begin"]) == ((1, 2, 2), 1, [2, 2], [0, 0]):
        kernel = ops.constant(weights.reshape(-1, 4).T.reshape(4, -1, 1, 1).copy())
        quarters = ops.convolution(doubling.input_value(0), kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        scores = ops.sigmoid(ops.add(quarters, ops.constant(bias.copy())))
        result.input(0).replace_source_output(ops.depth_to_space(scores, "blocks_first", 2).output(0))


def _cache_path(core: openvino.Core, path: Path, settings: object) -> Path:
    """Named after all that goes into it. OpenVINO's own cache would still read and prepare the model each time."""
    files = [folder.sha256(Path(f)) for f in (path, integers.RANGES, __file__, integers.__file__, shortlist.__file__)]
    machine = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    name = hashlib.sha256(repr((files, machine, openvino.__version__, settings)).encode()).hexdigest()[:16]
    return platformdirs.user_cache_path("framegrep") / "compiled" / f"{name}.npz"


def _load(core: openvino.Core, path: Path) -> Compiled | None:
    with suppress(Exception), path.open("rb") as file:  # damage shows as errors of many types
        arrays = np.load(file)
        return core.import_model(io.BytesIO(arrays["network"]), "CPU", OPTIONS), arrays.get("last_layer")
    return None


def _save(path: Path, compiled: Any, last_layer: Floats | None) -> Compiled:
    arrays: dict[str, Any] = {} if last_layer is None else {"last_layer": last_layer}
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            np.savez(draft, network=np.frombuffer(compiled.export_model().getbuffer(), np.uint8), **arrays)
            draft.replace(path)
        for old in path.parent.glob("*.npz"):
            if time.time() - old.stat().st_mtime > KEPT_SECONDS:
                old.unlink()
    return compiled, last_layer
