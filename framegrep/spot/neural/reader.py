"""Reading one line with a CTC network."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from framegrep.errors import ModelError
from framegrep.geometry import Quad
from framegrep.spot.imaging import Image, resize, straighten
from framegrep.spot.neural import folder
from framegrep.spot.neural.network import Network, best_class

WIDEST = 6400  # pixels of input; a longer line is squeezed


class Character(NamedTuple):
    text: str
    centre: float  # as a fraction of the line's width
    confidence: float


class Reader:
    def __init__(self, model: Path) -> None:
        self._network = Network(model / folder.READER, best_class)
        self._alphabet = folder.alphabet(model)
        self._gray = self._network.shape[1] == 1
        self._height = self._network.shape[2] or 48

    def __call__(self, image: Image, quad: Quad) -> list[Character]:
        line = self._cut(image, quad)
        planes = [cv2.cvtColor(line, cv2.COLOR_BGR2GRAY)] if self._gray else cv2.split(line)
        batch = np.array([planes], np.float32) / np.float32(127.5) - np.float32(1)
        confidences, classes = (output.ravel() for output in self._network(batch))
        if classes.max() >= len(self._alphabet):
            raise ModelError(f"the reader has more classes than its {folder.READER_SETTINGS} lists")
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        ends = np.append(starts[1:], len(classes))
        peaks = np.maximum.reduceat(confidences, starts)
        return [
            Character(char, (start + end) / 2 / len(classes), peak)
            for start, end, peak in zip(starts.tolist(), ends.tolist(), peaks.tolist(), strict=True)
            for char in self._alphabet[classes[start]]
        ]

    def _cut(self, image: Image, quad: Quad) -> Image:
        natural = min(max(quad.width / quad.height * self._height, 32), WIDEST)
        # Stretched to one of a few widths, since each new one costs time. Squeezing would lose doubled letters.
        step = max(16, 2 ** int(math.log2(natural)) // 8)
        width = math.ceil(natural / step) * step
        # Large text is cut out large and then shrunk, because a warp only samples.
        factor = min(2 ** max(0, round(math.log2(quad.height / self._height))), 8)
        line = straighten(image, quad, width * factor, self._height * factor, sharp=quad.height < self._height)
        return resize(line, width, self._height)
