"""Measures the ranges that let a model run on 8-bit integers: python -m training.ranges MODEL RANGES.npz DATA"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from framegrep.geometry import Box
from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image, resize
from framegrep.spot.neural import detector, folder, integers
from framegrep.spot.neural.network import OPTIONS, openvino  # type: ignore[attr-defined]  # without its usage event
from training import materials
from training.alphabet import LATIN, Alphabet
from training.files import errors, model_folder
from training.materials import Materials
from training.render.dice import Dice
from training.render.scenes import Scene, record

LEAST_CHANNELS = 24  # a narrower convolution gains nothing
FOREIGN = 40  # of the model's characters beyond Latin, one in this many is drawn
OUTLIERS = 0.02  # the share of the samples whose extremes are clipped


def scenes(data: Materials, count: int) -> Iterator[Scene]:
    for dice in map(Dice, range(count)):
        scene = data.scenes.blank(dice, 352, 256)
        data.scenes.write(dice, scene, 5, filmed=dice.chance(0.5), inside=True)
        scene.image = record(dice, scene.image)
        yield scene


def lines(scene: Scene) -> Iterator[Image]:
    for corners in scene.lines[:2]:
        box = Box(*corners.min(axis=0), *corners.max(axis=0))
        x0, y0, x1, y1 = (max(round(edge), 0) for edge in box.grow(box.height / 4 + 1, box.height / 4 + 1))
        yield resize(scene.image[y0:y1, x0:x1], 32 * round(np.clip(1.5 * (x1 - x0) / (y1 - y0), 2, 16)), 48)


def measure(network: Path, images: Iterable[np.ndarray]) -> dict[str, Floats]:
    """For each layer, the low end, high end and mean of each channel of its input."""
    model = (core := openvino.Core()).read_model(network)
    wide = [each for each in integers.convolutions(model) if min(each[2].shape[:2]) >= LEAST_CHANNELS]
    # Those of squeeze-and-excitation blocks see a single pixel.
    chosen = [each for each in wide if each[1].get_input_partial_shape(0)[3].is_dynamic]
    inputs = openvino.Model([node.input_value(0) for _, node, _ in chosen], model.get_parameters())
    run = core.compile_model(inputs, "CPU", {**OPTIONS, "INFERENCE_PRECISION_HINT": "f32"})
    outputs = (run(image.transpose(2, 0, 1)[None]).to_tuple() for image in images)
    seen = [[[f(x, (0, 2, 3)) for f in (np.min, np.max, np.mean)] for x in each] for each in outputs]
    ranges = {}
    for (checksum, _, weights), samples in zip(chosen, zip(*seen, strict=True), strict=True):
        lows, highs, means = np.transpose(samples, (1, 0, 2))
        padded = weights.shape[2:] != (1, 1)  # with zeros, so the lowest level must stand for 0
        if padded and lows.min() < 0:
            continue
        low = np.quantile(lows, OUTLIERS, axis=0) * (not padded)
        span = np.maximum(np.quantile(highs, 1 - OUTLIERS, axis=0) - low, 1e-3)
        # A channel's step scales its weights, so one that is too fine would round those to nothing.
        even = np.sqrt(span / np.maximum(np.sqrt(np.square(weights).sum(axis=(0, 2, 3))), 1e-6))
        span = np.maximum(span, even * np.quantile(span / even, 0.9))
        ranges[checksum] = np.array([low, low + span, means.mean(axis=0)], np.float32)
    return ranges


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.ranges", description=__doc__)
    parser.add_argument("model", type=model_folder)
    parser.add_argument("ranges", type=Path)
    parser.add_argument("--scenes", type=int, default=100, help="for Latin, and as many for the other scripts")
    parser.add_argument("--latin", action="store_true", help="draw no Chinese or Japanese")
    materials.add_arguments(parser)
    arguments = parser.parse_args(argv)
    with errors(parser):
        foreign = "".join(each for each in folder.alphabet(arguments.model) if each > "\u3040")[::FOREIGN]
        alphabets = map(Alphabet, filter(None, (LATIN, foreign * (not arguments.latin))))
        drawn = [scene for each in alphabets for scene in scenes(Materials(arguments, each), arguments.scenes)]
        crops = (crop / 127.5 - 1 for scene in drawn for crop in lines(scene))
        wholes = ((scene.image - np.array(detector.MEAN)) / detector.DEVIATION for scene in drawn)
        ranges = measure(arguments.model / folder.READER, crops) | measure(arguments.model / folder.DETECTOR, wholes)
        np.savez_compressed(arguments.ranges, allow_pickle=False, **ranges)


if __name__ == "__main__":
    main()
