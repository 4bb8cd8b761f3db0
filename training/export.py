"""Writes the checkpoints of a run as a model folder: python -m training.export RUN MODEL"""

import argparse
import shutil
import warnings
from pathlib import Path

import onnx
import torch
import yaml
from torch import nn

from framegrep.spot.neural.folder import BUILTIN
from training.alphabet import Alphabet
from training.detector import Detector
from training.exported import exported_alphabet
from training.files import errors
from training.line_batches import HEIGHT
from training.loop import load_checkpoint
from training.reader import Reader

# Chosen on validation data. A contour is wider than the core it traces, so the growth is below targets.GROWTH.
THRESHOLDS = {"thresh": 0.55, "box_thresh": 0.6, "unclip_ratio": 1.55}


def export_reader(checkpoint: Path, model: Path) -> None:
    state = load_checkpoint(checkpoint)
    reader = Reader(Alphabet(state["characters"]).classes)
    reader.load_state_dict(state["average"])
    axes = {"image": {0: "N", 3: "W"}, "scores": {0: "N", 1: "T"}}
    settings = {"character_dict": list(state["characters"])}
    _write(nn.Sequential(reader, nn.Softmax(2)), (1, 1, HEIGHT, 96), axes, settings, model / "rec")


def export_detector(checkpoint: Path, model: Path) -> None:
    detector = Detector()
    detector.load_state_dict(load_checkpoint(checkpoint)["average"])
    axes = {"image": {0: "N", 2: "H", 3: "W"}, "scores": {0: "N", 2: "rows", 3: "columns"}}
    _write(nn.Sequential(detector, nn.Sigmoid()), (1, 3, 64, 96), axes, THRESHOLDS, model / "det")


def _write(
    network: nn.Module, shape: tuple[int, ...], axes: dict[str, dict[int, str]], settings: object, folder: Path
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # The norms stay unfolded, so that the file holds every weight by name and training can go on from it.
        # OpenVINO folds them when it loads the model.
        torch.onnx.export(
            network.eval(),
            (torch.zeros(shape),),
            folder / "inference.onnx",
            input_names=["image"],
            output_names=["scores"],
            dynamic_axes=axes,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    (folder / "inference.yml").write_text(yaml.safe_dump({"PostProcess": settings}, allow_unicode=True), "utf-8")


def import_weights(network: Reader | Detector, model: Path, alphabet: Alphabet) -> None:
    """Loads what `export` wrote. A reader keeps what it knows of the characters that both alphabets have."""
    path = model / ("rec" if isinstance(network, Reader) else "det") / "inference.onnx"
    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # Equal tensors are stored once.
    stored |= {n.output[0]: stored[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in stored}
    for name, tensor in network.state_dict().items():
        if not tensor.is_floating_point():
            continue
        if f"0.{name}" not in stored:
            raise ValueError(f"{path} was not made by training.export, so training cannot go on from it")
        value = stored[f"0.{name}"]
        if isinstance(network, Reader) and name.startswith("head."):
            old = exported_alphabet(model)
            shared = "".join(filter(old.covers, alphabet.characters)) + " "
            tensor.copy_(value[1:-1].mean(0))  # a new character starts as the average of the old ones
            tensor[[0, *alphabet.encode(shared)]] = value[[0, *old.encode(shared)]]
        else:
            tensor.copy_(value)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.export", description="Write a run as a model folder.")
    parser.add_argument("run", type=Path, help="the folder with reader.pt, detector.pt or both")
    parser.add_argument(
        "model", type=Path, help="the folder to write; a network that is in neither is the built-in one"
    )
    arguments = parser.parse_args(argv)
    parts = [("reader.pt", "rec", export_reader), ("detector.pt", "det", export_detector)]
    if not any((arguments.run / name).exists() for name, _, _ in parts):
        parser.error(f"{arguments.run} holds neither reader.pt nor detector.pt")
    with errors(parser):
        for name, part, export in parts:
            if (arguments.run / name).exists():
                export(arguments.run / name, arguments.model)
            elif not (arguments.model / part).exists():
                shutil.copytree(BUILTIN / part, arguments.model / part)


if __name__ == "__main__":
    main()
