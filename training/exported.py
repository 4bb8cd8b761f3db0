"""Runs an exported model on framegrep's own engine, so that what is measured is what users get."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import yaml

from framegrep.geometry import Quad
from framegrep.spot.neural.detector import Detector
from framegrep.spot.neural.reader import Reader
from training.alphabet import Alphabet
from training.render import pixels
from training.render.pixels import Bytes, Floats


def exported_alphabet(model: Path) -> Alphabet:
    settings = yaml.safe_load((model / "rec/inference.yml").read_text("utf-8"))
    return Alphabet("".join(settings["PostProcess"]["character_dict"]))


class Reading(NamedTuple):
    text: str
    confidence: float
    quad: Floats


class Exported:
    def __init__(self, folder: Path) -> None:
        self._detector, self._reader = Detector(folder), Reader(folder)

    def read(self, gray: Bytes) -> Reading:
        """Reads a whole crop as one line."""
        return self._read(cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR), pixels.rectangle(0, 0, gray.shape[1], len(gray)))

    def lines(self, image: Bytes, scale: float = 1) -> list[Reading]:
        """Finds lines in the picture at `scale`, and reads them at full size."""
        scaled = pixels.resize(image, round(image.shape[1] * scale), round(len(image) * scale))
        return [self._read(image, np.array(quad, np.float32) / scale) for quad in self._detector(scaled)]

    def _read(self, image: Bytes, quad: Floats) -> Reading:
        characters = self._reader(image, Quad(*map(tuple, quad.tolist())))
        text = " ".join("".join(character.text for character in characters).split())
        return Reading(text, sum(character.confidence for character in characters) / max(1, len(characters)), quad)
