"""Reading one line with a CTC network."""

import math
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from framegrep.errors import ModelError
from framegrep.geometry import Quad
from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image, resize, straighten
from framegrep.spot.neural import folder
from framegrep.spot.neural.network import Network
from framegrep.spot.neural.shortlist import Best, Shortlist

MISMATCH = f"the reader has other classes than its {folder.READER_SETTINGS} lists"
HALF = (127.5,) * 3
# In pixels of input.
WIDEST = 16384  # a longer line is squeezed
WINDOW, OVERLAP = 896, 96  # memory grows with the width, so a longer line is read in overlapping windows
# Each width costs as much to set up as a line does to read, and megabytes.
WIDTHS = 32, 48, 64, 80, 96, 128, 160, 192, 240, 304, 384, 480, 592, 736, WINDOW
SLACK = 0.92  # how much a line that is 48 pixels high may be narrowed at no loss; a lower one has no steps to spare


class Character(NamedTuple):
    text: str
    centre: float  # as a fraction of the line's width
    confidence: float


class Reader:
    def __init__(self, model: Path) -> None:
        self._network = Network(model / folder.READER, HALF, HALF)
        self._alphabet = folder.alphabet(model)
        self._height, layer = self._network.height or 48, self._network.last_layer
        if layer is not None and layer.shape[1] != len(self._alphabet):
            raise ModelError(MISMATCH)
        self._best = _likeliest if layer is None else Shortlist(layer, self._alphabet)

    def __call__(self, image: Image, quad: Quad, steps: float = WIDEST) -> list[Character]:
        """The line is squeezed if it would take more than about that many `steps` of 8 pixels."""
        line = self._cut(image, quad, 8 * steps)
        gray = self._network.channels == 1
        confidences, classes = self._steps(cast(Image, cv2.cvtColor(line, cv2.COLOR_BGR2GRAY)) if gray else line)
        if classes.max() >= len(self._alphabet):
            raise ModelError(MISMATCH)
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        ends = np.append(starts[1:], len(classes))
        peaks = np.maximum.reduceat(confidences, starts)
        return [
            Character(char, (start + end) / 2 / len(classes), peak)
            for start, end, peak in zip(starts.tolist(), ends.tolist(), peaks.tolist(), strict=True)
            for char in self._alphabet[classes[start]]
        ]

    def _steps(self, line: Image) -> Best:
        width = line.shape[1]
        count, size = _windows(width)
        confidences, classes = self._best(self._network(line[:, :size]))
        shared = OVERLAP * len(classes) // size
        for start in (number * (size - OVERLAP) for number in range(1, count)):
            more_confidences, more = self._best(self._network(line[:, start : start + size]))
            # Change over near the middle, at a step where both windows see a blank, so that no letter is doubled.
            blank = (classes[-shared:] == 0) & (more[:shared] == 0)
            at = int(np.argmin(np.abs(np.arange(shared) - shared // 2) + shared / 3 * ~blank))
            confidences = np.concatenate([confidences[: at - shared], more_confidences[at:]])
            classes = np.concatenate([classes[: at - shared], more[at:]])
        return confidences, classes

    def _cut(self, image: Image, quad: Quad, widest: float) -> Image:
        natural = min(quad.width / quad.height * self._height, widest, WIDEST)
        count, size = _windows(natural * (SLACK if self._height >= 48 else 1))
        width = count * (size - OVERLAP) + OVERLAP
        # Large text is cut out large and then shrunk, because a warp only samples.
        factor = min(2 ** max(0, round(math.log2(quad.height / self._height))), 8)
        line = straighten(image, quad, width * factor, self._height * factor, sharp=quad.height < self._height)
        return resize(line, width, self._height)


def _likeliest(probabilities: Floats) -> Best:
    return probabilities.max(axis=1), probabilities.argmax(axis=1)


def tidied(characters: list[Character]) -> list[Character]:
    """With single plain spaces, and none at the ends."""
    kept: list[Character] = []
    for char in characters:
        if not char.text.isspace():
            kept.append(char)
        elif kept and kept[-1].text != " ":
            kept.append(char._replace(text=" "))
    return kept[:-1] if kept and kept[-1].text == " " else kept


def _windows(width: float) -> tuple[int, int]:
    """How many, and how wide. A line is stretched to one of a few widths."""
    count = max(math.ceil((width - OVERLAP) / (WINDOW - OVERLAP)), 1)
    size = (width - OVERLAP) / count + OVERLAP
    return count, next(each for each in WIDTHS if each >= size)
