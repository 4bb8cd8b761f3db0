"""The look of a line when it was read, to tell cheaply whether it has changed or where it has gone."""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framegrep.geometry import UNIT, Box, Point, Quad
from framegrep.spot.arrays import Floats
from framegrep.spot.imaging import Image, straighten

CORE = Box(0, 0.12, 1, 0.88)  # above and below this there is only background
HEIGHT = 28  # taller lines are compared at this height
WINDOW = 0.6  # line heights: about one character, so that a change of one counts in full
LONGEST_SOUGHT = 12  # line heights: the middle of a longer line is enough to follow it by
WEAK = 0.3  # edges weaker than this share of the line's strongest are taken for background


class Comparison(NamedTuple):
    change: Floats  # for each window along the line, from 0 (the same edges) to 1 (none in common)
    left: float  # the share of the line's edges that are still there, whatever has been added


class Patch:
    def __init__(self, luma: Image, quad: Quad) -> None:
        self.quad = quad
        self._core = quad = quad.part(CORE)
        scale = min(1.0, HEIGHT / quad.thickness)
        self._width, self._height = (max(2 * round(side * scale / 2), 4) for side in (quad.width, quad.height))
        self._pixels = straighten(luma, quad, self._width, self._height)
        self._halved = self._height >= 22  # following needs less detail than comparing
        self._window = np.ones(min(max(round(WINDOW * self._height), 3), self._width), np.float32)
        gradients = _gradients(self._pixels)
        self._floor = max(int(WEAK * np.percentile(np.abs(gradients), 98)), 8)
        self._edges = self._strong(gradients)
        self._energy = self._windows(self._edges)
        self._typical = max(float(np.percentile(self._energy, 70)), 1.0)

    def _strong(self, gradients: NDArray[np.int16]) -> NDArray[np.int16]:
        return gradients - np.minimum(np.maximum(gradients, -self._floor), self._floor)

    def _windows(self, edges: NDArray[np.int16]) -> Floats:
        return np.asarray(np.convolve(np.abs(edges).sum(axis=0, dtype=np.float32), self._window, "valid"))

    def compare(self, luma: Image, offset: Point) -> Comparison:
        edges = self._edges_in(luma, offset)
        both, difference = self._energy + self._windows(edges), self._windows(edges - self._edges)
        left = (both.sum() - difference.sum()) / max(2 * self._energy.sum(), 1)
        return Comparison(difference / np.maximum(both, np.float32(2 * self._typical)), float(left))

    def ink(self, luma: Image, offset: Point) -> float:
        """How many strong edges of any kind are in its place, as a share of its own."""
        return float(self._windows(self._edges_in(luma, offset)).sum() / max(float(self._energy.sum()), 1))

    def _edges_in(self, luma: Image, offset: Point) -> NDArray[np.int16]:
        return self._strong(_gradients(straighten(luma, self._core.shift(offset), self._width, self._height)))

    def visible(self, offset: Point, view: Box) -> Box | None:
        """The part in view, in fractions; None if that is too little to recognise."""
        part = self._core.shift(offset).room(view).clip(UNIT)
        long_enough = part.width >= min(2 * self._core.height / self._core.width, 0.5)
        return part if long_enough and part.height >= 0.45 else None

    @cached_property
    def _template(self) -> Floats:
        return self._detail(self._pixels)

    def _detail(self, image: Image) -> Floats:
        """Without the shading, which a moving background changes most."""
        if self._halved:
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)  # type: ignore[assignment]
        return np.subtract(image, cv2.blur(image, (5, 5)), dtype=np.float32)

    def locate(self, luma: Image, guess: Point, reach: float, part: Box) -> tuple[Point, float]:
        """The offset within `reach` pixels of the guess where that part fits best, and how well, up to 1."""
        rows, columns = self._template.shape
        x0, x1 = int(part.x0 * columns), max(math.ceil(part.x1 * columns), 1)
        spare = max(x1 - x0 - LONGEST_SOUGHT * rows, 0) // 2
        x0, x1 = x0 + spare, x1 - spare
        y0, y1 = int(part.y0 * rows), max(math.ceil(part.y1 * rows), 1)
        margin = math.ceil(reach * rows / self._core.height) + 1
        around = Box((x0 - margin) / columns, (y0 - margin) / rows, (x1 + margin) / columns, (y1 + margin) / rows)
        factor = 1 + self._halved
        size = factor * (x1 - x0 + 2 * margin), factor * (y1 - y0 + 2 * margin)
        area = self._detail(straighten(luma, self._core.shift(guess).part(around), *size))
        scores = cv2.matchTemplate(area, self._template[y0:y1, x0:x1], cv2.TM_CCORR_NORMED)
        _, fit, _, (x, y) = cv2.minMaxLoc(scores)
        along, down = x + _vertex(scores[y], x) - margin, y + _vertex(scores[:, x], y) - margin
        (px, py), (ox, oy) = self._core.at(along / columns, down / rows), self._core.top_left
        return (guess[0] + px - ox, guess[1] + py - oy), fit


def _gradients(image: Image) -> NDArray[np.int16]:
    return np.vstack(cv2.spatialGradient(image), dtype=np.int16)


def _vertex(scores: NDArray[np.generic], peak: int) -> float:
    """How far from the best sample the true peak lies, by a parabola through it and its neighbours."""
    if not 0 < peak < len(scores) - 1:
        return 0.0
    before, best, after = scores[peak - 1 : peak + 2].tolist()
    curve = before - 2 * best + after
    return float((before - after) / (2 * curve)) if curve < 0 else 0.0
